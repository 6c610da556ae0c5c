package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/scheduler"
)

type scheduleCmd struct {
	From     string `placeholder:"TIME" help:"Start after this RFC 3339 time, or on this date in each schedule's zone."`
	Count    int    `default:"10" help:"How many cutoffs, up to 10,000."`
	Schedule string `placeholder:"NAME" help:"Only this schedule."`
}

func (c *scheduleCmd) Validate() error { return asFlagError(ops.CutoffQuery(*c).Check()) }

func (c *scheduleCmd) Run(ctx context.Context, a *app) error {
	schedules, now, err := loadSchedules(ctx, a)
	if err != nil {
		return err
	}
	query := ops.CutoffQuery(*c)
	if schedules, err = query.Choose(schedules); err != nil {
		return err
	}
	cutoffs, err := query.Cutoffs(schedules, now)
	if err != nil {
		return err
	}
	return a.print(cutoffs, func(p *render.Page) {
		describeCutoffs(p, cutoffs)
		describeRails(p, schedules)
	})
}

// loadSchedules gives the file's if it has any, and else the book's. It also gives the time that they go by.
func loadSchedules(ctx context.Context, a *app) ([]*scheduler.Schedule, time.Time, error) {
	if len(a.config.Schedules) > 0 {
		schedules, err := parseSchedules(a.config.Schedules)
		return schedules, time.Now(), err
	}
	if a.DatabaseURL == "" {
		return nil, time.Time{}, usagef("pass --config with a file that has schedules to preview them, " +
			"or set SETTLEBATCH_DATABASE_URL to see a book's")
	}
	service, err := a.book(ctx)
	if err != nil {
		return nil, time.Time{}, err
	}
	return service.Schedules(ctx, a.user)
}

func parseSchedules(definitions []scheduler.Definition) ([]*scheduler.Schedule, error) {
	var schedules []*scheduler.Schedule
	for _, definition := range definitions {
		schedule, err := scheduler.Parse(definition)
		if err != nil {
			return nil, err
		}
		schedules = append(schedules, schedule)
	}
	return schedules, nil
}

func describeCutoffs(p *render.Page, cutoffs []ops.Cutoff) {
	var rows [][]string
	for _, c := range cutoffs {
		inZone := c.Cutoff.Format("Mon 2006-01-02 15:04:05")
		rows = append(rows, []string{c.Schedule, inZone, c.Timezone, moment(&c.Cutoff)})
	}
	p.Table([]string{"SCHEDULE", "CUTOFF", "ZONE", "IN UTC"}, rows)
}

// describeRails says where each schedule's batches go, unless no schedule has a setting for that.
func describeRails(p *render.Page, schedules []*scheduler.Schedule) {
	var rows [][]string
	anyIsSet := false
	for _, schedule := range schedules {
		d := schedule.Definition()
		required := "the book's"
		if d.RequiredGroups != nil {
			required = cmp.Or(strings.Join(d.RequiredGroups, ", "), "none")
		}
		anyIsSet = anyIsSet || d.Format != "" || d.PayingGroup != "" || d.RequiredGroups != nil
		rows = append(rows, []string{d.Name, cmp.Or(d.Format, "any"), cmp.Or(d.PayingGroup, "none"), required})
	}
	if anyIsSet {
		p.Table([]string{"SCHEDULE", "FORMAT", "PAYING GROUP", "REQUIRED GROUPS"}, rows)
	}
}
