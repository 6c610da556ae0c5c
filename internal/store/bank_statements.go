package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table bank_statements has the balances of each statement. Rows are never changed.

// Chain names the statements that must follow from one another.
type Chain struct{ Account, Currency string }

// Statement is a row of bank_statements. Package bank defines its content.
type Statement struct {
	ID, FileID int64
	Content    []byte
}

// AddStatement stores a statement, and gives its id.
func AddStatement(ctx context.Context, db postgres.DB, chain Chain, lastDay string, s Statement) (int64, error) {
	return collectOne(ctx, db, pgx.RowTo[int64], `
		insert into settlement.bank_statements (file_id, account, currency, last_day, content)
		values (@file_id, @account, @currency, @last_day, @content)
		returning id`,
		Args{
			"file_id":  s.FileID,
			"account":  chain.Account,
			"currency": chain.Currency,
			"last_day": lastDay,
			"content":  s.Content,
		})
}

// StatementsSince gives a chain's statements that end on or after a day, those of the last day before it, and those
// with no date.
func StatementsSince(ctx context.Context, db postgres.DB, chain Chain, day string) ([]Statement, error) {
	const inChain = " from settlement.bank_statements where (account, currency) = (@account, @currency)"
	return collect(ctx, db, pgx.RowToStructByPos[Statement], `
		select id, file_id, content`+inChain+`
		and last_day >= (select coalesce(max(last_day), '')`+inChain+` and last_day < @day)
		union all
		select id, file_id, content`+inChain+` and last_day = ''
		and exists (select`+inChain+` and last_day > '' and last_day < @day)`,
		Args{"account": chain.Account, "currency": chain.Currency, "day": day})
}
