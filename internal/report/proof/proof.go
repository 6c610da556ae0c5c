// Package proof makes the end-of-day report, which accounts for every order to the cent.
package proof

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

const timeout = 30 * time.Minute

// Report is one business date, or a range of them. Amounts are plain decimals. Past days' reports are stored as this
// JSON, so its keys and their order must stay as they are.
type Report struct {
	BusinessDate string    `json:"business_date" doc:"For a range, FIRST/LAST."`
	Timezone     string    `json:"timezone"`
	From         time.Time `json:"from"`
	Until        time.Time `json:"until"`
	Final        bool      `json:"final" doc:"The day is over, and this report will never change."`
	Balanced     bool      `json:"balanced" doc:"Every line is, and every gap has been accepted."`

	Lines      []ReportLine   `json:"lines" nullable:"false"`
	Closing    []ClosingPart  `json:"closing" nullable:"false"`
	OpenBreaks int            `json:"open_breaks"`
	Breaks     []lookup.Break `json:"breaks" nullable:"false" doc:"The first thousand."`
	Positions  []Position     `json:"positions" nullable:"false"`

	// Figures and Totals are stored beside the report, which has only the keys above.
	Figures []ReportFigures `json:"figures,omitzero" required:"false" nullable:"false" doc:"Each line, in detail."`
	Totals  []ReportFigures `json:"totals,omitzero" required:"false" nullable:"false" doc:"The same for each currency."`

	// Gaps are found afresh each time, and are never stored.
	Gaps []Gap `json:"gaps,omitempty" doc:"Where a day doesn't open at the amount at which the one before closed."`

	Days []ReportDay `json:"days,omitempty" doc:"For a range, each of its business dates that has begun."`
}

// ReportLine is opening + received = settled + rejected + cancelled + closing, for one payer and currency.
// Each term is added up on its own.
type ReportLine struct {
	Payer     string `json:"payer"`
	Currency  string `json:"currency"`
	Opening   string `json:"opening"`
	Received  string `json:"received"`
	Settled   string `json:"settled"`
	Rejected  string `json:"rejected"`
	Cancelled string `json:"cancelled"`
	Closing   string `json:"closing"`
	Balanced  bool   `json:"balanced"`
}

// ClosingPart is a part of a line's closing amount.
type ClosingPart struct {
	Payer    string            `json:"payer"`
	Currency string            `json:"currency"`
	Status   settlement.Status `json:"status"`
	Age      string            `json:"age" enum:"under 1 day,1 to 2 days,3 to 7 days,over 7 days"`
	Orders   int64             `json:"orders"`
	Total    string            `json:"total"`
}

// Position is what a participant pays and receives in the batches of one window.
type Position struct {
	Schedule    string    `json:"schedule"`
	Cutoff      time.Time `json:"cutoff"`
	Currency    string    `json:"currency"`
	Participant string    `json:"participant"`
	Pays        string    `json:"pays"`
	Receives    string    `json:"receives"`
	Net         string    `json:"net"`
}

// Make gives the report of a date, written as 2006-01-02, or today's if the date is empty. A day off belongs to the
// next business date. The first report of a past day that balances is stored, and is what everyone gets after that.
// A report with a gap that nobody has accepted doesn't balance.
func Make(ctx context.Context, pool *pgxpool.Pool, date string) (Report, error) {
	return makeDay(ctx, pool, date, withPositions)
}

func makeDay(ctx context.Context, pool *pgxpool.Pool, date string, positions detail) (Report, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	r, now, err := findDay(ctx, pool, date)
	if err != nil {
		return Report{}, err
	}
	if r.Final {
		return withGaps(ctx, pool, r, now)
	}
	// This comes before the snapshot, which must have every row of the day if the report is to be final.
	complete, err := dayIsComplete(ctx, pool, r.Until, now)
	if err != nil {
		return Report{}, err
	}
	if r, err = addUpAndStore(ctx, pool, r, complete, now, positions); err != nil || !r.Final {
		return r, err
	}
	return withGaps(ctx, pool, r, now)
}

