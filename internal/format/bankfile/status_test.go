package bankfile_test

import (
	"testing"

	"example.com/settlebatch/internal/format/bankfile"
)

func TestStatusTablesGiveTheirAnswers(t *testing.T) {
	for content, want := range map[string]string{
		"batch_id,status\na-1,settled":                                    "A-1 ACSC",
		"Batch,Order,Status,Reason\nA-1,P1,returned,AC04\nA-1,P2,pdng,":   "A-1 P1 RJCT AC04; A-1 P2 PDNG",
		"Ende-zu-Ende-Referenz;Status;Betrag\nP1;Ausgeführt;1.250,50":     "P1 ACSC 1250.50",
		"order id,status,amount\nP1,paid,2\nTotal,,2\nExported on Monday": "P1 ACSC 2",
	} {
		expect(t, read(t, bankfile.StatusReport, content, bankfile.Options{}), want)
	}
}

func TestOrdersRejectionIsNotTakenForItsBatchs(t *testing.T) {
	const content = "batch,txn,status\nA-1,x,rejected"
	expectRefusal(t, bankfile.StatusReport, content, bankfile.Options{}, "try --map order_id=txn")
	expect(t, read(t, bankfile.StatusReport, content, mapped("", "order_id=txn")), "A-1 x RJCT")
	expect(t, read(t, bankfile.StatusReport, content, mapped("", "order_id=")), "A-1 RJCT")
	const withEmptyCell = "batch,txn,status,reason\nA-1,x,rejected,"
	expectRefusal(t, bankfile.StatusReport, withEmptyCell, bankfile.Options{}, "try --map order_id=txn")
}

func TestStatusInDoubtIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		"order id,status\nP1,processed":      `row 2: status "processed" is not settled, rejected`,
		"order id,status\nP1,\nP2,paid":      `row 2: status "" is not settled, rejected`,
		"order id,status\n,paid":             "row 2: has neither a batch_id nor an order_id",
		"order id,status,amount\nP1,paid,-2": `row 2: amount "-2" is below zero`,
	} {
		expectRefusal(t, bankfile.StatusReport, content, bankfile.Options{}, want)
	}
}
