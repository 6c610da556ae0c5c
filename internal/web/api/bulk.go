package api

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/intake/holds"
	"example.com/settlebatch/internal/intake/repeats"
	"example.com/settlebatch/internal/intake/runs"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// maxListed is how many unpaid orders an answer names, and how many warnings it gives.
const maxListed = 100

// bulk describes the request for the OpenAPI document. The request itself is read into an orderList.
type bulk struct {
	Orders []lookup.OrderFields `json:"orders" minItems:"1" nullable:"false"`
	Hold   bool                 `json:"hold,omitempty" doc:"Store the new orders as held, for review."`
}

type acceptedBulk struct {
	New        int           `json:"new" doc:"The orders that this request stored."`
	Duplicates int           `json:"duplicates" doc:"The orders that the book had already."`
	Totals     []tally.Total `json:"totals" nullable:"false" doc:"Of all the orders in the request."`

	Unpaid int `json:"unpaid,omitzero" required:"false" doc:"The duplicates that will not be paid as things stand."`

	UnpaidOrders []unpaidOrder `json:"unpaid_orders,omitempty" nullable:"false" doc:"The first hundred of those."`

	Warned int `json:"warned,omitzero" required:"false" doc:"The orders that were accepted with a warning."`

	Warnings []orderWarning `json:"warnings,omitempty" nullable:"false" doc:"The first hundred of those."`

	runs.Naming
	holds.Sum
	HeldOrders []heldInBulk `json:"held_orders,omitempty" nullable:"false" doc:"The first hundred held orders."`
}

type heldInBulk struct {
	Place int `json:"index" doc:"Its place in the request, from 0."`
	holds.Order
}

type orderWarning struct {
	Place   int    `json:"index" doc:"Its place in the request, from 0."`
	Payer   string `json:"payer"`
	ID      string `json:"id"`
	Warning string `json:"warning" doc:"A correction that the payee's bank has asked for, in words."`
}

type unpaidOrder struct {
	Place int `json:"index" doc:"Its place in the request, from 0."`
	repeats.Unpaid
}

func (s *server) submitBulk(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	holdInQuery, p := readIntakeQuery(r)
	if p != nil {
		writeProblem(w, p)
		return
	}
	body, p := s.admitUpload(w, r)
	if p != nil {
		writeProblem(w, p)
		return
	}
	defer body.Close()

	request, p := s.readBulk(callerOf(ctx), body)
	if p != nil {
		writeProblem(w, p)
		return
	}
	request.Hold = request.Hold || holdInQuery
	stored, err := s.ops.SubmitBulk(ctx, callerOf(ctx), request)
	if field, ok := errors.AsType[*ops.FieldError](err); ok {
		writeProblem(w, fieldProblem(placeInBulk(field.Index), field))
		return
	}
	if err != nil {
		writeProblem(w, problemFor(err))
		return
	}
	unpaid, err := s.ops.UnpaidRepeats(ctx, callerOf(ctx), stored.Results)
	if err != nil {
		writeProblem(w, problemFor(err))
		return
	}
	answer := sumUpBulk(stored, unpaid)
	writeJSON(w, storedStatus(answer.New > 0), answer)
}

func (s *server) readBulk(caller ops.Caller, from io.Reader) (ops.Bulk, *problem) {
	var body struct {
		Orders orderList `json:"orders"`
		Hold   bool      `json:"hold"`
	}
	body.Orders = orderList{caller: caller, maxOrders: s.MaxBulkOrders}
	hash := sha256.New()
	if p := decodeBody(io.TeeReader(from, hash), &body); p != nil {
		return ops.Bulk{}, p
	}
	if len(body.Orders.orders) == 0 {
		return ops.Bulk{}, problemAt(http.StatusUnprocessableEntity, "body.orders", "must have at least one order")
	}
	return ops.Bulk{Orders: body.Orders.orders, SHA256: hex.EncodeToString(hash.Sum(nil)), Hold: body.Hold}, nil
}

func sumUpBulk(stored ops.StoredBulk, unpaid []repeats.Unpaid) acceptedBulk {
	answer := acceptedBulk{Naming: stored.Naming, Unpaid: len(unpaid)}
	for _, repeat := range unpaid[:min(len(unpaid), maxListed)] {
		answer.UnpaidOrders = append(answer.UnpaidOrders, unpaidOrder{Place: repeat.Index, Unpaid: repeat})
	}
	held := holds.NewCounter()
	for _, order := range held.Add(stored.Results, unpaid) {
		answer.HeldOrders = append(answer.HeldOrders, heldInBulk{Place: order.Index, Order: order})
	}
	answer.Sum = held.Sum()
	var totals tally.Totals
	for i, result := range stored.Results {
		if result.Warning != "" {
			answer.addWarning(i, result)
		}
		totals.Add(1, result.Order.Amount)
		if result.New {
			answer.New++
		} else {
			answer.Duplicates++
		}
	}
	answer.Totals = totals.List()
	return answer
}

func (a *acceptedBulk) addWarning(place int, result book.Result) {
	a.Warned++
	if a.Warned <= maxListed {
		o := result.Order
		a.Warnings = append(a.Warnings, orderWarning{Place: place, Payer: o.Payer, ID: o.ID, Warning: result.Warning})
	}
}

// orderList has each order checked as it is read, so that reading stops at the first bad one.
type orderList struct {
	caller    ops.Caller
	maxOrders int
	orders    []settlement.Order
}

// UnmarshalJSONFrom reads the array. Where the fault is not in the JSON itself, its error is a problem.
func (l *orderList) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	opening, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	if opening.Kind() != '[' {
		return problemAt(http.StatusUnprocessableEntity, "body.orders", "must be an array")
	}
	for decoder.PeekKind() != ']' {
		if err := l.readOrder(decoder); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}

func (l *orderList) readOrder(decoder *jsontext.Decoder) error {
	var fields lookup.OrderFields
	if err := json.UnmarshalDecode(decoder, &fields); err != nil {
		return err
	}
	if len(l.orders) == l.maxOrders {
		message := fmt.Sprintf("has more than the limit of %d orders", l.maxOrders)
		return problemAt(http.StatusRequestEntityTooLarge, "body.orders", message)
	}
	order, err := ops.ParseOrder(l.caller, fields)
	if field, ok := errors.AsType[*ops.FieldError](err); ok {
		return fieldProblem(placeInBulk(len(l.orders)), field)
	}
	if err != nil {
		return err
	}
	l.orders = append(l.orders, order)
	return nil
}

func placeInBulk(index int) string { return fmt.Sprintf("body.orders[%d]", index) }
