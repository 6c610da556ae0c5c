package batching

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/infra/yield"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/locks"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// BatchOrders puts the payer's orders from before the cutoff into batches, each stored with the exact bytes of its
// message, and returns their ids. It returns ErrBusy rather than wait for another transaction. If it
// succeeds, ask WhyLeft whether it has had to leave some orders. If the payer is paused, the database refuses the
// commit.
func (c *Closing) BatchOrders(ctx context.Context, tx *book.Tx, payer string) ([]string, error) {
	if c.busy[locks.AllIntake] || c.busy[locks.Intake(payer)] {
		return nil, ErrBusy
	}
	c.waiting.Delete(payer)
	b := batcher{tx: tx, window: c.window, settings: &c.settings, terms: c.Terms, payer: payer}
	if c.Sender != nil {
		b.sender = store.Sender(c.Sender())
	}
	ends, err := b.lock(ctx)
	if err != nil {
		return nil, err
	}
	for _, end := range ends {
		lane := store.Lane{Payer: payer, Schedule: c.window.Schedule, Currency: end.Currency}
		// A new range starts where the last batch ended, never at an earlier cutoff, so a window that was left half
		// closed leaves no gap.
		err := b.batchLane(ctx, lane, end.Batched)
		if errors.Is(err, errNoACHNumbers) {
			c.waiting.Store(payer, err)
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return b.ids, nil
}

// batcher makes one payer's batches of one window.
type batcher struct {
	tx       *book.Tx
	window   store.Window
	settings *book.Settings
	terms    Terms
	payer    string
	sender   store.Sender
	details  settlement.Party
	// sequence is that of the payer's last batch.
	sequence int64
	encoder  settlement.Encoder
	ids      []string
}

// lock takes the payer's batching lock and then, in later statements, reads where its lanes have got to.
func (b *batcher) lock(ctx context.Context) (ends []store.LaneEnd, err error) {
	var locked, frozen bool
	var steps pgx.Batch
	// One plan serves every payer, and making one for each would take longer than a small payer's batch.
	steps.Queue("select set_config('plan_cache_mode', 'force_generic_plan', true)")
	store.QueueHostTime(&steps)
	locks.Batching(b.payer).QueueTry(&steps, &locked)
	store.QueueIsFrozen(&steps, b.payer, &frozen)
	store.QueuePayerDetails(&steps, b.payer, &b.details)
	store.QueueLaneEnds(&steps, b.payer, b.window.Schedule, &ends)
	if err := b.tx.SendBatch(ctx, &steps).Close(); err != nil {
		return nil, fmt.Errorf("find the last batches: %w", err)
	}
	if frozen {
		return nil, book.ErrFrozen
	}
	if !locked {
		return nil, ErrBusy
	}
	if len(ends) > 0 {
		b.sequence = ends[0].LastSequence
	}
	return ends, nil
}

// part is one of a lane's batches in this window.
type part struct {
	lane           store.Lane
	number         int
	after, through store.Position
	orders         int
	// last is true if the window has no more orders in the lane.
	last bool
}

// batchLane makes batches of the lane's orders after a position, until none from before the cutoff is left.
func (b *batcher) batchLane(ctx context.Context, lane store.Lane, after store.Position) error {
	partsBefore := 0
	if b.terms.Rail.Format != "" {
		if err := b.holdUnfitOrders(ctx, lane, after); err != nil {
			return err
		}
		// An earlier try may have run out of ACH numbers.
		var err error
		if partsBefore, err = store.LastPart(ctx, b.tx, b.window.ID, lane); err != nil {
			return err
		}
	}
	// A page has one order more than a batch, which shows whether that batch is the last.
	pageSize := b.settings.MaxBatchOrders + 1
	for number := partsBefore + 1; ; number++ {
		p := part{lane: lane, number: number, after: after}
		err := yield.ToIntake(ctx, func() error {
			if err := b.fill(ctx, &p, pageSize); err != nil {
				return fmt.Errorf("read the %s orders: %w", lane.Currency, err)
			}
			if p.orders == 0 {
				return nil
			}
			return b.save(ctx, p)
		})
		if err != nil {
			return err
		}
		if p.last || p.orders == 0 {
			return nil
		}
		after = p.through
		// Where bytes or the total end a batch early, the rest of its page is read again. So the next page is only a
		// little larger than this batch.
		pageSize = min(p.orders+p.orders/8, b.settings.MaxBatchOrders) + 1
	}
}

// fill adds the lane's next orders to the encoder until it is full, and notes in p how far that got. An order
// that was stored with other decimals than the one before it starts a new batch.
func (b *batcher) fill(ctx context.Context, p *part, pageSize int) error {
	maxOrders := min(b.settings.MaxBatchOrders, rail.MaxOrders(b.terms.Rail))
	maxBytes := b.settings.MaxBatchBytes
	var maxTotal int64
	var badFirstLine error
	full := false
	add := func(line *settlement.Line, at *store.Position) {
		if p.orders == 0 {
			maxTotal, badFirstLine = b.maxTotalLike(line.Amount)
		}
		if full || badFirstLine != nil {
			return
		}
		// The encoder copies the line's texts at once, as EachLine requires.
		if p.orders == maxOrders || !b.encoder.Add(*line, maxBytes, maxTotal) {
			full = true
			return
		}
		p.orders++
		p.through = *at
	}
	p.through = p.after
	for !full && !p.last {
		page := store.LanePage{Lane: p.lane, After: p.through, Cutoff: b.window.Cutoff, Limit: pageSize}
		read, err := store.EachLine(ctx, b.tx, page, add)
		if err := cmp.Or(err, badFirstLine); err != nil {
			return err
		}
		p.last = !full && read < pageSize
		pageSize = min(2*pageSize, maxOrders-p.orders+1)
	}
	return nil
}

// maxTotalLike gives the most that a batch may total, in the units of its first amount. It refuses an unknown
// currency, since no consumer would read the batch, and its orders could no longer be cancelled.
func (b *batcher) maxTotalLike(first settlement.Money) (int64, error) {
	if _, err := settlement.CurrencyDigits(first.Currency); err != nil {
		return 0, fmt.Errorf("%w; hold or cancel those orders, or run a release that knows it", err)
	}
	limit, err := tally.LimitIn(b.settings.MaxBatchTotal, first.Digits())
	return min(limit, rail.MaxTotal(b.terms.Rail)), err
}

// save finishes the encoder's message, and stores it as the payer's next batch.
func (b *batcher) save(ctx context.Context, p part) error {
	head, err := b.nextHead(ctx, p)
	if err != nil {
		return err
	}
	total := b.encoder.Total()
	err = store.AddBatch(ctx, b.tx, store.NewBatch{
		Head:       head,
		WindowID:   b.window.ID,
		Lane:       p.lane,
		After:      p.after,
		Through:    p.through,
		OrderCount: p.orders,
		Total:      total,
		Message:    b.encoder.Finish(head),
		Sender:     b.sender,
	})
	if err != nil {
		return fmt.Errorf("store batch %s: %w", head.ID, err)
	}
	b.sequence = head.Sequence
	b.ids = append(b.ids, head.ID)
	return nil
}

// nextHead gives the payer's next batch, but for its orders.
func (b *batcher) nextHead(ctx context.Context, p part) (head settlement.Batch, err error) {
	head = settlement.Batch{
		Source:       b.settings.Source,
		ID:           settlement.BatchID(b.payer, b.sequence+1),
		Payer:        b.payer,
		PayerDetails: b.details,
		Sequence:     b.sequence + 1,
		Window: settlement.Window{
			Schedule:     b.window.Schedule,
			Cutoff:       b.window.Cutoff,
			BusinessDate: b.window.BusinessDate,
			Part:         p.number,
			Last:         p.last,
		},
		PayingGroup: b.terms.PayingGroup,
		Rail:        b.terms.Rail,
	}
	if head.Rail.Format == rail.NACHA {
		if head.Rail.ACH, err = b.allotACHFile(ctx, p.orders); err != nil {
			return head, err
		}
	}
	return head, rail.CheckTerms(head)
}
