package ops

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/store"
)

// Storing a settings file or a file of participants needs two people only for some files. These are the steps that
// the two share.

const (
	// shortDigestLength is how much of a digest tells requests apart in a list. Their terms have the whole of it.
	shortDigestLength = 12
	maxNamed          = 3
	maxChangesInError = 50
)

// needsKeyError ends the attempt of a user at a shell who turns out to need a second person.
type needsKeyError struct{ summary string }

func (e *needsKeyError) Error() string {
	return "nothing was changed, because this takes two people: " + e.summary
}

// withKeyIfNeeded lets the user at a shell do without a key what one person may. Only if the attempt finds that it
// needs two is it made again, as the user's key.
func (s *Service) withKeyIfNeeded(ctx context.Context, caller Caller, attempt func(Caller) error) error {
	// A migration may only just have made the keys readable.
	caller, err := s.namedByKey(ctx, caller)
	if err != nil {
		return err
	}
	needsKey := attempt(caller)
	if !is[*needsKeyError](needsKey) {
		return needsKey
	}
	key, err := s.identifyOperator(ctx, caller)
	if err != nil {
		return fmt.Errorf("%w; %w", needsKey, err)
	}
	return attempt(key)
}

// identifyOperator returns a caller who may ask for or approve a change that concerns all payers.
func (s *Service) identifyOperator(ctx context.Context, caller Caller) (Caller, error) {
	caller, err := s.identify(ctx, caller)
	if err != nil {
		return Caller{}, err
	}
	return caller, caller.CheckForAll(keys.Operate)
}

// askForSecondPerson returns nil once two people want the change, and the database then lets the transaction make it.
// The error for a request that waits shows the change.
func askForSecondPerson(ctx context.Context, tx pgx.Tx, caller Caller, request approval.Request) error {
	if caller.shell != nil {
		return &needsKeyError{summary: request.Summary}
	}
	request.Actor, request.Person = caller.name, caller.person
	err := approval.Require(ctx, tx, request)
	if errors.Is(err, approval.ErrPending) {
		return fmt.Errorf("%w\n%s", err, listChanges(request))
	}
	if err != nil {
		return err
	}
	return store.PermitWeakening(ctx, tx)
}

func listChanges(request approval.Request) string {
	var page render.Page
	page.Linef("%s.", request.Summary)
	var rows [][]string
	for _, c := range request.Changes[:min(len(request.Changes), maxChangesInError)] {
		rows = append(rows, []string{c.Field, c.Old, c.New})
	}
	page.Table([]string{"WHAT", "OLD", "NEW"}, rows)
	if more := len(request.Changes) - len(rows); more > 0 {
		page.Linef("And %s more, which `settlebatch approvals show` lists.", render.Number(more))
	}
	return strings.TrimSuffix(page.String(), "\n")
}

// nameSome joins the first few names, and counts the rest.
func nameSome(names []string) string {
	if len(names) <= maxNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(names[:maxNamed], ", "), render.Number(len(names)-maxNamed))
}
