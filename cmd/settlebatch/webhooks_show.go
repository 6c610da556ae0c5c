package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/notify/endpoints"
	"example.com/settlebatch/internal/ops"
)

type webhooksListCmd struct{ pageFlags }

func (c *webhooksListCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	page, err := service.Endpoints(ctx, a.user, ops.Paging(c.pageFlags))
	if err != nil {
		return asFlagError(err)
	}
	return a.print(page, func(p *render.Page) {
		p.Linef("%s.", render.Count(len(page.Endpoints), "endpoint", "endpoints"))
		var rows [][]string
		for _, e := range page.Endpoints {
			rows = append(rows, []string{
				e.Name,
				e.State,
				render.Number(e.Behind),
				endpoints.Origin(e.URL),
				listOrAll(e.Payers),
				listOrAll(e.Types),
			})
		}
		p.Table([]string{"NAME", "STATE", ">BEHIND", "AT", "PAYERS", "TYPES"}, rows)
		sayIfCut(p, page.Next)
	})
}

func listOrAll(names []string) string { return cmp.Or(strings.Join(names, ", "), "all") }

type webhooksShowCmd struct{ endpointArg }

func (c *webhooksShowCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	e, err := service.Endpoint(ctx, a.user, c.Name)
	if err != nil {
		return err
	}
	return a.print(e, func(p *render.Page) { describeEndpoint(p, e, e.URL) })
}

// printEndpoint makes a change, and shows the endpoint as it is afterwards. It leaves out any token in the URL, as the
// output of a change often ends in a log.
func (a *app) printEndpoint(ctx context.Context, change func(*ops.Service) (ops.WebhookEndpoint, error)) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	e, err := change(service)
	if err != nil {
		return asEndpointFlagError(err)
	}
	return a.print(e, func(p *render.Page) { describeEndpoint(p, e, endpoints.Origin(e.URL)) })
}

func describeEndpoint(p *render.Page, e ops.WebhookEndpoint, address string) {
	if e.Behind == 0 {
		p.Linef("%s is %s, and no event waits for it.", e.Name, e.State)
	} else {
		p.Linef("%s is %s, and %s behind.", e.Name, e.State, render.Count(e.Behind, "event", "events"))
	}
	facts := []string{
		"At", address,
		"Payers", listOrAll(e.Payers),
		"Types", listOrAll(e.Types),
		"Position", e.Position,
		"To go again", strings.Join(e.Resend, ", "),
	}
	if !e.OverlapUntil.IsZero() {
		facts = append(facts, "Old secret", "signs too, until "+moment(&e.OverlapUntil))
	}
	if f := e.Failure; f != nil {
		failed := fmt.Sprintf("%s since %s", render.Count(f.Attempts, "attempt", "attempts"), moment(&f.Since))
		facts = append(facts, "Fails on", f.Event, "Failed", failed, "Last failure", f.Last)
	}
	if f := e.Failure; f != nil && !f.NextAttemptAt.IsZero() {
		facts = append(facts, "Next attempt", moment(&f.NextAttemptAt))
	}
	if e.State == ops.EndpointDisabled {
		facts = append(facts, "Disabled", moment(&e.DisabledAt)+", "+whyDisabled[e.DisabledFor])
	}
	p.Facts(facts...)
	adviseOnEndpoint(p, e)
}

var whyDisabled = map[endpoints.Cause]string{
	endpoints.ByPerson:    "by a person; `settlebatch audit --action webhook` says who and why",
	endpoints.ForFailures: "after too many failures",
	endpoints.ForGone:     "because it answered 410",
	endpoints.ForGap:      "because the book lacks its next events",
}

func adviseOnEndpoint(p *render.Page, e ops.WebhookEndpoint) {
	enable := "settlebatch webhooks enable " + e.Name
	switch {
	case e.DisabledFor == endpoints.ForGap:
		p.Linef("To go on without those events, run `%s --accept-gap --reason …`.", enable)
	case e.State == ops.EndpointDisabled:
		p.Linef("To go on from its position, run `%s`.", enable)
	case e.State == ops.EndpointFailing:
		p.Linef("To try again at once, run `%s`.", enable)
	}
	if e.Failure != nil {
		p.Linef("To give that one event up, add `--skip %s --reason …`.", e.Failure.Event)
	}
}

type webhooksAttemptsCmd struct {
	endpointArg
	Failed bool `help:"Only the attempts that failed."`
	pageFlags
}

func (c *webhooksAttemptsCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	page, err := service.EndpointAttempts(ctx, a.user, c.Name, c.Failed, ops.Paging(c.pageFlags))
	if err != nil {
		return asFlagError(err)
	}
	return a.print(page, func(p *render.Page) {
		if len(page.Attempts) == 0 {
			p.Linef("No such attempt is on record.")
		}
		var rows [][]string
		for _, attempt := range page.Attempts {
			rows = append(rows, []string{
				moment(&attempt.At),
				render.Number(attempt.Events),
				attempt.LastEvent,
				render.Number(attempt.TookMS),
				cmp.Or(attempt.Failure, "delivered"),
			})
		}
		p.Table([]string{"AT", ">EVENTS", "LAST EVENT", ">MS", "OUTCOME"}, rows)
		sayIfCut(p, page.Next)
	})
}
