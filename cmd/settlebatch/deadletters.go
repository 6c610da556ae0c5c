package main

import (
	"context"
	"errors"
	"fmt"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/delivery/deadletters"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
)

type deadLettersCmd struct {
	List    deadLettersListCmd    `cmd:"" help:"Show the open dead letters, and the payers that a conflict blocks."`
	Replay  deadLettersReplayCmd  `cmd:"" help:"Send dead-lettered batches again, from the book's own bytes."`
	Release deadLettersReleaseCmd `cmd:"" help:"Release a payer that a conflict blocks."`
}

type deadLettersListCmd struct {
	All bool `help:"Show the resolved ones too."`
}

type deadLettersResult struct {
	Open    int                  `json:"open"`
	Letters []deadletters.Letter `json:"dead_letters"`
	Blocks  []consumer.Hold      `json:"holds"`
}

func (c *deadLettersListCmd) Run(ctx context.Context, a *app) error {
	service, err := a.database(ctx)
	if err != nil {
		return err
	}
	listing, err := service.DeadLetters(ctx, a.user)
	if err != nil {
		return err
	}
	result := deadLettersResult{Open: listing.Open(), Letters: []deadletters.Letter{}, Blocks: listing.Blocks}
	for _, letter := range listing.Letters {
		if c.All || letter.State != deadletters.Resolved {
			result.Letters = append(result.Letters, letter)
		}
	}
	needsPerson := result.Open > 0 || len(result.Blocks) > 0
	return a.conclude(result, needsPerson, func(p *render.Page) {
		if listing.InboxOnly {
			p.Linef("%s blocked in this inbox. For the dead letters, run this on the book's database.",
				render.Count(len(listing.Blocks), "payer is", "payers are"))
		} else {
			p.Linef("%s.", countOpenLetters(listing))
		}
		describeAdvice(p, listing)
		describeLetters(p, result.Letters)
	})
}

func countOpenLetters(listing deadletters.Listing) string {
	return render.Count(listing.Open(), "dead letter is", "dead letters are") + " open"
}

func describeAdvice(p *render.Page, listing deadletters.Listing) {
	for _, line := range listing.Advice() {
		p.Linef("%s", line)
	}
}

func describeLetters(p *render.Page, letters []deadletters.Letter) {
	var rows [][]string
	for _, l := range letters {
		place := fmt.Sprintf("%d/%d", l.Partition, l.Offset)
		cause := l.ErrorType + ": " + l.ErrorMessage
		if l.Offset < 0 {
			place = "no longer on the topic"
		}
		if l.ErrorMessage == "" {
			cause = l.Cause()
		}
		rows = append(rows, []string{l.BatchID, l.Group, string(l.State), moment(&l.Time), place, cause})
	}
	p.Table([]string{"BATCH", "GROUP", "STATE", "AT", "PARTITION/OFFSET", "ERROR"}, rows)
}

type deadLettersReplayCmd struct {
	Batches []string `arg:"" optional:"" name:"batch" help:"Ids of batches with an open dead letter."`
	All     bool     `help:"Every batch with an open dead letter that a replay can help."`
	Reason  string   `placeholder:"TEXT" help:"Why, for the audit record."`
}

func (c *deadLettersReplayCmd) Validate() error {
	named := len(c.Batches) > 0
	if named == c.All {
		return errors.New("name the batches, or pass --all")
	}
	_, err := ops.CheckOptionalReason(c.Reason)
	return asFlagError(err)
}

func (c *deadLettersReplayCmd) Run(ctx context.Context, a *app) error {
	service, err := a.bookWithKafka(ctx)
	if err != nil {
		return err
	}
	replayed, err := service.ReplayDeadLetters(ctx, a.user, c.Batches, c.Reason)
	if err != nil {
		return err
	}
	describe := func(p *render.Page) { describeReplay(p, replayed) }
	return a.conclude(replayed.Report, replayed.Report.NeedsPerson, describe)
}

func describeReplay(p *render.Page, r ops.Replayed) {
	sentAny, leftAny := len(r.Report.Batches) > 0, r.Left.Open() > 0
	if sentAny {
		describeReconcile(p, r.Report)
	}
	if leftAny {
		p.Linef("%s that a replay can't help.", countOpenLetters(r.Left))
		describeAdvice(p, r.Left)
	}
	if !sentAny && !leftAny {
		p.Linef("No dead letter is open.")
	}
}

type deadLettersReleaseCmd struct {
	Payer  payerFlag `arg:"" help:"The payer's code."`
	Group  string    `default:"settlement-files" help:"The group that blocks it."`
	Reason reason    `required:"" placeholder:"TEXT" help:"What you found."`
}

// Run needs only the group's own database, which may have no book.
func (c *deadLettersReleaseCmd) Run(ctx context.Context, a *app) error {
	service, err := a.database(ctx)
	if err != nil {
		return err
	}
	unblocking := ops.Unblocking{Group: c.Group, Payer: string(c.Payer), Reason: string(c.Reason)}
	lifted, err := service.UnblockPayer(ctx, a.user, unblocking)
	if err != nil {
		return err
	}
	return a.print(map[string]any{"released": lifted}, func(p *render.Page) {
		p.Linef("Released %s. Run `settlebatch dead-letters replay --all` for the batches that were given up "+
			"meanwhile, then `settlebatch status`: the book may have frozen it too.", c.Payer)
	})
}