// addUpAndStore fills in a day that has no stored report. If the day is complete and balances, it stores the report,
// and gives it as it is stored, which is without gaps.
func addUpAndStore(
	ctx context.Context, pool *pgxpool.Pool, r Report, complete bool, now time.Time, positions detail,
) (Report, error) {
	if complete {
		positions = withPositions
	}
	err := postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) error {
		if err := r.addUp(ctx, pool, tx, now, positions); err != nil {
			return err
		}
		return r.addGaps(ctx, tx)
	})
	if err != nil {
		return Report{}, fmt.Errorf("add up %s: %w", r.BusinessDate, err)
	}
	if err := r.addBreaks(ctx, pool); err != nil {
		return Report{}, err
	}
	r.Final = complete && r.Balanced
	if !r.Final {
		return r, nil
	}
	r.Gaps = nil
	return storeReport(ctx, pool, r)
}

// checkClock refuses a stored report of a day that is not over.
func (r Report) checkClock(now time.Time) error {
	if r.Until.Sub(now) > store.ClockTolerance {
		return fmt.Errorf("the proof of %s was stored before that day was over; run %s, and %w",
			r.BusinessDate, store.ConfirmClockCommand, store.ErrClock)
	}
	return nil
}

// withGaps checks a stored report against the clock, and against the stored reports next to it.
func withGaps(ctx context.Context, pool *pgxpool.Pool, r Report, now time.Time) (Report, error) {
	if err := r.checkClock(now); err != nil {
		return Report{}, err
	}
	err := postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) error {
		if err := r.addMissingFigures(ctx, tx); err != nil {
			return err
		}
		return r.addGaps(ctx, tx)
	})
	if err != nil {
		return Report{}, fmt.Errorf("compare %s with the days next to it: %w", r.BusinessDate, err)
	}
	return r, nil
}

// addBreaks lists the breaks that were open at the end of the day, as they were then.
func (r *Report) addBreaks(ctx context.Context, pool *pgxpool.Pool) error {
	page, err := lookup.Breaks(ctx, pool, lookup.BreakQuery{OpenAt: r.Until, Limit: lookup.MaxLimit})
	if err != nil {
		return err
	}
	for i := range page.Breaks {
		b := &page.Breaks[i]
		b.ResolvedAt, b.ResolvedBy, b.Resolution = nil, "", ""
		b.Blocks, b.Explained, b.Decision = false, false, ""
	}
	r.OpenBreaks = page.Count
	r.Breaks = page.Breaks
	return nil
}

// Of leaves only what is about the payers. With none it leaves all. It reuses the report's slices, so use only the
// result afterwards.
func (r Report) Of(payers []string) Report {
	if len(payers) == 0 {
		return r
	}
	isOther := func(payer string) bool { return !slices.Contains(payers, payer) }
	isOthersLine := func(l ReportLine) bool { return isOther(l.Payer) }
	r.Lines = slices.DeleteFunc(r.Lines, isOthersLine)
	for i, day := range r.Days {
		r.Days[i].Lines = slices.DeleteFunc(day.Lines, isOthersLine)
	}
	r.Figures = slices.DeleteFunc(r.Figures, func(f ReportFigures) bool { return isOther(f.Payer) })
	r.Totals = totalsOf(r.Figures)
	r.Closing = slices.DeleteFunc(r.Closing, func(part ClosingPart) bool { return isOther(part.Payer) })
	r.Breaks = slices.DeleteFunc(r.Breaks, func(b lookup.Break) bool { return isOther(b.Payer) })
	r.Positions = slices.DeleteFunc(r.Positions, func(p Position) bool { return isOther(p.Participant) })
	r.Gaps = slices.DeleteFunc(r.Gaps, func(g Gap) bool { return isOther(g.Payer) })
	r.OpenBreaks = len(r.Breaks)
	return r
}
