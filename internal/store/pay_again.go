package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// This file has the one rule for paying an order again. An attempt may be made, or released, only while every earlier
// attempt is proven dead:
//
//   - The bank rejected or returned it, after its file was known to be delivered.
//   - Its debits, less its returns, are not above zero.
//   - No doubt that could be about it stands, and its bank's gateway has no file that is unread or forgotten.
//
// The attempts of an order that this one replaced count as earlier attempts. Whoever acts on the answer shares the lock
// locks.Bank, so that no evidence comes in between.

// WhyNotPayAgain says what keeps an attempt from being made or released. It gives "" if nothing does.
func WhyNotPayAgain(ctx context.Context, db postgres.DB, key AttemptKey) (why string, err error) {
	whys, err := WhyNotPayEachAgain(ctx, db, []AttemptKey{key})
	if err != nil {
		return "", err
	}
	return whys[0], nil
}

// WhyNotPayEachAgain is WhyNotPayAgain for each of several attempts.
func WhyNotPayEachAgain(ctx context.Context, db postgres.DB, keys []AttemptKey) ([]string, error) {
	earlier, err := readEarlierAttempts(ctx, db, keys)
	if err != nil {
		return nil, err
	}
	whys := firstSignsOfLife(len(keys), earlier)
	if len(earlier) == 0 {
		return whys, nil
	}
	// Mostly nothing is unread, and one look at all of the batches shows that.
	unread, err := unreadEvidence(ctx, db, column(earlier, func(a *earlierAttempt) string { return a.BatchID }))
	if err != nil || unread == "" {
		return whys, err
	}
	unreadByBatch := map[string]string{}
	for _, attempt := range earlier {
		unread, known := unreadByBatch[attempt.BatchID]
		if !known {
			if unread, err = unreadEvidence(ctx, db, []string{attempt.BatchID}); err != nil {
				return nil, err
			}
			unreadByBatch[attempt.BatchID] = unread
		}
		whys[attempt.Index] = cmp.Or(whys[attempt.Index], unread)
	}
	return whys, nil
}

// unreadEvidence says which file of a gateway's could show that an order of these batches was paid, or gives "".
func unreadEvidence(ctx context.Context, db postgres.DB, batchIDs []string) (string, error) {
	banks, err := BanksAwaitingRereading(ctx, db)
	if err != nil {
		return "", err
	}
	if len(banks) > 0 {
		return "the book was restored, and the gateway has yet to read again the files that it has kept; " +
			"run `settlebatch gateway --bank " + banks[0] + "`", nil
	}
	file, err := findUnreadFile(ctx, db, batchIDs)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return fmt.Sprintf("the file %q of bank %s has not been read, and may show that it was paid; "+
		"see `settlebatch gateway list`", file.Name, file.Bank), err
}

// ObstaclesToPaying is WhyNotPayAgain for several attempts, going only by the evidence that has been read.
func ObstaclesToPaying(ctx context.Context, db postgres.DB, keys []AttemptKey) ([]string, error) {
	earlier, err := readEarlierAttempts(ctx, db, keys)
	return firstSignsOfLife(len(keys), earlier), err
}

// firstSignsOfLife gives a text for each of so many keys. It is "" if all of the key's earlier attempts are dead.
func firstSignsOfLife(keys int, earlier []earlierAttempt) []string {
	signs := make([]string, keys)
	for _, attempt := range earlier {
		if signs[attempt.Index] == "" {
			signs[attempt.Index] = attempt.signOfLife()
		}
	}
	return signs
}

func readEarlierAttempts(ctx context.Context, db postgres.DB, keys []AttemptKey) ([]earlierAttempt, error) {
	args := attemptKeyArgs(keys)
	args["by_person"] = int16(ByPerson)
	return collect(ctx, db, pgx.RowToStructByPos[earlierAttempt], selectEarlierAttempts, args)
}

// earlierAttempt is what the rule needs to know of an attempt that has been in a batch.
type earlierAttempt struct {
	// Index says which of the keys it comes before.
	Index            int
	OrderID, BatchID string
	Status           settlement.Status
	Debits           int
	IsDelivered      bool
	// RejectedEarly is true of a rejection that the first release took before the file was known to be delivered.
	// Since then, such a rejection gives a break and no outcome.
	RejectedEarly bool
	// BreakID is that of a doubt that stands, or zero.
	BreakID     int64
	BreakIsOpen bool
}

