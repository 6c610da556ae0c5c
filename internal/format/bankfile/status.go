package bankfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/table"
)

var statusColumns = table.Columns{
	"batch_id": batchHeaders,
	"order_id": slices.Concat(orderHeaders, []string{"id"}),
	"status":   {"status", "status code"},
	"reason":   reasonHeaders,
	"amount":   {"amount", "total"},
	"currency": currencyHeaders,
}

// statusCodes has the words that a table may use in place of a code.
var statusCodes = map[string]string{
	"SETTLED":  "ACSC",
	"PAID":     "ACSC",
	"REJECTED": "RJCT",
	"RETURNED": "RJCT",
	"ACCEPTED": "ACCP",
	"RECEIVED": "RCVD",
	"PENDING":  "PDNG",
}

func readStatusTable(in *table.Input, o Options) ([]iso20022.Answer, error) {
	s, err := readSheet(in, o, statusColumns, "batch_id", "status")
	if err != nil {
		return nil, err
	}
	var answers []iso20022.Answer
	for _, row := range s.rows {
		a, err := s.answer(row)
		if err != nil {
			return nil, table.At(in.Name, row.Number, err)
		}
		answers = append(answers, a)
	}
	return answers, nil
}

// answer reads a row. One that names no order is about the whole batch.
func (s sheet) answer(row table.Row) (iso20022.Answer, error) {
	amount, err := s.decimal(row, "amount")
	if err != nil {
		return iso20022.Answer{}, err
	}
	word := strings.ToUpper(row.Text("status"))
	a := iso20022.Answer{
		Level:     iso20022.OrderLevel,
		MessageID: strings.ToUpper(row.Text("batch_id")),
		OrderID:   row.Text("order_id"),
		Status:    cmp.Or(statusCodes[word], word),
		Reason:    row.Text("reason"),
		Amount:    amount,
		Currency:  strings.ToUpper(row.Text("currency")),
	}
	if a.OrderID == "" {
		a.Level = iso20022.FileLevel
	}
	knownStatus := a.Meaning() != iso20022.Unknown
	hasUnknownColumns := len(row.Trimmed()) > row.Known()
	switch {
	case a.MessageID == "":
		return a, errors.New("batch_id is required, since an order can be in several batches")
	case !knownStatus:
		return a, fmt.Errorf("status %.40q is not settled, rejected, accepted, pending or a code such as ACSC",
			row.Text("status"))
	case row.Amount("amount").Negative:
		return a, fmt.Errorf("amount %.40q is below zero", row.Text("amount"))
	case !row.Has("order_id") && hasUnknownColumns:
		return a, errors.New("has no order_id column, so it would answer for the whole batch, but has other columns; " +
			"name the column of orders order_id, or remove the others")
	}
	return a, nil
}
