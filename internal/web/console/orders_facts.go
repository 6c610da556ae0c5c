package console

import (
	"cmp"
	"maps"
	"net/url"
	"slices"

	"example.com/settlebatch/internal/report/lookup"
)

// orderFact is a line of an order's details. URL is empty unless another page has more on it.
type orderFact struct {
	Label, Value, URL string
}

// orderFacts gives the details that the order has.
func orderFacts(o lookup.Story) []orderFact {
	facts := []orderFact{
		{Label: "Payer", Value: o.Payer},
		{Label: "Account", Value: o.PayeeAccount},
		{Label: "The payee’s bank", Value: o.PayeeAgent},
		{Label: "Account type", Value: o.PayeeAccountType},
		{Label: "Address", Value: o.PayeeAddress()},
		{Label: "Reference", Value: o.Reference},
		{Label: "Creditor reference", Value: o.CreditorReference},
		{Label: "Purpose", Value: o.Purpose},
		{Label: "Type", Value: o.Type},
		{Label: "Not before", Value: o.SettleOn},
		{Label: "Schedule", Value: o.Schedule},
		{Label: "Run", Value: o.Run, URL: "/runs/" + url.PathEscape(o.Run)},
		{Label: "Batch", Value: o.BatchID, URL: "/batches/" + url.PathEscape(o.BatchID)},
		{Label: "Replaces", Value: o.Replaces, URL: orderURL(o.Payer, o.Replaces)},
		{Label: "Replaced by", Value: o.ReplacedBy, URL: orderURL(o.Payer, o.ReplacedBy)},
		{Label: "Screened by", Value: o.ScreenedBy},
		{Label: "Short id, for the bank", Value: o.ShortID},
		{Label: "Bank reference", Value: o.BankReference},
		{Label: "End-to-end id", Value: o.EndToEndID},
		{Label: "Trace number", Value: o.TraceNumber},
		{Label: "The bank’s check of the payee", Value: o.PayeeCheck},
		{Label: "Charges", Value: o.Charges},
		{Label: "Debited as", Value: o.BookedAs},
	}
	if held := o.HeldAtIntake; held != nil {
		twin := held.DuplicateOf
		facts = append(facts, orderFact{Label: "Looks like a repeat of", Value: twin, URL: orderURL(o.Payer, twin)})
	}
	for _, change := range o.AccountChanges {
		facts = append(facts, orderFact{Label: "Notification of change", Value: inPlainWords(change.String())})
	}
	facts = slices.DeleteFunc(facts, func(fact orderFact) bool { return fact.Value == "" })

	metadata := o.Metadata.Map()
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		facts = append(facts, orderFact{Label: "Metadata: " + key, Value: metadata[key]})
	}
	return facts
}

// orderStep is a row of an order's history.
type orderStep struct {
	lookup.Event
	// By is the person, the consumer group or the bank's file.
	By, Why string
	// Link is the text of a link to URL, and is empty if no page has more on the step.
	Link, URL string
}

func orderSteps(o lookup.Story) []orderStep {
	steps := make([]orderStep, len(o.Events))
	for i, event := range o.Events {
		step := orderStep{Event: event, By: event.Actor, Why: cmp.Or(event.ReasonText, event.Reason)}
		switch kind, name := event.Topic(); kind {
		case "run":
			step.Link, step.URL = "Run "+name, "/runs/"+url.PathEscape(name)
		case "approval":
			step.Link, step.URL = "Request "+name, "/approvals/"+url.PathEscape(name)
		case "break":
			step.Link, step.URL = "Break "+name, "/breaks/"+url.PathEscape(name)
		case "order":
			step.Link, step.URL = "Order "+name, orderURL(o.Payer, name)
		case "audit":
			step.Link, step.URL = "Audit record", link("/audit", "subject", name)
		case "batch":
			step.Link, step.URL = "Batch "+name, "/batches/"+url.PathEscape(name)
			if event.Origin != name {
				step.By = event.Origin
			}
		default:
			step.By = cmp.Or(event.Actor, event.Origin)
		}
		steps[i] = step
	}
	return steps
}
