package ops_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/intake/importer"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/export"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/upkeep/retention"
	"example.com/settlebatch/internal/upkeep/rewind"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// orderFile takes rows of payer, id and amount.
func (r *rig) orderFile(rows ...string) importer.Import {
	r.t.Helper()
	content := "payer,id,amount,payee\n" + strings.Join(rows, ",Payee\n") + ",Payee\n"
	file, err := ops.OpenOrderUpload(r.shell, "pay.csv", []byte(content), orderfile.Options{Currency: "BRL"})
	r.Must(err)
	return importer.Import{File: file, Name: "pay.csv"}
}

func (r *rig) importRows(caller ops.Caller, rows ...string) importer.Summary {
	r.t.Helper()
	summary, err := r.service.ImportOrders(r.ctx, caller, r.orderFile(rows...))
	r.Must(err)
	return summary
}

// expectProgress takes each status with its total and the ids that are listed under it, as in "HELD 3.00 a b".
func (r *rig) expectProgress(run string, want ...string) {
	r.t.Helper()
	detail, err := r.service.ShowRun(r.ctx, r.shell, run)
	r.Must(err)
	var got []string
	for _, stage := range detail.Progress {
		line := fmt.Sprint(stage.Status, " ", stage.Totals.List()[0].Total)
		filter := ops.RunOrderFilter{Status: strings.ToLower(string(stage.Status)), Limit: 1}
		for range stage.Orders {
			page, err := r.service.RunOrders(r.ctx, r.shell, run, filter)
			r.Must(err)
			if page.Orders[0].Run != detail.ID {
				r.t.Errorf("order %s names the run %q", page.Orders[0].ID, page.Orders[0].Run)
			}
			line += " " + page.Orders[0].ID
			filter.Cursor = page.Next
		}
		got = append(got, line+filter.Cursor)
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		r.t.Fatalf("the run stands at %q; want %q", got, want)
	}
}

func (r *rig) expectDifferences(want string) {
	r.t.Helper()
	result, err := r.service.Verify(r.ctx, r.shell)
	r.Must(err)
	if got := fmt.Sprint(result.Differences); got != want {
		r.t.Fatalf("verify found %s; want %s", got, want)
	}
}

// The amounts are powers of two, so each total shows which orders are in it.
func TestProgressOfARunAddsUpThroughRequeueReplaceAndPrune(t *testing.T) {
	r := newRig(t)
	r.AtNoon()
	r.Submit(booktest.Order("A", "earlier", 12800))
	run := r.importRows(r.shell,
		"A,paid,1", "A,again,2", "A,replaced,4", "A,closed,8", "A,held,16", "A,gone,32", "B,late,64").Run
	r.Must(r.Do(book.Hold, "A", "held"))
	r.Must(r.Do(book.Cancel, "A", "gone"))
	r.expectProgress(strings.ToLower(run),
		"HELD 16.00 held", "PENDING 79.00 again closed paid replaced late", "CANCELLED 32.00 gone")

	r.CloseAndDeliver()
	r.ReadFromBank("batch_id,order_id,status\nA-1,paid,ACSC\nA-1,earlier,ACSC\n" +
		"A-1,again,RJCT\nA-1,replaced,RJCT\nA-1,closed,RJCT")
	r.expectProgress(run, "HELD 16.00 held", "CONSUMED 64.00 late", "SETTLED 1.00 paid",
		"REJECTED 14.00 again closed replaced", "CANCELLED 32.00 gone")

	r.Must(r.Do(book.Requeue, "A", "again"))
	r.Must(r.Do(book.Close, "A", "closed"))
	_, err := r.Book.Replace(r.ctx, book.Replacement{
		Payer: "A", ID: "replaced", Actor: "sam", Reason: "why",
		Correction: book.Correction{NewID: "instead", Amount: new("256")},
	})
	r.Must(err)
	r.expectProgress(run, "HELD 16.00 held", "PENDING 2.00 again", "CONSUMED 64.00 late", "SETTLED 1.00 paid",
		"REPLACED 4.00 replaced", "CLOSED 8.00 closed", "CANCELLED 32.00 gone")

	r.CloseAndDeliver()
	r.ReadFromBank("batch_id,order_id,status\nA-2,,ACSC")
	r.PassDay()
	pruned, err := retention.Policy{ArchiveDir: t.TempDir(), Actor: "sam"}.Prune(r.ctx, r.Pool)
	if err != nil || pruned.Batches != 2 {
		t.Fatal(pruned, err)
	}
	r.expectProgress(run, "HELD 16.00 held", "CONSUMED 64.00 late", "SETTLED 3.00 again paid",
		"REPLACED 4.00 replaced", "CLOSED 8.00 closed", "CANCELLED 32.00 gone")
	if again := r.importRows(r.shell, "A,paid,1", "A,again,2"); again.Run != run || again.New != 0 {
		t.Errorf("a repeat of pruned orders gave %+v", again)
	}

	r.expectDifferences("[]")
	r.Exec("update settlement.order_records set run = null where id = 'late'")
	r.expectDifferences("[{run " + run + " does not agree with its orders}]")
}

