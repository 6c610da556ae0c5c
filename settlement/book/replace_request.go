package book

import (
	"fmt"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// requestToReplace asks a second person to let the corrected order be paid in place of this one.
func (o lockedOrder) requestToReplace(correction Correction, corrected settlement.Order) approval.Request {
	summary := fmt.Sprintf("Replace order %q of payer %s by order %q, to pay %q",
		o.Order.ID, o.Order.Payer, corrected.ID, corrected.Payee)
	if corrected.PayeeAccount != "" {
		summary += " at " + corrected.PayeeAccount
	}
	return approval.Request{
		Action:  o.command.auditAction(),
		Subject: o.subject(),
		Terms:   o.termsOfReplacement(corrected),
		Orders:  []store.AttemptKey{o.Key()},
		Instead: corrected.Amount,
		Summary: summary,
		Changes: oldBesideNew(o.Order, corrected),
		Input:   correction,
		Actor:   o.command.Actor,
		Person:  o.command.person(),
		Reason:  o.command.Reason,
	}
}

// oldBesideNew gives each field that either order has, whether or not it differs.
func oldBesideNew(old, corrected settlement.Order) []approval.Change {
	var changes []approval.Change
	add := func(field, was, is string) {
		if was != "" || is != "" {
			changes = append(changes, approval.Change{Field: field, Old: was, New: is})
		}
	}
	add("id", old.ID, corrected.ID)
	add("payee", old.Payee, corrected.Payee)
	add("amount", old.Amount.String(), corrected.Amount.String())
	add("payee_account", old.PayeeAccount, corrected.PayeeAccount)
	add("payee_agent", old.PayeeAgent, corrected.PayeeAgent)
	add("payee_account_type", old.PayeeAccountType, corrected.PayeeAccountType)
	add("reference", old.Reference, corrected.Reference)
	add("creditor_reference", old.CreditorReference, corrected.CreditorReference)
	add("type", old.Type, corrected.Type)
	add("purpose", old.Purpose, corrected.Purpose)
	add("settle_on", old.SettleOn, corrected.SettleOn)
	add("schedule", old.Schedule, corrected.Schedule)
	add("payee_street", old.PayeeStreet, corrected.PayeeStreet)
	add("payee_postcode", old.PayeePostcode, corrected.PayeePostcode)
	add("payee_town", old.PayeeTown, corrected.PayeeTown)
	add("payee_country", old.PayeeCountry, corrected.PayeeCountry)
	if !old.Metadata.IsZero() || !corrected.Metadata.IsZero() {
		add("metadata", old.Metadata.String(), corrected.Metadata.String())
	}
	return changes
}
