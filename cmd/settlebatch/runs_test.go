package main

import (
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/store"
)

func TestImportSaysWhatIsHeldAndItsRunShowsIt(t *testing.T) {
	f := booktest.New(t)
	sh := newShell(t).with("SETTLEBATCH_DATABASE_URL=" + f.URL)
	f.SetControls(store.Controls{ControlRules: store.ControlRules{HoldAbove: store.Limits{"EUR": "1"}}})
	rows := "id,payer,payee,amount,currency\nsmall,A,Bo,1.00,EUR\n"
	for i := range 101 {
		rows += fmt.Sprintf("P%d,A,Bo,2.00,EUR\n", i)
	}
	file := sh.file("may.csv", rows)

	said := sh.with("SETTLEBATCH_API_KEY=stale").expect(0, "the sender is unknown", "import", file, "--hold")
	run := f.Text("select id from settlement.runs")
	for _, want := range []string{
		"The run is " + run,
		"102 orders are held, EUR 203.00 in all",
		"row 3: order P0 of A, EUR 2.00: its sender asked for a review, and it is above the limit for one order",
		"and 2 more",
	} {
		if !strings.Contains(said, want) {
			t.Errorf("the import didn't say %q, but\n%s", want, said)
		}
	}
	sh.expectJSON([]string{"run", run, "new", "0", "held", "102"}, "import", file)
	sh.expect(0, "101  EUR 202.00  its sender asked for a review, and it", "runs", "show", strings.ToLower(run))
	sh.expect(0, "There are more; pass --cursor", "runs", "orders", run, "--status", "held")
	sh.expect(0, "102  EUR 203.00", "runs", "list", "--held")
}
