package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/ops"
)

type eventsCmd struct {
	List eventsListCmd `cmd:"" help:"List events, the oldest first."`
	Show eventsShowCmd `cmd:"" help:"Show one event, with all its data."`
}

type eventsListCmd struct {
	After  string   `aliases:"cursor" placeholder:"ID" help:"Start after this event, or after the latest with 'now'."`
	Payer  string   `group:"Filter" placeholder:"CODE" help:"Only this payer's."`
	Type   []string `group:"Filter" placeholder:"TYPE" help:"Only these, such as order.settled or batch."`
	Limit  int      `default:"50" help:"How many on a page, up to 10,000."`
	Follow bool     `help:"Go on as events happen, until stopped. With --json, each is one line."`
}

// followEvery is how often --follow asks again once it has read all.
const followEvery = 500 * time.Millisecond

func (c *eventsListCmd) Run(ctx context.Context, a *app, line *kong.Context) error {
	if err := refuseRepeatedFlags(line); err != nil {
		return err
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	filter := ops.EventFilter{After: c.After, Payer: c.Payer, Types: c.Type, Limit: c.Limit}
	if c.Follow {
		return followEvents(ctx, a, service, filter)
	}
	page, err := service.Events(ctx, a.user, filter)
	if err != nil {
		return err
	}
	rows, err := eventRows(page.Events)
	if err != nil {
		return err
	}
	return a.print(page, func(p *render.Page) {
		p.Table([]string{"ID", "WHEN", "TYPE", "ABOUT"}, rows)
		switch {
		case page.More:
			p.Linef("There are more. Add --after %s for the next page, or --follow for all.", page.Next)
		case len(rows) == 0:
			p.Linef("There are no such events. Add --follow to wait for some.")
		}
	})
}

func followEvents(ctx context.Context, a *app, service *ops.Service, filter ops.EventFilter) error {
	for {
		page, err := service.Events(ctx, a.user, filter)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // Being stopped is how it ends.
		}
		if err != nil {
			return err
		}
		if err := printEventLines(a, page.Events); err != nil {
			return err
		}
		filter.After = page.Next.String()
		if !page.More {
			select {
			case <-time.After(followEvery):
			case <-ctx.Done():
			}
		}
	}
}

func printEventLines(a *app, list []events.Event) error {
	if a.JSON {
		encoder := json.NewEncoder(a.stdout)
		for _, event := range list {
			if err := encoder.Encode(event); err != nil {
				return err
			}
		}
		return nil
	}
	rows, err := eventRows(list)
	if err != nil {
		return err
	}
	return writePage(a.stdout, func(p *render.Page) {
		for _, row := range rows {
			p.Linef("%s  %s  %-18s  %s", row[0], row[1], row[2], row[3])
		}
	})
}

func eventRows(list []events.Event) ([][]string, error) {
	var rows [][]string
	for _, event := range list {
		about, err := event.About()
		if err != nil {
			return nil, fmt.Errorf("event %s: %w", event.ID, err)
		}
		rows = append(rows, []string{event.ID.String(), moment(&event.Timestamp), string(event.Type), about})
	}
	return rows, nil
}

type eventsShowCmd struct {
	ID string `arg:"" help:"The event's id."`
}

func (c *eventsShowCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	event, err := service.Event(ctx, a.user, c.ID)
	if err != nil {
		return err
	}
	about, err := event.About()
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(event.Data, "", "  ")
	if err != nil {
		return err
	}
	return a.print(event, func(p *render.Page) {
		p.Linef("%s at %s: %s", event.Type, moment(&event.Timestamp), about)
		for line := range strings.SplitSeq(string(data), "\n") {
			p.Linef("%s", line)
		}
	})
}
