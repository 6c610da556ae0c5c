package standing

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
)

// delivery is how far a batch has got on its way to the bank. An order that the bank has yet to answer stands where
// its batch does.
type delivery struct {
	store.StuckBatch
	deliveryRow
	isFrozen bool
	gaveUp   []lookup.GivenUp
}

type deliveryRow struct {
	// DeliveredAt is nil until the batch is known to be delivered.
	DeliveredAt      *time.Time
	ReceiptsRequired bool
	// Behind is the payer's first unpublished batch, if that comes before this one.
	Behind        string
	BehindFailure store.SendFailure
	// Bank is empty unless a gateway carries the batch.
	Bank     string
	Uploaded bool
	InDoubt  bool
	// StoppedBy is another batch of the payer's, whose upload is in doubt.
	StoppedBy string
}

var selectDelivery = `
	select ` + store.DeliveredAt + `, ` + store.ReceiptsRequired + `,
	       coalesce(earlier.id, ''), coalesce(earlier.failure, ''),
	       coalesce(g.bank, ''), coalesce(u.state = 'delivered', false), coalesce(` + store.InDoubt + `, false),
	       (select coalesce(min(u.batch_id), '') from settlement.gateway_uploads u
	        where (u.consumer_group, u.payer) = (b.paying_group, s.payer) and u.batch_id <> s.id
	          and ` + store.InDoubt + `)
	from settlement.batch_states s
	join settlement.batch_records b using (id)
	left join settlement.gateways g on g.consumer_group = b.paying_group
	left join settlement.gateway_uploads u on (u.batch_id, u.sha256) = (b.id, b.sha256)
	left join lateral (
		select id, failure from settlement.batch_states
		where payer = s.payer and sequence < s.sequence and published_at is null
		order by sequence limit 1) earlier on true
	where s.id = @batch_id`

func readDelivery(ctx context.Context, tx pgx.Tx, batchID string) (d delivery, err error) {
	described, err := store.DescribeBatches(ctx, tx, []string{batchID})
	if err != nil {
		return d, err
	}
	rows, err := collect[deliveryRow](ctx, tx, selectDelivery, store.Args{"batch_id": batchID})
	if err != nil {
		return d, err
	}
	if len(described) == 0 || len(rows) == 0 {
		return d, store.ErrNotFound
	}
	d = delivery{StuckBatch: described[0], deliveryRow: rows[0]}
	if d.isFrozen, err = store.IsFrozen(ctx, tx, d.Payer); err != nil {
		return d, err
	}
	d.gaveUp, err = lookup.WhoGaveUp(ctx, tx, batchID)
	// A group that is silent has been sent another copy since.
	d.gaveUp = slices.DeleteFunc(d.gaveUp, func(g lookup.GivenUp) bool { return slices.Contains(d.Silent, g.Group) })
	return d, err
}

// isDelivered is false while the gateway is in doubt, whatever the receipts say.
func (d delivery) isDelivered() bool { return d.DeliveredAt != nil && !d.InDoubt }

// tell is for a batch that the bank has yet to answer. The subject is "It" for the batch, or "Its batch, A-1," for one
// of its orders.
func (d delivery) tell(s *Standing, c clock, subject string) {
	switch {
	case d.InDoubt:
		s.Where = "In doubt: the bank may or may not have it."
		s.because("%s was being uploaded to bank %s, and the gateway can't tell whether it arrived.", subject, d.Bank)
		s.ask("Ask the bank whether it has batch %s, and then run `settlebatch gateway list`. "+
			"Don't pay it in another way meanwhile.", d.ID)
	case d.isDelivered():
		d.tellDelivered(s, c, subject)
	case d.Unpublished:
		s.Where = "Still with us, as far as the book knows. It is batched, and waits to be sent."
		d.tellUnpublished(s, c, subject)
	default:
		s.Where = "Sent, but not known to have reached the bank."
		d.tellUnconfirmed(s, c, subject)
	}
	d.tellDeadLetters(s)
}

func (d delivery) tellDelivered(s *Standing, c clock, subject string) {
	s.Where = "Delivered. The bank has not confirmed that it is paid."
	at := c.moment(*d.DeliveredAt)
	switch {
	case d.Uploaded && d.Bank != "":
		s.because("%s was uploaded to bank %s, which was confirmed on %s.", subject, d.Bank, at)
	case d.ReceiptsRequired:
		s.because("%s was taken over for the bank, which was confirmed on %s.", subject, at)
	default:
		s.Where = "Sent. The bank has not confirmed that it is paid."
		s.because("%s was sent on %s. No consumer group has to confirm it.", subject, at)
	}
	s.then("It becomes settled or rejected when the bank's status report or statement is read.")
}

func (d delivery) tellUnpublished(s *Standing, c clock, subject string) {
	s.because("%s was closed on %s.", subject, c.moment(d.BatchedAt))
	failure := d.Failure
	if d.Behind != "" {
		s.because("It waits behind batch %s, since a payer's batches go in order.", d.Behind)
		if failure == "" {
			failure = d.BehindFailure
		}
	}
	switch {
	case d.isFrozen:
		s.tellFrozen(d.Payer)
	case failure == store.BrokerRefused:
		s.because("%s", lookup.SendFailureInWords(failure))
		s.ask("A platform engineer has to mend what Kafka objects to. Then run `settlebatch reconcile`.")
	case failure == store.BrokerUnreachable:
		s.because("%s", lookup.SendFailureInWords(failure))
		s.ask("It is sent by itself once Kafka is back, and can't be paid twice. If Kafka stays down, " +
			"tell a platform engineer. To try at once, run `settlebatch reconcile`.")
	default:
		s.then("It is normally sent within moments. If it stays here, run `settlebatch reconcile`.")
	}
}

func (d delivery) tellUnconfirmed(s *Standing, c clock, subject string) {
	if d.SentAt != nil {
		s.because("%s was sent on %s.", subject, c.moment(*d.SentAt))
	}
	if d.isFrozen {
		s.tellFrozen(d.Payer)
	}
	if len(d.Disagreeing) > 0 {
		s.because("The receipt of %s has another count, total or content than we sent.", groupsInWords(d.Disagreeing))
		s.ask("A platform engineer has to find out what was delivered. Another copy would not help.")
	}
	if len(d.Skipping) > 0 {
		s.because("It is skipped by %s, which began after it was sent.", groupsInWords(d.Skipping))
		s.ask("%s", store.SkippedAdvice(d.Skipping[0]))
	}
	if len(d.Silent) == 0 {
		return
	}
	s.because("There is no receipt yet from %s.", groupsInWords(d.Silent))
	if d.StoppedBy != "" {
		s.because("The gateway sends nothing of this payer's while it is in doubt about batch %s.", d.StoppedBy)
		s.ask("To settle that doubt, run `settlebatch gateway list`.")
		return
	}
	s.then("A receipt normally comes within minutes. If none does, run `settlebatch reconcile`.")
}

func (d delivery) tellDeadLetters(s *Standing) {
	for _, letter := range d.gaveUp {
		s.because("Consumer group %s gave the batch up. %s", letter.Group, letter.Cause)
	}
	if len(d.gaveUp) > 0 {
		s.ask("Run `settlebatch dead-letters list`, which says what will help.")
	}
}
