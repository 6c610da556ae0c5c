package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// The table breaks has what the bank said that doesn't agree with the book. Whoever changes it has the lock locks.Bank.

// BreakIsOpen is SQL that is true of a break that nobody has resolved.
const BreakIsOpen = "resolved_at is null"

// breakWasOpen is SQL that is true of a break that was open at the time @open_at.
const breakWasOpen = "opened_at < @open_at and (" + BreakIsOpen + " or resolved_at >= @open_at)"

// breakBlocks is SQL that is true of a break that keeps orders from being paid again.
const breakBlocks = "id = any (array(select break_id from " + standingDoubts + " d))"

// ExplainedBy stands in the place of a person's name, for a break that later evidence has closed.
const ExplainedBy = "evidence"

// Break is something that the bank said that doesn't agree with the book.
type Break struct {
	ID int64 `json:"id"`

	//nolint:lll // A struct tag can't be wrapped.
	Kind string `json:"kind" enum:"unmatched,ambiguous,amount_differs,duplicate,contradiction,unknown_status,unbalanced,missing_statement,early_rejection,paid_twice"`

	Summary string `json:"summary"`
	// Payer, BatchID and OrderID are set where they are the book's.
	Payer   string `json:"payer,omitempty"`
	BatchID string `json:"batch_id,omitempty"`
	OrderID string `json:"order_id,omitempty"`
	// Amount is what the bank spoke of. That of a statement's debit is below zero.
	Amount     string     `json:"amount,omitempty"`
	Currency   string     `json:"currency,omitempty"`
	File       string     `json:"file"`
	OpenedAt   time.Time  `json:"opened_at"`
	ResolvedAt *time.Time `json:"resolved_at,omitempty"`
	ResolvedBy string     `json:"resolved_by,omitempty"`
	Resolution string     `json:"resolution,omitempty"`

	// These five are sentences for people. A break that the first release opened has none.
	Sent        string `json:"sent,omitempty"`
	BankSaid    string `json:"bank_said,omitempty"`
	Difference  string `json:"difference,omitempty"`
	LikelyCause string `json:"likely_cause,omitempty"`
	NextStep    string `json:"next_step,omitempty"`
	BankRef     string `json:"bank_reference,omitempty" doc:"The bank's own reference for the entry."`

	Blocks    bool     `json:"blocks,omitempty" doc:"It keeps the orders that it could be about from being paid again."`
	Explained bool     `json:"explained,omitempty" doc:"Later evidence closed it, and no person did."`
	Decision  Decision `json:"decision,omitempty" doc:"SETTLED, REJECTED, ASSIGNED, NOT_OURS or ACCEPTED."`

	Version string `json:"version,omitempty" doc:"Changes with the break or its orders. A resolution may carry it."`
}

// breakColumns are about the break "k".
const breakColumns = `
	id, kind, summary, payer, batch_id, order_id, amount, currency,
	(select name from settlement.bank_files f where f.id = file_id), opened_at, resolved_at, resolved_by, resolution,
	coalesce(sent, ''), coalesce(bank_said, ''), coalesce(difference, ''), coalesce(likely_cause, ''),
	coalesce(next_step, ''), coalesce(bank_ref, ''),
	exists (select from ` + standingDoubts + ` d where d.break_id = k.id offset 0), coalesce(explained, false),
	coalesce((select decision from settlement.resolutions where break_id = k.id order by id desc limit 1), '')`

// scanBreak reads breakColumns, and then any more.
func scanBreak(more ...any) pgx.RowToFunc[Break] {
	return func(row pgx.CollectableRow) (b Break, err error) {
		fields := []any{
			&b.ID, &b.Kind, &b.Summary, &b.Payer, &b.BatchID, &b.OrderID, &b.Amount, &b.Currency,
			&b.File, &b.OpenedAt, &b.ResolvedAt, &b.ResolvedBy, &b.Resolution,
			&b.Sent, &b.BankSaid, &b.Difference, &b.LikelyCause, &b.NextStep, &b.BankRef,
			&b.Blocks, &b.Explained, &b.Decision,
		}
		err = row.Scan(append(fields, more...)...)
		b.OpenedAt = b.OpenedAt.UTC()
		if b.ResolvedAt != nil {
			b.ResolvedAt = new(b.ResolvedAt.UTC())
		}
		return b, err
	}
}

// BreakQuery chooses breaks. The zero value, given a limit, chooses the open ones.
type BreakQuery struct {
	// All includes the resolved ones.
	All bool
	// OpenAt, if set, chooses those that were open at that time.
	OpenAt time.Time
	// Blocking chooses those that keep orders from being paid again, whether or not they are open.
	Blocking bool
	// IDs and FileIDs, if either is set, choose those that have one of the ids or that one of the files opened.
	IDs, FileIDs []int64
	Payers       []string
	// After is the id of the last break on the page before.
	After int64
	Limit int
	// WithVersions gives each break its Version.
	WithVersions bool
}

// BreakPage is some breaks, the oldest first.
type BreakPage struct {
	Breaks []Break `json:"breaks" nullable:"false"`
	Count  int     `json:"count" doc:"How many there are, from this page on."`
	Next   string  `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

// ListBreaks lists a page of breaks. Call it in a transaction, whose settings keep it on the indexes.
func ListBreaks(ctx context.Context, tx pgx.Tx, q BreakQuery) (page BreakPage, err error) {
	// Only the conditions that apply are in the query, so that each mix of them gets a plan of its own.
	conditions := []string{"id > @after"}
	args := Args{"after": q.After, "limit": q.Limit}
	switch {
	case !q.OpenAt.IsZero():
		conditions = append(conditions, breakWasOpen)
		args["open_at"] = q.OpenAt
	case q.Blocking:
		conditions = append(conditions, breakBlocks)
	case !q.All:
		conditions = append(conditions, BreakIsOpen)
	}
	if len(q.IDs)+len(q.FileIDs) > 0 {
		conditions = append(conditions, "(id = any (@ids) or file_id = any (@file_ids))")
		args["ids"] = q.IDs
		args["file_ids"] = q.FileIDs
	}
	if len(q.Payers) > 0 {
		conditions = append(conditions, "payer = any (@payers)")
		args["payers"] = q.Payers
	}
	// The version comes from the same statement as the break, so that it is never newer than what is shown.
	versionColumn := "''"
	if q.WithVersions {
		versionColumn = breakVersion
	}
	scan := func(row pgx.CollectableRow) (Break, error) {
		var version string
		b, err := scanBreak(&version, &page.Count)(row)
		b.Version = version
		return b, err
	}
	page.Breaks, err = collect(ctx, tx, scan, `
		select `+breakColumns+`, `+versionColumn+`, total from (
			select *, count(*) over () as total
			-- Without "offset 0", PostgreSQL would walk every break in order of id, the resolved ones too.
			from (select * from settlement.breaks where `+strings.Join(conditions, " and ")+` offset 0) chosen
			order by id
			limit @limit) k
		order by id`, args)
	if err != nil {
		return page, fmt.Errorf("list the breaks: %w", err)
	}
	return page, nil
}
