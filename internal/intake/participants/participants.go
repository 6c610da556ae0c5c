// Package participants loads the optional directory of who may pay from a file.
package participants

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/intake/admission"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/internal/store"
)

// Participant is a payer that the book knows.
type Participant = store.Participant

// Loaded counts what a file did.
type Loaded struct {
	Added     int `json:"added"`
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
}

// Plan locks the directory, and works out how to add and update the file's participants. It leaves alone the others,
// and any detail that the file has no column for, so loading a published list again resumes nobody.
func (f File) Plan(ctx context.Context, tx pgx.Tx) (Plan, error) {
	if err := f.checkNothingNeededIsLeftOut(ctx, tx); err != nil {
		return Plan{}, err
	}
	known, err := lockDirectory(ctx, tx)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{File: f.Name, StartsDirectory: len(known) == 0}
	for _, listed := range f.Participants {
		before, isKnown := known[listed.Code]
		after := f.merge(before, listed)
		switch {
		case !isKnown:
			plan.Added = append(plan.Added, after)
		case after != before:
			plan.Changed = append(plan.Changed, Change{Before: before, After: after})
		default:
			plan.Unchanged++
		}
	}
	// The order of the file's rows makes no difference to what is asked for.
	slices.SortFunc(plan.Added, func(a, b Participant) int { return cmp.Compare(a.Code, b.Code) })
	slices.SortFunc(plan.Changed, func(a, b Change) int { return cmp.Compare(a.After.Code, b.After.Code) })
	return plan, nil
}

// checkNothingNeededIsLeftOut refuses a fault in the columns of the rails, if the book has a rail that uses them.
func (f File) checkNothingNeededIsLeftOut(ctx context.Context, tx pgx.Tx) error {
	if f.LeftOut == nil {
		return nil
	}
	schedules, err := admission.ReadSchedules(ctx, tx)
	if err != nil && !errors.Is(err, store.ErrNotConfigured) {
		return err
	}
	for _, schedule := range schedules {
		if _, isScheme := rail.SchemeOf(schedule.Format); isScheme {
			return f.LeftOut
		}
	}
	return nil
}

// lockDirectory gives the participants by code. Nobody else can change them until the transaction ends.
func lockDirectory(ctx context.Context, tx pgx.Tx) (map[string]Participant, error) {
	if err := store.LockParticipants(ctx, tx); err != nil {
		return nil, err
	}
	all, err := store.ListParticipants(ctx, tx)
	if err != nil {
		return nil, err
	}
	byCode := make(map[string]Participant, len(all))
	for _, p := range all {
		byCode[p.Code] = p
	}
	return byCode, nil
}

// merge returns the known participant, with the listed details for which the file has a column.
func (f File) merge(known, listed Participant) Participant {
	merged := known
	merged.Code = listed.Code
	take := func(field string, into *string, value string) {
		if f.hasColumn(field) {
			*into = value
		}
	}
	take("name", &merged.Name, listed.Name)
	take("account", &merged.Account, listed.Account)
	take("agent", &merged.Agent, listed.Agent)
	take("street", &merged.Street, listed.Street)
	take("postcode", &merged.Postcode, listed.Postcode)
	take("town", &merged.Town, listed.Town)
	take("country", &merged.Country, listed.Country)
	take("company_id", &merged.CompanyID, listed.CompanyID)
	// An empty routing number says nothing of a participant whose bank has another kind of code.
	if listed.Agent != "" {
		take("routing", &merged.Agent, listed.Agent)
	}
	if f.hasColumn("status") || f.hasColumn("suspended") {
		merged.Suspended = listed.Suspended
	}
	return merged
}