// signOfLife gives "" for an attempt that is proven dead.
func (a earlierAttempt) signOfLife() string {
	name := fmt.Sprintf("order %q of batch %s", a.OrderID, a.BatchID)
	switch {
	case a.Status == settlement.Settled:
		return name + " is settled"
	case a.BreakID != 0 && a.BreakIsOpen:
		return fmt.Sprintf("break %d is open, so %s may have been paid; see `settlebatch breaks show %[1]d`",
			a.BreakID, name)
	case a.BreakID != 0:
		return fmt.Sprintf("break %d was closed with only a reason, so %s may have been paid; "+
			"resolve it again, with --as", a.BreakID, name)
	case a.Status != settlement.Rejected:
		return "the bank has not rejected " + name
	case a.Debits > 0:
		return "a statement shows the debit of " + name + ", and none shows the money coming back"
	case !a.IsDelivered:
		return "the file with " + name + " is not known to be delivered, so the bank may still get it and pay"
	case a.RejectedEarly:
		return "the bank rejected " + name + " before its file was known to be delivered, so it may have been paid " +
			"afterwards; see `settlebatch breaks list`"
	}
	return ""
}

const selectEarlierAttempts = `
	with recursive asked as (
		select * from unnest(@payers::text[], @ids::text[], @attempts::int[])
		with ordinality k (payer, id, attempt, n)),

	-- The order itself, the one that it replaced, and so on.
	lineage (n, payer, id, before) as (
		select n, payer collate "C", id collate "C", attempt from asked
		union all
		select l.n, l.payer, replaced.id, 32767 from lineage l,
		lateral (
			select id from settlement.order_endings where (payer, replaced_by) = (l.payer, l.id) limit 1) replaced),

	earlier as (
		select l.n, l.before, o.* from lineage l, lateral (
			select o.*, settlement.batch_of(o) as batch_id from settlement.order_records o
			where (o.payer, o.id) = (l.payer, l.id) and o.attempt < l.before
			  -- After a restore, two different orders can share an id. An attempt of one says nothing of the other.
			  and o.checksum = (
				select checksum from settlement.order_records
				where (payer, id) = (l.payer, l.id) and attempt <= l.before order by attempt desc limit 1)
			offset 0) o)

	select o.n - 1, o.id, o.batch_id, coalesce(e.status, ''), coalesce(e.debits, 0),
	       ` + DeliveredAt + ` is not null,
	       -- A person's word stands, and if the order has been requeued it is too late to ask about this attempt.
	       coalesce(e.has_evidence is null and e.authority < @by_person and e.at < ` + DeliveredAt + `, false)
	           and o.attempt = o.before - 1 and not exists (
	               select from settlement.order_records where (payer, id, attempt) = (o.payer, o.id, o.before)),
	       coalesce(doubt.break_id, 0),
	       exists (select from settlement.breaks where id = doubt.break_id and ` + BreakIsOpen + `)
	from earlier o
	cross join lateral (select * from settlement.batch_states where id = o.batch_id limit 1) s
	cross join lateral (select batched_at from settlement.batch_records where id = o.batch_id limit 1) b
	left join settlement.outcome(o.payer, o.id, o.attempt) e on true
	left join lateral (
		select break_id from ` + standingDoubts + ` d
		where (d.payer, d.batch_id) = (o.payer, o.batch_id) and d.order_id = any (array['', o.id])

		union all
		select break_id from ` + standingDoubts + ` d
		where d.payer = any (array['', o.payer]) and d.batch_id = ''
		  and case
			when d.up_to is null then true
			when d.currency = o.currency then settlement.major_units(o.amount_minor, o.digits) <= d.up_to
			else d.payer <> ''
		  end
		  and b.batched_at <= (
			select f.read_at from settlement.breaks k join settlement.bank_files f on f.id = k.through_file_id
			where k.id = d.break_id
			union all
			select opened_at from settlement.breaks where id = d.break_id and key is null)
		limit 1) doubt on true`

