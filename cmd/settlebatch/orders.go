package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/alecthomas/kong"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/standing"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

type ordersCmd struct {
	Show    ordersShowCmd    `cmd:"" help:"Show one order and its history, by its id or the bank's reference."`
	List    ordersListCmd    `cmd:"" help:"List the pending orders, or those that a filter finds."`
	Cancel  ordersChangeCmd  `cmd:"" help:"Cancel an order that is in no batch."`
	Hold    ordersChangeCmd  `cmd:"" help:"Keep an order out of batches."`
	Release ordersChangeCmd  `cmd:"" help:"Let a held order go with the next cutoff."`
	Requeue ordersChangeCmd  `cmd:"" help:"Make the next attempt of a rejected order."`
	Replace ordersReplaceCmd `cmd:"" help:"Pay a corrected order instead of a rejected one."`
	Close   ordersChangeCmd  `cmd:"" help:"Decide that a rejected order is not to be paid."`
	Bulk    ordersBulkCmd    `cmd:"" help:"Cancel, hold, release or requeue all the orders that a filter finds."`
}

type orderArgs struct {
	Payer string `arg:"" help:"The payer's code."`
	ID    string `arg:"" help:"The order's id."`
}

type ordersShowCmd struct{ orderArgs }

func (c *ordersShowCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	order, err := service.OrderByAnyName(ctx, a.user, c.Payer, c.ID)
	if err != nil {
		return err
	}
	stands, err := service.OrderStanding(ctx, a.user, order)
	if err != nil {
		return err
	}
	shown := shownOrder{Story: order, Standing: stands}
	return a.print(shown, func(p *render.Page) { describeOrder(p, order, stands) })
}

// shownOrder is the JSON of "orders show".
type shownOrder struct {
	lookup.Story
	Standing standing.Order `json:"standing"`
}

func describeStanding(p *render.Page, s standing.Standing) {
	for _, sentence := range slices.Concat([]string{s.Where}, s.Why, s.Next) {
		p.Linef("%s", sentence)
	}
	p.Linef("")
}

func describeOrder(p *render.Page, o lookup.Story, stands standing.Order) {
	amount := settlement.FormatAmount(o.Amount, o.Currency)
	payee := cmp.Or(o.Payee, "a payee that is now in the archive")
	p.Linef("Order %s of %s is %s: %s to %s.", o.ID, o.Payer, o.Status, amount, payee)
	describeStanding(p, stands.Standing)
	p.Facts(
		"Tell the payee", stands.ForSupplier,
		"Why", o.ReasonText,
		"Held at intake", whyHeldAtIntake(o.Order),
		"Screened by", o.ScreenedBy,
		"Decision", decision(o.Order),
		"Can't pay now", o.WhyNotPay,
		"Replaces", o.Replaces,
		"Payee check", o.PayeeCheck,
		"Charges", o.Charges,
		"Debited as", o.BookedAs,
		"Schedule", o.Schedule,
		"Not before", o.SettleOn,
		"Batch", o.BatchID,
		"Short id", o.ShortID,
		"Bank reference", o.BankReference,
		"End-to-end id", o.EndToEndID,
		"Trace number", o.TraceNumber,
		"Reference", o.Reference,
		"Type", o.Type,
		"Account", o.PayeeAccount,
		"Agent", o.PayeeAgent,
		"Account type", o.PayeeAccountType,
		"Address", o.PayeeAddress(),
		"Creditor ref", o.CreditorReference,
		"Purpose", o.Purpose,
		"Run", o.Run,
		"Version", o.Version)
	metadata := o.Metadata.Map()
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		p.Facts("Metadata", fmt.Sprintf("%s: %q", key, metadata[key]))
	}
	for _, change := range o.AccountChanges {
		p.Linef("On %s the payee's bank sent the notification of change %s.", change.At.Format(time.DateOnly), change)
	}
	var rows [][]string
	for _, e := range o.Events {
		byOrIn := cmp.Or(e.Actor, e.Origin)
		why := cmp.Or(e.ReasonText, e.Reason)
		rows = append(rows, []string{moment(&e.At), strconv.Itoa(e.Attempt), e.What, byOrIn, why})
	}
	p.Table([]string{"WHEN", ">ATTEMPT", "WHAT", "BY OR IN", "WHY"}, rows)
}

// whyHeldAtIntake is empty for an order that intake didn't hold.
func whyHeldAtIntake(o lookup.Order) string {
	if o.HeldAtIntake == nil {
		return ""
	}
	return "because " + o.HeldAtIntake.Why
}

