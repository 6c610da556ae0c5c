package admission

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/latin"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

const (
	// A notification that corrects none of an order's fields can't be seen to be dealt with, so it warns for this long.
	// That takes in the next order of a monthly run.
	otherChangeWarnsFor = 60 * 24 * time.Hour
	// achNameLength is how much of a payee's name an ACH file has.
	achNameLength = 22
)

// Accepted is an order with the time at which the book took it.
type Accepted struct {
	Order      *settlement.Order
	ReceivedAt time.Time
}

// Warnings has a text for each of the orders, which is empty unless the order lacks a correction that the payee's bank
// has asked for. A text may quote an account, so it must not be logged.
//
// Only the notifications that the book had read by ReceivedAt count, so a repeat gets the warning that the order got.
func Warnings(ctx context.Context, db postgres.DB, orders []Accepted) ([]string, error) {
	return WarningsFrom(ctx, db, store.ReadAccountChanges, orders)
}

// ChangesReader is store.ReadAccountChanges, or its like for a submitter's role.
type ChangesReader func(context.Context, postgres.DB, []store.ACHAccount) (store.ChangesByAccount, error)

// WarningsFrom is Warnings with a given reader.
func WarningsFrom(ctx context.Context, db postgres.DB, read ChangesReader, orders []Accepted) ([]string, error) {
	warnings := make([]string, len(orders))
	accounts := map[store.ACHAccount]bool{}
	for _, accepted := range orders {
		if account := accountOf(accepted.Order); account.RoutingNumber != "" && account.Account != "" {
			accounts[account] = true
		}
	}
	if len(accounts) == 0 {
		return warnings, nil
	}
	changes, err := read(ctx, db, slices.Collect(maps.Keys(accounts)))
	if err != nil {
		return nil, fmt.Errorf("read the notifications of change: %w", err)
	}
	for i, accepted := range orders {
		warnings[i] = warning(accepted, changes[accountOf(accepted.Order)])
	}
	return warnings, nil
}

func accountOf(order *settlement.Order) store.ACHAccount {
	typed := store.ACHAccount{Payer: order.Payer, RoutingNumber: order.PayeeAgent, Account: order.PayeeAccount}
	return typed.Normalize()
}

// warning takes the changes to the order's account, the latest first.
func warning(accepted Accepted, changes []store.NotedChange) string {
	var sentences []string
	// Of two corrections to one field, the later holds.
	corrected := map[string]bool{}
	for _, change := range changes {
		if change.NotedAt.After(accepted.ReceivedAt) {
			continue
		}
		corrections := correctionsOf(change.AccountChange, accepted.Order)
		var lacking []string
		for _, c := range corrections {
			if !c.isMade && !corrected[c.field] {
				lacking = append(lacking, fmt.Sprintf("%s should be %s", c.field, c.value))
			}
			corrected[c.field] = true
		}
		notice := fmt.Sprintf("the payee's bank sent the notification of change %s (%s)", change.Code, change.Meaning)
		switch {
		case len(lacking) > 0:
			sentences = append(sentences, notice+": "+strings.Join(lacking, " and "))
		case len(corrections) == 0 && accepted.ReceivedAt.Sub(change.NotedAt) < otherChangeWarnsFor:
			sentences = append(sentences, notice+" about this account")
		}
	}
	return strings.Join(sentences, "; ")
}

// correction is a value that the bank wants in a field. isMade is true if the order has it.
type correction struct {
	field, value string
	isMade       bool
}

// correctionsOf takes a change to the order's own account and routing number.
func correctionsOf(c store.AccountChange, order *settlement.Order) []correction {
	accountType := cmp.Or(order.PayeeAccountType, settlement.Checking)
	all := []correction{
		{"payee_account", c.CorrectedAccount, c.CorrectedAccount == c.Account},
		{"payee_agent", c.CorrectedRoutingNumber, c.CorrectedRoutingNumber == c.RoutingNumber},
		{"payee_account_type", c.CorrectedAccountType, c.CorrectedAccountType == accountType},
		{"payee", c.CorrectedName, nameInFile(c.CorrectedName) == nameInFile(order.Payee)},
	}
	return slices.DeleteFunc(all, func(each correction) bool { return each.value == "" })
}

// nameInFile is what the payee's bank sees of a name, in upper case.
func nameInFile(name string) string {
	spelled, _ := latin.ASCII(name) // What has no spelling is in no file either.
	spelled = strings.ToUpper(strings.Join(strings.Fields(spelled), " "))
	return strings.TrimSpace(spelled[:min(len(spelled), achNameLength)])
}
