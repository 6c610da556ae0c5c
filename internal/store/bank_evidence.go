package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table bank_evidence has each status and entry that has been read. Only pruning changes a row. The table
// bank_evidence_batches finds a batch's evidence, and bank_repeats says which entries show the same movement. Package
// bank defines the JSON. Whoever writes to these tables has the lock locks.Bank.

// Evidence is one status or entry.
type Evidence struct {
	ID, FileID int64
	FileName   string
	ReadAt     time.Time
	// Identity is nil for a status, and Content is nil once it has been pruned.
	Identity, Content []byte
	Repeat
}

// Repeat says how an entry stands to others that show the same movement. The zero value is an entry that is alone.
type Repeat struct {
	// Of is the entry that counts in this one's place, or zero.
	Of int64
	// FirstFileID is the first file that showed the movement.
	FirstFileID int64
	// InStatement is false while only notifications have shown it.
	InStatement bool
}

// NewEvidence is a row to add.
type NewEvidence struct {
	ID, FileID int64
	// A key is nil where it doesn't apply.
	SameKey, LinkKey  *int64
	Identity, Content []byte
}

// ReserveEvidenceIDs gives the first of so many consecutive ids.
func ReserveEvidenceIDs(ctx context.Context, db postgres.DB, count int) (int64, error) {
	// The bank's lock keeps others from taking a number between the two calls.
	return collectOne(ctx, db, pgx.RowTo[int64], `
		select setval('settlement.evidence_numbers', nextval('settlement.evidence_numbers') + @count) - @count`,
		Args{"count": count})
}

// AddEvidence stores so many rows. It asks for one at a time, so that their JSON need not all be in memory.
func AddEvidence(ctx context.Context, tx pgx.Tx, count int, row func(int) (NewEvidence, error)) error {
	columns := []string{"id", "file_id", "same_key", "link_key", "identity", "content"}
	rows := pgx.CopyFromSlice(count, func(i int) ([]any, error) {
		e, err := row(i)
		return []any{e.ID, e.FileID, e.SameKey, e.LinkKey, e.Identity, e.Content}, err
	})
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"settlement", "bank_evidence"}, columns, rows)
	return err
}

// EvidenceLink says that a status or an entry is, or may be, about a batch.
type EvidenceLink struct {
	BatchID    string
	EvidenceID int64
}

// LinkEvidence adds those of the links that are new.
func LinkEvidence(ctx context.Context, db postgres.DB, links []EvidenceLink) error {
	_, err := db.Exec(ctx, `
		insert into settlement.bank_evidence_batches
		select unnest(@batch_ids::text[]), unnest(@evidence_ids::bigint[])
		on conflict do nothing`,
		Args{
			"batch_ids":    column(links, func(l *EvidenceLink) string { return l.BatchID }),
			"evidence_ids": column(links, func(l *EvidenceLink) int64 { return l.EvidenceID }),
		})
	return err
}

// EvidenceQuery chooses the evidence that has any of these.
type EvidenceQuery struct {
	IDs, SameKeys, LinkKeys []int64
	BatchIDs                []string
	// BeforeID leaves out this row and the later ones, which the caller has just added.
	BeforeID int64
}

// ListEvidence gives the rows in no particular order.
func ListEvidence(ctx context.Context, db postgres.DB, q EvidenceQuery) ([]Evidence, error) {
	return collect(ctx, db, pgx.RowToStructByPos[Evidence], `
		with chosen (id) as (
			select unnest(@ids::bigint[])
			union
			select e.id from unnest(@same_keys::bigint[]) k,
			lateral (select id from settlement.bank_evidence where same_key = k offset 0) e
			union
			select e.id from unnest(@link_keys::bigint[]) k,
			lateral (select id from settlement.bank_evidence where link_key = k offset 0) e
			union
			select evidence_id from settlement.bank_evidence_batches where batch_id = any (@batch_ids))
		select e.id, e.file_id, f.name, f.read_at, e.identity, e.content,
		       coalesce(r.repeat_of, 0), coalesce(r.first_file_id, 0), coalesce(r.in_statement, false)
		from chosen
		cross join lateral (select * from settlement.bank_evidence where id = chosen.id limit 1) e
		cross join lateral (select * from settlement.bank_files where id = e.file_id limit 1) f
		left join lateral (select * from settlement.bank_repeats where evidence_id = e.id limit 1) r on true
		where chosen.id < @before_id`,
		Args{
			"ids":       q.IDs,
			"same_keys": q.SameKeys,
			"link_keys": q.LinkKeys,
			"batch_ids": q.BatchIDs,
			"before_id": q.BeforeID,
		})
}

// RepeatChange is how an entry stands now.
type RepeatChange struct {
	EvidenceID int64
	Repeat
}

// SaveRepeats stores how entries stand.
func SaveRepeats(ctx context.Context, db postgres.DB, changes []RepeatChange) error {
	_, err := db.Exec(ctx, `
		insert into settlement.bank_repeats
		select unnest(@ids::bigint[]), unnest(@repeats_of::bigint[]),
		       unnest(@first_file_ids::bigint[]), unnest(@in_statement::bool[])
		on conflict (evidence_id) do update
		set repeat_of = excluded.repeat_of,
		    first_file_id = excluded.first_file_id,
		    in_statement = excluded.in_statement`,
		Args{
			"ids":            column(changes, func(c *RepeatChange) int64 { return c.EvidenceID }),
			"repeats_of":     column(changes, func(c *RepeatChange) int64 { return c.Of }),
			"first_file_ids": column(changes, func(c *RepeatChange) int64 { return c.FirstFileID }),
			"in_statement":   column(changes, func(c *RepeatChange) bool { return c.InStatement }),
		})
	return err
}

// evidenceToArchive is SQL for the JSON of all evidence about the batch "b".
const evidenceToArchive = `(
	select coalesce(json_agg(json_build_object(
		'id', e.id, 'file', f.name, 'read_at', f.read_at,
		'kind', case when e.identity is null then 'status' else 'entry' end,
		'repeat_of', (select nullif(repeat_of, 0) from settlement.bank_repeats where evidence_id = e.id),
		'identity', e.identity, 'content', e.content) order by e.id), '[]')
	from settlement.bank_evidence_batches link
	join settlement.bank_evidence e on e.id = link.evidence_id
	join settlement.bank_files f on f.id = e.file_id
	where link.batch_id = b.id)`

// queuePruneEvidence empties the evidence that is about this batch and no other that is still in the book. An entry
// keeps its identity, so that a repeat of it is still known. Queue it after the batch is marked as pruned.
func queuePruneEvidence(batch *pgx.Batch, batchID string) {
	batch.Queue(`
		update settlement.bank_evidence e set content = null
		where id = any (array(select evidence_id from settlement.bank_evidence_batches where batch_id = @batch_id))
		  and not exists (
			select from settlement.bank_evidence_batches link
			join settlement.batch_states s on s.id = link.batch_id
			where link.evidence_id = e.id and s.pruned_at is null)`,
		Args{"batch_id": batchID})
}
