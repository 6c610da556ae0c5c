package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/intake/importer"
	"example.com/settlebatch/settlement/book"
)

const header = "id,payer,payee,amount,currency\n"

func TestImportStoresAllRowsOrNone(t *testing.T) {
	sh, f := newBookShell(t)
	// The bad row comes after a first chunk has been sent to the database.
	var rows strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&rows, "%d,A,B,0.01,BRL\n", i)
	}
	file := sh.file("o.csv", header+rows.String()+"bad,A,B,-1.00,BRL\n")
	sh.expect(1, "o.csv, row 10003: amount", "import", file)
	f.Expect("0", "select count(*) from settlement.orders")

	sh.expectJSON([]string{"new", "10001", "invalid", "1", "totals", "[map[currency:BRL orders:10001 total:100.01]]"},
		"import", file, "--skip-invalid")
	sh.expectJSON([]string{"new", "0", "duplicates", "10001"}, "import", file, "--skip-invalid")
	sh.expect(1, "row 3: order \"7\" of payer A was already given with another amount", "import", "--skip-invalid",
		sh.file("o.csv", header+"new,A,B,1.00,BRL\n7,A,B,0.02,BRL\n"))
	f.Expect("10001 100.01", "select count(*), sum(amount) from settlement.orders")
}

func TestPrefixStaysBoundToItsRows(t *testing.T) {
	sh, f := newBookShell(t)
	args := func(content string) []string {
		return []string{"import", sh.file("o.csv", content), "--payer", "A", "--currency", "BRL", "--id-prefix", "DEC"}
	}
	sh.expect(0, "Stored 2 orders", args("payee,amount\nB,1.00\nB,1.00\n")...)
	sh.expect(0, "Stored no new order", args("Payee;Amount\r\nB;1,00\r\n\r\nB;1,00\r\n")...)
	sh.expect(1, "--id-prefix DEC already stands for other rows", args("payee,amount\nB,1.00\nB,1.00\nB,1.00\n")...)
	f.Expect("DEC-1, DEC-2", "select id from settlement.orders order by id")
}

func TestDryRunNeedsNoServicesAndSeesAConflict(t *testing.T) {
	sh := newShell(t)
	const rows = header + "1,A,B,1.50,BRL\n2,A,B,300,JPY\n1,A,B,1.50,BRL\n"
	sh.expect(0, "Read 2 orders, BRL 1.50 and JPY 300 in all.", "import", "--dry-run", sh.file("o.csv", rows))
	sh.expect(1, "row 5: order \"2\"", "import", "--dry-run", sh.file("o.csv", rows+"2,A,B,301,JPY\n"))
	sh.expect(1, "no orders", "import", "--dry-run", sh.file("o.csv", header))
}

func TestImportNamesTheRepeatsThatWillNotBePaid(t *testing.T) {
	sh, f := newBookShell(t)
	var rows strings.Builder
	for i := range 10_110 {
		fmt.Fprintf(&rows, "%d,A,B,0.01,BRL\n", i)
	}
	sh.expect(0, "Stored 10,110 orders", "import", sh.file("o.csv", header+rows.String()))
	// One is in the first chunk, and the others are in the second.
	f.Must(f.Do(book.Hold, "A", "7"))
	f.Exec("update settlement.order_records set withdrawn = 'CANCELLED' where id::int > 10007")

	again := []string{"import", "--skip-invalid", sh.file("o.csv", header+"bad,A,B,0,BRL\n"+rows.String())}
	const first = "103 rows will not be paid at all:\n  row 10: order 7 of A is held; to pay it, release it\n" +
		"  row 10011: order 10008 of A is cancelled"
	if out := sh.expect(0, first, again...); !strings.Contains(out, "\n  and 3 more\n") {
		t.Fatal(out)
	}
	var unpaid struct {
		Count int                  `json:"unpaid"`
		Rows  []importer.UnpaidRow `json:"unpaid_rows"`
	}
	f.Must(json.Unmarshal([]byte(sh.expect(0, "", append(again, "--json")...)), &unpaid))
	if last := unpaid.Rows[len(unpaid.Rows)-1]; unpaid.Count != 103 || last.ID != "10106" || last.State != "CANCELLED" {
		t.Fatalf("got %d, and %+v as the last listed", unpaid.Count, last)
	}
}
