package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/settlement/book"
)

type ordersBulkCmd struct {
	Cancel  bulkChangeCmd `cmd:"" help:"Cancel the orders that a filter finds."`
	Hold    bulkChangeCmd `cmd:"" help:"Keep the orders that a filter finds out of batches."`
	Release bulkChangeCmd `cmd:"" help:"Let the held orders that a filter finds go with the next cutoff."`
	Requeue bulkChangeCmd `cmd:"" help:"Make the next attempt of the rejected orders that a filter finds."`
}

// setFlags say how to change many orders.
type setFlags struct {
	Reason    string  `placeholder:"TEXT" help:"Why, for the audit record. Required, unless this is a dry run."`
	DryRun    bool    `help:"Say what would happen, and change nothing."`
	IfVersion *string `placeholder:"VERSION" help:"Refuse if the orders have changed since the dry run that gave this."`
	Partial   bool    `help:"Change the others, even if some orders are in a batch or can't be changed."`
}

// change takes the action from the name of the subcommand. It needs no connection.
func (f setFlags) change(line *kong.Context) (ops.SetChange, error) {
	change := ops.SetChange{
		Action: book.Action(line.Selected().Name), Reason: f.Reason, Partial: f.Partial, DryRun: f.DryRun,
	}
	if f.IfVersion != nil {
		if change.Version = strings.TrimSpace(*f.IfVersion); change.Version == "" {
			return change, usagef("--if-version is blank; give the one that the dry run gave, or leave it out")
		}
	}
	if _, err := ops.CheckReason(f.Reason); err != nil && !f.DryRun {
		return change, asFlagError(err)
	}
	return change, nil
}

// runsChangeCmd serves four subcommands. Each is named after its book.Action.
type runsChangeCmd struct {
	ID string `arg:"" name:"run" help:"The run's id."`
	setFlags
}

func (c *runsChangeCmd) Run(ctx context.Context, a *app, line *kong.Context) error {
	change, err := c.change(line)
	if err != nil {
		return err
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	answer, err := service.ChangeRun(ctx, a.user, c.ID, change)
	return a.printSet(answer, err)
}

// bulkChangeCmd serves four subcommands too.
type bulkChangeCmd struct {
	setFlags
	filterFlags `group:"Filter"`
	IDsFile     *string `name:"ids-file" group:"Filter" placeholder:"FILE" help:"A text file with an id on each line."`
}

// filterFlags has the fields of ops.SetFilter.
type filterFlags struct {
	Payer        *string  `placeholder:"CODE" help:"Of this payer."`
	Run          *string  `placeholder:"RUN" help:"Of this run."`
	Batch        *string  `placeholder:"ID" help:"In this batch."`
	Status       *string  `placeholder:"STATUS" help:"${statuses=pending, held, cancelled, or rejected and undecided.}"`
	Currency     *string  `placeholder:"CODE" help:"In this currency."`
	Schedule     *string  `placeholder:"NAME" help:"Of this schedule."`
	Payee        *string  `placeholder:"NAME" help:"To this payee."`
	Account      *string  `placeholder:"ACCOUNT" help:"To this account."`
	Reference    *string  `placeholder:"TEXT" help:"With this reference."`
	MinAmount    *string  `placeholder:"DECIMAL" help:"Of at least this amount; give --currency too."`
	MaxAmount    *string  `placeholder:"DECIMAL" help:"Of at most this amount; give --currency too."`
	ReceivedFrom *string  `placeholder:"DATE" help:"Received on this day or later."`
	ReceivedTo   *string  `placeholder:"DATE" help:"Received on this day or earlier."`
	HeldFor      *string  `placeholder:"REASON" help:"That intake held for this reason, such as duplicate."`
	ReasonCode   *string  `placeholder:"CODE" help:"That the bank rejected with this code, such as AM04."`
	IDs          []string `name:"id" sep:"none" placeholder:"ID" help:"With this id; repeatable. Give --payer too."`
}

func (c *bulkChangeCmd) Run(ctx context.Context, a *app, line *kong.Context) error {
	change, err := c.change(line)
	if err != nil {
		return err
	}
	if err := refuseRepeatedFlags(line); err != nil {
		return err
	}
	filter := ops.SetFilter(c.filterFlags)
	if c.IDsFile != nil {
		ids, err := readIDs(a, *c.IDsFile)
		if err != nil {
			return err
		}
		filter.IDs = append(filter.IDs, ids...)
	}
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	answer, err := service.ChangeOrders(ctx, a.user, filter, change)
	return a.printSet(answer, asFlagError(ops.NameIDsSingly(err)))
}

// refuseRepeatedFlags keeps "--payer A --payer B" from quietly leaving A's orders to be paid.
func refuseRepeatedFlags(line *kong.Context) error {
	given := map[*kong.Flag]bool{}
	for _, step := range line.Path {
		if step.Flag == nil || step.Flag.Group == nil || step.Flag.IsSlice() {
			continue
		}
		if given[step.Flag] {
			return usagef("--%s is given twice; a filter takes one, so run the command once for each", step.Flag.Name)
		}
		given[step.Flag] = true
	}
	return nil
}

// readIDs gives the lines of a file that are not blank. An id may have commas and quotes, so it is not read as CSV.
func readIDs(a *app, path string) (ids []string, err error) {
	in, err := savingFlags{}.input(a, path)
	if err != nil {
		return nil, err
	}
	text, err := in.Text()
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(text) {
		if id := strings.TrimSpace(line); id != "" {
			ids = append(ids, id)
		}
		if len(ids) > book.MaxSetOrders {
			break // That is enough for the operation to refuse.
		}
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("%s has no ids; write one on each line", path)
	}
	return ids, nil
}

// printSet prints an answer, also when it comes with a refusal.
func (a *app) printSet(answer ops.SetAnswer, err error) error {
	if refusal, ok := errors.AsType[*ops.SetRefusedError](err); ok {
		return cmp.Or(a.print(refusal.Answer, setPage{refusal.Answer}.describe), err)
	}
	if err != nil {
		return err
	}
	return a.print(answer, setPage{answer}.describe)
}
