package console

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// orderListPage is the list of orders, or the result of a search.
type orderListPage struct {
	ops.Found
	Heading string
	// Query has the filter's own parameters.
	Query url.Values
	// IsListed is false if the page has only the filter's form.
	IsListed bool
}

func orderListHeading(query url.Values) string {
	status := strings.ToLower(query.Get("status"))
	switch {
	case query.Has("q"):
		return "Found for “" + query.Get("q") + "”"
	case status == "undecided":
		return "Orders: rejected and undecided"
	case status != "" && status != "all":
		return "Orders: " + status
	}
	return "Orders"
}

// orderFilterLabels has the words that the form has for each parameter.
var orderFilterLabels = map[string]string{
	"q": "Search for", "status": "Status", "payer": "Payer", "currency": "Currency",
	"received_from": "Received from", "received_to": "Received to", "business_date": "Business date",
	"amount": "Exact amount", "min_amount": "Least amount", "max_amount": "Greatest amount",
	"payee": "Whole payee", "account": "Whole account", "reference": "Whole reference",
	"run": "Run", "batch": "Batch", "schedule": "Schedule", "held_for": "Held at intake for",
	"reason_code": "Bank’s reason code",
}

// orderFilterField is a field of the filter's form. One with Options is a list to choose from.
type orderFilterField struct {
	Name, Label, Value, Placeholder string
	Options                         []orderFilterOption
}

type orderFilterOption struct {
	Value, Label string
	Selected     bool
}

var furtherOrderFilters = []string{
	"amount", "min_amount", "max_amount", "payee", "account", "reference",
	"run", "batch", "business_date", "schedule", "held_for", "reason_code",
}

// UsualFields are always shown.
func (p orderListPage) UsualFields() []orderFilterField {
	return p.fields("status", "payer", "currency", "received_from", "received_to")
}

// FurtherFields are folded away unless UsesFurtherFields.
func (p orderListPage) FurtherFields() []orderFilterField { return p.fields(furtherOrderFilters...) }

func (p orderListPage) UsesFurtherFields() bool {
	return slices.ContainsFunc(furtherOrderFilters, p.Query.Has)
}

func (p orderListPage) fields(names ...string) (fields []orderFilterField) {
	for _, name := range names {
		field := orderFilterField{Name: name, Label: orderFilterLabels[name], Value: p.Query.Get(name)}
		switch name {
		case "received_from", "received_to", "business_date":
			field.Placeholder = "YYYY-MM-DD"
		case "status":
			field.Options = orderFilterOptions(field.Value, lookup.OrderStatuses)
		case "held_for":
			field.Options = orderFilterOptions(field.Value, (^settlement.HoldReasons(0)).Codes())
		}
		fields = append(fields, field)
	}
	return fields
}

func orderFilterOptions[Code ~string](chosen string, codes []Code) []orderFilterOption {
	options := []orderFilterOption{{Label: "any"}}
	chosen = strings.ReplaceAll(strings.ToLower(chosen), "-", "_")
	for _, code := range codes {
		value := strings.ToLower(string(code))
		label := words(value)
		if slices.Contains([]string{"undecided", "replaced", "closed"}, value) {
			label = "rejected and " + value
		}
		options = append(options, orderFilterOption{Value: value, Label: label, Selected: value == chosen})
	}
	return options
}

// AmountsRead says which amounts the text was read as, such as "1234 and 1.234".
func (p orderListPage) AmountsRead() string {
	var texts []string
	for _, decimal := range p.Amounts {
		texts = append(texts, strings.TrimSpace(p.Currency+" "+decimal))
	}
	return strings.Join(texts, " and ")
}

func (p orderListPage) HasOthers() bool { return len(p.Payers)+len(p.Batches)+len(p.Runs) > 0 }

// orderListAction is a bulk action on the orders of one status.
type orderListAction struct {
	Action book.Action
	status settlement.Status
	Label  string
	URL    string
}

var orderListActions = []orderListAction{
	{Action: book.Hold, status: settlement.Pending, Label: "Hold all pending"},
	{Action: book.Cancel, status: settlement.Pending, Label: "Cancel all pending"},
	{Action: book.Release, status: settlement.Held, Label: "Release all held"},
	{Action: book.Cancel, status: settlement.Held, Label: "Cancel all held"},
	{Action: book.Requeue, status: lookup.Undecided, Label: "Requeue all undecided"},
}

func (a orderListAction) appliesTo(o lookup.Order) bool {
	return o.Status == a.status || o.Undecided && a.status == lookup.Undecided
}

// CanTick reports whether any bulk action applies to the order.
func (p orderListPage) CanTick(o lookup.Order) bool {
	return slices.ContainsFunc(orderListActions, func(a orderListAction) bool { return a.appliesTo(o) })
}

// ListActions are those that apply to an order on this page. Each leads to a preview for the whole list.
func (p orderListPage) ListActions() (actions []orderListAction) {
	for _, a := range orderListActions {
		if slices.ContainsFunc(p.Orders, a.appliesTo) {
			query := maps.Clone(p.Query)
			query.Set("status", strings.ToLower(string(a.status)))
			query.Set("action", string(a.Action))
			a.URL = withQuery("/bulk", query)
			actions = append(actions, a)
		}
	}
	return actions
}

// TickActions are the ListActions, each once, with labels for the ticked rows.
func (p orderListPage) TickActions() (actions []orderListAction) {
	for _, a := range p.ListActions() {
		verb, _, _ := strings.Cut(a.Label, " ")
		ticked := orderListAction{Action: a.Action, Label: verb + " ticked"}
		if !slices.Contains(actions, ticked) {
			actions = append(actions, ticked)
		}
	}
	return actions
}
