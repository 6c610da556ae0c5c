package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// This file keeps the table breaks in step with what a review of the evidence finds.

// Finding is a break as a review finds it. Of its Break, only the ID and what describes the problem are set.
type Finding struct {
	Break
	Origin
	Doubts []Doubt
}

// Origin says what a break follows from. Its texts are empty for a break that the first release opened.
type Origin struct {
	// Key is the same whenever the same problem is found, and Scope says which review would find it.
	Scope, Key string
	// EvidenceID and Part are the status or entry that it is about, or zero.
	EvidenceID int64
	Part       int
	// FileID is the latest file that it rests on.
	FileID int64
}

// TracedBreak is a break with its origin.
type TracedBreak struct {
	Break
	Origin
	// ReadAt is when its first file was read.
	ReadAt time.Time
}

func listTracedBreaks(ctx context.Context, db postgres.DB, condition string, args Args) ([]TracedBreak, error) {
	scan := func(row pgx.CollectableRow) (t TracedBreak, err error) {
		t.Break, err = scanBreak(&t.Scope, &t.Key, &t.EvidenceID, &t.Part, &t.FileID, &t.ReadAt)(row)
		return t, err
	}
	return collect(ctx, db, scan, `
		select `+breakColumns+`,
		       coalesce(scope, ''), coalesce(key, ''), coalesce(evidence_id, 0), coalesce(part, 0),
		       coalesce(through_file_id, file_id), (select read_at from settlement.bank_files f where f.id = file_id)
		from settlement.breaks k
		where `+condition, args)
}

// ReadBreak looks up one break. It returns ErrNotFound if there is none.
func ReadBreak(ctx context.Context, db postgres.DB, id int64) (TracedBreak, error) {
	found, err := listTracedBreaks(ctx, db, "id = @id", Args{"id": id})
	if err != nil {
		return TracedBreak{}, err
	}
	if len(found) == 0 {
		return TracedBreak{}, ErrNotFound
	}
	return found[0], nil
}

// BreaksInScopes gives the breaks that reviews of those scopes have opened, the closed ones too.
func BreaksInScopes(ctx context.Context, db postgres.DB, scopes []string) ([]TracedBreak, error) {
	return listTracedBreaks(ctx, db, "scope = any (@scopes)", Args{"scopes": scopes})
}

// UnplacedEvidence gives the ids of the statuses and entries that name no batch, and are open breaks or leave a doubt.
func UnplacedEvidence(ctx context.Context, db postgres.DB) ([]int64, error) {
	return collect(ctx, db, pgx.RowTo[int64], `
		select evidence_id from settlement.breaks
		where evidence_id <> 0 and batch_id = '' and id = any (array(
			select id from settlement.breaks where `+BreakIsOpen+`
			union
			select break_id from settlement.break_doubts where stands))`, nil)
}

// NewBreakIDs gives the ids for so many breaks. A trial, which will be rolled back, uses up no number: people would
// take a gap for a break that was removed.
func NewBreakIDs(ctx context.Context, db postgres.DB, count int, trial bool) ([]int64, error) {
	next := "nextval(pg_get_serial_sequence('settlement.breaks', 'id'))"
	if trial {
		next = "(select coalesce(max(id), 0) from settlement.breaks) + n"
	}
	return collect(ctx, db, pgx.RowTo[int64],
		"select "+next+" from generate_series(1, @count) n", Args{"count": count})
}

// OpenBreaks stores findings that have new ids.
func OpenBreaks(ctx context.Context, tx pgx.Tx, findings []Finding, at time.Time) error {
	if len(findings) == 0 {
		return nil
	}
	columns := []string{
		"id", "kind", "summary", "payer", "batch_id", "order_id", "amount", "currency",
		"sent", "bank_said", "difference", "likely_cause", "next_step", "bank_ref",
		"scope", "key", "evidence_id", "part", "file_id", "through_file_id", "opened_at",
	}
	rows := pgx.CopyFromSlice(len(findings), func(i int) ([]any, error) {
		f := &findings[i]
		return []any{
			f.ID, f.Kind, f.Summary, f.Payer, f.BatchID, f.OrderID, f.Amount, f.Currency,
			f.Sent, f.BankSaid, f.Difference, f.LikelyCause, f.NextStep, f.BankRef,
			f.Scope, f.Key, f.EvidenceID, f.Part, f.FileID, f.FileID, at,
		}, nil
	})
	if _, err := tx.CopyFrom(ctx, pgx.Identifier{"settlement", "breaks"}, columns, rows); err != nil {
		return err
	}
	return replaceDoubts(ctx, tx, findings)
}

// UpdateBreaks gives breaks the words and doubts of their latest findings.
func UpdateBreaks(ctx context.Context, tx pgx.Tx, findings []Finding) error {
	if len(findings) == 0 {
		return nil
	}
	var steps pgx.Batch
	for _, f := range findings {
		steps.Queue(`
			update settlement.breaks
			set kind = @kind, summary = @summary, payer = @payer, batch_id = @batch_id, order_id = @order_id,
			    amount = @amount, currency = @currency, sent = @sent, bank_said = @bank_said, difference = @difference,
			    likely_cause = @likely_cause, next_step = @next_step, bank_ref = @bank_ref,
			    scope = @scope, key = @key, evidence_id = @evidence_id, part = @part, through_file_id = @file_id
			where id = @id`,
			Args{
				"id": f.ID, "kind": f.Kind, "summary": f.Summary,
				"payer": f.Payer, "batch_id": f.BatchID, "order_id": f.OrderID,
				"amount": f.Amount, "currency": f.Currency,
				"sent": f.Sent, "bank_said": f.BankSaid, "difference": f.Difference,
				"likely_cause": f.LikelyCause, "next_step": f.NextStep, "bank_ref": f.BankRef,
				"scope": f.Scope, "key": f.Key, "evidence_id": f.EvidenceID, "part": f.Part, "file_id": f.FileID,
			})
	}
	if err := tx.SendBatch(ctx, &steps).Close(); err != nil {
		return err
	}
	return replaceDoubts(ctx, tx, findings)
}

// ExplainBreaks closes breaks that the evidence no longer gives. Each has its ID and its Resolution set.
func ExplainBreaks(ctx context.Context, db postgres.DB, breaks []Break, at time.Time) error {
	_, err := db.Exec(ctx, `
		update settlement.breaks k
		set resolved_at = @at, resolved_by = @by, resolution = given.why, explained = true
		from unnest(@ids::bigint[], @whys::text[]) given (id, why)
		where k.id = given.id`,
		Args{
			"ids":  column(breaks, func(b *Break) int64 { return b.ID }),
			"whys": column(breaks, func(b *Break) string { return b.Resolution }),
			"at":   at,
			"by":   ExplainedBy,
		})
	return err
}
