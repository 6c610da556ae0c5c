package book

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// Replacement asks to pay a corrected order instead of one that the bank rejected.
type Replacement struct {
	// Payer and ID name the rejected order.
	Payer, ID     string
	Actor, Reason string
	// Person and Version are as in Command.
	Person, Version string
	Correction
}

// Correction is how the new order differs from the rejected one. A field that is nil is copied, and an optional
// one that is empty is left out.
type Correction struct {
	// NewID must be one that the payer has not used.
	NewID string
	Payee *string
	// Amount is a decimal, such as 1500.25.
	Amount *string
	// Currency can be changed only together with Amount.
	Currency     *string
	Reference    *string
	Type         *string
	PayeeAccount *string
	PayeeAgent   *string
	SettleOn     *string
	Schedule     *string

	PayeeStreet       *string
	PayeePostcode     *string
	PayeeTown         *string
	PayeeCountry      *string
	CreditorReference *string
	Purpose           *string
	PayeeAccountType  *string

	// Metadata takes the place of all that the rejected order has.
	Metadata *settlement.Metadata
}

// Replace stores the corrected order and ends the rejected one, both or neither. It reports false if the very same
// replacement had been made already. It is refused wherever a requeue would be, and needs approval as one does.
// A correction that intake would not take is a *settlement.FieldError.
func (b *Book) Replace(ctx context.Context, r Replacement) (changed bool, err error) {
	command := Command{
		Action: replace, Payer: r.Payer, ID: r.ID,
		Actor: r.Actor, Reason: r.Reason, Person: r.Person, Version: r.Version,
	}
	return b.changeOrder(ctx, command, func(o *lockedOrder) (bool, error) {
		corrected, err := r.applyTo(o.Order)
		if err != nil {
			return false, err
		}
		if o.Ending.ReplacedBy == corrected.ID {
			return false, o.checkSameReplacement(ctx, corrected)
		}
		return true, o.replaceWith(ctx, r.Correction, corrected)
	})
}

