package endpoints

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/store/locks"
)

// This file has the SQL of the table endpoints.

const columns = `
	e.id, e.name, e.url, e.payers, e.types, e.created_at, e.position, e.resend,
	e.failures, e.failing_event, e.last_failure, e.failing_since, e.failed_at, e.retry_at,
	e.disabled_at, e.disabled_for, e.lease, e.leased_at, e.changes, e.moves,
	(select max(retired_at + overlap) from settlement.endpoint_secrets where endpoint_id = e.id and ` + stillSigns + `),
	clock_timestamp()`

func scan(row pgx.CollectableRow) (Endpoint, error) {
	var e Endpoint
	var position, failingEvent string
	var resend []string
	t := &e.Trouble
	err := row.Scan(&e.id, &e.Name, &e.URL, &e.Payers, &e.Types, &e.CreatedAt, &position, &resend,
		&t.Failures, &failingEvent, &t.Last, &t.Since, &t.FailedAt, &t.RetryAt,
		&e.DisabledAt, &e.DisabledFor, &e.lease, &e.leasedAt, &e.changes, &e.moves,
		&e.OverlapUntil, &e.now)
	if err != nil {
		return Endpoint{}, err
	}
	ids := make([]events.Cursor, 2+len(resend))
	for i, text := range append([]string{position, failingEvent}, resend...) {
		if ids[i], err = events.ParseCursor(text); err != nil {
			return Endpoint{}, fmt.Errorf("endpoint %s: %.40q %w", e.Name, text, err)
		}
	}
	e.Position, t.Event, e.Resend = ids[0], ids[1], ids[2:]
	return e, nil
}

func query(ctx context.Context, db postgres.DB, sql string, args store.Args) ([]Endpoint, error) {
	rows, _ := db.Query(ctx, sql, args) // CollectRows reports the error.
	return pgx.CollectRows(rows, scan)
}

// NotFound is the error for a name that no endpoint has. It wraps store.ErrNotFound.
func NotFound(name string) error { return fmt.Errorf("endpoint %.64q: %w", name, store.ErrNotFound) }

func byName(ctx context.Context, db postgres.DB, name, locking string) (Endpoint, error) {
	if !postgres.Storable(name) {
		return Endpoint{}, NotFound(name)
	}
	found, err := query(ctx, db, "select "+columns+" from settlement.endpoints e where name = @name "+locking,
		store.Args{"name": name})
	if err != nil {
		return Endpoint{}, err
	}
	if len(found) == 0 {
		return Endpoint{}, NotFound(name)
	}
	return found[0], nil
}

// Find gives the endpoint of a name.
func Find(ctx context.Context, db postgres.DB, name string) (Endpoint, error) {
	return byName(ctx, db, name, "")
}

// Lock is Find for an endpoint that is to be changed.
func Lock(ctx context.Context, tx pgx.Tx, name string) (Endpoint, error) {
	return byName(ctx, tx, name, "for no key update of e")
}

// List gives every endpoint, in order of name.
func List(ctx context.Context, db postgres.DB) ([]Endpoint, error) {
	return query(ctx, db, "select "+columns+" from settlement.endpoints e order by name", nil)
}

// ErrTooMany is the error for an endpoint that would be one more than MaxEndpoints.
var ErrTooMany = errors.New("the book has the most endpoints that it may, which is 100; remove one first")

// Add stores an endpoint with the name, URL, payers, types and position of wanted, and gives its secret. If the name
// is taken, it gives that endpoint as it is, and no secret.
func Add(ctx context.Context, tx pgx.Tx, wanted Endpoint) (e Endpoint, secret string, err error) {
	// One at a time, so that neither the name nor the count can change before the insert.
	if err := locks.Endpoints.Take(ctx, tx); err != nil {
		return Endpoint{}, "", err
	}
	if e, err = Find(ctx, tx, wanted.Name); !errors.Is(err, store.ErrNotFound) {
		return e, "", err
	}
	added, err := query(ctx, tx, `
		insert into settlement.endpoints as e (name, url)
		select @name, @url
		where (select count(*) from settlement.endpoints) < @most
		returning `+columns,
		store.Args{"name": wanted.Name, "url": wanted.URL, "most": MaxEndpoints})
	if err != nil {
		return Endpoint{}, "", err
	}
	if len(added) == 0 {
		return Endpoint{}, "", ErrTooMany
	}
	e = added[0]
	e.Payers, e.Types, e.Position = wanted.Payers, wanted.Types, wanted.Position
	if err := e.save(ctx, tx); err != nil {
		return Endpoint{}, "", err
	}
	secret, err = e.addSecret(ctx, tx)
	return e, secret, err
}

