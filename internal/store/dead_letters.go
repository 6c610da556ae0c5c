package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The book learns of a dead letter in two ways. The group's receipt says that it gave the batch up, and the table
// dead_letters has serve's copy of the letter, which says why. So nobody has to ask Kafka which letters are open.

// DeadLetter is a row of dead_letters. Every text must be postgres.Storable.
type DeadLetter struct {
	Group, SHA256, Source, BatchID string
	// ErrorType and ErrorMessage are empty if the book has only the receipt.
	ErrorType, ErrorMessage string
	At                      time.Time
}

// SaveDeadLetters keeps each group's latest letter for a message.
func SaveDeadLetters(ctx context.Context, db postgres.DB, letters []DeadLetter) error {
	_, err := db.Exec(ctx, `
		insert into settlement.dead_letters as old
			(consumer_group, sha256, source, batch_id, error_type, error_message, at)
		-- The order also keeps two replicas from deadlocking.
		select distinct on (consumer_group, sha256) *
		from unnest(
			@groups::text[], @digests::text[], @sources::text[], @ids::text[],
			@types::text[], @messages::text[], @times::timestamptz[])
			given (consumer_group, sha256, source, batch_id, error_type, error_message, at)
		order by consumer_group, sha256, at desc
		on conflict (consumer_group, sha256) do update
		set error_type = excluded.error_type, error_message = excluded.error_message, at = excluded.at
		where excluded.at > old.at`,
		Args{
			"groups":   column(letters, func(l *DeadLetter) string { return l.Group }),
			"digests":  column(letters, func(l *DeadLetter) string { return l.SHA256 }),
			"sources":  column(letters, func(l *DeadLetter) string { return l.Source }),
			"ids":      column(letters, func(l *DeadLetter) string { return l.BatchID }),
			"types":    column(letters, func(l *DeadLetter) string { return l.ErrorType }),
			"messages": column(letters, func(l *DeadLetter) string { return l.ErrorMessage }),
			"times":    column(letters, func(l *DeadLetter) time.Time { return l.At }),
		})
	return err
}

// ForgetDeadLetters removes the copies from before a time, except those of batches that have an open letter.
func ForgetDeadLetters(ctx context.Context, db postgres.DB, before time.Time) error {
	_, err := db.Exec(ctx, `
		delete from settlement.dead_letters
		where at < @before and (batch_id, consumer_group) not in (select batch_id, consumer_group from `+
		OpenDeadLetters+`)`, Args{"before": before})
	return err
}

// ListDeadLetters gives the copies that come after one, the newest first. With a zero one it starts at the newest.
func ListDeadLetters(ctx context.Context, db postgres.DB, after DeadLetter, limit int) ([]DeadLetter, error) {
	return collect(ctx, db, pgx.RowToStructByPos[DeadLetter], `
		select consumer_group, sha256, source, batch_id, error_type, error_message, at
		from settlement.dead_letters
		where (at, consumer_group, sha256)
		    < (case when @is_first then 'infinity' else @at::timestamptz end, @group, @sha256)
		order by at desc, consumer_group desc, sha256 desc
		limit @limit`,
		Args{
			"is_first": after == DeadLetter{}, "at": after.At, "group": after.Group, "sha256": after.SHA256,
			"limit": limit,
		})
}

// blocksElsewhere is SQL about the conflict "l" in the batch_records row "b". It is true if the group's inbox is in
// another database, where the book can't see the block, and nothing shows that the payer has been released. What
// shows it is a batch of the payer's that was sent after the conflict, and that the group then confirmed.
const blocksElsewhere = `(
	not exists (
		select from settlement_consumer.holds h
		where (h.consumer_group, h.source, h.batch_id, h.other_sha256)
		    = (l.consumer_group collate "default", l.source, l.batch_id collate "default", l.sha256 collate "default")
		offset 0)
	and not exists (
		select from settlement.batch_records later,
		lateral (select sent_at from settlement.batch_states where id = later.id limit 1) sent,
		lateral (
			select received_at from settlement.receipts
			where batch_id = later.id and consumer_group = l.consumer_group collate "default" and confirms limit 1) r
		where later.payer = b.payer and later.sequence > b.sequence and sent.sent_at > l.at and r.received_at > l.at
		order by later.sequence desc offset 0))`

