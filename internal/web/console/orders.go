package console

import (
	"slices"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/standing"
)

var orderRoutes = []route{
	{"GET /order", keys.Inspect, visit.order},
	{"POST /order", keys.Operate, visit.changeOrder},
	{"POST /order/replace", keys.Operate, visit.replaceOrder},
	{"GET /rejected", keys.Inspect, visit.rejected},
}

type orderPage struct {
	lookup.Story
	Stands  standing.Order
	Facts   []orderFact
	History []orderStep
	// Forms is empty for a visitor who may not act.
	Forms []orderForm
	// WhyNotReplace is set if the order could be replaced, but not by this visitor.
	WhyNotReplace string
	// FourEyes is true if it is known to take two people to pay the order again.
	FourEyes bool
}

// order shows the order that the query or the form names.
func (v visit) order() error {
	story, err := v.ops.Order(v.Context(), v.caller, v.FormValue("payer"), v.FormValue("id"))
	if err != nil {
		return err
	}
	stands, err := v.ops.OrderStanding(v.Context(), v.caller, story)
	if err != nil {
		return err
	}
	data := orderPage{Story: story, Stands: stands, Facts: orderFacts(story), History: orderSteps(story)}
	if v.caller.May(keys.Operate) {
		if slices.Contains(stands.Actions, replaceAction) {
			if data.WhyNotReplace, err = v.whyNotReplace(); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(stands.Actions, paysAgain) {
			settings, err := v.ops.BookSettings(v.Context(), v.caller)
			// Somebody who is confined to some payers may not read the settings, and hears it from the form's answer.
			if err != nil && v.caller.CheckForAll(keys.Inspect) == nil {
				return err
			}
			data.FourEyes = settings.FourEyes
		}
		data.Forms = v.orderForms(data)
	}
	return v.show("order.html", "Order "+story.ID, data)
}

// whyNotReplace is empty if the visitor may replace orders.
func (v visit) whyNotReplace() (string, error) {
	err := v.ops.CheckMayReplace(v.Context(), v.caller)
	if ops.KindOf(err) == ops.Forbidden {
		return sentence(err.Error()), nil
	}
	return "", err
}
