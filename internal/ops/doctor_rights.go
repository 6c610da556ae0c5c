package ops

import (
	"context"

	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/upkeep/doctor"
	"example.com/settlebatch/settlement/book"
)

// runsTheProgram leaves out submitters and auditors, who need no Kafka and can't see the inbox.
const runsTheProgram = rights.Serve | rights.Operate | rights.Consume | rights.Gateway

// checkRights finds out whose environment doctor runs in. The owner, and a role that was set up by hand, have no
// duties unless Installation.As names some.
func (in *Installation) checkRights(ctx context.Context, checks *doctor.Checks, s *Service) {
	own, err := s.ownRole(ctx)
	if err == nil {
		in.role, err = in.processRole(own)
	}
	switch {
	case err != nil:
		checks.Worked("the role's duties are known", err, "Check --group and --bank, and that it may read pg_catalog.")
	case in.role.Duties&^rights.Migrate != 0:
		checks.RightsInPostgreSQL(ctx, s.pool, in.role, own.schemas)
	case own.IsOwner:
		checks.RightsOfEveryRole(ctx, s.pool, own.schemas)
	}
}

func (in *Installation) processRole(own ownRole) (rights.Role, error) {
	role := rights.Role{Name: own.Name, Duties: own.duties | in.As}
	if role.Duties.HasAny(rights.Prune) && !role.Duties.HasAny(rights.Serve) {
		role.Duties |= rights.Operate
	}
	if role.Duties.HasAny(rights.Serve) && in.File.Retention.Keep > 0 {
		role.Duties |= rights.Prune
	}
	if role.Duties.HasAny(rights.Consume) {
		groups, err := consumerGroups(in.Groups)
		if err != nil {
			return role, err
		}
		role.Groups = groups
	}
	if role.Duties.HasAny(rights.Gateway) {
		groups, err := gatewayGroups(in.File, in.Banks)
		if err != nil {
			return role, err
		}
		role.Groups = append(role.Groups, groups...)
	}
	return role, nil
}

// topicsInUse are the file's, but for those that the book names.
func (in *Installation) topicsInUse(settings book.Settings) rights.Topics {
	topics := fileTopics(in.File)
	topics.Batches = settings.Topic
	topics.Receipts = settings.ReceiptsTopic
	topics.DeadLetters = settings.DeadLetterTopic
	return topics
}

// isMeantFor reports whether the role has any of the duties. One with none is taken to be meant for all.
func (in *Installation) isMeantFor(duties rights.Duties) bool {
	return in.role.Duties == 0 || in.role.Duties.HasAny(duties|rights.Migrate)
}
