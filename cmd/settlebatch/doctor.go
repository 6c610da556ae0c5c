package main

import (
	"context"

	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

// A bank is checked only on request, since only its gateway's machine has its keys.
type doctorCmd struct {
	Banks []string `name:"bank" placeholder:"NAME" help:"Also log in to this bank, and look for its folders."`

	As     []string `enum:"migrate,serve,operate,prune,consume,gateway,submit,audit" help:"A duty to check for."`
	Groups []string `name:"group" placeholder:"NAME" help:"The consumer group to check the rights for."`
}

func (c *doctorCmd) Run(ctx context.Context, a *app) error {
	installation := ops.Installation{File: &a.config, Connect: a.database, Cluster: a.cluster, Webhook: webhookFromEnv}
	installation.As = rights.DutiesNamed(c.As...)
	installation.Groups = c.Groups
	installation.Banks = c.Banks
	if a.RedisURL != "" {
		installation.Redis = a.redis
	}
	checks := ops.Diagnose(ctx, installation)
	checks = append(checks, ops.DiagnoseSignIn(ctx, a.identityProvider)...)
	for _, name := range c.Banks {
		checks = append(checks, ops.DiagnoseBank(ctx, &a.config, name, secret)...)
	}
	result := map[string]any{"ok": !checks.Failed(), "checks": checks}
	return a.conclude(result, checks.Failed(), func(p *render.Page) {
		for _, check := range checks {
			p.Linef("%-4s  %s: %s", check.Result, check.Name, check.Found)
			if check.Fix != "" {
				p.Linef("      %s", check.Fix)
			}
		}
	})
}
