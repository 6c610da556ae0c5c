package ops

import (
	"cmp"
	"context"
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
) (loaded participants.Loaded, err error) {
	if err := caller.Check(keys.Manage); err != nil {
		return loaded, err
	}
	if reason, err = CheckOptionalReason(reason); err != nil {
		return loaded, err
	}
	err = s.withKeyIfNeeded(ctx, caller, func(caller Caller) error {
		return s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) error {
			plan, err := file.Plan(ctx, tx)
			if err != nil {
				return err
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
	fourEyes, err := store.FourEyes(ctx, tx)
	if err != nil || !fourEyes {
		return err
	}
	accounts, err := plan.AccountChanges(ctx, tx)
	if err != nil || len(accounts) == 0 {
		return err
	}
	return askToLoad(ctx, tx, caller, reason, plan, accounts)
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
		howMany := detail{"added": counts.Added, "changed": counts.Changed}
		record.audit(loadParticipantsAction, "file:"+plan.File, howMany)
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
