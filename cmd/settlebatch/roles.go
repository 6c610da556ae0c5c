package main

import (
	"context"
	"io"

	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

type rolesCmd struct {
	Print  rolesPrintCmd  `cmd:"" help:"Print the SQL, Kafka ACLs and Redis permissions of some roles, for review."`
	Apply  rolesApplyCmd  `cmd:"" help:"Give some roles exactly the rights in PostgreSQL that they need."`
	Revoke rolesRevokeCmd `cmd:"" help:"Take all of a role's rights in PostgreSQL away."`
}

// roleFlags can each be repeated, and one role may be named in several.
type roleFlags struct {
	Serve   []string `sep:"none" placeholder:"ROLE" help:"Runs serve."`
	Consume []string `sep:"none" placeholder:"ROLE[=GROUP,…]" help:"Runs consume, or a consumer of your own."`
	Gateway []string `sep:"none" placeholder:"ROLE[=BANK,…]" help:"Runs gateway."`
	Operate []string `sep:"none" placeholder:"ROLE" help:"Runs the commands of finance and of operators."`
	Prune   []string `sep:"none" placeholder:"ROLE" help:"Runs those commands, and prune too."`
	Submit  []string `sep:"none" placeholder:"ROLE=PAYER,…" help:"Calls book.SubmitTx for these payers."`
	Audit   []string `sep:"none" placeholder:"ROLE" help:"Reads the views and the record."`
}

// plan takes the owners too, which only Kafka needs to be told of.
func (f roleFlags) plan(a *app, owners []string) (rights.Roles, error) {
	var named []ops.NamedRole
	add := func(duty rights.Duties, texts []string) {
		for _, text := range texts {
			named = append(named, ops.NamedRole{Duty: duty, Text: text})
		}
	}
	add(rights.Migrate, owners)
	add(rights.Serve, f.Serve)
	add(rights.Consume, f.Consume)
	add(rights.Gateway, f.Gateway)
	add(rights.Operate, f.Operate)
	add(rights.Prune, f.Prune)
	add(rights.Submit, f.Submit)
	add(rights.Audit, f.Audit)
	if len(named) == 0 {
		return nil, usagef("name at least one role, as in --serve settlebatch_serve --consume settlebatch_consume")
	}
	return ops.PlanRoles(&a.config, named)
}

type rolesPrintCmd struct {
	Server string `arg:"" optional:"" enum:"all,sql,kafka,redis" default:"all" help:"sql, kafka or redis; or else all."`

	Migrate []string `sep:"none" placeholder:"ROLE" help:"Owns the tables, and runs migrate and restore."`
	roleFlags
	InboxOnly bool `help:"Write the SQL for a consumer's own database, which has no book."`
}

func (c *rolesPrintCmd) Run(a *app) error {
	roles, err := c.plan(a, c.Migrate)
	if err != nil {
		return err
	}
	grants := ops.WriteGrants(&a.config, roles, c.InboxOnly)
	if a.JSON {
		return writeJSON(a.stdout, grants)
	}
	scripts := map[string]string{
		"sql":   grants.SQL,
		"kafka": grants.Kafka,
		"redis": grants.Redis,
		"all": "==== PostgreSQL, for psql\n" + grants.SQL + "\n==== Kafka, for sh\n" + grants.Kafka +
			"\n==== Redis, for redis-cli\n" + grants.Redis,
	}
	_, err = io.WriteString(a.stdout, scripts[c.Server])
	return err
}

type rolesApplyCmd struct {
	roleFlags
	Reason string `placeholder:"TEXT" help:"Why, for the audit record."`
}

// grantedRole is a role as `roles apply` reports it.
type grantedRole struct {
	Role   string   `json:"role"`
	Duties []string `json:"duties"`
	Payers []string `json:"payers,omitempty"`
}

func (c *rolesApplyCmd) Run(ctx context.Context, a *app) error {
	roles, err := c.plan(a, nil)
	if err != nil {
		return err
	}
	service, err := a.database(ctx)
	if err != nil {
		return err
	}
	if err := service.ApplyRoles(ctx, a.user, roles, c.Reason); err != nil {
		return err
	}
	var granted []grantedRole
	for _, role := range roles {
		granted = append(granted, grantedRole{Role: role.Name, Duties: role.Duties.Names(), Payers: role.Payers})
	}
	return a.print(map[string]any{"roles": granted}, func(p *render.Page) {
		p.Linef("Granted the rights in PostgreSQL. Later migrations will keep them up to date.")
		for _, role := range roles {
			p.Linef("  %s", role)
		}
		p.Linef("For Kafka and Redis, run what `settlebatch roles print` gives. Then check with `settlebatch doctor`.")
	})
}

type rolesRevokeCmd struct {
	Role   string `arg:"" help:"The role's name."`
	Reason string `placeholder:"TEXT" help:"Why, for the audit record."`
}

func (c *rolesRevokeCmd) Run(ctx context.Context, a *app) error {
	var roles rights.Roles
	if err := roles.Add(rights.Role{Name: c.Role}); err != nil {
		return usageError{err}
	}
	service, err := a.database(ctx)
	if err != nil {
		return err
	}
	if err := service.ApplyRoles(ctx, a.user, roles, c.Reason); err != nil {
		return err
	}
	return a.print(map[string]any{"revoked": c.Role}, func(p *render.Page) {
		p.Linef("Role %s has no grant on these tables any more.", c.Role)
		p.Linef("It keeps what it has as a member of other roles, and its rights in Kafka and Redis.")
	})
}

// explainRefusal adds to an error that is PostgreSQL's refusal which right is missing.
func (a *app) explainRefusal(ctx context.Context, err error) error {
	if a.connected == nil {
		return err
	}
	return a.connected.ExplainRefusal(ctx, err)
}
