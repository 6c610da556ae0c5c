package main

import (
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
)

func TestEventsAreListedWithNoServeAndOverAConnectionThatOnlyReads(t *testing.T) {
	sh, f := newBookShell(t)
	readOnly := sh.with("SETTLEBATCH_DATABASE_URL=" + f.URL + "&default_transaction_read_only=on")
	f.Submit(booktest.Orders("A", "o", 2)...)
	readOnly.expect(0, "There are no such events", "events", "list")
	sh.expect(0, "order.received  A/o-1, BRL 0.01\nThere are more. Add --after ev-", "events", "list", "--limit", "1")
	readOnly.expect(0, "A/o-2, BRL 0.02", "events", "list", "--payer", "a", "--type", "Order.*")
	readOnly.expect(exitUsage, "--payer is given twice", "events", "list", "--payer", "a", "--payer", "b")

	f.Exec("delete from settlement.event_log")
	sh.expect(exitNeedsPerson, "has 0 events, and should have 2", "verify")
}