func TestOrderThatWasPaidAfterAllCountsAsSettledInItsRun(t *testing.T) {
	r := newRig(t)
	run := r.importRows(r.shell, "A,1,5").Run
	r.CloseAndDeliver()
	r.ReadFromBank("batch_id,order_id,status\nA-1,1,RJCT")
	r.Must(r.Do(book.Requeue, "A", "1"))
	r.ReadFromBank("batch_id,order_id,status\nA-1,1,ACSC")
	breaks := ops.Resolution{IDs: []int64{1}, As: "SETTLED", Reason: "the bank has confirmed it"}
	_, err := r.service.ResolveBreaks(r.ctx, r.shell, breaks)
	r.Must(err)
	r.Expect("2 HELD", "select attempt, status from settlement.orders where attempt = 2")
	r.expectProgress(run, "SETTLED 5.00 1")

	// But a restore may find that what was paid under an order's id was another payment, and set the order aside.
	run = r.importRows(r.shell, "B,1,5").Run
	other := booktest.Order("B", "1", 700)
	lane := store.Lane{Payer: "B", Schedule: "default", Currency: "BRL"}
	paid := []settlement.Line{{ID: "1", Attempt: 1, Amount: other.Amount}}
	_, err = store.SetAsideDiffering(r.ctx, r.Pool, lane, paid)
	r.Must(err)
	r.Submit(other)
	r.CloseAndDeliver()
	r.ReadFromBank("batch_id,order_id,status\nB-1,1,ACSC")
	r.expectProgress(run, "HELD 5.00 1")
}

func TestRunKeepsItsOrdersWhenTheClockIsRewound(t *testing.T) {
	r := newRig(t)
	r.AtNoon()
	var run string
	r.JumpUnnoticed(48*time.Hour, func() { run = r.importRows(r.shell, "A,1,1", "A,2,2").Run })
	r.Must(r.Do(book.Cancel, "A", "1"))
	_, err := rewind.Confirm(r.ctx, r.Pool, rewind.Request{Actor: "sam", Reason: "why", TrueTime: time.Now()})
	r.Must(err)
	r.expectProgress(run, "PENDING 2.00 2", "CANCELLED 1.00 1")
	r.expectDifferences("[]")
}

func TestImportIsSentAsTheShellsKeyOnlyIfThatMayImportTheFile(t *testing.T) {
	r := newRig(t)
	revoked := r.secret("old", keys.Operator)
	r.Exec("update settlement.api_keys set revoked_at = now()")
	for i, c := range []struct{ secret, recorded, keyNotUsed string }{
		{"", "sam ", ""},
		{r.secret("ana", keys.Operator), "key:ana key:ana", ""},
		{r.secret("of-a", keys.Submitter, "A"), "key:of-a key:of-a", ""},
		{r.secret("of-b", keys.Submitter, "B"), "sam ", "may not act for payer A"},
		{r.secret("books", keys.Auditor), "sam ", "may not import"},
		{revoked, "sam ", "revoked"},
	} {
		user := ops.ShellUser("sam", func() (string, error) { return c.secret, nil })
		summary := r.importRows(user, fmt.Sprintf("A,%d,1", i))
		r.Expect(c.recorded, "select actor, person from settlement.runs where id = $1", summary.Run)
		if !strings.Contains(summary.KeyNotUsed, c.keyNotUsed) || (summary.KeyNotUsed == "") != (c.keyNotUsed == "") {
			t.Errorf("case %d says %q of its key; want %q", i, summary.KeyNotUsed, c.keyNotUsed)
		}
	}
}

func TestDryRunNamesTheHoldsThatTheImportThenMakes(t *testing.T) {
	r := newRig(t)
	r.SetControls(store.Controls{ControlRules: store.ControlRules{
		HoldAbove: store.Limits{"BRL": "50"}, DailyTotal: store.Limits{"BRL": "100"},
	}})
	r.importRows(r.shell, "A,old,10", "A,big,60")
	rows := []string{"A,old,10", "A,big,60", "A,big,60", "A,1,20", "A,2,51", "A,2,51", "B,1,5"}
	tried, err := r.service.TryImport(r.ctx, r.shell, r.orderFile(rows...))
	r.Must(err)
	stored := r.importRows(r.shell, rows...)
	for _, summary := range []importer.Summary{tried, stored} {
		got := fmt.Sprint(summary.Held, " ", summary.HeldTotals)
		for _, row := range summary.HeldRows {
			got += fmt.Sprint("; ", row.Row, " ", row.ID, row.Reasons)
		}
		if want := "2 BRL 111.00; 3 big[above_amount]; 6 2[above_amount above_daily_total]"; got != want {
			t.Errorf("held are %s; want %s", got, want)
		}
	}
}

