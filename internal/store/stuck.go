package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// A batch is STUCK when it is overdue for the next step of its delivery: a broker's acknowledgment, or a required
// group's receipt. The command status and the package reconcile both ask the two conditions below.
//
// They are SQL about the batch_states row "s" and the batch_records row "b", and take the parameters of Patience.Args.

// Patience is how long a batch may wait for each step before it is stuck.
type Patience struct{ Publish, Receipt time.Duration }

// Args gives the parameters of StuckUnpublished and StuckUnconfirmed.
func (p Patience) Args() Args {
	return Args{"publish_patience": p.Publish, "receipt_patience": p.Receipt}
}

// ReceiptArgs gives those of StuckUnconfirmed alone.
func (p Patience) ReceiptArgs() Args { return Args{"receipt_patience": p.Receipt} }

// StuckUnpublished is true of a batch with no acknowledgment whose send has failed, or that has waited too long.
var StuckUnpublished = `(` + Unpublished + ` and (s.failure is not null or ` + unpublishedTooLong + `))`

// Only a receipt shows that Debezium has sent a batch, so under that delivery it may take as long as a receipt.
var unpublishedTooLong = hasWaited("b.batched_at", `(
		select case settings ->> 'delivery'
			when 'debezium' then greatest(@publish_patience::interval, @receipt_patience::interval)
			else @publish_patience::interval
		end
		from settlement.settings)`)

// hasWaited is SQL for whether a time is at least an interval ago. A time that lies ahead was written while the clock
// was wrong, and counts as long ago, or its batch would wait until the clock had caught up.
func hasWaited(since, interval string) string {
	return fmt.Sprintf("(%[1]s <= clock_timestamp() - %[2]s or %[1]s > clock_timestamp() + interval '%[3]d ms')",
		since, interval, ClockTolerance.Milliseconds())
}

// StuckUnconfirmed is true of a published batch that a required group has refused, or has left unanswered for too
// long. It counts from the first send, so sending the batch again hides nothing from a person.
var StuckUnconfirmed = stuckUnconfirmed("s.published_at", "'-infinity'")

// stuckSinceLatestSend is the same rule for reconcile, which must give each copy time to be answered.
var stuckSinceLatestSend = stuckUnconfirmed("s.sent_at", "coalesce(s.resent_at, '-infinity')")

func stuckUnconfirmed(sentAt, receiptsAfter string) string {
	return `(` + AwaitingReceipts + ` and (
		` + hasWaited(sentAt, "@receipt_patience::interval") + `
		-- With "exists", PostgreSQL might read all the receipts to make a hash table of them.
		or (select true from settlement.receipts r
		    where r.batch_id = s.id and not r.confirms and r.received_at > ` + receiptsAfter + `
		      and ` + isRequired("r.consumer_group") + `
		    limit 1))
		and ` + SomeGroupOwesReceipt + `)`
}

// StuckBatch is a batch with all that the book knows of its delivery.
type StuckBatch struct {
	ID, Payer  string
	Sequence   int64
	OrderCount int
	Total      settlement.Money
	Status     settlement.Status
	BatchedAt  time.Time
	// ReadAt is the database's time when this was read.
	ReadAt time.Time

	Unpublished bool
	// SentAt, Partition and Offset are those of the latest copy that was acknowledged.
	SentAt    *time.Time
	Partition *int32
	Offset    *int64
	// Failure is why the latest send failed, and is empty once one has succeeded.
	Failure       SendFailure
	FailureDetail string
	// BeingSent is true of an unpublished batch whose sender is at work.
	BeingSent bool
	Resends   int
	ResentAt  *time.Time

	// The required groups that have not confirmed it, by what they have said since it was last re-sent.
	Silent, DeadLettered, Disagreeing, Skipping []string
}

// StuckQuery chooses stuck batches.
type StuckQuery struct {
	Patience Patience
	// ByAgeAlone takes an unpublished batch only if it has waited too long itself. Otherwise a failed send is
	// enough, and so is a sender that is gone, or an earlier batch of the payer's that is stuck.
	ByAgeAlone bool
	// Limit applies to the unpublished and to the unconfirmed batches, each on their own.
	Limit int
}

