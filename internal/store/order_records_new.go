package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store/checksum"
	"example.com/settlebatch/settlement"
)

// NewOrder is an order to store, with its place in its lane.
type NewOrder struct {
	Order *settlement.Order
	// Schedule is the one that batches it, whether or not Order names one.
	Schedule string
	ReadyAt  time.Time
	Seq      int64
	// Run is 0 for an order that came in none.
	Run int64
	// Hold has a reason if the order is to be stored as held. Only then, or with KeepSender, is Sender stored.
	Hold       settlement.Hold
	Sender     string
	KeepSender bool
	// keys are set by ExamineOrders.
	keys *controlKeys
}

// withdrawn and storedSender give "" for null.
func (n *NewOrder) withdrawn() string {
	if n.Hold.Reasons == 0 {
		return ""
	}
	return string(settlement.Held)
}

func (n *NewOrder) storedSender() string {
	if n.Hold.Reasons == 0 && !n.KeepSender {
		return ""
	}
	return n.Sender
}

// metadataJSON gives nil for null.
func (n *NewOrder) metadataJSON() []byte {
	if n.Order.Metadata.IsZero() {
		return nil
	}
	return []byte(n.Order.Metadata.String())
}

func (n *NewOrder) metadataChecksum() int64 { return checksum.OfMetadata(n.Order.Metadata) }

const newOrderColumns = `
	received_at, seq, ready_at, amount_minor, checksum, digits, schedule_sent, schedule,
	payer, currency, id, payee, reference, type, payee_account, payee_agent, settle_on, details,
	run, held_for, withdrawn, duplicate_of, sender, metadata, metadata_checksum`

// AddNewOrders stores those of the orders whose keys and short ids are new, and counts them.
func AddNewOrders(ctx context.Context, db postgres.DB, orders []NewOrder, receivedAt time.Time) (int, error) {
	tag, err := db.Exec(ctx, `
		insert into settlement.order_records (`+newOrderColumns+`)
		-- In the select list, unnest steps through its array without first copying it into a table.
		select @received_at, unnest(@seqs::bigint[]), unnest(@ready_ats::timestamptz[]),
		       unnest(@amounts::bigint[]), unnest(@checksums::bigint[]), unnest(@digits::smallint[]),
		       unnest(@schedules_sent::bool[]), unnest(@schedules::text[]),
		       unnest(@payers::text[]), unnest(@currencies::text[]), unnest(@ids::text[]),
		       unnest(@payees::text[]), unnest(@references::text[]), unnest(@types::text[]),
		       unnest(@accounts::text[]), unnest(@agents::text[]), unnest(@settle_ons::text[]),
		       unnest(@details::jsonb[]),
		       nullif(unnest(@runs::bigint[]), 0), nullif(unnest(@held_fors::smallint[]), 0),
		       nullif(unnest(@withdrawns::text[]), ''), nullif(unnest(@duplicate_ofs::text[]), ''),
		       nullif(unnest(@senders::text[]), ''),
		       unnest(@metadata::jsonb[]), nullif(unnest(@metadata_checksums::bigint[]), 0)
		on conflict do nothing`,
		Args{
			"received_at":    receivedAt,
			"seqs":           column(orders, func(n *NewOrder) int64 { return n.Seq }),
			"ready_ats":      column(orders, func(n *NewOrder) time.Time { return n.ReadyAt }),
			"amounts":        column(orders, func(n *NewOrder) int64 { return n.Order.Amount.Minor }),
			"checksums":      column(orders, func(n *NewOrder) int64 { return checksum.OfOrder(n.Order) }),
			"digits":         column(orders, func(n *NewOrder) int16 { return int16(n.Order.Amount.Digits()) }),
			"schedules_sent": column(orders, func(n *NewOrder) bool { return n.Order.Schedule != "" }),
			"schedules":      column(orders, func(n *NewOrder) string { return n.Schedule }),
			"payers":         column(orders, func(n *NewOrder) string { return n.Order.Payer }),
			"currencies":     column(orders, func(n *NewOrder) string { return n.Order.Amount.Currency }),
			"ids":            column(orders, func(n *NewOrder) string { return n.Order.ID }),
			"payees":         column(orders, func(n *NewOrder) string { return n.Order.Payee }),
			"references":     column(orders, func(n *NewOrder) string { return n.Order.Reference }),
			"types":          column(orders, func(n *NewOrder) string { return n.Order.Type }),
			"accounts":       column(orders, func(n *NewOrder) string { return n.Order.PayeeAccount }),
			"agents":         column(orders, func(n *NewOrder) string { return n.Order.PayeeAgent }),
			"settle_ons":     column(orders, func(n *NewOrder) string { return n.Order.SettleOn }),
			"details":        column(orders, func(n *NewOrder) []byte { return detailsJSON(n.Order.Details) }),
			"runs":           column(orders, func(n *NewOrder) int64 { return n.Run }),
			"held_fors":      column(orders, func(n *NewOrder) int16 { return int16(n.Hold.Reasons) }),
			"withdrawns":     column(orders, (*NewOrder).withdrawn),
			"duplicate_ofs":  column(orders, func(n *NewOrder) string { return n.Hold.DuplicateOf }),
			"senders":        column(orders, (*NewOrder).storedSender),

			"metadata":           column(orders, (*NewOrder).metadataJSON),
			"metadata_checksums": column(orders, (*NewOrder).metadataChecksum),
		})
	return int(tag.RowsAffected()), err
}

// CopyOrders stores many orders faster than AddNewOrders, but fails with postgres.UniqueViolation if the book has
// any of them. It then stores none, and tx can go on.
func CopyOrders(ctx context.Context, tx pgx.Tx, orders []NewOrder, receivedAt time.Time) error {
	const columns, bytesPerOrder = 25, 240
	rows := newCopyRows(bytesPerOrder * len(orders))
	for _, n := range orders {
		o := n.Order
		rows.startRow(columns)
		rows.addTime(receivedAt)
		rows.addInt64(n.Seq)
		rows.addTime(n.ReadyAt)
		rows.addInt64(o.Amount.Minor)
		rows.addInt64(checksum.OfOrder(o))
		rows.addInt16(int16(o.Amount.Digits()))
		rows.addBool(o.Schedule != "")
		rows.addTexts(n.Schedule, o.Payer, o.Amount.Currency, o.ID)
		rows.addTexts(o.Payee, o.Reference, o.Type, o.PayeeAccount, o.PayeeAgent, o.SettleOn)
		rows.addJSONB(detailsJSON(o.Details))
		rows.addInt64OrNull(n.Run)
		rows.addInt16OrNull(int16(n.Hold.Reasons))
		rows.addTextsOrNull(n.withdrawn(), n.Hold.DuplicateOf, n.storedSender())
		rows.addJSONB(n.metadataJSON())
		rows.addInt64OrNull(n.metadataChecksum())
	}
	return postgres.InSavepoint(ctx, tx, func(tx pgx.Tx) error {
		const statement = "copy settlement.order_records (" + newOrderColumns + ") from stdin (format binary)"
		return postgres.Copy(ctx, tx, statement, rows.reader())
	})
}
