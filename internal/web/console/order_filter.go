package console

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/settlebatch/internal/ops"
)

// orderConditions has the fields of a filter that take one value, under the names that GET /v1/orders gives them.
func orderConditions(f *ops.OrderFilter) map[string]**string {
	return map[string]**string{
		"q":             &f.Text,
		"status":        &f.Status,
		"payer":         &f.Payer,
		"currency":      &f.Currency,
		"run":           &f.Run,
		"batch":         &f.Batch,
		"schedule":      &f.Schedule,
		"received_from": &f.ReceivedFrom,
		"received_to":   &f.ReceivedTo,
		"business_date": &f.BusinessDate,
		"payee":         &f.Payee,
		"account":       &f.Account,
		"reference":     &f.Reference,
		"amount":        &f.Amount,
		"min_amount":    &f.MinAmount,
		"max_amount":    &f.MaxAmount,
		"held_for":      &f.HeldFor,
		"reason_code":   &f.ReasonCode,
	}
}

// orderFilter reads a filter of orders from the request's query and fields. An empty field is no condition. Ticked rows
// come as order=PAYER/ID. It also gives the filter's own parameters, to pass on in a link or in hidden fields.
func (v visit) orderFilter() (filter ops.OrderFilter, query url.Values, err error) {
	query = url.Values{}
	conditions := orderConditions(&filter)
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		values := slices.Compact(v.filledIn(name))
		if len(values) > 1 {
			text := fmt.Sprintf("The filter has more than one %s.", words(name))
			return filter, query, refuse(http.StatusUnprocessableEntity, text)
		}
		if len(values) == 1 {
			*conditions[name] = &values[0]
			query.Set(name, values[0])
		}
	}
	if filter.IDs = v.filledIn("id"); filter.IDs != nil {
		query["id"] = filter.IDs
	}
	if filter.Orders = v.filledIn("order"); filter.Orders != nil {
		query["order"] = filter.Orders
	}
	return filter, query, nil
}

// filledIn gives the values of a field that are not blank, or nil.
func (v visit) filledIn(name string) (values []string) {
	for _, value := range v.Form[name] {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}
