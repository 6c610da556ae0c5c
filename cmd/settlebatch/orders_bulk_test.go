package main

import (
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
)

func TestBulkCommandTakesItsIDsFromAFileAndRefusesAnUnclearFilter(t *testing.T) {
	sh := newShell(t)
	f := booktest.New(t)
	sh = sh.with("SETTLEBATCH_DATABASE_URL=" + f.URL)
	f.Submit(booktest.Order("A", "1,a", 100), booktest.Order("A", "2", 200), booktest.Order("A", "3", 400))
	hold := func(flags ...string) []string {
		return append([]string{"orders", "bulk", "hold", "--reason=why", "--payer=a"}, flags...)
	}

	sh.expect(exitUsage, "--payer is given twice", hold("--payer=b")...)
	sh.expect(exitUsage, "--if-version is blank", hold("--if-version=")...)
	sh.expect(exitFailed, "has no ids", hold("--ids-file", sh.file("blank.txt", "\r\n"))...)
	sh.expect(exitFailed, "pass --partial", hold("--id=2", "--id=4")...)
	sh.expect(0, "Held 2 orders: BRL 3.00.", hold("--ids-file", sh.file("ids.txt", "\ufeff1,a\r\n\r\n 2\r\n"))...)
	f.Expect("3", "select id from settlement.orders where status = 'PENDING'")
}
