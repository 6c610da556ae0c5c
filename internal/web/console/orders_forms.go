package console

import (
	"fmt"
	"net/http"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

const replaceAction = "replace"

func paysAgain(action string) bool { return action == "requeue" || action == replaceAction }

// orderActions words each thing that can be done to an order. An effect takes the amount and the payee.
var orderActions = map[string]struct{ title, effect, button, done string }{
	"hold": {
		"Hold it", "No cutoff takes the %s for %s until somebody releases it. A request for its release ends.",
		"Hold this order", "held",
	},
	"release": {
		"Release it", "This lets %s be paid to %s, with the next cutoff that it is due for.",
		"Release this order", "released",
	},
	"cancel": {
		"Cancel it", "The %s for %s will not be paid. This can’t be undone.",
		"Cancel this order for good", "cancelled",
	},
	"requeue": {
		"Requeue it, to pay it again", "This pays %s to %s again, to the same account, with the next cutoff.",
		"Requeue this order", "requeued",
	},
	replaceAction: {
		"Replace it with a corrected order", "The order below is paid instead of the %s for %s, with the next cutoff.",
		"Replace this order", "replaced",
	},
	"close": {
		"Close it, unpaid", "The %s for %s will not be paid again. This can’t be undone.",
		"Close this order for good", "closed",
	},
}

// orderForm is one thing that the visitor can do to the order.
type orderForm struct {
	Action, Title, Effect, Button string
	// IsOpen is true of the form that was asked for, or was sent and refused. Reason is what was typed in it.
	IsOpen bool
	Reason string
	// Fields are those of a corrected order.
	Fields []correctionField
}

type correctionField struct {
	Name, Label, Value string
	IsRequired         bool
}

func (v visit) orderForms(o orderPage) (forms []orderForm) {
	for _, action := range o.Stands.Actions {
		if action == replaceAction && o.WhyNotReplace != "" {
			continue
		}
		words := orderActions[action]
		form := orderForm{
			Action: action,
			Title:  words.title,
			Effect: fmt.Sprintf(words.effect, settlement.FormatAmount(o.Amount, o.Currency), isolated(o.Payee)),
			Button: words.button,
			IsOpen: v.FormValue("action") == action,
		}
		if o.FourEyes && paysAgain(action) {
			form.Effect += " This takes two people: another operator has to approve it, or ask for the same."
		}
		if form.IsOpen {
			form.Reason = v.PostFormValue("reason")
		}
		if action == replaceAction {
			form.Fields = v.correctionFields(o.Order)
		}
		forms = append(forms, form)
	}
	return forms
}

// isolated does for a part of a sentence what the element bdi does.
func isolated(text string) string { return "\u2068" + text + "\u2069" }

// correctionFields start with the rejected order's values, or with what was typed in their place.
func (v visit) correctionFields(o lookup.Order) []correctionField {
	fields := []correctionField{
		{"new_id", "New id", "", true},
		{"payee", "Payee", o.Payee, true},
		{"payee_account", "Account", o.PayeeAccount, false},
		{"payee_agent", "The payee’s bank", o.PayeeAgent, false},
		{"amount", "Amount in " + o.Currency, o.Amount, true},
		{"reference", "Reference", o.Reference, false},
		{"settle_on", "Not before, such as 2026-12-28", o.SettleOn, false},
		{"schedule", "Schedule", o.Schedule, false},
		{"payee_street", "Street and number", o.PayeeStreet, false},
		{"payee_postcode", "Postcode", o.PayeePostcode, false},
		{"payee_town", "Town", o.PayeeTown, false},
		{"payee_country", "Country, such as CH", o.PayeeCountry, false},
		{"creditor_reference", "Creditor reference", o.CreditorReference, false},
		{"purpose", "Purpose code", o.Purpose, false},
		{"payee_account_type", "Account type: checking or savings", o.PayeeAccountType, false},
	}
	for i := range fields {
		if typed := v.optionalField(fields[i].Name); typed != nil {
			fields[i].Value = *typed
		}
	}
	return fields
}

func (v visit) changeOrder() error {
	version, err := v.seenVersion()
	if err != nil {
		return err
	}
	action := v.PostFormValue("action")
	result, err := v.ops.ChangeOrder(v.Context(), v.caller, ops.OrderChange{
		Action:  book.Action(action),
		Payer:   v.PostFormValue("payer"),
		ID:      v.PostFormValue("id"),
		Reason:  v.PostFormValue("reason"),
		Version: version,
	})
	if err != nil {
		return v.showOrderAgain(err)
	}
	o, done := result.Order, orderActions[action].done
	text := fmt.Sprintf("%s order %q, of %s.", withCapital(done), o.ID, settlement.FormatAmount(o.Amount, o.Currency))
	if !result.Changed {
		text = fmt.Sprintf("Order %q was %s already, so nothing more was done.", o.ID, done)
	}
	return v.done(orderURL(o.Payer, o.ID), text)
}

func (v visit) replaceOrder() error {
	// Someone who may not replace orders should hear that, and not what their form lacks.
	if err := v.ops.CheckMayReplace(v.Context(), v.caller); err != nil {
		return err
	}
	version, err := v.seenVersion()
	if err != nil {
		return err
	}
	result, err := v.ops.ReplaceOrder(v.Context(), v.caller, ops.OrderReplacement{
		Payer:   v.PostFormValue("payer"),
		ID:      v.PostFormValue("id"),
		Reason:  v.PostFormValue("reason"),
		Version: version,
		Correction: book.Correction{
			NewID:        v.PostFormValue("new_id"),
			Payee:        v.optionalField("payee"),
			Amount:       v.optionalField("amount"),
			Reference:    v.optionalField("reference"),
			PayeeAccount: v.optionalField("payee_account"),
			PayeeAgent:   v.optionalField("payee_agent"),
			SettleOn:     v.optionalField("settle_on"),
			Schedule:     v.optionalField("schedule"),

			PayeeStreet:       v.optionalField("payee_street"),
			PayeePostcode:     v.optionalField("payee_postcode"),
			PayeeTown:         v.optionalField("payee_town"),
			PayeeCountry:      v.optionalField("payee_country"),
			CreditorReference: v.optionalField("creditor_reference"),
			Purpose:           v.optionalField("purpose"),
			PayeeAccountType:  v.optionalField("payee_account_type"),
		},
	})
	if err != nil {
		return v.showOrderAgain(err)
	}
	o := result.Order
	amount := settlement.FormatAmount(o.Amount, o.Currency)
	text := fmt.Sprintf("Replaced order %q with this one, of %s.", o.Replaces, amount)
	if !result.Changed {
		text = fmt.Sprintf("Order %q was replaced with this one already, so nothing more was done.", o.Replaces)
	}
	return v.done(orderURL(o.Payer, o.ID), text)
}

func (v visit) showOrderAgain(err error) error {
	if ops.IsStale(err) {
		return v.withNotice(http.StatusConflict, staleOrder).order()
	}
	return v.showAgain(err, visit.order)
}

// optionalField is nil for a field that the form doesn't have, as against one that was left empty.
func (v visit) optionalField(name string) *string {
	value := v.PostFormValue(name)
	if !v.PostForm.Has(name) {
		return nil
	}
	return &value
}
