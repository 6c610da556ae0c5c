// Package approval is the four-eyes rule: an action is carried out when a second identity asks for the same thing.
package approval

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// ErrPending is wrapped by the error for a request that waits for a second identity.
// The transaction must still commit, since it has recorded the request.
var ErrPending = errors.New("nothing is done until a second person asks for the same, within 24 hours")

// Request is an action that somebody wants.
type Request struct {
	Action  string
	Subject string
	// Terms are whatever else the two must agree on: every input that changes what the action does.
	Terms string
	// Orders are the attempts that the action would let be paid. The approver is shown them, and the request ends if
	// any of them changes.
	Orders []store.AttemptKey
	// Actor is the name for the audit record, and Person is who stands behind it.
	Actor  string
	Person string
	Reason string
}

// lapsed is the condition for a request that no longer counts: it is too old, or its key has ended. One that is
// dated in the future was made by a wrong clock, so its age is unknown.
const lapsed = `
	asked_at not between clock_timestamp() - interval '24 hours' and clock_timestamp() + interval '5 minutes'
	or actor in (
		select 'key:' || name collate "default"
		from settlement.api_keys
		where revoked_at is not null or expires_at < now())`

// Require returns nil if the book has no four-eyes rule, or if another identity has made the same request.
func Require(ctx context.Context, tx postgres.DB, r Request) error {
	required, err := store.FourEyes(ctx, tx)
	if err != nil || !required {
		return err
	}
	if _, err := tx.Exec(ctx, "delete from settlement.approvals where "+lapsed); err != nil {
		return err
	}
	firstAsker, err := r.record(ctx, tx)
	if err != nil {
		return err
	}
	if firstAsker == r.Actor {
		if err := r.audit(ctx, tx, "approval.ask", firstAsker); err != nil {
			return err
		}
		return fmt.Errorf("the request of %s is on record; %w", firstAsker, ErrPending)
	}

	// An approval is used once. Requests for the same action on other terms go with it.
	_, err = tx.Exec(ctx, "delete from settlement.approvals where action = @action and subject = @subject",
		store.Args{"action": r.Action, "subject": shorten(r.Subject)})
	if err != nil {
		return err
	}
	return r.audit(ctx, tx, "approval.give", firstAsker)
}

// record stores the request unless the same one is waiting, and returns who made it first.
func (r Request) record(ctx context.Context, tx postgres.DB) (firstAsker string, err error) {
	err = tx.QueryRow(ctx, `
		insert into settlement.approvals as waiting (action, subject, terms, actor, reason)
		values (@action, @subject, @terms, @actor, @reason)
		-- The update changes nothing. It locks the waiting row, and gives it back.
		on conflict (action, subject, terms) do update set actor = waiting.actor
		returning actor`,
		store.Args{
			"action":  r.Action,
			"subject": shorten(r.Subject),
			"terms":   shorten(r.Terms),
			"actor":   r.Actor,
			"reason":  r.Reason,
		}).Scan(&firstAsker)
	return firstAsker, err
}

// maxIndexedBytes lets a subject and its terms share one entry of an index, which PostgreSQL limits to 2,704 bytes.
const maxIndexedBytes = 1200

// shorten cuts a text that is too long for an index. It adds the digest of the whole, so that two texts stay distinct.
func shorten(text string) string {
	if len(text) <= maxIndexedBytes {
		return text
	}
	start := strings.ToValidUTF8(text[:maxIndexedBytes], "")
	return fmt.Sprintf("%s… (sha256 %x)", start, sha256.Sum256([]byte(text)))
}

func (r Request) audit(ctx context.Context, tx postgres.DB, action, firstAsker string) error {
	return store.RecordAudit(ctx, tx, store.AuditEntry{
		Actor:   r.Actor,
		Action:  action,
		Subject: shorten(r.Subject),
		Reason:  r.Reason,
		Detail:  map[string]any{"action": r.Action, "terms": r.Terms, "asked_by": firstAsker},
	})
}

// Withdraw drops the requests about something that has changed.
func Withdraw(ctx context.Context, tx postgres.DB, subject string) error {
	_, err := tx.Exec(ctx, "delete from settlement.approvals where subject = @subject",
		store.Args{"subject": shorten(subject)})
	return err
}

// Committing runs work in a transaction, and lets that commit even if the work ends with ErrPending.
func Committing[Tx any](
	ctx context.Context, inTx func(context.Context, func(Tx) error) error, work func(Tx) error,
) error {
	var pending error
	err := inTx(ctx, func(tx Tx) error {
		err := work(tx)
		if errors.Is(err, ErrPending) {
			pending = err
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return pending
}

// Waiting is a request that no second identity has made yet.
type Waiting struct {
	Request
	AskedAt time.Time
}

// List gives the oldest hundred requests that are waiting.
func List(ctx context.Context, db postgres.DB) ([]Waiting, error) {
	rows, _ := db.Query(ctx, `
		select action, subject, terms, actor, reason, asked_at
		from settlement.approvals
		where not (`+lapsed+`)
		order by asked_at
		limit 100`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (w Waiting, err error) {
		err = row.Scan(&w.Action, &w.Subject, &w.Terms, &w.Actor, &w.Reason, &w.AskedAt)
		return w, err
	})
}
