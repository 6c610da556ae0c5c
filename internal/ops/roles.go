package ops

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/migrations"
)

// NamedRole is a role that a person has named for a duty.
type NamedRole struct {
	Duty rights.Duties
	// Text is the role's name. After = it has the payers of a submitter, and may have the groups of a consumer or the
	// banks of a gateway, with commas between them.
	Text string
}

// PlanRoles checks the names, and gives each role all of its duties. It connects to nothing.
func PlanRoles(file *config.Config, named []NamedRole) (roles rights.Roles, err error) {
	for _, n := range named {
		role, err := n.role(file)
		if err == nil {
			err = roles.Add(role)
		}
		if err != nil {
			return nil, withKind(Invalid, fmt.Errorf("--%s: %w", n.Duty, err))
		}
	}
	return roles, nil
}

func (n NamedRole) role(file *config.Config) (role rights.Role, err error) {
	name, list, hasList := strings.Cut(n.Text, "=")
	role = rights.Role{Name: name, Duties: n.Duty}
	var items []string
	if hasList {
		for item := range strings.SplitSeq(list, ",") {
			items = append(items, strings.TrimSpace(item))
		}
	}
	switch {
	case n.Duty == rights.Submit && !hasList:
		return role, fmt.Errorf("name the payers too, as in %.70s=ACME,SHOP", name)
	case n.Duty == rights.Submit:
		role.Payers = items
	case n.Duty == rights.Consume:
		role.Groups, err = consumerGroups(items)
	case n.Duty == rights.Gateway:
		role.Groups, err = gatewayGroups(file, items)
	case hasList:
		return role, fmt.Errorf("takes one role's name, and nothing after it, but got %.70q", n.Text)
	case n.Duty == rights.Prune:
		role.Duties |= rights.Operate
	case n.Duty == rights.Serve && file.Retention.Keep > 0:
		role.Duties |= rights.Prune
	}
	return role, err
}

// consumerGroups gives the default group if none is named.
func consumerGroups(groups []string) ([]string, error) {
	if len(groups) == 0 {
		return []string{consumer.DefaultGroup}, nil
	}
	for _, group := range groups {
		if !kafka.IsName(group) {
			return nil, fmt.Errorf("the group %.70q is not %s", group, kafka.NameRule)
		}
	}
	return groups, nil
}

// gatewayGroups gives the groups of all of the file's banks if none is named.
func gatewayGroups(file *config.Config, banks []string) (groups []string, err error) {
	if len(banks) == 0 {
		banks = slices.Sorted(maps.Keys(file.Banks))
	}
	for _, name := range banks {
		bank, isKnown := file.Banks[name]
		if !isKnown {
			return nil, fmt.Errorf("the settings have no entry named %.40q under banks", name)
		}
		groups = append(groups, bank.Group)
	}
	return groups, nil
}

// Grants is what to run on each server to give some roles their rights.
type Grants struct {
	SQL   string `json:"sql"`
	Kafka string `json:"kafka"`
	Redis string `json:"redis"`
}

// WriteGrants connects to nothing. inboxOnly is for a consumer's own database.
func WriteGrants(file *config.Config, roles rights.Roles, inboxOnly bool) Grants {
	const header = "-- Run this as the owner of the tables, after `settlebatch migrate`.\n"
	return Grants{
		SQL:   header + "begin;\n" + rights.GrantSQL(roles, schemasOf(inboxOnly)...) + "\ncommit;\n",
		Kafka: rights.KafkaCommands(roles, fileTopics(file)),
		Redis: rights.RedisCommands(roles),
	}
}

func schemasOf(inboxOnly bool) []string {
	if inboxOnly {
		return []string{rights.InboxSchema}
	}
	return []string{rights.BookSchema, rights.InboxSchema}
}

func fileTopics(file *config.Config) rights.Topics {
	groups := slices.Clone(file.Reconcile.RequiredGroups)
	for _, schedule := range file.Schedules {
		groups = append(groups, schedule.RequiredGroups...)
		if schedule.PayingGroup != "" {
			groups = append(groups, schedule.PayingGroup)
		}
	}
	return rights.Topics{
		Batches:        file.Kafka.Topic,
		Receipts:       file.Kafka.ReceiptsTopic,
		DeadLetters:    file.Kafka.DeadLetterTopic,
		Events:         file.Kafka.EventsTopic,
		RequiredGroups: groups,
	}
}

// ApplyRoles leaves each of the roles with exactly the rights that its duties need in PostgreSQL, or changes nothing.
// A role with no duties loses all. Other roles stay as they are. The reason is optional.
func (s *Service) ApplyRoles(ctx context.Context, caller Caller, roles rights.Roles, reason string) error {
	if err := caller.Check(keys.Manage); err != nil {
		return err
	}
	reason, err := CheckOptionalReason(reason)
	if err != nil {
		return err
	}
	inboxOnly, err := s.inboxOnly(ctx)
	if err != nil {
		return err
	}
	if err := s.checkMayGrant(ctx, roles, inboxOnly); err != nil {
		return err
	}
	return postgres.InTx(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, rights.GrantSQL(roles, schemasOf(inboxOnly)...)); err != nil {
			return fmt.Errorf("grant the rights: %w", err)
		}
		if inboxOnly {
			return nil // The audit record is in the book.
		}
		return auditRoles(ctx, tx, caller, roles, reason)
	})
}

// checkMayGrant comes first because PostgreSQL answers some of these mistakes with only a warning.
func (s *Service) checkMayGrant(ctx context.Context, roles rights.Roles, inboxOnly bool) error {
	own, err := rights.ReadStanding(ctx, s.pool, "")
	if err != nil {
		return err
	}
	if !own.IsOwner {
		return refused("role %s owns no tables here; run `settlebatch migrate` and then this with the owner's address",
			own.Name)
	}
	if !inboxOnly {
		if err := migrations.Check(ctx, s.pool); err != nil {
			return err
		}
	}
	if err := migrations.CheckInbox(ctx, s.pool); err != nil {
		return err
	}
	for _, role := range roles {
		standing, err := rights.ReadStanding(ctx, s.pool, role.Name)
		switch {
		case err != nil:
			return err
		case standing.Name == "":
			return refused("PostgreSQL has no role %s; make it first with CREATE ROLE, and mind the letter case",
				role.Name)
		case standing.IsOwner:
			return refused("role %s is a superuser or can act as the tables' owner, so no grant would limit it; "+
				"name another", role.Name)
		case inboxOnly && role.Duties != 0 && len(rights.Needed(role.Duties, rights.InboxSchema)) == 0:
			return refused("this database has only a consumer's inbox, so it has nothing for role %s to %s",
				role.Name, role.Duties)
		}
	}
	return nil
}

func auditRoles(ctx context.Context, tx pgx.Tx, caller Caller, roles rights.Roles, reason string) error {
	for _, role := range roles {
		entry := store.AuditEntry{
			Actor:   caller.name,
			Person:  caller.person,
			Action:  "role.grant",
			Subject: "role:" + role.Name,
			Reason:  reason,
			Detail:  detail{"duties": role.Duties.Names(), "payers": role.Payers},
		}
		if role.Duties == 0 {
			entry.Action = "role.revoke"
			entry.Detail = detail{}
		}
		if err := store.RecordAudit(ctx, tx, entry); err != nil {
			return err
		}
	}
	return nil
}
