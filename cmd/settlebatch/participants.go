package main

import (
	"context"
	"fmt"
	"slices"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/intake/participants"
	"example.com/settlebatch/internal/ops"
)

type participantsCmd struct {
	Load    participantsLoadCmd    `cmd:"" help:"Add or update participants from a file. Then only they can pay."`
	List    participantsListCmd    `cmd:"" help:"Show the directory."`
	Suspend participantsSuspendCmd `cmd:"" help:"Refuse a participant's new orders."`
	Resume  participantsResumeCmd  `cmd:"" help:"Take a suspended participant's orders again."`
}

type participantsLoadCmd struct {
	File string `arg:"" help:"CSV or XLSX file with code, and name, account, agent, status, an address or company_id."`
	savingFlags
	DryRun bool   `help:"Show what the file says, and store nothing. Needs no services."`
	Reason string `placeholder:"TEXT" help:"Why, for the audit record and for whoever approves a change of account."`
}

func (c *participantsLoadCmd) Run(ctx context.Context, a *app) error {
	in, err := c.input(a, c.File)
	if err != nil {
		return err
	}
	file, err := participants.Read(in)
	if err != nil {
		return err
	}
	if c.DryRun {
		warnOfLeftOutColumns(a, file)
		fmt.Fprintln(a.stderr, "This dry run stores nothing, and doesn't compare the file with the book.")
		return printParticipants(a, file.Participants)
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	loaded, err := service.LoadParticipantsWithReason(ctx, a.user, file, c.Reason)
	if err != nil {
		return err
	}
	warnOfLeftOutColumns(a, file)
	return a.print(loaded, func(p *render.Page) {
		p.Linef("Added %s, changed %s, and left %s alone. Only the directory's participants can pay.",
			render.Count(loaded.Added, "participant", "participants"),
			render.Number(loaded.Changed),
			render.Number(loaded.Unchanged))
	})
}

func warnOfLeftOutColumns(a *app, file participants.File) {
	if file.LeftOut != nil {
		fmt.Fprintf(a.stderr, "Take care: %v.\nThe columns for an address, a company id and a routing number are left "+
			"out. A book with a sepa or nacha schedule refuses this file.\n", file.LeftOut)
	}
}

type participantsListCmd struct{}

func (participantsListCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	all, err := service.Participants(ctx, a.user)
	if err != nil {
		return err
	}
	return printParticipants(a, all)
}

func printParticipants(a *app, all []participants.Participant) error {
	return a.print(map[string]any{"participants": all}, func(p *render.Page) {
		if len(all) == 0 {
			p.Linef("There is no directory, so any payer is taken.")
		}
		header := []string{"CODE", "NAME", "ACCOUNT", "AGENT", "STATUS"}
		needsMore := func(x participants.Participant) bool { return x.CompanyID != "" || addressOf(x) != "" }
		if slices.ContainsFunc(all, needsMore) {
			header = append(header, "COMPANY ID", "ADDRESS")
		}
		var rows [][]string
		for _, x := range all {
			status := "active"
			if x.Suspended {
				status = "suspended"
			}
			row := []string{x.Code, x.Name, x.Account, x.Agent, status, x.CompanyID, addressOf(x)}
			rows = append(rows, row[:len(header)])
		}
		p.Table(header, rows)
	})
}

func addressOf(p participants.Participant) string {
	return render.Address(p.Street, p.Postcode, p.Town, p.Country)
}

type suspensionArgs struct {
	Code   payerFlag `arg:"" help:"The participant's code."`
	Reason reason    `required:"" placeholder:"TEXT" help:"Why, for the audit record."`
}

type participantsSuspendCmd struct{ suspensionArgs }

func (c *participantsSuspendCmd) Run(ctx context.Context, a *app) error {
	return setSuspension(ctx, a, ops.Suspension{Payer: string(c.Code), Suspended: true, Reason: string(c.Reason)})
}

type participantsResumeCmd struct{ suspensionArgs }

func (c *participantsResumeCmd) Run(ctx context.Context, a *app) error {
	return setSuspension(ctx, a, ops.Suspension{Payer: string(c.Code), Suspended: false, Reason: string(c.Reason)})
}

func setSuspension(ctx context.Context, a *app, suspension ops.Suspension) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	participant, err := service.SetSuspension(ctx, a.user, suspension)
	if err != nil {
		return err
	}
	return a.print(participant, func(p *render.Page) {
		if participant.Suspended {
			p.Linef("Suspended %s. The orders that it has given are still paid, unless you hold them.",
				participant.Code)
		} else {
			p.Linef("Resumed %s.", participant.Code)
		}
	})
}
