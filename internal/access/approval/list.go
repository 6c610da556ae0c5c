package approval

import (
	"context"
	"time"

	"example.com/settlebatch/internal/infra/postgres"
)

// Waiting is a request that no second identity has made yet.
type Waiting struct {
	Request
	AskedAt time.Time
}

// List gives the oldest hundred requests that are waiting.
func List(ctx context.Context, db postgres.DB) (waiting []Waiting, err error) {
	if err := EndLapsed(ctx, db, ""); err != nil {
		return nil, err
	}
	found, err := Search(ctx, db, Query{Status: StatusWaiting, Limit: 100})
	for _, a := range found {
		request := Request{Action: a.Action, Subject: a.Subject, Terms: a.Terms, Actor: a.AskedBy, Reason: a.Reason}
		waiting = append(waiting, Waiting{Request: request, AskedAt: a.AskedAt})
	}
	return waiting, err
}
