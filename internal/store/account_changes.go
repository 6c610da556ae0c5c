package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/nacha"
	"example.com/settlebatch/internal/infra/postgres"
)

// The table account_changes has the ACH notifications of change that the bank has sent. They move no money. Intake
// reads them to warn of an order that still has the old details.

// ACHAccount is a payee's account, as one payer has sent money to it.
type ACHAccount struct {
	Payer                  string
	RoutingNumber, Account string
}

// Normalize gives the form that is stored and compared.
func (a ACHAccount) Normalize() ACHAccount {
	a.RoutingNumber = nacha.Number(a.RoutingNumber)
	a.Account = nacha.Number(a.Account)
	return a
}

// AccountChange is one notification of change.
type AccountChange struct {
	// Payer, RoutingNumber and Account are those of the order that the bank answers. A routing number has nine digits.
	Payer                  string
	RoutingNumber, Account string
	// Code is like C01, and Meaning says it in words. Neither may quote an account.
	Code, Meaning string
	// Each correction is empty unless the bank gave it. The account type is settlement.Checking or settlement.Savings.
	CorrectedAccount       string
	CorrectedRoutingNumber string
	CorrectedAccountType   string
	CorrectedName          string
	// FileID is the row of bank_files that it came in.
	FileID int64
}

// AddAccountChanges stores those of the changes that the book doesn't have yet, from whatever file.
func AddAccountChanges(ctx context.Context, db postgres.DB, changes []AccountChange) error {
	if len(changes) == 0 {
		return nil
	}
	text := func(of func(*AccountChange) string) []string { return column(changes, of) }
	_, err := db.Exec(ctx, `
		insert into settlement.account_changes (
			payer, routing_number, account, code, meaning,
			corrected_account, corrected_routing_number, corrected_account_type, corrected_name, file_id)
		select * from unnest(
			@payers::text[], @routing_numbers::text[], @accounts::text[], @codes::text[], @meanings::text[],
			@new_accounts::text[], @new_routing_numbers::text[], @new_types::text[], @new_names::text[],
			@file_ids::bigint[])
		on conflict on constraint account_change_once do nothing`,
		Args{
			"payers":              text(func(c *AccountChange) string { return c.Payer }),
			"routing_numbers":     text(func(c *AccountChange) string { return nacha.Number(c.RoutingNumber) }),
			"accounts":            text(func(c *AccountChange) string { return nacha.Number(c.Account) }),
			"codes":               text(func(c *AccountChange) string { return c.Code }),
			"meanings":            text(func(c *AccountChange) string { return c.Meaning }),
			"new_accounts":        text(func(c *AccountChange) string { return nacha.Number(c.CorrectedAccount) }),
			"new_routing_numbers": text(func(c *AccountChange) string { return c.CorrectedRoutingNumber }),
			"new_types":           text(func(c *AccountChange) string { return c.CorrectedAccountType }),
			"new_names":           text(func(c *AccountChange) string { return c.CorrectedName }),
			"file_ids":            column(changes, func(c *AccountChange) int64 { return c.FileID }),
		})
	return err
}

// NotedChange is an AccountChange with the time at which the book first read it.
type NotedChange struct {
	AccountChange
	NotedAt time.Time
}

// ChangesByAccount has each account's changes, the latest first.
type ChangesByAccount map[ACHAccount][]NotedChange

// ReadAccountChanges takes accounts that are normalized, with none listed twice.
func ReadAccountChanges(ctx context.Context, db postgres.DB, accounts []ACHAccount) (ChangesByAccount, error) {
	return readAccountChanges(ctx, db, accounts, `
		unnest(@payers::text[], @routing_numbers::text[], @accounts::text[]) k (payer, routing_number, account),
		lateral (
			select * from settlement.account_changes
			where (payer, routing_number, account) = (k.payer, k.routing_number, k.account) offset 0) c`)
}

// ReadSubmittersAccountChanges is ReadAccountChanges for a submitter's role.
func ReadSubmittersAccountChanges(
	ctx context.Context, db postgres.DB, accounts []ACHAccount,
) (ChangesByAccount, error) {
	const from = "settlement.submitter_account_changes(@payers, @routing_numbers, @accounts) c"
	return readAccountChanges(ctx, db, accounts, from)
}

// readAccountChanges takes SQL that calls the accounts' changes c.
func readAccountChanges(
	ctx context.Context, db postgres.DB, accounts []ACHAccount, from string,
) (ChangesByAccount, error) {
	changes, err := collect(ctx, db, pgx.RowToStructByPos[NotedChange], `
		select c.payer, c.routing_number, c.account, code, meaning,
		       corrected_account, corrected_routing_number, corrected_account_type, corrected_name, file_id, noted_at
		from `+from+`
		order by c.id desc`,
		Args{
			"payers":          column(accounts, func(a *ACHAccount) string { return a.Payer }),
			"routing_numbers": column(accounts, func(a *ACHAccount) string { return a.RoutingNumber }),
			"accounts":        column(accounts, func(a *ACHAccount) string { return a.Account }),
		})
	byAccount := ChangesByAccount{}
	for _, c := range changes {
		account := ACHAccount{Payer: c.Payer, RoutingNumber: c.RoutingNumber, Account: c.Account}
		byAccount[account] = append(byAccount[account], c)
	}
	return byAccount, err
}

// QueueAnyAccountChange finds out whether the book has a change at all.
func QueueAnyAccountChange(batch *pgx.Batch, found *bool) {
	batch.Queue("select exists (select from settlement.account_changes)").QueryRow(scanInto(found))
}