func TestRunsIDIsReadAsPeopleTypeIt(t *testing.T) {
	for range 1000 {
		number := store.NewRunNumber()
		id := store.RunID(number)
		typed := " " + strings.NewReplacer("0", "o", "1", "l").Replace(strings.ToLower(id))
		if got, ok := store.ParseRunID(typed); !ok || got != number || len(id) != 11 {
			t.Fatalf("%d is written as %s, and %q is read as %d", number, id, typed, got)
		}
	}
	for _, bad := range []string{"", "R", "R0000000000", "7K3M9QX24F", "R7K3M9QX24", "R7K3M9QX24FF", "R7K3M9QX2é"} {
		if number, ok := store.ParseRunID(bad); ok {
			t.Errorf("%q is read as %d", bad, number)
		}
	}
}

func TestRunAndItsOrdersTellOfARequestAndItsApproval(t *testing.T) {
	r := newRig(t, fourEyes)
	ana, ben := r.key("ana", keys.Operator), r.key("ben", keys.Operator)
	file := r.orderFile("A,1,5", "A,2,6")
	file.Hold = true
	summary, err := r.service.ImportOrders(r.ctx, ana, file)
	r.Must(err)
	release := func(caller ops.Caller) error {
		_, err := r.service.ChangeRun(r.ctx, caller, summary.Run, ops.SetChange{Action: book.Release, Reason: "why"})
		return err
	}
	waiting := func() (askers []string) {
		run, err := r.service.ShowRun(r.ctx, ben, summary.Run)
		r.Must(err)
		for _, request := range run.Approvals {
			askers = append(askers, request.AskedBy)
		}
		return askers
	}
	r.expectKind(ops.NeedsApproval, release(ana))
	before := waiting()
	r.Must(release(ben))
	if after := waiting(); fmt.Sprint(before, after) != "[key:ana] []" {
		t.Errorf("before the approval the requests were those of %v, and after it of %v", before, after)
	}

	story, err := r.service.Order(r.ctx, ben, "A", "2")
	r.Must(err)
	var told []string
	for _, event := range story.Events {
		told = append(told, strings.TrimSpace(event.What+" "+event.Actor))
	}
	const want = "received key:ana; held at intake; asked a second person for a release key:ana; " +
		"request approved key:ben; released key:ben"
	if got := strings.Join(told, "; "); got != want || story.Events[4].Origin != "run "+summary.Run {
		t.Errorf("the story is %s, of which the last is in %s", got, story.Events[len(told)-1].Origin)
	}
}

func TestAuditorFindsWhoHeldARunsOrderAndIsNotMisledWhy(t *testing.T) {
	r := newRig(t, fourEyes)
	ana, ben := r.operatorAtShell("ana", keys.Operator), r.key("ben", keys.Operator)
	file := r.orderFile("A,again,1", "A,still,2", "B,other,4")
	file.Hold = true
	summary, err := r.service.ImportOrders(r.ctx, ana, file)
	r.Must(err)
	change := func(caller ops.Caller, action book.Action) error {
		asked := ops.OrderChange{Action: action, Payer: "A", ID: "again", Reason: "why"}
		_, err := r.service.ChangeOrder(r.ctx, caller, asked)
		return err
	}
	r.expectKind(ops.NeedsApproval, change(ana, book.Release))
	r.Must(change(ben, book.Release))
	r.Must(change(ana, book.Hold))

	shown, err := r.service.ShowRun(r.ctx, r.shell, summary.Run)
	r.Must(err)
	r.expectPrinted("[] 1", shown.HeldFor[0].Reasons, shown.HeldFor[0].Orders)
	r.expectPrinted("[review] 2", shown.HeldFor[1].Reasons, shown.HeldFor[1].Orders)
	page, err := r.service.RunOrders(r.ctx, r.shell, summary.Run, ops.RunOrderFilter{Limit: 2})
	r.Must(err)
	r.expectPrinted("true false", page.Orders[0].HeldAgain, page.Orders[1].HeldAgain)
	runs, err := r.service.Runs(r.ctx, r.shell, ops.RunFilter{Actor: "Ana", Limit: 1})
	r.Must(err)
	r.expectPrinted("1", len(runs.Runs))
	_, err = r.service.ProofOfRange(r.ctx, r.shell, lookup.Period{Month: "2020-01"}, "AA")
	r.expectKind(ops.Invalid, err)
	_, err = r.service.ExportOrders(r.ctx, r.shell, export.OrderQuery{Payers: []string{"AA"}, Format: export.CSV}, nil)
	r.expectKind(ops.Invalid, err)

	// No key can stand in the way of a stop: not a stale one, not one of another role, not one for other payers.
	stale := ops.ShellUser("stale", func() (string, error) { return "stale", nil })
	for _, caller := range []ops.Caller{ana, stale, r.operatorAtShell("books", keys.Auditor)} {
		_, err = r.service.Pause(r.ctx, caller, ops.PauseChange{Payer: "A", Reason: caller.Name()})
		r.Must(err)
	}
	cancel := ops.SetChange{Action: book.Cancel, Reason: "why"}
	_, err = r.service.ChangeRun(r.ctx, r.operatorAtShell("of-a", keys.Operator, "A"), summary.Run, cancel)
	r.Must(err)
	r.Expect("order.hold key:ana, pause.start key:ana, pause.repeat stale, pause.repeat books, orders.cancel key:of-a",
		"select action, actor from settlement.audit where action ~ 'hold|pause|cancel' order by id")
}
