package bankfile

import (
	"cmp"
	"fmt"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/settlement"
)

var statementColumns = table.Columns{
	"account":   {"account", "iban"},
	"date":      {"booking date", "date", "transaction date", "value date"},
	"amount":    {"amount"},
	"debit":     {"debit", "debit amount", "money out", "paid out"},
	"credit":    {"credit", "credit amount", "money in", "paid in"},
	"direction": {"direction", "credit debit", "credit/debit", "debit/credit", "cdtdbtind", "d/c", "dc", "dr/cr"},
	"currency":  currencyHeaders,
	"balance":   {"balance", "running balance"},
	"type":      {"type"},
	"status":    {"status", "state"},
	"batch_id":  batchHeaders,
	"order_id":  orderHeaders,
	"reference": {"reference", "ref"},
	"text":      {"description", "details", "narrative"},
	"bank_ref":  {"bank reference", "bank ref"},
	"reason":    reasonHeaders,
}

// readStatementTable gives a statement for each account and currency, in the order that they first appear.
func readStatementTable(in *table.Input, o Options) ([]iso20022.Statement, error) {
	s, err := readSheet(in, o, statementColumns, "amount|debit", "reference|batch_id|order_id|text")
	if err != nil {
		return nil, err
	}
	type key struct{ account, currency string }
	var keys []key
	lines := map[key][]line{}
	directionKnown := o.Debits != ""
	for _, row := range s.rows {
		l, err := s.line(row, o)
		if err != nil {
			return nil, table.At(in.Name, row.Number, err)
		}
		k := key{row.Text("account"), l.Amount.Currency}
		if lines[k] == nil {
			keys = append(keys, k)
		}
		lines[k] = append(lines[k], l)
		directionKnown = directionKnown || l.showsDirection
	}

	var statements []iso20022.Statement
	for _, k := range keys {
		statement := assemble(lines[k])
		statement.Account = k.account
		statement.Currency = k.currency
		// With the wrong sign the entries wouldn't lead from one balance to the next. One row has only one balance.
		balancesCheckIt := statement.Opening != nil && len(lines[k]) > 1
		if len(statement.Entries) > 0 && !directionKnown && !balancesCheckIt {
			return nil, fmt.Errorf("%s: no amount has a sign, so they could be debits or credits; "+
				"pass --debits positive or --debits negative", in.Name)
		}
		statements = append(statements, statement)
	}
	return statements, nil
}

// assemble takes the balances from labelled rows, or else from a running balance.
func assemble(lines []line) (s iso20022.Statement) {
	var booked []line
	for _, l := range lines {
		switch l.label {
		case openingLabel:
			s.Opening = cmp.Or(s.Opening, l.balance)
		case closingLabel:
			s.Closing = l.balance
		default:
			s.Entries = append(s.Entries, l.Entry)
			if l.Booked {
				booked = append(booked, l)
			}
		}
	}
	opening, closing := endsOfRunningBalance(booked)
	s.Opening = cmp.Or(s.Opening, opening)
	s.Closing = cmp.Or(s.Closing, closing)
	return s
}

// endsOfRunningBalance gives nil for both if the first or the last line has no balance.
func endsOfRunningBalance(lines []line) (opening, closing *settlement.Money) {
	if len(lines) == 0 {
		return nil, nil
	}
	oldest, newest := lines[0], lines[len(lines)-1]
	if oldest.balance == nil || newest.balance == nil {
		return nil, nil
	}
	if isNewestFirst(lines) {
		oldest, newest = newest, oldest
	}
	return &settlement.Money{Minor: oldest.balanceBefore(), Currency: oldest.Amount.Currency}, newest.balance
}

// isNewestFirst goes by the first two lines. The first must have a balance.
func isNewestFirst(lines []line) bool {
	if len(lines) < 2 || lines[1].balance == nil {
		return false
	}
	runsDown := lines[1].balanceBefore() == lines[0].balance.Minor
	runsUp := lines[0].balanceBefore() == lines[1].balance.Minor
	return runsUp && !runsDown
}
