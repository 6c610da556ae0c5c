package simulation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/sandbank"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// How often the way to the bank goes wrong, in percent of batches.
const (
	lateDeliveryPercent = 3
	lateReceiptPercent  = 3
	sentTwicePercent    = 1.5
	maxDelayDays        = 2
)

// shipment is a batch on its way to the bank. It stands in for Kafka, the consumer and the gateway.
type shipment struct {
	batch    settlement.Batch
	digest   string
	fileName string
	file     []byte
	// The bank gets the file on deliveryDay, and the book the receipt on receiptDay, which is no earlier.
	deliveryDay, receiptDay int
}

// closeWindow batches the pending orders, and writes a payment file for each new batch.
func (w *world) closeWindow(ctx context.Context) error {
	result, err := w.scheduler.CloseNow(ctx, "", robot.Name(), "the day's cutoff")
	if err != nil {
		return fmt.Errorf("close the window: %w", err)
	}
	if !result.Closed {
		return fmt.Errorf("the window stays open: %v", result.Failures)
	}
	rows, _ := w.pool.Query(ctx,
		"select message from settlement.batch_records where window_id = $1 order by payer, sequence", result.Window.ID)
	messages, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
	if err != nil {
		return fmt.Errorf("read the new batches: %w", err)
	}
	for _, message := range messages {
		if err := w.ship(message); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) ship(message []byte) error {
	batch, err := settlement.DecodeBatch(message)
	if err != nil {
		return err
	}
	payer := w.payers[slices.IndexFunc(w.payers, func(p sandbank.Customer) bool { return p.Code == batch.Payer })]
	format, err := rail.Find(payer.Format)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := format.Write(&file, batch); err != nil {
		return err
	}
	if bytes.Contains(message, []byte(privateWord)) || bytes.Contains(file.Bytes(), []byte(privateWord)) {
		return &Finding{Kind: NotOrdered, Problem: "batch " + batch.ID + " takes metadata to the bank"}
	}
	s := &shipment{
		batch:       batch,
		digest:      settlement.Digest(message),
		fileName:    batch.ID + "." + format.Extension,
		file:        file.Bytes(),
		deliveryDay: w.day + w.delay(lateDeliveryPercent, lateDelivery),
	}
	s.receiptDay = s.deliveryDay + w.delay(lateReceiptPercent, lateReceipt)
	w.shipments[batch.ID] = s
	w.underWay = append(w.underWay, s)
	if s.deliveryDay > w.day && w.chance(50) {
		return w.bank.Enquire(s.file)
	}
	return nil
}

// delay gives a number of days, which is mostly zero.
func (w *world) delay(percent float64, event string) int {
	if !w.mishap(percent) {
		return 0
	}
	w.report.Events[event]++
	return 1 + w.random.IntN(maxDelayDays)
}

// deliver gives the bank the files that arrive today, and the book the receipts.
func (w *world) deliver(ctx context.Context) error {
	var receipts []settlement.Receipt
	for _, s := range w.underWay {
		if s.deliveryDay == w.day {
			if err := w.handOver(s); err != nil {
				return err
			}
		}
		if s.receiptDay == w.day {
			receipts = append(receipts, s.receipt())
		}
	}
	w.underWay = slices.DeleteFunc(w.underWay, func(s *shipment) bool { return s.receiptDay == w.day })
	if len(receipts) == 0 {
		return nil
	}
	return postgres.InTx(ctx, w.pool, func(tx pgx.Tx) error {
		unknown, err := store.RecordReceipts(ctx, tx, receipts, store.FromTopic)
		if len(unknown) > 0 {
			err = errors.Join(err, fmt.Errorf("the book doesn't know its batches %v", unknown))
		}
		return err
	})
}

func (w *world) handOver(s *shipment) error {
	paymentsBefore := len(w.bank.Ledger())
	if err := w.bank.Take(s.file); err != nil {
		return err
	}
	if w.mishap(sentTwicePercent) {
		if err := w.bank.Take(s.file); err != nil {
			return err
		}
	}
	for _, p := range w.bank.Ledger()[paymentsBefore:] {
		if err := w.trace(p, s.batch.ID); err != nil {
			return err
		}
	}
	// Only a payment file can credit a payee, so this is the one moment at which to look.
	for _, order := range s.batch.Orders {
		key := orderKey{s.batch.Payer, order.ID}
		if paid := w.timesPaid(key); paid > 1 {
			return &Finding{Kind: CreditedTwice, order: key, Problem: fmt.Sprintf("%d attempts stand paid", paid)}
		}
	}
	return nil
}

// trace finds the order that a new payment is for, and checks that the file had it right.
func (w *world) trace(p *sandbank.Payment, batchID string) error {
	order := w.byReference[p.Remittance]
	key := orderKey{order.Payer, order.ID}
	paid := settlement.Money{Minor: p.Cents, Currency: p.Currency}
	if order.Payer != p.Customer || order.Amount != paid || order.PayeeAccount != p.PayeeAccount {
		problem := fmt.Sprintf("batch %s paid %s from %s to %s, for %q",
			batchID, paid, p.Customer, p.PayeeAccount, p.Remittance)
		return &Finding{Kind: NotOrdered, order: key, Problem: problem}
	}
	w.payments[key] = append(w.payments[key], p)
	w.sentAs[p] = batchedOrder{batchID, order.ID}
	return nil
}

func (s *shipment) receipt() settlement.Receipt {
	return settlement.Receipt{
		Source:  s.batch.Source,
		Group:   group,
		BatchID: s.batch.ID,
		SHA256:  s.digest,
		Outcome: settlement.Done,
		Count:   len(s.batch.Orders),
		Total:   s.batch.Total.Decimal(),
	}
}
