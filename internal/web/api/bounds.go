package api

import (
	"context"
	"errors"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"example.com/settlebatch/internal/format/duration"
	"example.com/settlebatch/internal/infra/fair"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/ops/errcode"
)

const (
	// readTimeLimit is the timeLimit of most routes that have one.
	readTimeLimit = time.Minute
	// heavySlots is how many requests of all heavy routes are at work at once. Package fair lets one key have two.
	heavySlots = 3
	// heavyPatience is how long a request waits for one of those.
	heavyPatience = 20 * time.Second
)

// takeHeavySlot comes before a request's turn at the database, so those that wait here keep no other route waiting.
// The slot is kept until the answer has been sent, so it also bounds the memory that answers take.
func (s *server) takeHeavySlot(ctx huma.Context, next func(huma.Context)) {
	patience, cancel := context.WithTimeout(ctx.Context(), heavyPatience)
	defer cancel()
	release, err := ops.TakeSlot(patience, s.heavySlots, fair.Sharer{Key: callerOf(patience).Name()})
	if err != nil {
		_, w := humago.Unwrap(ctx)
		writeProblem(w, problemFor(err))
		return
	}
	defer release()
	next(ctx)
}

// handler answers a request that huma has decoded into an In. It returns the answer, an error of package ops, or a
// problem of its own.
type handler[In, Out any] = func(context.Context, ops.Caller, *In) (Out, error)

// withTimeLimit ends a handler's work once the limit has passed.
func withTimeLimit[In, Out any](limit time.Duration, work handler[In, Out]) handler[In, Out] {
	return func(ctx context.Context, caller ops.Caller, in *In) (Out, error) {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		answer, err := work(ctx, caller, in)
		if err == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return answer, err
		}
		const advice = "there was no answer within %s; if that happens again, use the command, which waits longer"
		p := codedProblem(errcode.TimedOut, advice, duration.Format(limit))
		p.cause = err
		return answer, p
	}
}
