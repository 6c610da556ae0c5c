package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

type webhooksCmd struct {
	Add      webhooksAddCmd      `cmd:"" help:"Add an endpoint that gets events, and print its secret, once."`
	List     webhooksListCmd     `cmd:"" help:"List the endpoints."`
	Show     webhooksShowCmd     `cmd:"" help:"Show an endpoint, and how far it has come."`
	Attempts webhooksAttemptsCmd `cmd:"" help:"List what was sent to an endpoint, and how it answered."`
	Update   webhooksUpdateCmd   `cmd:"" help:"Change an endpoint's URL, payers or types."`
	Rotate   webhooksRotateCmd   `cmd:"" help:"Give an endpoint another secret, and sign with both for a time."`
	Replay   webhooksReplayCmd   `cmd:"" help:"Send one event again, or all from an event or a time on."`
	Disable  webhooksDisableCmd  `cmd:"" help:"Stop sending to an endpoint. It keeps its position."`
	Enable   webhooksEnableCmd   `cmd:"" help:"Go on at once from an endpoint's position."`
	Remove   webhooksRemoveCmd   `cmd:"" help:"Delete an endpoint, with its secrets and its attempts."`
}

type endpointArg struct {
	Name string `arg:"" help:"The endpoint's name."`
}

// endpointChangeFlags are for a change that needs no reason.
type endpointChangeFlags struct {
	endpointArg
	Reason string `placeholder:"TEXT" help:"Why, for the audit record."`
}

type endpointFilterFlags struct {
	Payer []string `xor:"payers" placeholder:"CODE" help:"Send only this payer's events; repeat for more."`
	Type  []string `xor:"types" placeholder:"TYPE" help:"Send only these, such as order.settled or batch.*."`
}

// Validate keeps an unset variable in a script from making an endpoint that gets everything.
func (f endpointFilterFlags) Validate() error {
	if f.Payer != nil && len(f.Payer) == 0 {
		return errors.New("--payer is empty")
	}
	if f.Type != nil && len(f.Type) == 0 {
		return errors.New("--type is empty")
	}
	return nil
}

// asEndpointFlagError is asFlagError for the fields whose flags have other names.
func asEndpointFlagError(err error) error {
	field, _ := errors.AsType[*ops.FieldError](err)
	switch {
	case field == nil:
		return err
	case field.Field == "name":
		return usagef("the name %s", field.Reason)
	case field.Field == "payers", field.Field == "types":
		return usagef("--%s: %s", strings.TrimSuffix(field.Field, "s"), field.Reason)
	default:
		return asFlagError(err)
	}
}

type webhooksAddCmd struct {
	endpointChangeFlags
	URL string `required:"" placeholder:"URL" help:"Where to post each event: https, unless it is on loopback."`
	endpointFilterFlags
	From string `default:"now" help:"Where to start: now, first, or after the event of this id."`
}

func (c *webhooksAddCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	added, err := service.AddEndpoint(ctx, a.user, ops.NewEndpoint{
		Name: c.Name, URL: c.URL, Payers: c.Payer, Types: c.Type, From: c.From, Reason: c.Reason,
	})
	if err != nil {
		return asEndpointFlagError(err)
	}
	// Only a secret goes to standard output, so that a script can't take a sentence for one.
	return a.print(added, func(p *render.Page) {
		if added.Secret == "" {
			fmt.Fprintf(a.stderr, "Nothing was changed: %[1]s has been added already. "+
				"If you lack its secret, run `settlebatch webhooks rotate %[1]s`.\n", added.Name)
			return
		}
		p.Linef("%s", added.Secret)
		fmt.Fprintf(a.stderr, "Added %s. This is its secret. Keep it now: it is not shown again.\n", added.Name)
	})
}

type webhooksUpdateCmd struct {
	endpointChangeFlags
	URL *string `placeholder:"URL" help:"Where to post each event."`
	endpointFilterFlags
	AllPayers bool `xor:"payers" help:"Send the events of every payer."`
	AllTypes  bool `xor:"types" help:"Send events of every type."`
}

