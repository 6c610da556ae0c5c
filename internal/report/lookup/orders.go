package lookup

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/format/reasons"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/intake/holds"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// Order is a stored order, and where it stands.
type Order struct {
	OrderFields
	ShortID string `json:"short_id,omitempty" db:"-" doc:"What the bank knows it by, if its id is too long for a bank."`

	Attempt    int               `json:"attempt"`
	Status     settlement.Status `json:"status"`
	BatchID    string            `json:"batch_id,omitempty"`
	ReceivedAt time.Time         `json:"received_at"`
	Reason     string            `json:"reason,omitempty" doc:"Why the bank rejected it."`
	ReasonText string            `json:"reason_text,omitempty" db:"-" doc:"The reason, with its codes in words."`

	Ending     string `json:"ending,omitempty" doc:"REPLACED or CLOSED, if a person decided so after a rejection."`
	ReplacedBy string `json:"replaced_by,omitempty" doc:"The id of the corrected order that replaces this one."`
	Replaces   string `json:"replaces,omitempty" doc:"The id of the rejected order that this one replaces."`
	Undecided  bool   `json:"undecided,omitempty" doc:"It is rejected, and waits to be requeued, replaced or closed."`

	Charges    string `json:"charges,omitempty" doc:"What banks took beside its amount, such as EUR 2.50."`
	BookedAs   string `json:"booked_as,omitempty" doc:"What was debited, if the account is in another currency."`
	PayeeCheck string `json:"payee_check,omitempty" doc:"The bank's code and its meaning, if the name didn't match."`

	Pruned bool `json:"pruned,omitempty" doc:"Its payee and other texts are in the archive of its batch."`

	Run string `json:"run,omitempty" db:"-" doc:"The id of the import or bulk that stored it."`
	// HeldAtIntake is about this attempt, and stays after a release.
	HeldAtIntake *holds.IntakeHold `json:"held_at_intake,omitempty" db:"-"`
	Version      string            `json:"version" doc:"Changes whenever the order does. An action may carry it."`
	ScreenedBy   string            `json:"screened_by,omitempty" doc:"The key of the screening service that passed it."`
	HeldAgain    bool              `json:"held_again,omitempty" doc:"It is held, but was released once before."`

	Matched string `json:"matched,omitempty" db:"-" doc:"What a search found it by, such as: payee, amount."`
}

// heldAgain is SQL about a row o of order_records. If it is true, what intake held the order for has been dealt with,
// and is not why it is held.
const heldAgain = `
	case when o.` + store.Held + ` then exists (
		select from settlement.order_events
		where (payer, id, attempt) = (o.payer, o.id, o.attempt) and status = 'PENDING')
	else false end`

// WhyStillHeld says why a held order waits, in words that follow "because". It is empty for any other order, and for
// one that only a person has held.
func (o Order) WhyStillHeld() string {
	switch {
	case o.Status != settlement.Held || o.HeldAtIntake == nil:
		return ""
	case o.HeldAgain:
		return "it was held again after its release, and its own history says why"
	}
	return o.HeldAtIntake.Why
}

// orderRow is what describeOrders reads of an order.
type orderRow struct {
	Order
	RunNumber int64
	settlement.Hold
}

// describeOrders takes a query for whole rows of order_records, and adds where each stands.
func describeOrders(ctx context.Context, pool *pgxpool.Pool, chosen string, args store.Args) ([]Order, error) {
	return collect(ctx, pool, scanOrder, selectDescribed(chosen), args)
}

