package ops

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/intake/participants"
	"example.com/settlebatch/internal/store"
)

// Participants gives the directory of who may pay, in order of code. While it is empty, any payer may.
func (s *Service) Participants(ctx context.Context, caller Caller) ([]participants.Participant, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return nil, err
	}
	return store.ListParticipants(ctx, s.pool)
}

// Suspension asks to stop or to resume the intake of a participant's orders.
type Suspension struct {
	Payer string
	// Suspended is false to resume.
	Suspended bool
	Reason    string
}

// SetSuspension suspends or resumes a participant. The orders that it has given are still paid.
func (s *Service) SetSuspension(ctx context.Context, caller Caller, x Suspension) (participants.Participant, error) {
	var participant participants.Participant
	if err := caller.Check(keys.Manage); err != nil {
		return participant, err
	}
	code, err := checkPayer(x.Payer)
	if err != nil {
		return participant, err
	}
	reason, err := CheckReason(x.Reason)
	if err != nil {
		return participant, err
	}

	action := "participant.resume"
	if x.Suspended {
		action = "participant.suspend"
	}
	err = s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) (err error) {
		participant, err = store.SetSuspended(ctx, tx, code, x.Suspended)
		if err != nil {
			return err
		}
		record.audit(action, "participant:"+code, nil)
		return nil
	})
	if errors.Is(err, store.ErrNotFound) {
		return participant, withKind(NotFound, fmt.Errorf("%s is not in the directory of participants", code))
	}
	return participant, err
}
