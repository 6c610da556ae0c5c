package console

import (
	"net/http"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement/book"
)

var orderRoutes = []route{
	{"GET /order", keys.Inspect, visit.order},
	{"POST /order", keys.Operate, visit.changeOrder},
	{"POST /order/replace", keys.Operate, visit.replaceOrder},
}

type orderPage struct {
	lookup.Story
	// WhyNotReplace is empty if the visitor may replace orders.
	WhyNotReplace string
}

// order shows the order that the query or the form names.
func (v visit) order() error {
	history, err := v.ops.Order(v.Context(), v.caller, v.FormValue("payer"), v.FormValue("id"))
	if err != nil {
		return err
	}
	data := orderPage{Story: history}
	if err := v.ops.CheckMayReplace(v.Context(), v.caller); ops.KindOf(err) == ops.Forbidden {
		data.WhyNotReplace = sentence(err.Error())
	} else if err != nil {
		return err
	}
	return v.show("order.html", "Order "+history.ID, data)
}

func (v visit) changeOrder() error {
	version, err := v.seenVersion()
	if err != nil {
		return err
	}
	change := ops.OrderChange{
		Action:  book.Action(v.PostFormValue("action")),
		Payer:   v.PostFormValue("payer"),
		ID:      v.PostFormValue("id"),
		Reason:  v.PostFormValue("reason"),
		Version: version,
	}
	_, err = v.ops.ChangeOrder(v.Context(), v.caller, change)
	if ops.IsStale(err) {
		return v.withNotice(http.StatusConflict, staleOrder).order()
	}
	if err != nil {
		return err
	}
	return v.goTo(orderURL(change.Payer, change.ID))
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
	replaced, err := v.ops.ReplaceOrder(v.Context(), v.caller, ops.OrderReplacement{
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

			PayeeStreet:       v.optionalField("payee_street"),
			PayeePostcode:     v.optionalField("payee_postcode"),
			PayeeTown:         v.optionalField("payee_town"),
			PayeeCountry:      v.optionalField("payee_country"),
			CreditorReference: v.optionalField("creditor_reference"),
			Purpose:           v.optionalField("purpose"),
			PayeeAccountType:  v.optionalField("payee_account_type"),
		},
	})
	if ops.IsStale(err) {
		return v.withNotice(http.StatusConflict, staleOrder).order()
	}
	if err != nil {
		return err
	}
	return v.goTo(orderURL(replaced.Order.Payer, replaced.Order.ID))
}

// optionalField is nil for a field that the form doesn't have, as against one that was left empty.
func (v visit) optionalField(name string) *string {
	value := v.PostFormValue(name)
	if !v.PostForm.Has(name) {
		return nil
	}
	return &value
}
