package main

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/format/render"
)

// This file has what `import` prints for people.

// maxRowText is how many characters of an ignored row are printed.
const maxRowText = 80

func (r importResult) describe(p *render.Page) {
	switch {
	case r.Stored && r.New == 0:
		p.Linef("Stored no new order.")
	case r.Stored:
		p.Linef("Stored %s, %s in all.", countOrders(r.New), r.Totals)
		p.Linef("The run is %s.", r.Run)
	default:
		p.Linef("Read %s, %s in all. Nothing was stored.", countOrders(r.New), r.Totals)
	}
	if r.DryRun {
		r.describeBasis(p)
	}
	r.describeSender(p)
	r.describeUncheckedAccounts(p)
	if r.Duplicates > 0 {
		p.Linef("%s the same as an earlier order, and will not be paid twice.",
			render.Count(r.Duplicates, "row is", "rows are"))
	}
	r.describeEarlierRuns(p)
	if r.Unpaid > 0 {
		r.describeUnpaid(p)
	}
	r.describeDetails(p)
	if r.Warned > 0 {
		r.describeWarnings(p)
	}
	if r.SameRowsAs != "" && r.New > 0 {
		outcome := "Both sets will be paid."
		if r.Held > 0 {
			outcome = "Both sets will be paid if the held orders are released."
		}
		p.Linef("Take care: the very same rows were imported under --id-prefix %s. %s", r.SameRowsAs, outcome)
	}
	if r.Invalid > 0 {
		r.describeInvalid(p)
	}
	r.describeHeld(p)
	r.describeLayout(p)
}

func (b dryRunBasis) describeBasis(p *render.Page) {
	p.Linef("A dry run doesn't tell which of these are in the book already.")
	if b.NoBook != "" {
		p.Linef("Take care: the book could not be read: %s", b.NoBook)
	}
	switch b.CheckedAgainst {
	case byBook:
		p.Linef("They were checked against the book's schedules, participants and controls.")
	case bySettings:
		p.Linef("They were checked against the schedules in the settings file, but not against the participants.")
		p.Linef("Only the book can tell which of them its controls would hold.")
	case byNothing:
		p.Linef("To check them against their schedule's format, set SETTLEBATCH_DATABASE_URL or pass --config.")
	}
}

func (r importResult) describeDetails(p *render.Page) {
	for _, leftOut := range r.LeftOut {
		p.Linef("Take care: %s is left out of the orders, because of %s.", leftOut.Field, leftOut.Why)
	}
	if r.DetailsNotAdded > 0 {
		p.Linef("Take care: %s an order that was stored without the row's address or other details. "+
			"They are not added.",
			render.Count(r.DetailsNotAdded, "row repeats", "rows repeat"))
	}
	if r.MetadataNotAdded > 0 {
		p.Linef("Take care: %s an order from before the book kept metadata. The metadata is not added.",
			render.Count(r.MetadataNotAdded, "row repeats", "rows repeat"))
	}
}

func (r importResult) describeWarnings(p *render.Page) {
	p.Linef("Take care: %s a correction that the payee's bank has asked for:",
		render.Count(r.Warned, "row lacks", "rows lack"))
	for _, row := range r.Warnings {
		p.Linef("  row %d: order %s of %s: %s", row.Row, row.ID, row.Payer, row.Warning)
	}
	if more := r.Warned - len(r.Warnings); more > 0 {
		p.Linef("  and %s more", render.Number(more))
	}
}

func (r importResult) describeUncheckedAccounts(p *render.Page) {
	for _, account := range r.UncheckedAccounts {
		if r.DryRun {
			p.Linef("A dry run doesn't compare the account that ends in %s with that of payer %s in the directory.",
				account.EndsIn, account.Payer)
			continue
		}
		p.Linef("Take care: the file says to pay from the account that ends in %s, but orders don't carry that, "+
			"and the directory of participants has no account for payer %s.", account.EndsIn, account.Payer)
	}
}

func (r importResult) describeUnpaid(p *render.Page) {
	p.Linef("Take care: as things stand, %s not be paid at all:", render.Count(r.Unpaid, "row will", "rows will"))
	for _, row := range r.UnpaidRows {
		p.Linef("  row %d: order %s of %s %s", row.Row, row.ID, row.Payer, row.Why)
	}
	if more := r.Unpaid - len(r.UnpaidRows); more > 0 {
		p.Linef("  and %s more", render.Number(more))
	}
}

func (r importResult) describeInvalid(p *render.Page) {
	p.Linef("%s invalid:", render.Count(r.Invalid, "row is", "rows are"))
	for _, row := range r.InvalidRows {
		p.Linef("  %s", row.Error)
	}
	if more := r.Invalid - len(r.InvalidRows); more > 0 {
		p.Linef("  and %s more", render.Number(more))
	}
}

// describeLayout says which column gave each field, and which rows were no orders.
func (r importResult) describeLayout(p *render.Page) {
	var mapping [][]string
	for _, column := range r.Mapping {
		mapping = append(mapping, []string{column.Field, column.Column})
	}
	p.Table([]string{"FIELD", "TAKEN FROM"}, mapping)

	var ignored [][]string
	for _, row := range r.Ignored {
		words := strings.Fields(strings.Join(row.Cells, " "))
		text := fmt.Sprintf("%.*s", maxRowText, strings.Join(words, " "))
		ignored = append(ignored, []string{strconv.Itoa(row.Number), row.Kind, text})
	}
	p.Table([]string{">ROW", "NOT AN ORDER", "TEXT"}, ignored)
}
