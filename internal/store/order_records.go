package store

import (
	"context"
	"slices"
	"time"
	"unsafe"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// The table order_records has a row for each attempt at paying an order. Closing a window writes nothing to it.
//
// The column "withdrawn" takes an attempt out of its lane, and so out of every batch's range. An attempt is HELD
// while it is kept out until a person releases it, CANCELLED when it is out for good, and PRUNED when it was paid
// and only a stub is left. Whoever holds, cancels or moves one has its payer's lock locks.Batching.

// Held is the definition of held, as SQL about a row of order_records.
const Held = "withdrawn = 'HELD'"

// These are SQL for a lateral join. They give one row of order_records for the row "k", which has its key.
const (
	AttemptOfKey = `(
		select * from settlement.order_records where (payer, id, attempt) = (k.payer, k.id, k.attempt) limit 1)`
	LatestAttemptOfKey = `(
		select * from settlement.order_records where (payer, id) = (k.payer, k.id) order by attempt desc limit 1)`
)

// Pruned is the value of "withdrawn" for an attempt whose texts are in the archive.
const Pruned settlement.Status = "PRUNED"

// AttemptKey names one attempt at paying an order. The first is 1.
type AttemptKey struct {
	Payer, ID string
	Attempt   int
}

const whereAttempt = " where (payer, id, attempt) = (@payer, @id, @attempt)"

// with adds the parameters @payer, @id and @attempt.
func (k AttemptKey) with(args Args) Args {
	args["payer"] = k.Payer
	args["id"] = k.ID
	args["attempt"] = k.Attempt
	return args
}

// Attempt is a row of order_records.
type Attempt struct {
	// Order has its schedule filled in. Of a pruned one's texts, only the id and the date are left.
	Order settlement.Order
	// ScheduleSent is true if the sender named the schedule.
	ScheduleSent bool
	// TakenBack is true if a restore placed the attempt, so ScheduleSent may be only a guess. Such an attempt is known
	// by its position, which is from before it was received.
	TakenBack  bool
	Number     int
	Seq        int64
	ReceivedAt time.Time
	Checksum   int64
	// MetadataChecksum is 0 if the order came with no metadata. Pruning leaves it, as it does Checksum.
	MetadataChecksum int64
	// Withdrawn is Held, Cancelled, Pruned or empty.
	Withdrawn settlement.Status
	// Hold says why intake held the attempt, even if it has been released since.
	Hold settlement.Hold
	// Sender is the person who sent the attempt, or "". It is known if intake held it, or if their key may cancel it.
	Sender string
	// Run is the number of the run that stored the attempt, or 0.
	Run int64
}

// Key names the attempt.
func (a *Attempt) Key() AttemptKey {
	return AttemptKey{Payer: a.Order.Payer, ID: a.Order.ID, Attempt: a.Number}
}

const attemptColumns = `
	o.payer, o.id, o.payee, o.amount_minor, o.currency, o.digits, o.reference, o.type,
	o.payee_account, o.payee_agent, o.settle_on, o.schedule, o.details, o.metadata, coalesce(o.metadata_checksum, 0),
	o.schedule_sent, o.ready_at < o.received_at, o.attempt, o.seq, o.received_at, o.checksum, coalesce(o.withdrawn, ''),
	coalesce(o.held_for, 0), coalesce(o.duplicate_of, ''), coalesce(o.sender, ''), coalesce(o.run, 0)`

// fields are where to scan attemptColumns to.
func (a *Attempt) fields() []any {
	o := &a.Order
	return []any{
		&o.Payer, &o.ID, &o.Payee, &o.Amount.Minor, &o.Amount.Currency, DigitsOf(&o.Amount), &o.Reference, &o.Type,
		&o.PayeeAccount, &o.PayeeAgent, &o.SettleOn, &o.Schedule, DetailsOf(&o.Details),
		&o.Metadata, &a.MetadataChecksum,
		&a.ScheduleSent, &a.TakenBack, &a.Number, &a.Seq, &a.ReceivedAt, &a.Checksum, &a.Withdrawn,
		&a.Hold.Reasons, &a.Hold.DuplicateOf, &a.Sender, &a.Run,
	}
}

// EachAttempt calls found for each of the keys that the book has, with the key's index.
func EachAttempt(ctx context.Context, db postgres.DB, keys []AttemptKey, found func(index int, a Attempt)) error {
	rows, _ := db.Query(ctx, `
		select `+attemptColumns+`, k.n - 1
		from unnest(@payers::text[], @ids::text[], @attempts::int[]) with ordinality k (payer, id, attempt, n),
		lateral (
			select * from settlement.order_records o
			where (o.payer, o.id, o.attempt) = (k.payer, k.id, k.attempt) limit 1) o`,
		attemptKeyArgs(keys))
	var attempt Attempt
	var index int
	_, err := pgx.ForEachRow(rows, append(attempt.fields(), &index), func() error {
		found(index, attempt)
		return nil
	})
	return err
}

// ReadLatestAttempt gives an order's latest attempt, and the id of its batch if it is in one. It returns ErrNotFound
// if the book has no such order.
func ReadLatestAttempt(ctx context.Context, db postgres.DB, payer, id string) (a Attempt, batchID string, err error) {
	scan := func(row pgx.CollectableRow) (a Attempt, err error) {
		err = row.Scan(append(a.fields(), &batchID)...)
		return a, err
	}
	a, err = collectOne(ctx, db, scan, `
		select `+attemptColumns+`, coalesce(settlement.batch_of(o), '')
		from settlement.order_records o
		where (payer, id) = (@payer, @id)
		order by attempt desc
		limit 1`,
		Args{"payer": payer, "id": id})
	return a, batchID, err
}

// HoldIfPending holds an attempt, and reports false if it is in a batch or withdrawn already.
func HoldIfPending(ctx context.Context, db postgres.DB, key AttemptKey) (bool, error) {
	tag, err := db.Exec(ctx, `
		update settlement.order_records o set withdrawn = @held`+whereAttempt+`
		and withdrawn is null and settlement.batch_of(o) is null`,
		key.with(Args{"held": settlement.Held}))
	return tag.RowsAffected() > 0, err
}

// LanePage chooses the next orders of a lane that were ready before a cutoff.
type LanePage struct {
	Lane   Lane
	After  Position
	Cutoff time.Time
	Limit  int
}

// EachLine calls each for the page's orders in order, and counts them. This is the inner loop of a close, so it
// allocates nothing but an order's details: the line's other texts point into the network buffer, and are valid only
// during the call.
func EachLine(ctx context.Context, db postgres.DB, page LanePage, each func(*settlement.Line, *Position)) (int, error) {
	rows, _ := db.Query(ctx, `
		select ready_at, seq, attempt, amount_minor, digits, details,
		       id, payee, reference, type, payee_account, payee_agent, settle_on
		from settlement.order_records
		where payer = @payer and schedule = @schedule and currency = @currency and withdrawn is null
		  and (ready_at, seq) > (@after_at, @after_seq) and ready_at < @cutoff
		order by ready_at, seq
		limit @limit`,
		page.Lane.with(Args{
			"after_at":  page.After.ReadyAt,
			"after_seq": page.After.Seq,
			"cutoff":    page.Cutoff,
			"limit":     page.Limit,
		}))
	var at Position
	line := settlement.Line{Amount: settlement.Money{Currency: page.Lane.Currency}}
	scanned := []any{
		&at.ReadyAt, &at.Seq, &line.Attempt, &line.Amount.Minor, DigitsOf(&line.Amount), DetailsOf(&line.Details),
	}
	texts := []*string{
		&line.ID, &line.Payee, &line.Reference, &line.Type, &line.PayeeAccount, &line.PayeeAgent, &line.SettleOn,
	}
	skipTexts := make([]any, len(texts)) // pgx leaves a column alone if its target is nil.
	read, err := pgx.ForEachRow(rows, slices.Concat(scanned, skipTexts), func() error {
		for i, raw := range rows.RawValues()[len(scanned):] {
			*texts[i] = unsafe.String(unsafe.SliceData(raw), len(raw))
		}
		each(&line, &at)
		return nil
	})
	return int(read.RowsAffected()), err
}

// BatchesWithOrders gives, for each order id, the batches in which one of the payers has an attempt with that id.
// It also finds a long id by its short form, and gives it in full.
func BatchesWithOrders(ctx context.Context, db postgres.DB, payers, ids []string) (map[string][]string, error) {
	rows, _ := db.Query(ctx, `
		select o.id, o.batch_id
		from unnest(@payers::text[]) p (payer), unnest(@ids::text[]) k (id),
		lateral (
			select o.id, settlement.batch_of(o) as batch_id from settlement.order_records o
			where (o.payer, o.id) = (p.payer, coalesce(`+FullID("p.payer", "k.id")+`, k.id)) offset 0) o
		where o.batch_id is not null`,
		Args{"payers": payers, "ids": ids})
	batches := map[string][]string{}
	var id, batchID string
	_, err := pgx.ForEachRow(rows, []any{&id, &batchID}, func() error {
		batches[id] = append(batches[id], batchID)
		return nil
	})
	return batches, err
}

// PayeeAccounts gives that of each attempt in turn, or "" where there is none.
func PayeeAccounts(ctx context.Context, db postgres.DB, keys []AttemptKey) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string], `
		select coalesce((
			select payee_account from settlement.order_records
			where (payer, id, attempt) = (k.payer, k.id, k.attempt)), '')
		from unnest(@payers::text[], @ids::text[], @attempts::int[]) with ordinality k (payer, id, attempt, n)
		order by n`,
		attemptKeyArgs(keys))
}