// SaveChange stores what a person has done to a locked endpoint. Whoever is sending to it stops within saveEvery, and
// the next turn starts from the change.
func (e *Endpoint) SaveChange(ctx context.Context, tx pgx.Tx) error {
	e.changes++
	return e.save(ctx, tx)
}

func (e *Endpoint) save(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `
		update settlement.endpoints
		set url = @url, payers = coalesce(@payers::text[], '{}'), types = coalesce(@types::text[], '{}'),
		    position = @position, resend = @resend,
		    failures = @failures, failing_event = @failing_event, last_failure = @last_failure,
		    failing_since = @failing_since, failed_at = @failed_at, retry_at = @retry_at,
		    disabled_at = @disabled_at, disabled_for = @disabled_for,
		    lease = @lease, leased_at = @leased_at, changes = @changes, moves = @moves
		where id = @id`,
		store.Args{
			"id":            e.id,
			"url":           e.URL,
			"payers":        e.Payers,
			"types":         e.Types,
			"position":      e.Position.String(),
			"resend":        e.ResendIDs(),
			"failures":      e.Trouble.Failures,
			"failing_event": e.Trouble.Event.String(),
			"last_failure":  e.Trouble.Last,
			"failing_since": e.Trouble.Since,
			"failed_at":     e.Trouble.FailedAt,
			"retry_at":      e.Trouble.RetryAt,
			"disabled_at":   e.DisabledAt,
			"disabled_for":  e.DisabledFor,
			"lease":         e.lease,
			"leased_at":     e.leasedAt,
			"changes":       e.changes,
			"moves":         e.moves,
		})
	if err != nil {
		return fmt.Errorf("save endpoint %s: %w", e.Name, err)
	}
	return events.SavePosition(ctx, tx, e.readerName(), e.Position)
}

// ResendIDs is Resend as texts. It is never nil.
func (e *Endpoint) ResendIDs() []string {
	ids := make([]string, len(e.Resend))
	for i, id := range e.Resend {
		ids[i] = id.String()
	}
	return ids
}

// readerName is the name under which the endpoint keeps its events from being pruned.
func (e *Endpoint) readerName() string { return "webhook:" + e.Name }

// Remove deletes a locked endpoint, with its secrets and its attempts.
func (e *Endpoint) Remove(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, "delete from settlement.endpoints where id = @id", store.Args{"id": e.id}); err != nil {
		return fmt.Errorf("remove endpoint %s: %w", e.Name, err)
	}
	return events.ForgetPosition(ctx, tx, e.readerName())
}

// leaseThoseDue takes a lease on each endpoint that has work, and that waits neither for another turn nor for a retry.
//
// Both waits have a start as well as an end. So they are over once the database's clock has been put back, and
// `clock confirm` has nothing to rewind here.
func leaseThoseDue(ctx context.Context, db postgres.DB, newest events.Cursor) ([]Endpoint, error) {
	return query(ctx, db, `
		update settlement.endpoints e
		set lease = gen_random_uuid(), leased_at = clock_timestamp()
		where id in (
			select id from settlement.endpoints
			where disabled_at is null
			  and (position <> @newest or resend <> '{}')
			  and (lease = '' or clock_timestamp() not between leased_at - @length::interval and leased_at + @length)
			  and (retry_at is null or clock_timestamp() not between failed_at and retry_at)
			for no key update skip locked)
		returning `+columns,
		store.Args{"newest": newest.String(), "length": leaseLength})
}
