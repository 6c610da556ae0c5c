package approval

import (
	"context"
	"fmt"
	"maps"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// Status says whether a request waits, or how it ended.
type Status string

// The statuses. A request ends once, for good.
const (
	StatusWaiting   Status = "WAITING"
	StatusApproved  Status = "APPROVED"
	StatusDeclined  Status = "DECLINED"
	StatusWithdrawn Status = "WITHDRAWN"
	// StatusLapsed is a request that no longer applies, though nobody decided on it.
	StatusLapsed Status = "LAPSED"
)

// Statuses are all that a request can have.
var Statuses = []Status{StatusWaiting, StatusApproved, StatusDeclined, StatusWithdrawn, StatusLapsed}

// Ending is how a request ends. One that lapses has no actor, and its reason says what happened.
type Ending struct {
	Status                Status
	Actor, Person, Reason string
}

// End ends a request, and reports false if it had ended already.
func End(ctx context.Context, tx postgres.DB, id string, ending Ending) (changed bool, err error) {
	ended, err := endWhere(ctx, tx, ending, "id = @id", store.Args{"id": id})
	return ended > 0, err
}

// Lapse ends a request that no longer applies.
func Lapse(ctx context.Context, tx postgres.DB, id, why string) error {
	return lapseWhere(ctx, tx, why, "id = @id", store.Args{"id": id})
}

// Withdraw ends the requests about something that has changed.
func Withdraw(ctx context.Context, tx postgres.DB, subject string) error {
	why := subjectInWords(subject) + " has changed"
	return lapseWhere(ctx, tx, why, "subject = @subject", store.Args{"subject": shorten(subject)})
}

// LapseAll ends every request that waits.
func LapseAll(ctx context.Context, tx postgres.DB, why string) error {
	return lapseWhere(ctx, tx, why, "true", nil)
}

func lapseWhere(ctx context.Context, tx postgres.DB, why, condition string, args store.Args) error {
	_, err := endWhere(ctx, tx, Ending{Status: StatusLapsed, Reason: why}, condition, args)
	return err
}

// endWhere ends the waiting requests that meet a condition in SQL, and counts them.
func endWhere(ctx context.Context, tx postgres.DB, e Ending, condition string, args store.Args) (n int, err error) {
	all := store.Args{"status": e.Status, "actor": e.Actor, "person": e.Person, "reason": e.Reason}
	maps.Copy(all, args)
	err = tx.QueryRow(ctx, `
		with ended as (
			update settlement.approval_requests
			set status = @status, ended_at = clock_timestamp(), ended_by = @actor, ended_by_person = @person,
			    end_reason = @reason
			where status = 'WAITING' and `+condition+`
			returning id),
		unlisted as (delete from settlement.approvals where request in (select id from ended))
		select count(*) from ended`, all).Scan(&n)
	if err != nil {
		return 0, fmt.Errorf("end a request for approval: %w", err)
	}
	return n, nil
}