// applyTo gives the corrected order, in its normal form.
func (c Correction) applyTo(order settlement.Order) (settlement.Order, error) {
	currency := valueOr(c.Currency, order.Amount.Currency)
	if c.Amount == nil && !strings.EqualFold(strings.TrimSpace(currency), order.Amount.Currency) {
		return order, &settlement.FieldError{Field: "amount", Reason: "is required with another currency"}
	}
	amount, err := settlement.ParseMoney(valueOr(c.Amount, order.Amount.Decimal()), currency)
	if err != nil {
		return order, err
	}
	order.ID = c.NewID
	order.Amount = amount
	order.Payee = valueOr(c.Payee, order.Payee)
	order.Reference = valueOr(c.Reference, order.Reference)
	order.Type = valueOr(c.Type, order.Type)
	order.PayeeAccount = valueOr(c.PayeeAccount, order.PayeeAccount)
	order.PayeeAgent = valueOr(c.PayeeAgent, order.PayeeAgent)
	order.SettleOn = valueOr(c.SettleOn, order.SettleOn)
	order.Schedule = valueOr(c.Schedule, order.Schedule)
	order.PayeeStreet = valueOr(c.PayeeStreet, order.PayeeStreet)
	order.PayeePostcode = valueOr(c.PayeePostcode, order.PayeePostcode)
	order.PayeeTown = valueOr(c.PayeeTown, order.PayeeTown)
	order.PayeeCountry = valueOr(c.PayeeCountry, order.PayeeCountry)
	order.CreditorReference = valueOr(c.CreditorReference, order.CreditorReference)
	order.Purpose = valueOr(c.Purpose, order.Purpose)
	order.PayeeAccountType = valueOr(c.PayeeAccountType, order.PayeeAccountType)
	order.Metadata = valueOr(c.Metadata, order.Metadata)
	order, err = order.Normalize()
	return order, withNewID(err)
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

// withNewID makes an error about the corrected order's id name the field new_id, since id is the rejected order's.
func withNewID(err error) error {
	if bad, ok := errors.AsType[*settlement.FieldError](err); ok && bad.Field == "id" {
		return &settlement.FieldError{Field: "new_id", Reason: bad.Reason}
	}
	return err
}

// checkSameReplacement refuses a repeat that asks for other content than the book has stored.
func (o lockedOrder) checkSameReplacement(ctx context.Context, corrected settlement.Order) error {
	stored, _, err := store.ReadLatestAttempt(ctx, o.tx, corrected.Payer, corrected.ID)
	if err != nil {
		return err
	}
	if stored.Withdrawn == store.Pruned {
		return o.checkNotEnded() // Its texts are gone, so there is nothing to compare with.
	}
	if corrected.Schedule == "" {
		corrected.Schedule = stored.Order.Schedule
	}
	if field := firstDifference(stored.Order, corrected); field != "" {
		return o.refuse(fmt.Sprintf("it is replaced by order %q, which has another %s", corrected.ID, field))
	}
	return nil
}

// replaceWith checks everything before it asks for approval, and stores nothing until it has that: a request that
// waits for a second person is committed.
func (o *lockedOrder) replaceWith(ctx context.Context, correction Correction, corrected settlement.Order) error {
	if err := o.checkUndecided(); err != nil {
		return err
	}
	if err := o.checkMayPayAgain(ctx); err != nil {
		return err
	}
	intake, err := o.admitCorrected(ctx, corrected)
	if err != nil {
		return err
	}
	if err := approval.Require(ctx, o.tx, o.requestToReplace(correction, corrected)); err != nil {
		return err
	}
	if err := intake.save(ctx, o.tx); err != nil {
		return err
	}
	// Intake takes none of our locks, so somebody may have used the id since we looked.
	if !intake.results[0].New {
		return o.refuseUsedID(corrected.ID)
	}
	return o.end(ctx, store.Ending{Kind: store.Replaced, ReplacedBy: corrected.ID})
}

// checkMayPayAgain asks the one rule for paying again, as a requeue would.
func (o lockedOrder) checkMayPayAgain(ctx context.Context) error {
	next := o.Key()
	next.Attempt++
	why, err := store.WhyNotPayAgain(ctx, o.tx, next)
	if err != nil || why == "" {
		return err
	}
	return o.refuse(why)
}

// admitCorrected takes the corrected order through intake's locks and checks, and gives it ready to save.
func (o lockedOrder) admitCorrected(ctx context.Context, corrected settlement.Order) (*submission, error) {
	_, _, err := store.ReadLatestAttempt(ctx, o.tx, corrected.Payer, corrected.ID)
	if err == nil {
		return nil, o.refuseUsedID(corrected.ID)
	}
	if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	origin := Origin{Sender: o.command.person(), replaces: o.Order.ID}
	s := &submission{results: []Result{{Order: corrected}}, originOf: sameOrigin(origin)}
	if err := s.begin(ctx, o.tx); err != nil {
		return nil, err
	}
	// A sender that left the default schedule out will do so again if it repeats the corrected order.
	if !o.ScheduleSent && corrected.Schedule == s.rules.Schedules[0].Name {
		s.results[0].Order.Schedule = ""
	}
	_, err = s.admit(0)
	if bad, ok := errors.AsType[*settlement.FieldError](err); ok && bad.Field == "payer" {
		return nil, o.refuse(bad.Error()) // No correction could mend that.
	}
	return s, withNewID(err)
}

func (o lockedOrder) refuseUsedID(id string) error {
	return o.refuse(fmt.Sprintf("the payer already has an order %q; give the corrected order a new id", id))
}

// termsOfReplacement are what two people agree on: the attempt that ends, and all of the order that is paid instead.
func (o lockedOrder) termsOfReplacement(corrected settlement.Order) string {
	terms := fmt.Sprintf("%s, by order %q of %s to %q", o.terms(), corrected.ID, corrected.Amount, corrected.Payee)
	for _, field := range []struct{ name, value string }{
		{"account", corrected.PayeeAccount},
		{"agent", corrected.PayeeAgent},
		{"reference", corrected.Reference},
		{"type", corrected.Type},
		{"not before", corrected.SettleOn},
		{"schedule", corrected.Schedule},
		{"street", corrected.PayeeStreet},
		{"postcode", corrected.PayeePostcode},
		{"town", corrected.PayeeTown},
		{"country", corrected.PayeeCountry},
		{"creditor reference", corrected.CreditorReference},
		{"purpose", corrected.Purpose},
		{"account type", corrected.PayeeAccountType},
	} {
		if field.value != "" {
			terms += fmt.Sprintf(", %s %q", field.name, field.value)
		}
	}
	if !corrected.Metadata.IsZero() {
		// It may be long, so it is only among the request's changes in full.
		digest := settlement.Digest([]byte(corrected.Metadata.String()))
		terms += fmt.Sprintf(", metadata whose SHA-256 starts with %.32s", digest)
	}
	return terms
}
