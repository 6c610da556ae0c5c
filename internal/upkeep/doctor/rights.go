package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/infra/kafka"
)

// RightsOfEveryRole checks each role whose duties are on record. A book with one role for everything has none.
func (c *Checks) RightsOfEveryRole(ctx context.Context, pool *pgxpool.Pool, schemas []string) {
	roles, err := rights.Recorded(ctx, pool, schemas...)
	if err != nil {
		c.Worked("the roles' duties can be read", err, "Run `settlebatch migrate`.")
	}
	for _, role := range roles {
		c.RightsInPostgreSQL(ctx, pool, role, schemas)
	}
}

// RightsInPostgreSQL fails if the role lacks a right that its duties need, and warns if it has others.
func (c *Checks) RightsInPostgreSQL(ctx context.Context, pool *pgxpool.Pool, role rights.Role, schemas []string) {
	who := fmt.Sprintf("role %s (%s)", role.Name, role.Duties)
	standing, standingErr := rights.ReadStanding(ctx, pool, role.Name)
	difference, err := rights.Compare(ctx, pool, role, schemas...)
	if err := errors.Join(standingErr, err); err != nil {
		c.Worked("the rights of "+who+" can be read", err, "Let this role read pg_catalog.")
		return
	}
	c.require("rights that "+who+" lacks", len(difference.Missing) == 0, listOrNone(difference.Missing),
		"Run `settlebatch roles apply` for it, with the owner's address.")
	surplus := "rights that " + who + " doesn't need"
	if standing.IsOwner {
		c.recommend(surplus, false, "all, as it is a superuser or can act as the tables' owner",
			"Give this process a role of its own, with `settlebatch roles apply`.")
		return
	}
	c.recommend(surplus, len(difference.Surplus) == 0, listOrNone(difference.Surplus),
		"`settlebatch roles apply` takes its own grants away. Others come from PUBLIC, or from a role that it is in.")
}

func listOrNone[R fmt.Stringer](list []R) string { return cmp.Or(rights.List(list), "none") }

// RightsInKafka asks the brokers what this user may do with each topic and group that the role needs.
func (c *Checks) RightsInKafka(ctx context.Context, cluster kafka.Cluster, role rights.Role, topics rights.Topics) {
	// Kafka doesn't say what a user may do with a topic that is yet to be made, and the cluster has a check of its own.
	needed := slices.DeleteFunc(role.KafkaRights(topics), func(r rights.KafkaRight) bool {
		return r.Kind == rights.Cluster
	})
	var held []rights.KafkaRight
	err := cluster.With(ctx, func(client *kafka.Client) (err error) {
		held, err = heldInKafka(client, needed)
		return err
	})
	if err != nil {
		c.recommend("the Kafka user's rights", false, "not known: "+err.Error(), "Check them with kafka-acls --list.")
		return
	}
	missing, surplus := without(needed, held), without(held, needed)
	c.require("rights that the Kafka user lacks", len(missing) == 0, listOrNone(missing),
		"Run what `settlebatch roles print kafka` gives for its role.")
	c.recommend("rights that the Kafka user doesn't need", len(surplus) == 0, listOrNone(surplus),
		"Turn the brokers' authorizer on, and leave this user only what `settlebatch roles print kafka` gives.")
}

// heldInKafka lists all that the user may do with the resources that some rights are about.
func heldInKafka(client *kafka.Client, about []rights.KafkaRight) (held []rights.KafkaRight, err error) {
	asked := map[rights.KafkaRight]bool{}
	for _, resource := range about {
		resource.Operation = ""
		if asked[resource] {
			continue
		}
		asked[resource] = true
		ask := client.AllowedOnTopic
		if resource.Kind == rights.Group {
			ask = client.AllowedOnGroup
		}
		operations, err := ask(resource.Name)
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.Kind, resource.Name, err)
		}
		for _, operation := range operations {
			held = append(held, rights.KafkaRight{Operation: operation, Kind: resource.Kind, Name: resource.Name})
		}
	}
	return held, nil
}

func without(all, some []rights.KafkaRight) []rights.KafkaRight {
	return slices.DeleteFunc(slices.Clone(all), func(r rights.KafkaRight) bool { return slices.Contains(some, r) })
}

// RightsInRedis runs a consumer's commands on keys that no consumer uses, and tries to read one outside its groups.
func (c *Checks) RightsInRedis(ctx context.Context, client redis.UniversalClient, groups []string) {
	var refusals []string
	for _, pattern := range rights.RedisKeys(groups) {
		key := strings.TrimSuffix(pattern, "*") + "settlebatch:doctor"
		noScript := strings.Repeat("0", 40)
		for _, command := range [][]any{
			{"set", key, "", "px", 1000}, {"get", key}, {"del", key},
			{"eval", "return 1", 1, key}, {"evalsha", noScript, 1, key},
		} {
			err := client.Do(ctx, command...).Err()
			if _, isAnswer := errors.AsType[redis.Error](err); err != nil && !isAnswer {
				c.recommend("the Redis user's rights", false, "not known: "+err.Error(), "Try again later.")
				return
			}
			if redis.IsPermissionError(err) {
				refusals = append(refusals, fmt.Sprintf("%s on %s", command[0], pattern))
			}
		}
	}
	c.require("rights that the Redis user lacks", len(refusals) == 0, cmp.Or(strings.Join(refusals, ", "), "none"),
		"Run what `settlebatch roles print redis` gives for its role. Until then the inbox answers alone.")

	found := "none"
	if err := client.Get(ctx, "settlebatch:doctor").Err(); err == nil || errors.Is(err, redis.Nil) {
		found = "keys outside its groups"
	}
	c.recommend("rights that the Redis user doesn't need", found == "none", found,
		"Give it a user of its own, with what `settlebatch roles print redis` gives.")
}
