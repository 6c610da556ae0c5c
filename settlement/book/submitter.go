package book

import (
	"context"
	"fmt"
	"slices"

	"example.com/settlebatch/internal/intake/admission"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// A submitter's role is limited to some payers, and is not trusted with the tables. For it the database takes the
// locks, stamps the orders and applies the controls. The checks here only give each refusal its usual words.

// submitAsRoleAllows is SubmitEach for a transaction whose role may be a submitter's.
func (tx *Tx) submitAsRoleAllows(ctx context.Context, orders []settlement.Order) ([]Result, error) {
	mayInsert, err := store.MayInsertOrders(ctx, tx.pg)
	if err != nil {
		return nil, fmt.Errorf("submit orders: %w", err)
	}
	if mayInsert {
		return tx.SubmitEach(ctx, orders)
	}
	s, err := newSubmission(sameOrigin(Origin{}), orders)
	if err != nil {
		return nil, err
	}
	if err := s.beginAsSubmitter(ctx, tx); err != nil {
		return nil, fmt.Errorf("submit orders as a submitter's role, which `settlebatch roles apply` sets up: %w", err)
	}
	if err := s.saveAsSubmitter(ctx, tx); err != nil {
		return nil, fmt.Errorf("store orders: %w", err)
	}
	if err := s.warn(ctx, tx, store.ReadSubmittersAccountChanges); err != nil {
		return nil, err
	}
	return s.results, nil
}

// beginAsSubmitter reads the rules, and refuses the orders of payers that are not the role's.
func (s *submission) beginAsSubmitter(ctx context.Context, tx *Tx) error {
	payers := s.payers()
	if len(payers) > maxPayersInCallersTx {
		return errTooManyPayers
	}
	rules, err := store.ReadSubmitterRules(ctx, tx.pg, payers)
	if err != nil {
		return err
	}
	if len(rules.Schedules) == 0 {
		return ErrNotConfigured
	}
	if rules.HasDirectory {
		// This stands for the others' entries. With none, the directory would seem to be out of use.
		rules.Participants = append(rules.Participants, store.Participant{})
	}
	s.hasAccountChanges = rules.HasAccountChanges
	s.rules.Schedules = rules.Schedules
	s.rules.MaxBatchTotal = rules.MaxBatchTotal
	s.rules.SetDirectory(rules.Participants)

	for i := range s.results {
		if result := &s.results[i]; result.Err == nil && !slices.Contains(rules.Payers, result.Order.Payer) {
			reason := fmt.Sprintf("%s is not one that the database role %s may submit for",
				result.Order.Payer, rules.Role)
			result.Err = &settlement.FieldError{Field: "payer", Reason: reason}
		}
	}
	return nil
}

// saveAsSubmitter is save, with every answer taken from what the book then has.
func (s *submission) saveAsSubmitter(ctx context.Context, tx *Tx) error {
	admitted, toCompare, err := s.admitAll()
	if err != nil {
		return err
	}
	for _, order := range admitted {
		toCompare = append(toCompare, s.indexOf(order.Seq))
	}
	if s.stamp.FirstSeq, err = store.SubmitOrders(ctx, tx.pg, admitted); err != nil {
		return err
	}
	err = store.EachSubmitted(ctx, tx.pg, s.firstAttempts(toCompare), func(i int, stored store.Attempt) {
		result := &s.results[toCompare[i]]
		if stored.Order.ID == result.Order.ID {
			s.answerFrom(toCompare[i], stored)
		} else if result.Err == nil {
			result.Err = admission.ShortIDTaken(settlement.ShortID(result.Order.ID), stored.Order.ID)
		}
	})
	if err != nil {
		return err
	}
	for index, result := range s.results {
		if result.Err == nil && result.ReceivedAt.IsZero() {
			return fmt.Errorf("orders[%d] was neither stored nor found; submit it again", index)
		}
	}
	return nil
}

func (s *submission) firstAttempts(indexes []int) []store.AttemptKey {
	keys := make([]store.AttemptKey, len(indexes))
	for i, index := range indexes {
		order := &s.results[index].Order
		keys[i] = store.AttemptKey{Payer: order.Payer, ID: order.ID, Attempt: 1}
	}
	return keys
}