func (c *webhooksUpdateCmd) Run(ctx context.Context, a *app) error {
	update := ops.EndpointUpdate{URL: c.URL, Reason: c.Reason}
	if c.Payer != nil || c.AllPayers {
		update.Payers = &c.Payer
	}
	if c.Type != nil || c.AllTypes {
		update.Types = &c.Type
	}
	return a.printEndpoint(ctx, func(service *ops.Service) (ops.WebhookEndpoint, error) {
		return service.UpdateEndpoint(ctx, a.user, c.Name, update)
	})
}

type webhooksRotateCmd struct {
	endpointChangeFlags
	Overlap time.Duration `default:"24h" help:"How long the old secret signs too, from 0s to 30d."`
}

func (c *webhooksRotateCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	rotated, err := service.RotateEndpointSecret(ctx, a.user, c.Name, c.Overlap, c.Reason)
	if err != nil {
		return asEndpointFlagError(err)
	}
	return a.print(rotated, func(p *render.Page) {
		p.Linef("%s", rotated.Secret)
		fmt.Fprintf(a.stderr, "This is the secret of %s. Keep it now: it is not shown again.\n", rotated.Name)
		if rotated.OverlapUntil.IsZero() {
			fmt.Fprintln(a.stderr, "The old one signs no more.")
		} else {
			fmt.Fprintf(a.stderr, "The old one signs too, until %s.\n", moment(&rotated.OverlapUntil))
		}
	})
}

type webhooksReplayCmd struct {
	endpointChangeFlags
	From  string    `xor:"start" required:"" placeholder:"ID" help:"All after the event of this id, or from the first."`
	Since time.Time `xor:"start" required:"" placeholder:"TIME" help:"All from this time on: 2026-12-28T14:05:00Z."`
	Event string    `xor:"start" required:"" placeholder:"ID" help:"Only this event."`
}

func (c *webhooksReplayCmd) Run(ctx context.Context, a *app) error {
	replay := ops.WebhookReplay{From: c.From, Since: c.Since, Event: c.Event, Reason: c.Reason}
	return a.printEndpoint(ctx, func(service *ops.Service) (ops.WebhookEndpoint, error) {
		return service.ReplayToEndpoint(ctx, a.user, c.Name, replay)
	})
}

type webhooksDisableCmd struct {
	endpointArg
	Reason reason `required:"" placeholder:"TEXT" help:"Why, for the audit record."`
}

func (c *webhooksDisableCmd) Run(ctx context.Context, a *app) error {
	return a.printEndpoint(ctx, func(service *ops.Service) (ops.WebhookEndpoint, error) {
		return service.DisableEndpoint(ctx, a.user, c.Name, string(c.Reason))
	})
}

type webhooksEnableCmd struct {
	endpointChangeFlags
	Skip      string `placeholder:"ID" help:"Give up this event, which the endpoint fails on. It needs a reason."`
	AcceptGap bool   `help:"Go on although the book lacks the endpoint's next events. It needs a reason."`
}

func (c *webhooksEnableCmd) Run(ctx context.Context, a *app) error {
	how := ops.Enabling{Skip: c.Skip, AcceptGap: c.AcceptGap, Reason: c.Reason}
	return a.printEndpoint(ctx, func(service *ops.Service) (ops.WebhookEndpoint, error) {
		return service.EnableEndpoint(ctx, a.user, c.Name, how)
	})
}

type webhooksRemoveCmd struct {
	endpointArg
	Reason reason `required:"" placeholder:"TEXT" help:"Why, for the audit record."`
}

func (c *webhooksRemoveCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	removed, err := service.RemoveEndpoint(ctx, a.user, c.Name, string(c.Reason))
	if err != nil {
		return err
	}
	return a.print(removed, func(p *render.Page) {
		p.Linef("Removed %s. Its position was %s.", removed.Name, removed.Position)
	})
}