// selectDescribed is the query of describeOrders. scanOrder reads its rows.
func selectDescribed(chosen string) string {
	return `
		select o.id, o.payer, o.payee, settlement.major_units(o.amount_minor, o.digits)::text, o.currency,
		       o.reference, o.type, o.payee_account, o.payee_agent, o.settle_on, o.schedule,
		       coalesce(o.details ->> 'payee_street', ''),
		       coalesce(o.details ->> 'payee_postcode', ''),
		       coalesce(o.details ->> 'payee_town', ''),
		       coalesce(o.details ->> 'payee_country', ''),
		       coalesce(o.details ->> 'creditor_reference', ''),
		       coalesce(o.details ->> 'purpose', ''),
		       coalesce(o.details ->> 'payee_account_type', ''),
		       o.metadata, o.attempt,
		       coalesce(
		           outcome.status,
		           o.withdrawn,
		           (select status from settlement.batch_states where id = batch.id),
		           'PENDING') as status,
		       coalesce(batch.id, '') as batch_id,
		       o.received_at,
		       case when outcome.status = 'REJECTED' then outcome.reason else '' end as reason,
		       coalesce(ended.kind, '') as ending,
		       coalesce(ended.replaced_by, '') as replaced_by,
		       coalesce(
		           (select id from settlement.order_endings where (payer, replaced_by) = (o.payer, o.id)),
		           '') as replaces,
		       case when outcome.status = 'REJECTED' then ` + store.Undecided + ` else false end as undecided,
		       coalesce(note.charges, ''), coalesce(note.booked_as, ''), coalesce(note.payee_check, ''),
		       coalesce(o.withdrawn = 'PRUNED', false) as pruned,
		       settlement.order_version(row(o.*)::settlement.order_records) as version,
		       coalesce(` + store.ScreenedBy + `, '') as screened_by,
		       ` + heldAgain + `,
		       coalesce(` + store.RunOfOrder + `, 0) as run,
		       coalesce(o.held_for, 0), coalesce(o.duplicate_of, '')
		from (` + chosen + `) o
		-- With "offset 0" the batch is looked for once, rather than at each use of its id.
		cross join lateral (select settlement.batch_of(row(o.*)::settlement.order_records) as id offset 0) batch
		left join settlement.outcome(o.payer, o.id, o.attempt) outcome on true
		left join lateral (
			select * from settlement.bank_notes where (batch_id, order_id) = (batch.id, o.id) limit 1) note on true
		left join lateral (
			select * from settlement.order_endings
			where (payer, id) = (o.payer, o.id) and attempt <= o.attempt limit 1) ended on true`
}

func scanOrder(row pgx.CollectableRow) (Order, error) {
	read, err := pgx.RowToStructByPos[orderRow](row)
	o := read.Order
	if shortID := settlement.ShortID(o.ID); shortID != o.ID {
		o.ShortID = shortID
	}
	o.Run = store.RunID(read.RunNumber)
	o.HeldAtIntake = holds.Explain(read.Hold)
	inUTC(&o.ReceivedAt)
	o.ReasonText = reasons.Explain(o.Reason)
	o.PayeeCheck = reasons.ExplainPayeeCheck(o.PayeeCheck)
	return o, err
}

// latestAttemptNamed is a query for the latest attempt of the payer's order that has @id as its id, or else as the
// short form of its id. The payer is SQL.
func latestAttemptNamed(payer string) string {
	return `
		select * from settlement.order_records
		where payer = ` + payer + ` and id = coalesce(
			(select id from settlement.order_records where (payer, id) = (` + payer + `, @id) limit 1),
			` + store.FullID(payer, "upper(@id)") + `)
		order by attempt desc
		limit 1`
}

// FindOrder looks up an order's latest attempt, by its id or the short form of that.
func FindOrder(ctx context.Context, pool *pgxpool.Pool, payer, id string) (Order, error) {
	notFound := fmt.Errorf("order %.60q of payer %.40q: %w", id, payer, ErrNotFound)
	code, err := settlement.NormalizePayer(payer)
	if err != nil || !postgres.Storable(id) {
		return Order{}, notFound
	}
	orders, err := describeOrders(ctx, pool, latestAttemptNamed("@payer"),
		store.Args{"payer": code, "id": strings.TrimSpace(id)})
	if err != nil {
		return Order{}, fmt.Errorf("look up the order: %w", err)
	}
	if len(orders) == 0 {
		return Order{}, notFound
	}
	return orders[0], nil
}
