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

// returnWords say that a payment was made, and came back.
var returnWords = names("returned, zuruckgegeben, retourne, geretourneerd, devolvido, devuelto")

// statusCodes has the words that a table may use in place of a code. It leaves out those such as "processed" and
// "cancelled", which at some banks don't say whether money moved.
var statusCodes = meanings(map[string][]string{
	"ACSC": names("settled, paid, executed, completed, ausgefuhrt, ausgefuehrt, bezahlt, execute, paye, uitgevoerd",
		"betaald, pago, liquidado, pagado, ejecutado"),
	"RJCT": slices.Concat(returnWords, names("rejected, refused, declined, abgelehnt, abgewiesen, zuruckgewiesen",
		"rejete, refuse, afgewezen, geweigerd, rejeitado, recusado, rechazado")),
	"ACCP": names("accepted, angenommen, akzeptiert, accepte, geaccepteerd, aceito, aceptado"),
	"RCVD": names("received"),
	"PDNG": slices.Concat(pendingWords, names("in progress, processing, scheduled, in bearbeitung, ausstehend")),
})

func statusCode(cell string) string {
	return cmp.Or(statusCodes[plainWords(cell)], strings.ToUpper(cell))
}

func isStatus(cell string) bool {
	return cell != "" && iso20022.Answer{Status: statusCode(cell)}.Meaning() != iso20022.Unknown
}

func answersOf(s sheet) ([]iso20022.Answer, error) {
	var answers []iso20022.Answer
	for _, row := range withoutNotes(s.rows, "status", "batch_id", "order_id", "uetr") {
		if row.Text("status") == "" {
			if found, _ := labelOf(row); found == totalLabel || startsAsTotal(row) {
				continue
			}
		}
		a, err := s.answer(row)
		if err != nil {
			return nil, table.At(s.name, row.Number, err)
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
	a := iso20022.Answer{
		Level:     iso20022.OrderLevel,
		MessageID: strings.ToUpper(row.Text("batch_id")),
		OrderID:   row.Text("order_id"),
		TableUETR: strings.ToLower(s.whole(row).Text("uetr")),
		Status:    statusCode(row.Text("status")),
		Reason:    row.Text("reason"),
		Amount:    amount,
		Currency:  strings.ToUpper(row.Text("currency")),
		Returned:  slices.Contains(returnWords, plainWords(row.Text("status"))),
	}
	if a.OrderID == "" && a.TableUETR == "" {
		a.Level = iso20022.FileLevel
	}
	written, _ := number(row, "amount")
	switch {
	case a.Level == iso20022.FileLevel && a.MessageID == "":
		return a, errors.New("has neither a batch_id nor an order_id")
	case !isStatus(row.Text("status")):
		return a, fmt.Errorf("status %.40q is not settled, rejected, accepted, pending or a code such as ACSC",
			row.Text("status"))
	case written.Negative:
		return a, fmt.Errorf("amount %.40q is below zero", row.Text("amount"))
	case a.Level == iso20022.FileLevel && s.mayHideOrder(row):
		return a, fmt.Errorf("has no order_id column, so it would answer for the whole batch, "+
			"but has other columns: %s; try %s, or --map order_id= if none has orders",
			listColumns(s.layout.header), s.adviser().flagsFor("order_id"))
	}
	return a, nil
}

// mayHideOrder reports whether a row could name an order in a column that we don't read.
func (s sheet) mayHideOrder(row table.Row) bool {
	if row.Has("order_id") || s.given.leavesOut("order_id") {
		return false
	}
	for i, cell := range row.Cells {
		if cell != "" && !usesColumn(s.layout.digested, i) {
			return true
		}
	}
	return false
}
