package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement/book"
)

func (s *server) addOrderSetRoutes() {
	s.addSetChanges(book.Cancel, "Cancel")
	s.addSetChanges(book.Hold, "Hold")
	s.addSetChanges(book.Release, "Release")
	s.addSetChanges(book.Requeue, "Requeue")
}

// SetOptions are the part of a request that says how to change many orders.
type SetOptions struct {
	Reason  reasonText `json:"reason,omitempty" doc:"For the audit record. Only a dry run may leave it out."`
	Partial bool       `json:"partial,omitempty" doc:"Change the others, even if some orders can't be changed."`
	DryRun  bool       `json:"dry_run,omitempty" doc:"Say what would happen, and change nothing."`
	Version string     `json:"version,omitempty" minLength:"1" doc:"A dry run's. Refuse if the orders have changed."`
}

func (o SetOptions) change(action book.Action) ops.SetChange {
	return ops.SetChange{
		Action: action, Reason: string(o.Reason), Version: o.Version, Partial: o.Partial, DryRun: o.DryRun,
	}
}

// SetConditions has the fields of ops.SetFilter. An order must meet all that are given.
type SetConditions struct {
	Payer        *string  `json:"payer,omitempty"`
	Run          *string  `json:"run,omitempty"`
	Batch        *string  `json:"batch,omitempty"`
	Status       *string  `json:"status,omitempty" doc:"pending, held, cancelled, or rejected and undecided."`
	Currency     *string  `json:"currency,omitempty"`
	Schedule     *string  `json:"schedule,omitempty"`
	Payee        *string  `json:"payee,omitempty"`
	Account      *string  `json:"account,omitempty" doc:"The payee's."`
	Reference    *string  `json:"reference,omitempty"`
	MinAmount    *string  `json:"min_amount,omitempty" doc:"Included. It needs a currency."`
	MaxAmount    *string  `json:"max_amount,omitempty" doc:"Included. It needs a currency."`
	ReceivedFrom *string  `json:"received_from,omitempty" doc:"The first day, in the zone of the order's schedule."`
	ReceivedTo   *string  `json:"received_to,omitempty" doc:"The last day."`
	HeldFor      *string  `json:"held_for,omitempty" doc:"A reason for which intake held it, such as duplicate."`
	ReasonCode   *string  `json:"reason_code,omitempty" doc:"The bank's code for rejecting it, such as AM04."`
	IDs          []string `json:"ids,omitempty" nullable:"false" doc:"They need a payer."`
}

type runCommand struct {
	ID   string `path:"id"`
	Body SetOptions
}

type filteredChange struct {
	SetOptions
	SetConditions
}

// UnmarshalJSON refuses null, which huma takes for a field that was left out. A program's empty list of ids would then
// find all of the payer's orders.
func (c *filteredChange) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if string(fields[name]) == "null" {
			return fmt.Errorf("%.40s is null; give a value, or leave it out", name)
		}
	}
	type plain filteredChange
	return json.Unmarshal(data, (*plain)(c))
}

type filteredCommand struct {
	Body filteredChange
}

// setProblem is the 409 for a change that some of its orders stand in the way of.
type setProblem struct {
	ErrorModel
	Set *ops.SetAnswer `json:"set,omitempty" doc:"Which orders stand in the way, if that is why it was refused."`
}

// withSetProblem lets the problem for a refusal list the orders.
func withSetProblem(answer ops.SetAnswer, err error) (ops.SetAnswer, error) {
	if refusal, ok := errors.AsType[*ops.SetRefusedError](err); ok {
		return answer, &setProblem{ErrorModel: *codedProblem(ops.CodeOf(err), "%v", err), Set: &refusal.Answer}
	}
	return answer, err
}

func (s *server) addSetChanges(action book.Action, verb string) {
	changeRun := func(ctx context.Context, caller ops.Caller, in *runCommand) (ops.SetAnswer, error) {
		return withSetProblem(s.ops.ChangeRun(ctx, caller, in.ID, in.Body.change(action)))
	}
	addSetRoute(s, route{
		id:      string(action) + "-run",
		pattern: "POST /v1/runs/{id}/" + string(action),
		summary: verb + " the orders of a run, in one step",
	}, changeRun)

	changeOrders := func(ctx context.Context, caller ops.Caller, in *filteredCommand) (ops.SetAnswer, error) {
		filter := ops.SetFilter(in.Body.SetConditions)
		return withSetProblem(s.ops.ChangeOrders(ctx, caller, filter, in.Body.change(action)))
	}
	addSetRoute(s, route{
		id:        string(action) + "-orders",
		pattern:   "POST /v1/orders/bulk/" + string(action),
		summary:   verb + " the orders that a filter finds, in one step",
		takesList: true,
	}, changeOrders)
}

// addSetRoute is addRoute for a route that may take long, and whose 409 is a setProblem.
func addSetRoute[In any](s *server, r route, handler func(context.Context, ops.Caller, *In) (ops.SetAnswer, error)) {
	r.patience = ops.SetPatience
	addRoute(s, r, handler)
	document := s.huma.OpenAPI()
	schema := document.Components.Schemas.Schema(reflect.TypeFor[setProblem](), true, "")
	responses := document.Paths[r.operation().Path].Post.Responses
	responses[strconv.Itoa(http.StatusConflict)].Content = map[string]*huma.MediaType{problemType: {Schema: schema}}
}
