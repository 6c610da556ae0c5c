package importer

import (
	"context"
	"fmt"
	"time"

	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/intake/admission"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/checksum"
	"example.com/settlebatch/settlement"
)

// detailChooser decides which of a row's details, such as its payee's town, its order gets.
//
// The first release ignored those columns, and what worked with it must go on working. So where a schedule's files
// don't carry details, a column that doesn't fit is left out, and a row may repeat an order that was stored without
// some of them. No release had a rail that carries them, so on those they are checked and compared as any field is.
type detailChooser struct {
	// rules is nil if the schedules are not known, and db is nil if there is no book to look in.
	rules *admission.Rules
	db    postgres.DB
	// These are when the book began to store details, and metadata.
	keptSince, metadataKeptSince time.Time
	leftOut                      []orderfile.LeftOut
}

func (im Import) newDetailChooser(ctx context.Context, rules *admission.Rules, db postgres.DB) (detailChooser, error) {
	c := detailChooser{rules: rules, db: db, leftOut: im.File.LeftOut()}
	if db == nil {
		return c, nil
	}
	var err error
	if c.keptSince, err = store.DetailsKeptSince(ctx, db); err != nil {
		return c, fmt.Errorf("read the book's migrations: %w", err)
	}
	if c.metadataKeptSince, err = store.MetadataKeptSince(ctx, db); err != nil {
		return c, fmt.Errorf("read the book's migrations: %w", err)
	}
	return c, nil
}

// choose sets the details of the rows' orders, and makes a row invalid if its rail needs details that are.
func (c detailChooser) choose(ctx context.Context, rows []orderfile.Row, summary *Summary) error {
	if err := c.chooseMetadata(ctx, rows, summary); err != nil {
		return err
	}
	var detailed []*orderfile.Row
	for i := range rows {
		if row := &rows[i]; row.Err == nil && row.Strict != (orderfile.StrictDetails{}) {
			detailed = append(detailed, row)
		}
	}
	stored, err := c.findStored(ctx, detailed)
	if err != nil {
		return err
	}
	for i, row := range detailed {
		isStrict := c.railCarriesDetails(&row.Order)
		first, isRepeat := stored[i]
		mayHaveMore := !isStrict || first.ReceivedAt.Before(c.keptSince)
		switch {
		case isRepeat && mayHaveMore && onlyAddsDetails(row, first):
			if !isWithin(row.Order.Details, first.Order.Details) {
				summary.DetailsNotAdded++
			}
			row.Order.Details = first.Order.Details
		case !isStrict:
			summary.LeftOut = c.leftOut
		case row.Strict.Err != nil:
			row.Err = fmt.Errorf("row %d: %w", row.Number, row.Strict.Err)
		default:
			row.Order.Details = row.Strict.Details
		}
	}
	return nil
}

// findStored gives the first attempts that the book has of the rows' orders, by the rows' indexes.
func (c detailChooser) findStored(ctx context.Context, rows []*orderfile.Row) (map[int]store.Attempt, error) {
	stored := map[int]store.Attempt{}
	if c.db == nil || len(rows) == 0 {
		return stored, nil
	}
	keys := make([]store.AttemptKey, len(rows))
	for i, row := range rows {
		keys[i] = store.AttemptKey{Payer: row.Order.Payer, ID: row.Order.ID, Attempt: 1}
	}
	if err := store.EachAttempt(ctx, c.db, keys, func(i int, a store.Attempt) { stored[i] = a }); err != nil {
		return nil, fmt.Errorf("look for the rows' orders: %w", err)
	}
	return stored, nil
}

func (c detailChooser) railCarriesDetails(order *settlement.Order) bool {
	if c.rules == nil {
		return false
	}
	schedule, err := c.rules.ScheduleOf(order)
	if err != nil {
		return false // Intake refuses the order, and says why.
	}
	_, isScheme := rail.SchemeOf(schedule.Format)
	return isScheme
}

// onlyAddsDetails reports whether the row has every detail that the stored order has. Intake compares the other fields.
func onlyAddsDetails(row *orderfile.Row, stored store.Attempt) bool {
	if stored.Withdrawn != store.Pruned {
		return isWithin(stored.Order.Details, row.Strict.Details)
	}
	// Only its checksum can show that a pruned order had none.
	bare := row.Order
	bare.Details = settlement.Details{}
	bare.Amount = stored.Order.Amount
	return checksum.OfOrder(&bare) == stored.Checksum
}

// isWithin reports whether each field of some is empty, or as in all.
func isWithin(some, all settlement.Details) bool {
	agrees := func(one, other string) bool { return one == "" || one == other }
	return agrees(some.PayeeStreet, all.PayeeStreet) &&
		agrees(some.PayeePostcode, all.PayeePostcode) &&
		agrees(some.PayeeTown, all.PayeeTown) &&
		agrees(some.PayeeCountry, all.PayeeCountry) &&
		agrees(some.CreditorReference, all.CreditorReference) &&
		agrees(some.Purpose, all.Purpose) &&
		agrees(some.PayeeAccountType, all.PayeeAccountType)
}