// HasUnjudgedEarlyRejection is true if the first release took a rejection in the batch before its file was known to be
// delivered, and that is still the attempt's outcome.
func HasUnjudgedEarlyRejection(ctx context.Context, db postgres.DB, batchID string) (bool, error) {
	return collectOne(ctx, db, pgx.RowTo[bool], `
		select exists (
			select from settlement.batch_states s join settlement.batch_records b using (id),
			     settlement.orders_in(b) o, settlement.outcome(o.payer, o.id, o.attempt) e
			where s.id = @batch_id and e.status = 'REJECTED' and e.has_evidence is null and e.at < `+DeliveredAt+`)`,
		Args{"batch_id": batchID})
}

func attemptKeyArgs(keys []AttemptKey) Args {
	return Args{
		"payers":   column(keys, func(k *AttemptKey) string { return k.Payer }),
		"ids":      column(keys, func(k *AttemptKey) string { return k.ID }),
		"attempts": column(keys, func(k *AttemptKey) int { return k.Attempt }),
	}
}

// WaitingAttempt would pay an order again, and is in no batch yet.
type WaitingAttempt struct {
	AttemptKey
	settlement.Money
}

// ListWaitingAttempts gives the pending attempts that are not their order's first, or whose order replaces another.
// With no payers, it gives every payer's.
func ListWaitingAttempts(ctx context.Context, db postgres.DB, payers []string) ([]WaitingAttempt, error) {
	return collect(ctx, db, pgx.RowToStructByPos[WaitingAttempt], `
		select o.* from settlement.open_lanes() l,
		lateral (
			select o.payer, o.id, o.attempt, o.amount_minor, o.currency from settlement.order_records o
			where (o.payer, o.schedule, o.currency) = (l.payer, l.schedule, l.currency) and o.withdrawn is null
			  and (o.ready_at, o.seq) > (l.after_at, l.after_seq)
			  and (o.attempt > 1 or `+replacesAnother+`)
			offset 0) o
		where l.payer = any (@payers) or coalesce(cardinality(@payers::text[]), 0) = 0`,
		Args{"payers": payers})
}

// replacesAnother is SQL that is true of an order "o" that is the correction of a rejected one.
const replacesAnother = `exists (select from settlement.order_endings where (payer, replaced_by) = (o.payer, o.id))`

// SentAttempt is an attempt that has been in a batch.
type SentAttempt struct {
	// FirstID is the id of its order or, if that is a replacement, of the order that came first.
	FirstID                 string
	Payer, OrderID, BatchID string
	settlement.Money
	Status settlement.Status
}

// ListSentAttempts gives all attempts to make the same payments as these orders, in the order that they were batched.
// That takes in the orders that they replaced, and those that replaced them.
func ListSentAttempts(ctx context.Context, db postgres.DB, payers, ids []string) ([]SentAttempt, error) {
	return collect(ctx, db, pgx.RowToStructByPos[SentAttempt], `
		with recursive backwards (payer, id) as (
			select payer collate "C", id collate "C" from unnest(@payers::text[], @ids::text[]) k (payer, id)
			union
			select b.payer, replaced.id from backwards b,
			lateral (
				select id from settlement.order_endings
				where (payer, replaced_by) = (b.payer, b.id) limit 1) replaced),
		family (first_id, payer, id) as (
			select id, payer, id from backwards o where not `+replacesAnother+`
			union
			select f.first_id, f.payer, ending.replaced_by from family f,
			lateral (
				select replaced_by from settlement.order_endings where (payer, id) = (f.payer, f.id) limit 1) ending
			where ending.replaced_by is not null)
		select f.first_id, o.payer, o.id, o.batch_id, o.amount_minor, o.currency, coalesce(e.status, '')
		from family f
		cross join lateral (
			select o.*, settlement.batch_of(o) as batch_id from settlement.order_records o
			where (o.payer, o.id) = (f.payer, f.id)
			  -- This leaves out a different order that a restore left with the same id.
			  and o.checksum = (
				select checksum from settlement.order_records
				where (payer, id) = (f.payer, f.id) order by attempt desc limit 1)
			offset 0) o
		cross join lateral (select sequence from settlement.batch_records where id = o.batch_id limit 1) b
		left join settlement.outcome(o.payer, o.id, o.attempt) e on true
		order by b.sequence`,
		Args{"payers": payers, "ids": ids})
}
