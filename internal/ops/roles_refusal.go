package ops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/infra/loop"
	"example.com/settlebatch/internal/infra/postgres"
)

const (
	checkRightsEvery = time.Minute
	applyRolesAgain  = "run `settlebatch roles apply` for it with the owner's address"
)

// ownRole is what the service's database role is, and what it has been set up for.
type ownRole struct {
	rights.Standing
	duties  rights.Duties
	schemas []string
}

func (s *Service) ownRole(ctx context.Context) (own ownRole, err error) {
	inboxOnly, err := s.inboxOnly(ctx)
	if err != nil {
		return own, err
	}
	own.schemas = schemasOf(inboxOnly)
	if own.Standing, err = rights.ReadStanding(ctx, s.pool, ""); err != nil || own.IsOwner {
		return own, err
	}
	own.duties, err = own.ReadDuties(ctx, s.pool, own.schemas...)
	return own, err
}

func (s *Service) missingRights(ctx context.Context, own ownRole, duties rights.Duties) ([]rights.Right, error) {
	difference, err := rights.Compare(ctx, s.pool, rights.Role{Name: own.Name, Duties: duties}, own.schemas...)
	return difference.Missing, err
}

// ExplainRefusal says which rights the database role lacks, if err is PostgreSQL's refusal. PostgreSQL itself names
// only the table. Any other error comes back as it is.
func (s *Service) ExplainRefusal(ctx context.Context, err error) error {
	if !postgres.Is(err, insufficientPrivilege) {
		return err
	}
	own, ownErr := s.ownRole(ctx)
	if ownErr != nil || own.IsOwner {
		return errors.Join(err, ownErr)
	}
	missing, missingErr := s.missingRights(ctx, own, own.duties)
	switch {
	case missingErr != nil:
		return errors.Join(err, missingErr)
	case own.duties == 0:
		return fmt.Errorf("%w\nRole %s has not been set up for any duty; %s, or see `settlebatch doctor --as DUTY`",
			err, own.Name, applyRolesAgain)
	case len(missing) > 0:
		return fmt.Errorf("%w\nRole %s lacks %s; %s", err, own.Name, rights.List(missing), applyRolesAgain)
	default:
		return fmt.Errorf("%w\nRole %s may only %s; use the address of a role whose duty this is, or the owner's",
			err, own.Name, own.duties)
	}
}

// runRightsCheck names in serve's log what its role lacks, before the work that needs it comes up.
func (s *Service) runRightsCheck(ctx context.Context) {
	duties := rights.Serve
	if s.file.Retention.Keep > 0 {
		duties |= rights.Prune
	}
	loop.Every(ctx, s.log, "the check of the database role", checkRightsEvery, func(ctx context.Context) error {
		return s.logMissingRights(ctx, duties)
	})
}

func (s *Service) logMissingRights(ctx context.Context, duties rights.Duties) error {
	own, err := s.ownRole(ctx)
	if err != nil || own.IsOwner {
		return err
	}
	missing, err := s.missingRights(ctx, own, duties)
	if len(missing) > 0 {
		s.log.ErrorContext(ctx, "the database role lacks rights that this process needs; "+applyRolesAgain,
			"role", own.Name, "lacks", rights.List(missing))
	}
	return err
}