// OrdersNotYetDue gives the orders whose settle_on is after the latest cutoff of any schedule.
func OrdersNotYetDue(ctx context.Context, db postgres.DB) ([]settlement.Order, error) {
	scan := func(row pgx.CollectableRow) (settlement.Order, error) {
		var a Attempt
		err := row.Scan(a.fields()...)
		return a.Order, err
	}
	return collect(ctx, db, scan, `
		select `+attemptColumns+` from settlement.order_records o
		where settle_on <> '' and ready_at > (select max(cutoff) from settlement.windows where rewound_at is null)`,
		nil)
}

// queuePruneOrders leaves a stub of each of a batch's orders: enough to recognise a repeat, and to add up.
func queuePruneOrders(batch *pgx.Batch, batchID string) {
	batch.Queue(`
		update settlement.order_records
		set withdrawn = 'PRUNED', payee = '', reference = '', type = '', payee_account = '', payee_agent = '',
		    details = null, metadata = null
		-- The rows are found by the lane's index, and then updated by their physical addresses.
		where ctid = any (array(
			select o.ctid from settlement.batch_records b, lateral (
				select ctid from settlement.order_records o
				where (o.payer, o.schedule, o.currency) = (b.payer, b.schedule, b.currency) and o.withdrawn is null
				  and (o.ready_at, o.seq) > (b.after_at, b.after_seq)
				  and (o.ready_at, o.seq) <= (b.through_at, b.through_seq)
				offset 0) o
			where b.id = @batch_id))`,
		Args{"batch_id": batchID})
}
