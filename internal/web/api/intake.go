package api

import (
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/internal/infra/crashpoint"
	"example.com/settlebatch/internal/intake/holds"
	"example.com/settlebatch/internal/intake/repeats"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// unpaidHeader is on the answer to an order that will not be paid as things stand. It is a header because a repeat
// gets the body of the first answer.
const unpaidHeader = "Settlebatch-Unpaid"

// maxOrderBodyBytes has room for an order with the most metadata, even if each of its characters is escaped.
const maxOrderBodyBytes = 512 << 10

func (s *server) addIntakeRoutes() {
	describeMetadata(s.huma.OpenAPI().Components.Schemas)
	single := addIntakeRoute[lookup.OrderFields, acceptedOrder](s, route{
		id:      "submit-order",
		pattern: "POST /v1/orders",
		summary: "Submit an order",
	}, s.submitOne)
	single.Responses["200"].Headers = map[string]*huma.Param{unpaidHeader: {
		Description: "Set if the order will not be paid as things stand: " +
			"HELD, CANCELLED, REJECTED, REPLACED or CLOSED.",
		Schema: &huma.Schema{Type: huma.TypeString},
	}}
	single.Responses["201"].Headers = single.Responses["200"].Headers
	addIntakeRoute[bulk, acceptedBulk](s, route{
		id:      "submit-orders",
		pattern: "POST /v1/orders/bulk",
		summary: "Submit several orders, all or none",
	}, s.submitBulk)
}

// addIntakeRoute adds a route that decodes its own body, because huma would decode it twice and intake has to be
// fast. huma gets only the route's description, for the OpenAPI document.
func addIntakeRoute[Request, Answer any](s *server, r route, handler http.HandlerFunc) *huma.Operation {
	operation := r.operation()
	operation.RequestBody = &huma.RequestBody{Required: true, Content: contentOf[Request](s, jsonType)}
	operation.Responses = map[string]*huma.Response{
		"201": {Description: "Stored", Content: contentOf[Answer](s, jsonType)},
		"200": {Description: "The book had it already", Content: contentOf[Answer](s, jsonType)},
	}
	for _, status := range slices.Concat(postErrors, commonErrors) {
		operation.Responses[strconv.Itoa(status)] = &huma.Response{
			Description: http.StatusText(status),
			Content:     contentOf[problem](s, problemType),
		}
	}
	s.huma.OpenAPI().AddOperation(&operation)
	s.gate.HandleFunc(r.pattern, handler)
	return &operation
}

// contentOf describes a body of the type T.
func contentOf[T any](s *server, mediaType string) map[string]*huma.MediaType {
	schema := s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
	return map[string]*huma.MediaType{mediaType: {Schema: schema}}
}

// acceptedOrder is the same for a repeat at any later time. The one exception is the status of an order that intake
// held: it would be untrue to go on saying HELD after a release.
type acceptedOrder struct {
	lookup.OrderFields
	ReceivedAt time.Time `json:"received_at"`
	Warning    string    `json:"warning,omitempty" doc:"A correction that the payee's bank has asked for, in words."`

	Status settlement.Status `json:"status,omitempty" doc:"HELD if intake held the order and it is still held."`

	HeldAtIntake *holds.IntakeHold `json:"held_at_intake,omitempty"`
}

func (s *server) submitOne(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	caller := callerOf(ctx)
	hold, p := readIntakeQuery(r)
	if p != nil {
		writeProblem(w, p)
		return
	}
	if hold {
		const advice = `is not for a single order; send it in a bulk with "hold": true`
		writeProblem(w, problemAt(http.StatusUnprocessableEntity, "query.hold", advice))
		return
	}
	var fields lookup.OrderFields
	if p := readBody(w, r, min(s.MaxBodyBytes, maxOrderBodyBytes), &fields); p != nil {
		writeProblem(w, p)
		return
	}
	order, err := ops.ParseOrder(caller, fields)
	if err != nil {
		writeProblem(w, problemIn("body", err))
		return
	}
	results, err := s.ops.SubmitOrders(ctx, caller, order)
	if err != nil {
		writeProblem(w, problemIn("body", err))
		return
	}
	crashpoint.Reach(crashpoint.OrderStored)
	unpaid, err := s.ops.UnpaidRepeats(ctx, caller, results)
	if err != nil {
		writeProblem(w, problemFor(err))
		return
	}
	answerOne(w, results[0], unpaid)
}

// answerOne takes what UnpaidRepeats said of the order.
func answerOne(w http.ResponseWriter, stored book.Result, unpaid []repeats.Unpaid) {
	answer := acceptedOrder{
		OrderFields:  lookup.FieldsOf(stored.Order),
		ReceivedAt:   stored.ReceivedAt,
		Warning:      stored.Warning,
		HeldAtIntake: holds.Explain(stored.Hold),
	}
	switch {
	case stored.New && answer.HeldAtIntake != nil:
		answer.Status = settlement.Held
		w.Header().Set(unpaidHeader, string(settlement.Held))
	case len(unpaid) > 0:
		if unpaid[0].Hold.Reasons != 0 {
			answer.Status = settlement.Held
		}
		w.Header().Set(unpaidHeader, unpaid[0].State)
	}
	w.Header().Set("Location", "/v1/orders/"+stored.Order.Payer+"/"+url.PathEscape(stored.Order.ID))
	writeJSON(w, storedStatus(stored.New), answer)
}

func storedStatus(isNew bool) int {
	if isNew {
		return http.StatusCreated
	}
	return http.StatusOK
}
