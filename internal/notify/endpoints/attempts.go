package endpoints

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// This file has the SQL of the table endpoint_attempts.

// keptAttempts is how many rows of failures an endpoint keeps, and how many of deliveries. They are counted apart, so
// that catching up after an outage doesn't push the outage out of the log.
const keptAttempts = 1000

// WebhookAttempt is one attempt that failed, or some in a row that worked. Its name is that of a schema of the API.
type WebhookAttempt struct {
	ID         int64     `json:"-"`
	At         time.Time `json:"at"`
	Delivered  bool      `json:"delivered"`
	FirstEvent string    `json:"first_event"`
	LastEvent  string    `json:"last_event"`
	Events     int       `json:"events" doc:"How many events the entry stands for. A failure has one."`
	Status     int       `json:"status,omitzero" doc:"The HTTP status of the last answer, if there was one."`
	Failure    string    `json:"failure,omitempty"`
	TookMS     int64     `json:"took_ms" doc:"The time of all its calls together."`
}

func (e *Endpoint) logAttempt(ctx context.Context, tx pgx.Tx, a WebhookAttempt) error {
	_, err := tx.Exec(ctx, `
		insert into settlement.endpoint_attempts
			(endpoint_id, at, delivered, first_event, last_event, events, status, failure, took_ms)
		values (@id, @at, @delivered, @first_event, @last_event, @events, @status, @failure, @took_ms)`,
		store.Args{
			"id":          e.id,
			"at":          e.now,
			"delivered":   a.Delivered,
			"first_event": a.FirstEvent,
			"last_event":  a.LastEvent,
			"events":      a.Events,
			"status":      a.Status,
			"failure":     a.Failure,
			"took_ms":     a.TookMS,
		})
	if err != nil {
		return fmt.Errorf("log an attempt: %w", err)
	}
	return nil
}

// pruneAttempts leaves each endpoint its latest keptAttempts rows of each kind.
func pruneAttempts(ctx context.Context, db postgres.DB) error {
	_, err := db.Exec(ctx, `
		delete from settlement.endpoint_attempts
		where (endpoint_id, id) in (
			select endpoint_id, id
			from (
				select endpoint_id, id, row_number() over (partition by endpoint_id, delivered order by id desc) as nth
				from settlement.endpoint_attempts) ranked
			where nth > @kept)`,
		store.Args{"kept": keptAttempts})
	return err
}

// AttemptQuery chooses a page of an endpoint's attempts.
type AttemptQuery struct {
	OnlyFailed bool
	// Before is the ID of the last attempt on the page before, or 0.
	Before int64
	Limit  int
}

// Attempts lists the newest first.
func (e *Endpoint) Attempts(ctx context.Context, db postgres.DB, q AttemptQuery) ([]WebhookAttempt, error) {
	rows, _ := db.Query(ctx, `
		select id, at, delivered, first_event, last_event, events, status, failure, took_ms
		from settlement.endpoint_attempts
		where endpoint_id = @id and (@before::bigint = 0 or id < @before) and not (@only_failed and delivered)
		order by id desc
		limit @limit`,
		store.Args{"id": e.id, "before": q.Before, "only_failed": q.OnlyFailed, "limit": q.Limit})
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (WebhookAttempt, error) {
		attempt, err := pgx.RowToStructByPos[WebhookAttempt](row)
		attempt.At = attempt.At.UTC()
		return attempt, err
	})
}
