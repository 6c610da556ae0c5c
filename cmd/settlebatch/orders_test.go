package main

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
)

func TestListOfRejectedOrdersEmptiesAsTheyAreDecided(t *testing.T) {
	sh, f := newBookShell(t)
	f.AtNoon()
	f.Submit(booktest.Orders("A", "x", 3)...)
	f.CloseOffline()
	f.MarkDelivered("A-1")
	sh.expect(0, "", "bank", "status", sh.file("status.csv", "batch_id,status,reason\nA-1,RJCT,AC04\n"))
	expect := func(text, command string) string {
		t.Helper()
		return sh.expect(0, text, strings.Fields(command)...)
	}
	expect("REJECTED AC04 (the account is closed)", "orders list --status rejected")
	expect("none yet; requeue, replace or close it", "orders show A x-1")

	const replace = "orders replace a x-1 --new-id y-1 --payee-account 22 --reason r"
	expect("x-1 of A is now replaced by y-1, which is PENDING: BRL 0.01 to Payee of x-1.", replace)
	expect("x-1 of A was already replaced by y-1", replace)
	expect("Decision       replaced by order y-1", "orders show A x-1")
	expect("Replaces       x-1", "orders show A y-1")
	expect("is now closed, not to be paid.", "orders close A x-2 --reason r")
	expect("was already closed", "orders close A x-2 --reason r")
	list := expect("settlebatch orders close PAYER ID", "orders list --status Undecided")
	if strings.Count(list, "REJECTED AC04") != 1 || !strings.Contains(list, "x-3") {
		t.Fatalf("want only x-3 in\n%s", list)
	}

	expect("", "orders requeue A x-3 --reason r")
	expect("No order is rejected and undecided.", "orders list --status rejected")
	// Received are the three, the corrected order and the second attempt. All three still count as rejected.
	expect("A,BRL,0.00,0.10,0.00,0.06,0.00,0.04", "report --format csv")
	expect("(all),BRL,0.00,0,0.10,5,0.03,1,0.01,1,", "report --format csv --section totals")
	expect("Received includes BRL 0.03 (1 requeue) of rejected orders that were sent again.", "report")
	expect("0 differences", "verify")
}
