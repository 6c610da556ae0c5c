package ops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/delivery/gateway"
	"example.com/settlebatch/internal/infra/loop"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// approvable says what becomes of an action's requests for approval. Input is the type of their approval.Request.Input.
type approvable[Input any] struct {
	// carryOut runs the operation again, with this context. It may say in a sentence what came of that.
	carryOut func(ctx context.Context, s *Service, a approved[Input]) (said string, err error)
	// facts gives what a request's Facts would be now. It is nil if the action has none.
	facts func(ctx context.Context, db postgres.DB, input Input) (string, error)
	// changed says why a request has ended, when its facts are no longer what they were.
	changed string
	// whyEnded takes the place of those two where it needs more than a query. It gives "" while the request applies.
	whyEnded func(ctx context.Context, s *Service, request approval.Approval, input Input) (string, error)
	// inputOf works the input out for a request that has none, such as one that the first release made.
	inputOf func(request approval.Approval) (Input, error)
	// onMachine says what the action needs of the approver's own machine, if anything. Only the command can then
	// approve it.
	onMachine string
}

// approved is a request that somebody is approving.
type approved[Input any] struct {
	request approval.Approval
	input   Input
	// caller is the approver as they came, so the operation identifies and authorizes them as usual.
	caller Caller
	// reason is never blank.
	reason string
	// secret gives the passphrase of our PGP key. It may be nil.
	secret gateway.Secret
}

// orders gives the attempts that the request covers.
func (a approved[Input]) orders(ctx context.Context, s *Service) ([]store.AttemptKey, error) {
	return approval.Orders(ctx, s.pool, a.request.ID)
}

// registeredAction is an approvable whose functions decode the request's input for themselves.
type registeredAction struct {
	carryOut func(ctx context.Context, s *Service, a approved[struct{}]) (string, error)
	// whyEnded is nil if the action's requests rest only on their orders.
	whyEnded  func(ctx context.Context, s *Service, request approval.Approval) (string, error)
	onMachine string
}

// approvables has every action that can need approval.
var approvables = map[string]registeredAction{}

// onApproval registers an action. Call it from an init function beside the action's operation.
func onApproval[Input any](action string, how approvable[Input]) {
	registered := registeredAction{carryOut: how.decodeAndCarryOut, onMachine: how.onMachine}
	if how.facts != nil || how.whyEnded != nil {
		registered.whyEnded = how.decodeAndJudge
	}
	approvables[action] = registered
}

func (how approvable[Input]) decodeAndCarryOut(ctx context.Context, s *Service, a approved[struct{}]) (string, error) {
	input, err := how.decode(a.request)
	if err != nil {
		return "", err
	}
	decoded := approved[Input]{request: a.request, input: input, caller: a.caller, reason: a.reason, secret: a.secret}
	return how.carryOut(ctx, s, decoded)
}

func (how approvable[Input]) decodeAndJudge(ctx context.Context, s *Service, r approval.Approval) (string, error) {
	input, err := how.decode(r)
	if err != nil {
		return "", err
	}
	if how.whyEnded != nil {
		return how.whyEnded(ctx, s, r, input)
	}
	facts, err := how.facts(ctx, s.pool, input)
	if err != nil || facts == r.Facts {
		return "", err
	}
	return how.changed, nil
}

func (how approvable[Input]) decode(request approval.Approval) (input Input, err error) {
	switch {
	case request.Input != nil:
		err = json.Unmarshal(request.Input, &input)
	case how.inputOf != nil:
		input, err = how.inputOf(request)
	}
	if err != nil {
		return input, fmt.Errorf("read what request %s asks for: %w", request.ID, err)
	}
	return input, nil
}

// endLapsedRequests ends the requests that no longer apply, or with an id only that one. Whatever reads requests calls
// it first: nothing else could notice every change, since an earlier release or the passing of time may make one.
func (s *Service) endLapsedRequests(ctx context.Context, id string) error {
	if err := approval.EndLapsed(ctx, s.pool, id); err != nil {
		return err
	}
	haveFacts := slices.DeleteFunc(slices.Collect(maps.Keys(approvables)), func(action string) bool {
		return approvables[action].whyEnded == nil
	})
	query := approval.Query{ID: id, Status: approval.StatusWaiting, Actions: haveFacts, Whole: true}
	waiting, err := approval.Search(ctx, s.pool, query)
	if err != nil {
		return err
	}
	for _, request := range waiting {
		why, err := approvables[request.Action].whyEnded(ctx, s, request)
		if err != nil {
			return fmt.Errorf("check whether request %s still applies: %w", request.ID, err)
		}
		if why == "" {
			continue
		}
		if err := approval.Lapse(ctx, s.pool, request.ID, why); err != nil {
			return err
		}
	}
	return nil
}

// findRequests is approval.Search for the caller's payers, with no lapsed request shown as waiting.
func (s *Service) findRequests(ctx context.Context, caller Caller, q approval.Query) ([]approval.Approval, error) {
	if err := s.endLapsedRequests(ctx, q.ID); err != nil {
		return nil, err
	}
	q.Payers = caller.payers
	return approval.Search(ctx, s.pool, q)
}

// lapseEvery is how long /metrics may go on counting a request whose facts have changed.
const lapseEvery = 30 * time.Second

// runLapses is serve's job that ends requests, for the readers that can't do so first.
func (s *Service) runLapses(ctx context.Context) {
	loop.Every(ctx, s.log, "ending lapsed requests", lapseEvery, func(ctx context.Context) error {
		return errors.Join(s.endLapsedRequests(ctx, ""), approval.RecheckLargest(ctx, s.pool))
	})
}