// FindStuckBatches gives them in order of payer and sequence.
func FindStuckBatches(ctx context.Context, db postgres.DB, q StuckQuery) ([]StuckBatch, error) {
	args := q.Patience.Args()
	args["by_age_alone"] = q.ByAgeAlone
	args["limit"] = q.Limit
	return describeDelivery(ctx, db, `
		(select id from (
			select s.id, s.payer, s.sequence, case
				when @by_age_alone then `+unpublishedTooLong+`
				else bool_or(`+StuckUnpublished+` or `+senderIsGone+`)
					over (partition by s.payer order by s.sequence)
			end as stuck
			from settlement.batch_states s,
			lateral (select batched_at from settlement.batch_records where id = s.id limit 1) b
			where `+Unpublished+`) unpublished
		 where stuck
		 order by payer, sequence
		 limit @limit)
		union all
		(select id from settlement.batch_states s where `+stuckSinceLatestSend+` order by sent_at limit @limit)`, args)
}

// DescribeBatches is FindStuckBatches for these batches, stuck or not. It leaves out an id that the book doesn't have.
func DescribeBatches(ctx context.Context, db postgres.DB, ids []string) ([]StuckBatch, error) {
	const chosen = "select id from settlement.batch_states where id = any (@ids::text[])"
	return describeDelivery(ctx, db, chosen, Args{"ids": ids})
}

// describeDelivery takes a query for the ids of batches.
func describeDelivery(ctx context.Context, db postgres.DB, chosen string, args Args) ([]StuckBatch, error) {
	scan := func(row pgx.CollectableRow) (b StuckBatch, err error) {
		err = row.Scan(
			&b.ID, &b.Payer, &b.Sequence, &b.OrderCount, &b.Total.Currency, &b.Total.Minor, DigitsOf(&b.Total),
			&b.Status, &b.BatchedAt, &b.ReadAt, &b.Unpublished, &b.SentAt, &b.Partition, &b.Offset,
			&b.Failure, &b.FailureDetail, &b.BeingSent, &b.Resends, &b.ResentAt,
			&b.Silent, &b.DeadLettered, &b.Disagreeing, &b.Skipping)
		return b, err
	}
	return collect(ctx, db, scan, `
		with chosen as (`+chosen+`)
		select s.id, s.payer, s.sequence, b.order_count, b.currency, b.total_minor, b.digits, s.status,
		       b.batched_at, clock_timestamp(), `+Unpublished+`, s.sent_at, s.kafka_partition, s.kafka_offset,
		       coalesce(s.failure, ''), coalesce(s.failure_detail, ''),
		       `+Unpublished+` and `+senderIsAtWork+`, s.resends, s.resent_at,
		       answers.silent, answers.dead_lettered, answers.disagreeing, answers.skipping
		from chosen,
		lateral (select * from settlement.batch_states where id = chosen.id limit 1) s,
		lateral (
			select order_count, currency, total_minor, digits, batched_at from settlement.batch_records
			where id = chosen.id limit 1) b,
		lateral (
			select array_agg(name) filter (where r.outcome is null) as silent,
			       array_agg(name) filter (where r.outcome = 'dead_lettered') as dead_lettered,
			       array_agg(name) filter (where r.outcome = 'done' and not r.confirms) as disagreeing,
			       array_agg(name) filter (where r.outcome = 'skipped') as skipping
			from `+requiredGroups+`
			left join lateral (
				-- A refusal from before the latest re-send is no answer to that copy. A skip is, as it lasts.
				select outcome, confirms from settlement.receipts
				where batch_id = s.id and consumer_group = name
				  and (confirms or outcome = 'skipped' or received_at > coalesce(s.resent_at, '-infinity'))
				limit 1) r on true
			where not `+isWaived("name")+`) answers
		order by s.payer, s.sequence`, args)
}