// OpenDeadLetters is SQL for a table "open" with a row for each batch and group that has an open dead letter.
var OpenDeadLetters = `(
	select s.id as batch_id, r.consumer_group collate "C" as consumer_group, s.payer, s.sequence
	from settlement.receipts r,
	lateral (select * from settlement.batch_states where id = r.batch_id limit 1) s,
	lateral (select schedule, paying_group from settlement.batch_records where id = r.batch_id limit 1) b
	where r.outcome = 'dead_lettered' and s.pruned_at is null
	  and not ` + passesOver("r.consumer_group") + ` and not ` + isWaived("r.consumer_group") + `

	union
	-- A receipt that confirms a batch is final, so no receipt tells of a conflict that came after it.
	select b.id, h.consumer_group, b.payer, b.sequence
	from settlement_consumer.holds h,
	lateral (
		select id, payer, sequence from settlement.batch_records
		where id = h.batch_id collate "C" and source = h.source limit 1) b
	where h.released_at is null

	union
	select b.id, l.consumer_group, b.payer, b.sequence
	from settlement.dead_letters l,
	lateral (
		select id, payer, sequence from settlement.batch_records
		where id = l.batch_id and source = l.source limit 1) b,
	lateral (select b.id) s
	where l.error_type = 'conflict' and not ` + isWaived(`l.consumer_group collate "default"`) + `
	  and ` + blocksElsewhere + `) open`

// OpenDeadLetter is a group's latest letter about a batch that has an open one.
type OpenDeadLetter struct {
	DeadLetter
	Payer    string
	Sequence int64
}

// OpenDeadLetterQuery chooses open dead letters.
type OpenDeadLetterQuery struct {
	// BatchID may be empty.
	BatchID string
	// After needs only its Payer, Sequence and Group.
	After OpenDeadLetter
	Limit int
}

// ListOpenDeadLetters goes by payer, sequence and group.
func ListOpenDeadLetters(ctx context.Context, db postgres.DB, q OpenDeadLetterQuery) ([]OpenDeadLetter, error) {
	return collect(ctx, db, pgx.RowToStructByPos[OpenDeadLetter], `
		select page.consumer_group, told.sha256, b.source, page.batch_id, told.error_type, told.error_message, told.at,
		       page.payer, page.sequence
		from (
			select * from `+OpenDeadLetters+`
			where (payer, sequence, consumer_group) > (@payer, @sequence, @group) and @batch_id in ('', batch_id)
			order by payer, sequence, consumer_group
			limit @limit) page,
		lateral (select source from settlement.batch_records where id = page.batch_id limit 1) b,
		lateral (
			-- A conflict says more than any other letter, and a letter more than a block or a receipt.
			select case error_type when 'conflict' then 1 else 3 end as rank,
			       sha256 collate "default", error_type, error_message, at
			from settlement.dead_letters
			where (batch_id, consumer_group, source) = (page.batch_id, page.consumer_group, b.source)
			union all
			select 2, other_sha256, 'conflict', '', held_at
			from settlement_consumer.holds
			where (consumer_group, source, batch_id)
			    = (page.consumer_group collate "default", b.source, page.batch_id collate "default")
			  and released_at is null
			union all
			select 4, sha256, '', '', received_at
			from settlement.receipts
			where batch_id = page.batch_id and consumer_group = page.consumer_group collate "default"
			order by rank, at desc limit 1) told
		order by page.payer, page.sequence, page.consumer_group`,
		Args{
			"payer": q.After.Payer, "sequence": q.After.Sequence, "group": q.After.Group,
			"batch_id": q.BatchID, "limit": q.Limit,
		})
}

// CountOpenDeadLetters counts the rows of OpenDeadLetters.
func CountOpenDeadLetters(ctx context.Context, db postgres.DB) (int, error) {
	return collectOne(ctx, db, pgx.RowTo[int], "select count(*) from "+OpenDeadLetters, nil)
}

// WaiveDeadLetters records that a group need not get the batches that it has given up, and gives their ids. It leaves
// out a batch that waits for the group, and one whose conflict blocks its payer in this database.
func WaiveDeadLetters(ctx context.Context, db postgres.DB, group string) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string], `
		insert into settlement.missed_batches (batch_id, consumer_group, waived)
		select s.id, @group::text, true
		from `+OpenDeadLetters+`, lateral (select open.batch_id as id) s
		where open.consumer_group = @group and not `+isRequired("@group")+` and not exists (
			select from settlement_consumer.holds
			where consumer_group = @group and batch_id = s.id and released_at is null)
		order by s.id
		on conflict (consumer_group, batch_id) do update set waived = true
		returning batch_id`,
		Args{"group": group})
}
