package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/infra/postgres"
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

// Participant gives one payer's entry in the directory.
func (s *Service) Participant(ctx context.Context, caller Caller, payer string) (participants.Participant, error) {
	if err := caller.checkFor(keys.Inspect, payer); err != nil {
		return participants.Participant{}, err
	}
	code, err := checkPayer(payer)
	if err != nil {
		return participants.Participant{}, err
	}
	participant, err := store.ReadParticipant(ctx, s.pool, code)
	if errors.Is(err, store.ErrNotFound) {
		return participant, notInDirectory(code)
	}
	return participant, err
}

// ParticipantFilter chooses participants. An empty field chooses all.
type ParticipantFilter struct {
	// Text is a part of the code, the name or the account, in any letter case.
	Text string
	// Status is active or suspended.
	Status string
}

// FindParticipants lists a page of the directory, in order of code.
func (s *Service) FindParticipants(
	ctx context.Context, caller Caller, filter ParticipantFilter, paging Paging,
) (page ParticipantPage, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return page, err
	}
	query := store.ParticipantQuery{Text: strings.TrimSpace(filter.Text), Limit: paging.Limit + 1}
	query.Status = strings.ToLower(strings.TrimSpace(filter.Status))
	if !slices.Contains([]string{"", "active", "suspended"}, query.Status) {
		return page, invalid("status", "must be active or suspended")
	}
	if !postgres.Storable(query.Text) {
		return page, invalid("text", "is not valid text")
	}
	list := cursor.For[string]("participants found", query.Text, query.Status)
	if query.After, err = startOfPage(list, paging); err != nil {
		return page, err
	}
	page.Participants, err = store.FindParticipants(ctx, s.pool, query)
	if len(page.Participants) > paging.Limit {
		page.Participants = page.Participants[:paging.Limit]
		page.Next = list.After(page.Participants[paging.Limit-1].Code)
	}
	return page, err
}

// Suspension asks to stop or to resume the intake of a participant's orders.
type Suspension struct {
	Payer string
	// Suspended is false to resume.
	Suspended bool
	Reason    string
	// Version, if given, is the participant's as the caller saw it.
	Version string
}

// ErrDirectoryChanged is of the kind Refused.
var ErrDirectoryChanged = withKind(Refused, errors.New("the directory of participants has changed since you saw it"))

// checkMayEditDirectory authorizes a change that could let a payer pay. Under the four-eyes rule, a session must say
// who it is for that. The user at a shell needs a key only where the change takes two people.
func (s *Service) checkMayEditDirectory(ctx context.Context, caller Caller) error {
	if err := caller.CheckForAll(keys.EditDirectory); err != nil || caller.shell != nil {
		return err
	}
	_, err := s.identify(ctx, caller)
	return err
}

// SetSuspension suspends or resumes a participant. The orders that it has given are still paid.
func (s *Service) SetSuspension(ctx context.Context, caller Caller, x Suspension) (participants.Participant, error) {
	var participant participants.Participant
	if err := caller.CheckForAll(keys.EditDirectory); err != nil {
		return participant, err
	}
	// Anyone who may can stop a payer, but to let one pay again they must be known.
	if !x.Suspended {
		if err := s.checkMayEditDirectory(ctx, caller); err != nil {
			return participant, err
		}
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
		if err := checkParticipantVersion(ctx, tx, code, x.Version); err != nil {
			return err
		}
		participant, err = store.SetSuspended(ctx, tx, code, x.Suspended)
		if err != nil {
			return err
		}
		record.audit(action, "participant:"+code, nil)
		return nil
	})
	if errors.Is(err, store.ErrNotFound) {
		return participant, notInDirectory(code)
	}
	return participant, err
}

func notInDirectory(code string) error {
	return withKind(NotFound, fmt.Errorf("%.40s is not in the directory of participants", code))
}

func checkParticipantVersion(ctx context.Context, tx pgx.Tx, code, seen string) error {
	if seen == "" {
		return nil
	}
	if err := store.LockParticipants(ctx, tx); err != nil {
		return err
	}
	current, err := store.ReadParticipant(ctx, tx, code)
	if err == nil && participants.VersionOf(current) != seen {
		return ErrDirectoryChanged
	}
	return err
}
