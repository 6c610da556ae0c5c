package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/intake/participants"
	"example.com/settlebatch/internal/store"
)

const loadParticipantsAction = "participants.load"

func init() {
	onApproval(loadParticipantsAction, approvable[participants.Plan]{
		carryOut: approveParticipants,
		facts: func(ctx context.Context, db postgres.DB, plan participants.Plan) (string, error) {
			return plan.Basis(ctx, db)
		},
		changed: "one of its participants has changed",
	})
}

// LoadParticipants is LoadParticipantsWithReason with no reason.
func (s *Service) LoadParticipants(
	ctx context.Context, caller Caller, file participants.File,
) (participants.Loaded, error) {
	return s.LoadParticipantsWithReason(ctx, caller, file, "")
}

// LoadParticipantsWithReason adds and updates the file's participants. Under the four-eyes rule, all of a file that
// changes a payer's account waits for a second person.
func (s *Service) LoadParticipantsWithReason(
	ctx context.Context, caller Caller, file participants.File, reason string,
) (participants.Loaded, error) {
	return s.LoadParticipantsAsSeen(ctx, caller, file, reason, "")
}

// ParticipantsPreview is what a file would do to the directory.
type ParticipantsPreview struct {
	participants.Loaded
	StartsDirectory bool
	// Changes has each detail that the file sets, beside what it was.
	Changes []approval.Change
	// TakesTwo says what in the file needs a second person. It is empty if nothing does.
	TakesTwo string
	Version  string
}

// PreviewParticipants changes nothing.
func (s *Service) PreviewParticipants(
	ctx context.Context, caller Caller, file participants.File,
) (preview ParticipantsPreview, err error) {
	if err := caller.CheckForAll(keys.EditDirectory); err != nil {
		return preview, err
	}
	err = s.try(ctx, func(tx pgx.Tx) error {
		plan, err := planParticipants(ctx, tx, file)
		if err != nil {
			return err
		}
		accounts, err := changesThatTakeTwo(ctx, tx, plan)
		preview = ParticipantsPreview{
			Loaded:          plan.Counts(),
			StartsDirectory: plan.StartsDirectory,
			Changes:         describePlan(plan),
			TakesTwo:        nameSome(accounts),
			Version:         plan.Version(),
		}
		return err
	})
	return preview, err
}

func planParticipants(ctx context.Context, tx pgx.Tx, file participants.File) (participants.Plan, error) {
	plan, err := file.Plan(ctx, tx)
	if err != nil && errors.Is(err, file.LeftOut) {
		return plan, badFile(err)
	}
	return plan, err
}

// LoadParticipantsAsSeen is LoadParticipantsWithReason with a preview's version, which may be empty. If the file would
// now do anything else, the error is ErrDirectoryChanged.
func (s *Service) LoadParticipantsAsSeen(
	ctx context.Context, caller Caller, file participants.File, reason, version string,
) (loaded participants.Loaded, err error) {
	if err := s.checkMayEditDirectory(ctx, caller); err != nil {
		return loaded, err
	}
	if reason, err = CheckOptionalReason(reason); err != nil {
		return loaded, err
	}
	err = s.withKeyIfNeeded(ctx, caller, func(caller Caller) error {
		return s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) error {
			plan, err := planParticipants(ctx, tx, file)
			if err != nil {
				return err
			}
			if version != "" && version != plan.Version() {
				return ErrDirectoryChanged
			}
			if err := askIfAnAccountChanges(ctx, tx, caller, reason, plan); err != nil {
				return err
			}
			loaded = plan.Counts()
			return saveParticipants(ctx, tx, record, plan)
		})
	})
	return loaded, err
}

