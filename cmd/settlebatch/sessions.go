package main

import (
	"context"
	"strconv"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

type sessionsCmd struct {
	List sessionsListCmd `cmd:"" help:"List who is signed in to the console."`
	End  sessionsEndCmd  `cmd:"" help:"End one session, or all of a person's."`
}

type sessionsListCmd struct {
	Person string `help:"Only the sessions of this address, name or key."`
	pageFlags
}

func (c *sessionsListCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	page, err := service.Sessions(ctx, a.user, c.Person, ops.Paging(c.pageFlags))
	if err != nil {
		return asFlagError(err)
	}
	return a.print(page, func(p *render.Page) {
		p.Linef("%s.", render.Count(len(page.Sessions), "session", "sessions"))
		sessionTable(p, page.Sessions)
		sayIfCut(p, page.Next)
	})
}

type sessionsEndCmd struct {
	ID *int64 `arg:"" optional:"" help:"The session's id, from sessions list."`
	// Person is a list because a flag that is given twice would keep only its last value.
	Person []string `sep:"none" placeholder:"PERSON" help:"End all sessions of this address, name or key."`
	Reason reason   `required:"" placeholder:"TEXT" help:"Why, for the audit record."`
}

func (c *sessionsEndCmd) Run(ctx context.Context, a *app) error {
	byID := c.ID != nil && len(c.Person) == 0
	byPerson := c.ID == nil && len(c.Person) == 1
	if !byID && !byPerson {
		return usagef("give either a session's id or one --person; `settlebatch sessions list` shows both")
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	var ended ops.EndedSessions
	if byID {
		ended, err = service.EndSession(ctx, a.user, *c.ID, string(c.Reason))
	} else {
		ended, err = service.EndSessionsOf(ctx, a.user, c.Person[0], string(c.Reason))
	}
	if err != nil {
		return asFlagError(err)
	}
	return a.print(ended, func(p *render.Page) {
		p.Linef("Ended %s.", render.Count(len(ended.Ended), "session", "sessions"))
		sessionTable(p, ended.Ended)
		p.Linef("They can sign in again, unless you take away their group at the provider and revoke their keys.")
	})
}

func sessionTable(p *render.Page, sessions []keys.ConsoleSession) {
	var rows [][]string
	for _, s := range sessions {
		rows = append(rows, []string{
			strconv.FormatInt(s.ID, 10), s.Name, string(s.Role), s.Through, moment(&s.StartedAt), moment(&s.LastSeenAt),
		})
	}
	p.Table([]string{">ID", "WHO", "ROLE", "THROUGH", "SIGNED IN", "LAST SEEN"}, rows)
}
