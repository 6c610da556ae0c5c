package store

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table resolutions has what people have decided about breaks. Rows are never changed: a correction is a new row.

// Decision is what a person says of a break. It is stored, so the values must never change.
type Decision string

// The decisions.
const (
	// OnlyAReason closes a break, and leaves its doubt standing.
	OnlyAReason Decision = ""
	// AsSettled says that the orders were paid, and AsRejected that they were not.
	AsSettled  Decision = "SETTLED"
	AsRejected Decision = "REJECTED"
	// AsAssigned says which orders an entry is about.
	AsAssigned Decision = "ASSIGNED"
	// AsNotOurs says that a status or an entry is about none of the book's orders.
	AsNotOurs Decision = "NOT_OURS"
	// AsAccepted says that things are right as the book has them.
	AsAccepted Decision = "ACCEPTED"
)

// Words gives the decision as a sentence has it, such as "not ours".
func (d Decision) Words() string { return strings.ToLower(strings.ReplaceAll(string(d), "_", " ")) }

// Resolution is a row of resolutions.
type Resolution struct {
	ID, BreakID   int64
	At            time.Time
	Actor, Reason string
	Decision      Decision
	// BatchID and OrderIDs are the attempts that it is about. WholeBatch is true if the person named only the batch.
	BatchID    string
	OrderIDs   []string
	WholeBatch bool
	// EvidenceID and Part are the status or entry that it answers. With zero, it answers all that the files through
	// ThroughFileID said about its attempts.
	EvidenceID    int64
	Part          int
	ThroughFileID int64
}

// AddResolution stores a resolution, and marks its break as resolved. A correction leaves the break's time of
// resolution alone, since past days' proofs go by it.
func AddResolution(ctx context.Context, db postgres.DB, r Resolution) error {
	_, err := db.Exec(ctx, `
		with resolved as (
			update settlement.breaks
			set resolved_at = coalesce(resolved_at, @at), resolved_by = @actor, resolution = @reason
			where id = @break_id)
		insert into settlement.resolutions (
			break_id, at, actor, reason, decision, batch_id, order_ids, whole_batch,
			evidence_id, part, through_file_id)
		values (
			@break_id, @at, @actor, @reason, @decision, @batch_id, coalesce(@order_ids::text[], '{}'), @whole_batch,
			@evidence_id, @part, @through_file_id)`,
		Args{
			"break_id":        r.BreakID,
			"at":              r.At,
			"actor":           r.Actor,
			"reason":          r.Reason,
			"decision":        string(r.Decision),
			"batch_id":        r.BatchID,
			"order_ids":       r.OrderIDs,
			"whole_batch":     r.WholeBatch,
			"evidence_id":     r.EvidenceID,
			"part":            r.Part,
			"through_file_id": r.ThroughFileID,
		})
	return err
}

// ResolutionQuery chooses the resolutions that have any of these.
type ResolutionQuery struct {
	BreakIDs, EvidenceIDs []int64
	BatchIDs              []string
}

// ResolutionsInForce gives the chosen resolutions that no later one has corrected, the oldest first.
func ResolutionsInForce(ctx context.Context, db postgres.DB, q ResolutionQuery) ([]Resolution, error) {
	return collect(ctx, db, pgx.RowToStructByPos[Resolution], `
		select id, break_id, at, actor, reason, decision, batch_id, order_ids, whole_batch,
		       evidence_id, part, through_file_id
		from (
			select * from settlement.resolutions where break_id = any (@break_ids)
			union
			select * from settlement.resolutions where evidence_id = any (@evidence_ids) and evidence_id <> 0
			union
			select * from settlement.resolutions where batch_id = any (@batch_ids) and batch_id <> '') r
		where not exists (
			select from settlement.resolutions later where later.break_id = r.break_id and later.id > r.id)
		order by id`,
		Args{"break_ids": q.BreakIDs, "evidence_ids": q.EvidenceIDs, "batch_ids": q.BatchIDs})
}

// resolutionsToArchive is SQL for the JSON of every resolution about the batch "b", the corrected ones too.
const resolutionsToArchive = `(
	select coalesce(json_agg(json_build_object(
		'break', r.break_id, 'summary', (select summary from settlement.breaks where id = r.break_id),
		'at', r.at, 'actor', r.actor, 'reason', r.reason, 'decision', r.decision,
		'batch_id', r.batch_id, 'order_ids', r.order_ids, 'evidence_id', nullif(r.evidence_id, 0)) order by r.id), '[]')
	from settlement.resolutions r
	where r.break_id = any (array(
		select id from settlement.breaks where batch_id = b.id
		union
		select break_id from settlement.resolutions where batch_id = b.id and batch_id <> '')))`