func approveParticipants(ctx context.Context, s *Service, a approved[participants.Plan]) (string, error) {
	caller, err := s.identifyOperator(ctx, a.caller)
	if err != nil {
		return "", err
	}
	err = s.commit(ctx, caller, a.reason, func(tx pgx.Tx, record *record) error {
		if err := store.LockParticipants(ctx, tx); err != nil {
			return err
		}
		if err := askToLoad(ctx, tx, caller, a.reason, a.input, nil); err != nil {
			return err
		}
		return saveParticipants(ctx, tx, record, a.input)
	})
	counts := a.input.Counts()
	return fmt.Sprintf("Loaded %s: %d added and %d changed.", a.input.File, counts.Added, counts.Changed), err
}

func askIfAnAccountChanges(ctx context.Context, tx pgx.Tx, caller Caller, reason string, plan participants.Plan) error {
	accounts, err := changesThatTakeTwo(ctx, tx, plan)
	if err != nil || len(accounts) == 0 {
		return err
	}
	return askToLoad(ctx, tx, caller, reason, plan, accounts)
}

func changesThatTakeTwo(ctx context.Context, tx pgx.Tx, plan participants.Plan) ([]string, error) {
	fourEyes, err := store.FourEyes(ctx, tx)
	if err != nil || !fourEyes {
		return nil, err
	}
	return plan.AccountChanges(ctx, tx)
}

// askToLoad needs the lock on the directory. accounts says why it takes two people.
func askToLoad(
	ctx context.Context, tx pgx.Tx, caller Caller, reason string, plan participants.Plan, accounts []string,
) error {
	basis, err := plan.Basis(ctx, tx)
	if err != nil {
		return err
	}
	return askForSecondPerson(ctx, tx, caller, approval.Request{
		Action:  loadParticipantsAction,
		Subject: "participants:" + plan.Digest()[:shortDigestLength],
		Terms:   "details with the digest " + plan.Digest(),
		Facts:   basis,
		Summary: fmt.Sprintf("Load %s, with %s", plan.File, nameSome(accounts)),
		Changes: describePlan(plan),
		Input:   plan,
		Reason:  reason,
	})
}

func saveParticipants(ctx context.Context, tx pgx.Tx, record *record, plan participants.Plan) error {
	if err := plan.Save(ctx, tx); err != nil {
		return err
	}
	// A participant's account is where money comes from, so each change of one can be traced.
	for _, c := range plan.Changed {
		record.audit("participant.change", "participant:"+c.After.Code, detail{"before": c.Before, "after": c.After})
	}
	if counts := plan.Counts(); counts.Added+counts.Changed > 0 {
		payers := []string{}
		for _, added := range plan.Added {
			payers = append(payers, added.Code)
		}
		record.audit(loadParticipantsAction, "file:"+plan.File,
			detail{"added": counts.Added, "changed": counts.Changed, "payers": payers})
	}
	return nil
}

// describePlan gives each detail that the plan sets, beside what it was.
func describePlan(plan participants.Plan) []approval.Change {
	var changes []approval.Change
	for _, c := range plan.Changed {
		changes = append(changes, describeParticipant(c.Before, c.After)...)
	}
	for _, added := range plan.Added {
		changes = append(changes, describeParticipant(participants.Participant{}, added)...)
	}
	return changes
}

func describeParticipant(before, after participants.Participant) []approval.Change {
	var changes []approval.Change
	compare := func(field, old, changed string) {
		if old != changed {
			changes = append(changes, approval.Change{
				Field: after.Code + "." + field,
				Old:   cmp.Or(old, "none"),
				New:   cmp.Or(changed, "none"),
			})
		}
	}
	compare("code", before.Code, after.Code)
	compare("account", before.Account, after.Account)
	compare("agent", before.Agent, after.Agent)
	compare("company_id", before.CompanyID, after.CompanyID)
	compare("name", before.Name, after.Name)
	compare("street", before.Street, after.Street)
	compare("postcode", before.Postcode, after.Postcode)
	compare("town", before.Town, after.Town)
	compare("country", before.Country, after.Country)
	compare("suspended", strconv.FormatBool(before.Suspended), strconv.FormatBool(after.Suspended))
	return changes
}
