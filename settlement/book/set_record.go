package book

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/store"
)

// This file has how a set of orders is named: in its version, in a request for approval and in the audit record.

// digestBytes is how much of a hash is kept. Half as many would let somebody search for two sets with one name.
const digestBytes = 16

// setVersion is a digest of an action, and of its orders as they were found.
type setVersion struct{ hash hash.Hash }

func newSetVersion(action Action) *setVersion {
	v := &setVersion{hash: sha256.New()}
	_, _ = fmt.Fprintln(v.hash, action) // A hash takes every write.
	return v
}

// add takes the position too, which is how a hold that has been released again shows.
func (v *setVersion) add(o *store.OrderState, verdict Verdict) {
	_, _ = fmt.Fprintf(v.hash, "%s %q %d %d %d %s %s %s %t %s\n", o.Order.Payer, o.Order.ID, o.Number, o.Seq,
		o.Checksum, o.Withdrawn, o.BatchID, o.Outcome, o.AwaitsScreening, verdict)
}

func (v *setVersion) String() string { return hex.EncodeToString(v.hash.Sum(nil)[:digestBytes]) }

// digestOf names some attempts, in whichever order they come. It sorts them.
func digestOf(attempts []store.AttemptKey) string {
	slices.SortFunc(attempts, func(a, b store.AttemptKey) int {
		return cmp.Or(cmp.Compare(a.Payer, b.Payer), cmp.Compare(a.ID, b.ID))
	})
	digest := sha256.New()
	for _, attempt := range attempts {
		_, _ = fmt.Fprintf(digest, "%s %q %d\n", attempt.Payer, attempt.ID, attempt.Attempt)
	}
	return hex.EncodeToString(digest.Sum(nil)[:digestBytes])
}

func (c SetCommand) auditAction() string { return "orders." + string(c.Action) }

// request describes the change to a second person. Two commands that change the same attempts make the same request,
// whatever else their filters find.
func (s *orderSet) request(toChange []store.AttemptKey) approval.Request {
	c := s.command
	digest := digestOf(toChange)
	orders := render.Count(len(toChange), "order", "orders")
	verb := "Release"
	if c.Action == Requeue {
		verb = "Requeue"
	}
	request := approval.Request{
		Action:  c.auditAction(),
		Subject: "orders:" + digest,
		Terms:   fmt.Sprintf("%s, %s, set %s", orders, s.totals(), digest),
		Orders:  toChange,
		Summary: verb + " " + orders,
		Run:     c.Run,
		Input:   c.Run,
		AskOnly: c.Standing == Requester,
		Actor:   c.Actor,
		Person:  c.person(),
		Reason:  c.Reason,
	}
	if c.Run != 0 {
		request.Subject = store.RunSubject(store.RunID(c.Run))
		request.Summary = verb + " orders of run " + store.RunID(c.Run)
	}
	return request
}

// audit records the change under the names that its request has.
func (s *orderSet) audit(ctx context.Context, request approval.Request) error {
	detail := map[string]any{"orders": len(request.Orders), "totals": s.totals(), "version": s.version}
	leftOut := map[Verdict]int{}
	for i := range s.steps {
		if verdict := s.steps[i].Verdict; verdict != Changeable {
			leftOut[verdict]++
		}
	}
	if len(leftOut) > 0 {
		detail["unchanged"] = leftOut
	}
	entry := store.AuditEntry{
		Actor:   request.Actor,
		Person:  s.command.Person,
		Action:  request.Action,
		Subject: request.Subject,
		Reason:  request.Reason,
		Detail:  detail,
	}
	return store.RecordAuditOfSet(ctx, s.tx, entry, s.version, request.Orders)
}