// decision says what has been decided about a rejected order, and is empty for any other.
func decision(o lookup.Order) string {
	switch {
	case o.Undecided:
		return "none yet; requeue, replace or close it"
	case o.ReplacedBy != "":
		return "replaced by order " + o.ReplacedBy
	case o.Ending != "":
		return "closed, not to be paid"
	default:
		return ""
	}
}

// ordersChangeCmd serves five subcommands. Each is named after its book.Action.
type ordersChangeCmd struct {
	orderArgs
	orderVersionFlag
	Reason reason `required:"" placeholder:"TEXT" help:"Why, for the audit record."`
}

func (c *ordersChangeCmd) Run(ctx context.Context, a *app, line *kong.Context) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	result, err := service.ChangeOrder(ctx, a.user, ops.OrderChange{
		Action:  book.Action(line.Selected().Name),
		Payer:   c.Payer,
		ID:      c.ID,
		Reason:  string(c.Reason),
		Version: string(c.IfVersion),
	})
	if err != nil {
		return err
	}
	o := result.Order
	return a.print(o, func(p *render.Page) {
		state := string(o.Status)
		if o.Ending != "" {
			state = decision(o)
		}
		p.Linef("Order %s of %s, attempt %d, %s %s.", o.ID, o.Payer, o.Attempt, nowOrAlready(result), state)
	})
}

func nowOrAlready(result ops.ChangedOrder) string {
	if result.Changed {
		return "is now"
	}
	return "was already"
}

type ordersReplaceCmd struct {
	orderArgs
	correctionFlags
	orderVersionFlag
	Reason reason `required:"" placeholder:"TEXT" help:"Why, for the audit record."`
}

// correctionFlags has the fields of book.Correction.
type correctionFlags struct {
	NewID        string  `required:"" placeholder:"ID" help:"Id of the corrected order. Fields left out are copied."`
	Payee        *string `placeholder:"NAME" help:"Its payee."`
	Amount       *string `placeholder:"DECIMAL" help:"Its amount, such as 1500.25."`
	Currency     *string `placeholder:"CODE" help:"Its currency; give --amount too."`
	Reference    *string `placeholder:"TEXT" help:"Its text for the payee."`
	Type         *string `placeholder:"LABEL" help:"Its type."`
	PayeeAccount *string `placeholder:"ACCOUNT" help:"Its payee's account."`
	PayeeAgent   *string `placeholder:"CODE" help:"Its payee's bank; an empty value removes it."`
	SettleOn     *string `placeholder:"DATE" help:"Its earliest date, such as 2026-12-28."`
	Schedule     *string `placeholder:"NAME" help:"Its schedule."`

	PayeeStreet       *string `placeholder:"TEXT" help:"Its payee's street and house number."`
	PayeePostcode     *string `placeholder:"CODE" help:"Its payee's postcode."`
	PayeeTown         *string `placeholder:"NAME" help:"Its payee's town."`
	PayeeCountry      *string `placeholder:"CODE" help:"Its payee's country, such as CH."`
	CreditorReference *string `placeholder:"REF" help:"Its structured reference, such as RF18539007547034."`
	Purpose           *string `placeholder:"CODE" help:"Its purpose code, such as SALA."`
	PayeeAccountType  *string `placeholder:"TYPE" help:"Its payee's kind of account: checking or savings."`

	Metadata *settlement.Metadata `placeholder:"JSON" help:"All of its metadata, as an object of texts; {} for none."`
}

func (c *ordersReplaceCmd) Run(ctx context.Context, a *app) error {
	service, err := a.book(ctx)
	if err != nil {
		return err
	}
	result, err := service.ReplaceOrder(ctx, a.user, ops.OrderReplacement{
		Payer:      c.Payer,
		ID:         c.ID,
		Reason:     string(c.Reason),
		Version:    string(c.IfVersion),
		Correction: book.Correction(c.correctionFlags),
	})
	if err != nil {
		return err
	}
	o := result.Order
	return a.print(o, func(p *render.Page) {
		p.Linef("Order %s of %s %s replaced by %s, which is %s: %s to %s.", o.Replaces, o.Payer, nowOrAlready(result),
			o.ID, o.Status, settlement.FormatAmount(o.Amount, o.Currency), o.Payee)
		p.Facts(
			"Held because", o.WhyStillHeld(),
			"Account", o.PayeeAccount,
			"Agent", o.PayeeAgent,
			"Account type", o.PayeeAccountType,
			"Address", o.PayeeAddress(),
			"Reference", o.Reference,
			"Creditor ref", o.CreditorReference,
			"Purpose", o.Purpose)
	})
}
