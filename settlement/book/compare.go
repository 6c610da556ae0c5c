package book

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/intake/admission"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/checksum"
	"example.com/settlebatch/settlement"
)

// compare answers the orders at these indexes from the first attempts that the book has under their keys.
func (s *submission) compare(ctx context.Context, tx pgx.Tx, indexes []int) error {
	if len(indexes) == 0 {
		return nil
	}
	keys := make([]store.AttemptKey, len(indexes))
	for i, index := range indexes {
		order := &s.results[index].Order
		keys[i] = store.AttemptKey{Payer: order.Payer, ID: order.ID, Attempt: 1}
	}
	err := store.EachAttempt(ctx, tx, keys, func(i int, stored store.Attempt) { s.answerFrom(indexes[i], stored) })
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(indexes), func(index int) bool {
		return s.results[index].Err != nil || !s.results[index].ReceivedAt.IsZero()
	})
	return s.refuseTakenShortIDs(ctx, tx, missing)
}

// refuseTakenShortIDs answers the orders that the insert skipped though their keys are new. Each would have gone to
// the bank under the same id as another order.
func (s *submission) refuseTakenShortIDs(ctx context.Context, tx pgx.Tx, indexes []int) error {
	if len(indexes) == 0 {
		return nil
	}
	keys := make([]store.OrderKey, len(indexes))
	for i, index := range indexes {
		order := &s.results[index].Order
		keys[i] = store.OrderKey{Payer: order.Payer, ID: settlement.ShortID(order.ID)}
	}
	others, err := store.FullIDs(ctx, tx, keys)
	if err != nil {
		return err
	}
	for i, index := range indexes {
		if others[i] == "" {
			return fmt.Errorf("orders[%d] was neither stored nor found; submit it again", index)
		}
		s.results[index].Err = admission.ShortIDTaken(keys[i].ID, others[i])
	}
	return nil
}

// answerFrom gives an order the book's first answer if it is the same as the stored one, and otherwise a conflict.
func (s *submission) answerFrom(index int, stored store.Attempt) {
	given := s.results[index].Order
	order := stored.Order
	pruned := stored.Withdrawn == store.Pruned
	if pruned {
		// Of its texts only their checksum is left, so we try the given ones against that.
		order.Payee = given.Payee
		order.Reference = given.Reference
		order.Type = given.Type
		order.PayeeAccount = given.PayeeAccount
		order.PayeeAgent = given.PayeeAgent
		order.Details = given.Details
	}
	asSent := order
	asSent.Metadata = given.Metadata // It is compared below, by its checksum.
	scheduleSent := stored.ScheduleSent
	if stored.TakenBack {
		// A batch's message doesn't say whether the sender named the schedule, so either way is a repeat.
		scheduleSent = given.Schedule != ""
	}
	if !scheduleSent {
		asSent.Schedule = ""
	}
	field := firstDifference(asSent, given)
	if field == "" && pruned && stored.Checksum != checksum.OfOrder(&order) {
		field = "content"
	}
	sameMetadata := stored.MetadataChecksum == checksum.OfMetadata(given.Metadata)
	// A message has no metadata, so a restore may have lost that of an order which it took back.
	if field == "" && !sameMetadata && !stored.TakenBack {
		field = "metadata"
	}
	if pruned && sameMetadata {
		order.Metadata = given.Metadata
	}
	if field != "" {
		s.results[index].Err = &ConflictError{Payer: order.Payer, ID: order.ID, Field: field}
		return
	}
	s.results[index] = Result{
		Order:      order,
		ReceivedAt: stored.ReceivedAt.UTC(),
		New:        stored.Seq == s.seqOf(index),
		Hold:       stored.Hold,
		Run:        stored.Run,
	}
}

func firstDifference(a, b settlement.Order) string {
	if a.Amount.Equal(b.Amount) {
		a.Amount = b.Amount
	}
	if a == b {
		return ""
	}
	for _, field := range []struct {
		name string
		same bool
	}{
		{"currency", a.Amount.Currency == b.Amount.Currency},
		{"amount", a.Amount == b.Amount},
		{"payee", a.Payee == b.Payee},
		{"payee_account", a.PayeeAccount == b.PayeeAccount},
		{"payee_agent", a.PayeeAgent == b.PayeeAgent},
		{"reference", a.Reference == b.Reference},
		{"type", a.Type == b.Type},
		{"settle_on", a.SettleOn == b.SettleOn},
		{"schedule", a.Schedule == b.Schedule},
		{"payee_street", a.PayeeStreet == b.PayeeStreet},
		{"payee_postcode", a.PayeePostcode == b.PayeePostcode},
		{"payee_town", a.PayeeTown == b.PayeeTown},
		{"payee_country", a.PayeeCountry == b.PayeeCountry},
		{"creditor_reference", a.CreditorReference == b.CreditorReference},
		{"purpose", a.Purpose == b.Purpose},
		{"payee_account_type", a.PayeeAccountType == b.PayeeAccountType},
		{"metadata", a.Metadata == b.Metadata},
	} {
		if !field.same {
			return field.name
		}
	}
	return "content"
}
