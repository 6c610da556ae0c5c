package ops

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// detail is what an audit entry stores beside who, what and why.
type detail = map[string]any

// record is where a change asks for approval and says what it did.
type record struct {
	tx      postgres.DB
	actor   string
	person  string
	reason  string
	entries []store.AuditEntry
	// mayApprove is false for a role that may only ask.
	mayApprove bool
}

// ask returns nil if the book has no four-eyes rule, or if the caller is approving another person's request for the
// same. The request's terms must have every other input that changes what is done, or the second person could approve
// something else than the first asked for. ask fills in who is asking, and why.
//
// Call it after checking that the book would allow the change, and before making it. Return its error: the
// transaction then commits, to keep the request.
func (r *record) ask(ctx context.Context, request approval.Request) error {
	request.Actor = r.actor
	request.Person = r.person
	request.Reason = r.reason
	request.AskOnly = request.AskOnly || !r.mayApprove
	return approval.Require(ctx, r.tx, request)
}

// audit adds an entry to the audit record. The action reads as noun.verb, and the subject as kind:id.
func (r *record) audit(action, subject string, d detail) {
	r.entries = append(r.entries, store.AuditEntry{
		Actor: r.actor, Person: r.person, Action: action, Subject: subject, Reason: r.reason, Detail: d,
	})
}

// commit runs a change in a transaction, and commits it together with its audit entries. After an error nothing is
// stored, except a request that waits for approval.
func (s *Service) commit(ctx context.Context, caller Caller, reason string, change func(pgx.Tx, *record) error) error {
	return commitWith(ctx, postgres.On(s.pool), caller, reason, change)
}

// errRollBack ends a transaction that has done all that was asked, and is to store nothing.
var errRollBack = errors.New("this was only a trial")

// try runs a change in a transaction, and rolls it back.
func (s *Service) try(ctx context.Context, change func(pgx.Tx) error) error {
	err := postgres.InTx(ctx, s.pool, func(tx pgx.Tx) error { return cmp.Or(change(tx), errRollBack) })
	if errors.Is(err, errRollBack) {
		return nil
	}
	return err
}

// commitWith is commit for another kind of transaction, such as the one that takes orders in.
func commitWith[Tx postgres.DB](
	ctx context.Context,
	inTx func(context.Context, func(Tx) error) error,
	caller Caller,
	reason string,
	change func(Tx, *record) error,
) error {
	return approval.Committing(ctx, inTx, func(tx Tx) error {
		r := record{tx: tx, actor: caller.name, person: caller.person, reason: reason}
		r.mayApprove = caller.May(keys.Operate)
		if err := change(tx, &r); err != nil {
			return err
		}
		if len(r.entries) == 0 {
			// The change had been made before, perhaps by a commit that the standby still lacks.
			return store.AwaitStandby(ctx, tx)
		}
		for _, entry := range r.entries {
			if err := store.RecordAudit(ctx, tx, entry); err != nil {
				return err
			}
		}
		return nil
	})
}
