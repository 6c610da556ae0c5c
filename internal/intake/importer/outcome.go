package importer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"maps"
	"slices"
	"time"

	"example.com/settlebatch/internal/intake/admission"
	"example.com/settlebatch/internal/intake/holds"
	"example.com/settlebatch/internal/intake/repeats"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// outcome collects the book's answers to a file's rows.
type outcome struct {
	rules   admission.Rules
	onValid func(ValidRow) error

	orders, holds hash.Hash
	payers        map[string]bool
	first         FirstRows
	held          holds.ByReasons
	due           map[dueKey]*Due
}

type dueKey struct {
	schedule string
	from     time.Time
}

func newOutcome(schedules []store.ScheduleRules, onValid func(ValidRow) error) *outcome {
	return &outcome{
		rules:   admission.Rules{Schedules: schedules},
		onValid: onValid,
		orders:  sha256.New(),
		holds:   sha256.New(),
		payers:  map[string]bool{},
		held:    holds.ByReasons{},
		due:     map[dueKey]*Due{},
	}
}

// add takes the results for some rows, with what repeats.FindUnpaid said of them.
func (o *outcome) add(rowNumbers []int, results []book.Result, unpaid []repeats.Unpaid) error {
	whyUnpaid := map[int]string{}
	for _, repeat := range unpaid {
		whyUnpaid[repeat.Index] = repeat.Why
	}
	for i := range results {
		result := &results[i]
		if result.Err != nil {
			continue
		}
		row := validRow(rowNumbers[i], result)
		row.Unpaid = whyUnpaid[i]
		if err := o.addRow(row, result); err != nil {
			return err
		}
	}
	return nil
}

func validRow(number int, result *book.Result) ValidRow {
	order := &result.Order
	row := ValidRow{
		Row: number, ID: order.ID, Payer: order.Payer, Payee: order.Payee, Account: order.PayeeAccount,
		Amount: order.Amount.Decimal(), Currency: order.Amount.Currency, Reference: order.Reference,
		SettleOn: order.SettleOn, Schedule: order.Schedule, IsRepeat: !result.New, Warning: result.Warning,
	}
	if result.New {
		row.HeldBecause = result.Hold.String()
	}
	return row
}

func (o *outcome) addRow(row ValidRow, result *book.Result) error {
	// A hash takes every write.
	_, _ = fmt.Fprintf(o.orders, "%d %t %#v %q\n", row.Row, row.IsRepeat, result.Order, row.Warning)
	if row.HeldBecause != "" {
		_, _ = fmt.Fprintf(o.holds, "%d %d\n", row.Row, result.Hold.Reasons)
		o.held.Add(result.Hold.Reasons, 1, result.Order.Amount)
	}
	o.first.add(row)
	if result.New {
		o.payers[row.Payer] = true
	}
	if result.New && row.HeldBecause == "" {
		if err := o.addDue(result); err != nil {
			return err
		}
	}
	if o.onValid == nil {
		return nil
	}
	return o.onValid(row)
}

func (o *outcome) addDue(result *book.Result) error {
	key := dueKey{schedule: result.Order.Schedule}
	if result.Order.SettleOn != "" {
		schedule, err := o.rules.ScheduleOf(&result.Order)
		if err != nil {
			return err
		}
		start, err := schedule.StartOfDay(result.Order.SettleOn)
		if err != nil {
			return err
		}
		if start.After(result.ReceivedAt) {
			key.from = start.UTC()
		}
	}
	if o.due[key] == nil {
		o.due[key] = &Due{Schedule: key.schedule, From: key.from}
	}
	o.due[key].Totals.Add(1, result.Order.Amount)
	return nil
}

// complete fills in what the summary lacks.
func (o *outcome) complete(p *Preview) {
	p.Payers = slices.Sorted(maps.Keys(o.payers))
	p.First = o.first
	p.NewlyHeld = o.held.List()
	for _, due := range o.due {
		p.Due = append(p.Due, *due)
	}
	slices.SortFunc(p.Due, func(a, b Due) int {
		return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.Schedule, b.Schedule))
	})
	_, _ = fmt.Fprintf(o.orders, "%q %q", p.SameRowsAs, p.SameFileAs)
	p.Version = Version{Orders: fmt.Sprintf("%x", o.orders.Sum(nil)), Holds: fmt.Sprintf("%x", o.holds.Sum(nil))}
}
