package book

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/intake/admission"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// submission is one call's orders on their way in.
type submission struct {
	results []Result
	// originOf takes an order's index. Only a submission that is saved needs it.
	originOf func(index int) Origin
	settings Settings
	rules    admission.Rules
	stamp    store.Stamp
	// hasAccountChanges is true if the book has any notification of change.
	hasAccountChanges bool
	// hasControls is true if the controls must be asked about new orders.
	hasControls bool
}

// newSubmission normalizes the orders. One that is not valid has its error in its result.
func newSubmission(originOf func(int) Origin, orders []settlement.Order) (*submission, error) {
	if len(orders) > MaxOrdersPerCall {
		return nil, fmt.Errorf("%d orders in one call; the limit is %d", len(orders), MaxOrdersPerCall)
	}
	s := &submission{results: make([]Result, len(orders)), originOf: originOf}
	for i, order := range orders {
		s.results[i].Order, s.results[i].Err = order.NormalizeStored()
	}
	return s, nil
}

// begin takes the locks and then, in a later statement, the stamp.
func (s *submission) begin(ctx context.Context, tx *Tx) error {
	payers := s.payers()
	var participants []store.Participant
	var batch pgx.Batch
	if err := tx.intake.queue(&batch, payers); err != nil {
		return err
	}
	store.QueueScheduleRules(&batch, &s.rules.Schedules)
	store.QueueParticipants(&batch, payers, &participants)
	store.QueueAnyAccountChange(&batch, &s.hasAccountChanges)
	store.QueueBeginIntake(&batch, &s.hasControls)
	store.QueueStamp(&batch, &s.stamp, &s.settings)
	err := tx.pg.SendBatch(ctx, &batch).Close()
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return ErrNotConfigured
	case err != nil:
		return err
	case len(s.rules.Schedules) == 0:
		return ErrNotConfigured
	}
	s.rules.MaxBatchTotal = s.settings.MaxBatchTotal
	s.rules.SetDirectory(participants)
	s.stamp.Now = s.stamp.Now.UTC()
	return nil
}

// payers lists each of the orders' payers once.
func (s *submission) payers() []string {
	var payers []string
	seen := map[string]bool{}
	for i := range s.results {
		if payer := s.results[i].Order.Payer; !seen[payer] {
			seen[payer] = true
			payers = append(payers, payer)
		}
	}
	return payers
}

// seqOf is the number of the order at an index, and indexOf is the reverse.
func (s *submission) seqOf(index int) int64 { return s.stamp.FirstSeq + int64(index) }
func (s *submission) indexOf(seq int64) int { return int(seq - s.stamp.FirstSeq) }

// save inserts the orders that the book admits, and compares the rest with what it has. An order that the book no
// longer admits may be in it from before, and then gets its first answer.
func (s *submission) save(ctx context.Context, tx *Tx) error {
	admitted, toCompare, err := s.admitAll()
	if err != nil {
		return err
	}
	inserted, err := s.insertUnderControls(ctx, tx, admitted)
	if err != nil {
		return err
	}
	// The insert doesn't say which orders it skipped, so if it skipped any, all are compared.
	allNew := inserted == len(admitted)
	for _, order := range admitted {
		index := s.indexOf(order.Seq)
		if !allNew {
			toCompare = append(toCompare, index)
			continue
		}
		result := &s.results[index]
		result.Order.Schedule = order.Schedule
		result.ReceivedAt = s.stamp.Now
		result.New = true
		result.Hold = order.Hold
		result.Run = order.Run
	}
	return s.compare(ctx, tx.pg, toCompare)
}

// admitAll gives the orders that the book admits, and the indexes of those that it has just refused.
func (s *submission) admitAll() (admitted []store.NewOrder, refused []int, err error) {
	admitted = make([]store.NewOrder, 0, len(s.results))
	for i := range s.results {
		if s.results[i].Err != nil {
			continue
		}
		order, err := s.admitNew(i)
		switch {
		case err == nil:
			admitted = append(admitted, order)
		case isFieldError(err):
			s.results[i].Err = err
			refused = append(refused, i)
		default:
			return nil, nil, err
		}
	}
	return admitted, refused, nil
}

func isFieldError(err error) bool {
	_, is := errors.AsType[*settlement.FieldError](err)
	return is
}

// admitNew is admit for an order that the book may not have yet. Its amount must be one that is valid today.
func (s *submission) admitNew(index int) (store.NewOrder, error) {
	order := &s.results[index].Order
	amount, err := order.Amount.Current()
	if err != nil {
		return store.NewOrder{}, err
	}
	order.Amount = amount
	admitted, err := s.admit(index)
	origin := s.originOf(index)
	admitted.Run = origin.Run
	admitted.Sender = origin.Sender
	admitted.KeepSender = origin.KeepSender
	if origin.Hold {
		admitted.Hold.Reasons = settlement.HeldForReview
	}
	return admitted, err
}

// admit checks an order against the book's rules, and gives it its place in its lane. A refusal is a
// *settlement.FieldError.
func (s *submission) admit(index int) (store.NewOrder, error) {
	order := &s.results[index].Order
	schedule, err := s.rules.Check(order)
	if err != nil {
		return store.NewOrder{}, err
	}
	readyAt := s.stamp.Now
	if order.SettleOn != "" {
		start, err := schedule.StartOfDay(order.SettleOn)
		if err != nil {
			return store.NewOrder{}, err
		}
		if start.After(readyAt) {
			readyAt = start
		}
	}
	return store.NewOrder{Order: order, Schedule: schedule.Name, ReadyAt: readyAt, Seq: s.seqOf(index)}, nil
}
