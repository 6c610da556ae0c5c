package ops_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/batching"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

var (
	payerA        = ops.PauseChange{Payer: "a", Reason: "fraud"}
	firstSchedule = ops.PauseChange{Schedule: "Default", Reason: "the bank is down"}
	everything    = ops.PauseChange{All: true, Reason: "incident"}
)

const selectBatchSizes = "select id, order_count from settlement.batches order by id"

func (r *rig) pause(change ops.PauseChange) ops.Paused {
	r.t.Helper()
	paused, err := r.service.Pause(r.ctx, r.shell, change)
	r.Must(err)
	return paused
}

func (r *rig) resume(change ops.PauseChange) ops.Resumed {
	r.t.Helper()
	resumed, err := r.service.Resume(r.ctx, r.shell, change)
	r.Must(err)
	return resumed
}

// expectPrinted fails the test unless fmt prints got as want.
func (r *rig) expectPrinted(want string, got ...any) {
	r.t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		r.t.Fatalf("\n got: %s\nwant: %s", text, want)
	}
}

// openWindow records a window of the first schedule, and leaves it open.
func (r *rig) openWindow() *batching.Closing {
	r.t.Helper()
	var id int64
	r.Must(r.Pool.QueryRow(r.ctx, `
		insert into settlement.windows (schedule, cutoff, business_date, kind)
		values ('default', clock_timestamp(), current_date, 'manual') returning id`).Scan(&id))
	window, err := batching.Begin(r.ctx, r.Pool, id)
	r.Must(err)
	return window
}

// batchThen makes a payer's batches, and calls beforeCommit while their transaction is open.
func (r *rig) batchThen(window *batching.Closing, payer string, beforeCommit func(*book.Tx)) error {
	return r.Book.InTx(r.ctx, func(tx *book.Tx) error {
		if _, err := window.BatchOrders(r.ctx, tx, payer); err != nil {
			return err
		}
		beforeCommit(tx)
		return nil
	})
}

// problemsOf gives the summaries of the problems in status that have a kind.
func (r *rig) problemsOf(kind string) (summaries []string) {
	r.t.Helper()
	status, err := r.service.Status(r.ctx, r.shell)
	r.Must(err)
	for _, problem := range status.Problems {
		if problem.Kind == kind {
			summaries = append(summaries, problem.Summary)
		}
	}
	return summaries
}

func TestCloseSkipsWhatIsPausedUntilEveryPauseOfItIsLifted(t *testing.T) {
	r := newRig(t)
	r.Must(scheduler.Record(r.ctx, r.Pool, []scheduler.Definition{booktest.Rare("default"), booktest.Rare("other")}))
	closeWindow := func(schedule string) ops.ClosedWindow {
		closed, err := r.service.CloseWindow(r.ctx, r.shell, schedule, "why")
		r.Must(err)
		r.expectPrinted("true []", closed.Closed, closed.Failures)
		return closed
	}
	r.Submit(booktest.Orders("A", "gone", 2)...)
	r.Submit(booktest.Order("B", "gone", 900))
	closeWindow("")
	r.Submit(booktest.Order("A", "1", 100), booktest.Order("B", "1", 200))

	paused := r.pause(payerA)
	r.expectPrinted("[BRL 1.00] [{PUBLISHED BRL 1 2 0.03}] 1 A-1",
		paused.Waiting, paused.Left.Totals, len(paused.Left.Batches), paused.Left.Batches[0].ID)
	r.pause(ops.PauseChange{Payer: "NEW", NewPayer: true, Reason: "not checked yet"})
	r.Submit(booktest.Order("A", "2", 50), booktest.Order("NEW", "1", 7))
	r.expectPrinted("[BRL 1.57]", closeWindow("").Paused)
	r.Expect("A-1 2, B-1 1, B-2 1", selectBatchSizes)
	r.Expect("0 0", `select count(*) as open, (select count(*) from settlement.close_failures) as failures
		from settlement.windows where closed_at is null`)

	inOther := booktest.Order("B", "other", 300)
	inOther.Schedule = "other"
	r.Submit(inOther, booktest.Order("B", "2", 400))
	r.expectPrinted("[BRL 5.57]", r.pause(firstSchedule).Waiting)
	r.expectPrinted("BRL 3.00", closeWindow("other").Totals)
	r.pause(everything)
	resumed := r.resume(payerA)
	r.expectPrinted("payer A [everything schedule default] [] [BRL 1.50]",
		resumed.Lifted, resumed.StillPaused.Pauses, resumed.Free, resumed.Waiting)
	r.resume(firstSchedule)
	r.expectPrinted("nothing", closeWindow("").Totals)
	resumed = r.resume(everything)
	r.expectPrinted("[payer NEW] [BRL 5.50] [BRL 0.07]", resumed.StillPaused.Pauses, resumed.Free, resumed.Waiting)
	r.expectPrinted("BRL 5.50", closeWindow("").Totals)
	r.Expect("A-1 2, A-2 2, B-1 1, B-2 1, B-3 1, B-4 1", selectBatchSizes)

	// An order's story has the pauses that it has waited for, and no others.
	for key, want := range map[[2]string]string{
		{"NEW", "1"}: "received, payer NEW paused, schedule default paused, everything paused, " +
			"schedule default resumed, everything resumed",
		{"A", "gone-1"}: "received, batched, published",
	} {
		story, err := r.service.Order(r.ctx, r.shell, key[0], key[1])
		r.Must(err)
		var steps []string
		for _, event := range story.Events {
			steps = append(steps, event.What)
		}
		r.expectPrinted(want, strings.Join(steps, ", "))
	}
}

func TestNoBatchCommitsOnceAPauseIsAnswered(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "1", 100))
	goOn := func(*book.Tx) {}

	// The pause doesn't wait for a close that has written its batch. That close then fails to commit.
	for _, change := range []ops.PauseChange{payerA, firstSchedule, everything} {
		window := r.openWindow()
		err := r.batchThen(window, "A", func(*book.Tx) { r.pause(change) })
		if !store.IsPaused(err) {
			t.Fatalf("under %+v the commit gave %v", change, err)
		}
		r.resume(change)
		if err := r.batchThen(window, "A", goOn); !store.IsPaused(err) {
			t.Fatalf("after %+v was lifted, the older window gave %v", change, err)
		}
	}
	r.Expect("", selectBatchSizes)

	// A close that has looked for a pause, and has yet to commit, is waited for and named in the answer.
	answers := make(chan ops.Paused, 1)
	r.Must(r.batchThen(r.openWindow(), "A", func(tx *book.Tx) {
		_, err := tx.Exec(r.ctx, "set constraints all immediate")
		r.Must(err)
		go func() {
			paused, err := r.service.Pause(r.ctx, r.shell, everything)
			if err != nil {
				t.Error(err)
			}
			answers <- paused
		}()
		r.Await("1", `
			select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'advisory'`)
	}))
	r.expectPrinted("[{BATCHED BRL 1 1 1.00}]", (<-answers).Left.Totals)
}

func TestPauseDuringACloseCostsTheOtherPayersNothing(t *testing.T) {
	r := newRig(t)
	const payers = 30 // More than a close has in hand at once.
	var orders []settlement.Order
	for i := range payers {
		orders = append(orders, booktest.Order(fmt.Sprint("P", i), "1", 100))
	}
	r.Submit(append(orders, booktest.Order("A", "1", 700))...)
	blocker := r.BeginOurs()
	_, err := blocker.Exec(r.ctx, "lock settlement.batch_records in share mode")
	r.Must(err)

	var closed ops.ClosedWindow
	var closing errgroup.Group
	closing.Go(func() (err error) {
		closed, err = r.service.CloseWindow(r.ctx, r.shell, "", "why")
		return err
	})
	r.Await("true", `
		select count(*) > 0 from pg_stat_activity where datname = current_database() and wait_event = 'relation'`)
	r.pause(payerA)
	r.Must(blocker.Rollback(r.ctx))
	r.Must(closing.Wait())
	r.expectPrinted("true [] BRL 30.00 [BRL 7.00]", closed.Closed, closed.Failures, closed.Totals, closed.Paused)
}

func TestPauseThatCannotWaitForACommitSaysSoAndStillStands(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "1", 100))
	r.Must(r.batchThen(r.openWindow(), "A", func(tx *book.Tx) {
		_, err := tx.Exec(r.ctx, "set constraints all immediate")
		r.Must(err)
		_, err = r.service.Pause(r.ctx, r.shell, payerA)
		r.expectKind(ops.Busy, err)
		if !strings.Contains(err.Error(), "is stored, but a close") {
			t.Error(err)
		}
	}))
	again := r.pause(payerA)
	r.expectPrinted("true [{BATCHED BRL 1 1 1.00}]", again.Already, again.Left.Totals)
	r.Expect("pause.start", "select action from settlement.audit where subject = 'pause:payer/A'")
}

func TestPauseRefusesWhatItCannotBeSureOf(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "1", 100), booktest.Order("B", "1", 100))
	onlyA := r.key("ana", keys.Operator, "A")
	for _, c := range []struct {
		caller ops.Caller
		change ops.PauseChange
		want   ops.Kind
	}{
		{r.shell, ops.PauseChange{Payer: "AA"}, ops.Invalid},
		{r.shell, ops.PauseChange{Payer: " "}, ops.Invalid},
		{r.shell, ops.PauseChange{Schedule: "euro"}, ops.Invalid},
		{r.shell, ops.PauseChange{Schedule: "euro", NewPayer: true}, ops.Invalid},
		{r.shell, ops.PauseChange{Schedule: " "}, ops.Invalid},
		{r.shell, ops.PauseChange{Schedule: "\x00"}, ops.Invalid},
		{r.shell, ops.PauseChange{Payer: "A", All: true}, ops.Invalid},
		{onlyA, ops.PauseChange{Payer: "b"}, ops.Forbidden},
		{onlyA, firstSchedule, ops.Forbidden},
		{onlyA, everything, ops.Forbidden},
		{r.key("audrey", keys.Auditor), payerA, ops.Forbidden},
	} {
		c.change.Reason = "why"
		_, err := r.service.Pause(r.ctx, c.caller, c.change)
		r.expectKind(c.want, err)
		_, err = r.service.Resume(r.ctx, c.caller, c.change)
		r.expectKind(c.want, err)
	}
	r.Expect("0", "select count(*) from settlement.pauses")

	_, err := r.service.Pause(r.ctx, onlyA, payerA)
	r.Must(err)
	r.pause(ops.PauseChange{Payer: "B", Reason: "why"})
	r.pause(everything)
	seen, err := r.service.Pauses(r.ctx, onlyA, ops.Paging{Limit: 9})
	r.Must(err)
	r.expectPrinted("[everything payer A]", seen.Pauses)
}

func TestOnePersonPausesAndTwoResume(t *testing.T) {
	r := newRig(t, fourEyes)
	r.Submit(booktest.Order("A", "1", 100))
	ana, ben := r.key("ana", keys.Operator), r.key("ben", keys.Operator)
	resume := func(caller ops.Caller) error {
		_, err := r.service.Resume(r.ctx, caller, payerA)
		return err
	}
	r.pause(payerA)
	r.expectKind(ops.UnknownKey, resume(r.shell))
	r.expectKind(ops.NeedsApproval, resume(ana))
	r.expectKind(ops.NeedsApproval, resume(ana))
	status, err := r.service.Status(r.ctx, r.shell)
	r.Must(err)
	r.expectPrinted("waiting_approvals 1", status.Notices[0].Kind, status.Notices[0].Count)
	r.Expect("1 order, BRL 1.00 in all", "select split_part(summary, 'asked: ', 2) from settlement.approval_requests")

	// A further reason to pause ends the request that didn't know of it.
	r.pause(ops.PauseChange{Payer: "A", Reason: "a second report"})
	r.expectKind(ops.NeedsApproval, resume(ben))
	r.Expect("1", "select count(*) from settlement.pauses where lifted_at is null")
	r.Must(r.approveByID(ana, r.Text("select id from settlement.approval_requests where status = 'WAITING'")))
	r.Expect("sam key:ana", "select paused_by, lifted_by from settlement.pauses")
}

func TestPausedOrdersAreNotCalledOverdue(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "1", 100), booktest.Order("A", "2", 100))
	r.Exec(`
		update settlement.order_records set ready_at = now() - interval '3h';
		insert into settlement.windows (schedule, cutoff, business_date, kind, closed_at)
		values ('default', now() - interval '2h', current_date, 'on_time', now())`)
	r.expectPrinted("1", len(r.problemsOf("overdue_orders")))

	r.pause(payerA)
	r.expectPrinted("[]", r.problemsOf("overdue_orders"))
	const told = "ago: “fraud”. 2 orders wait, and the oldest was due 2h 0m ago."
	if got := r.problemsOf("paused"); len(got) != 1 || !strings.HasSuffix(got[0], told) {
		t.Fatalf("status says %q", got)
	}
	r.resume(payerA)
	r.expectPrinted("[] []", r.problemsOf("overdue_orders"), r.problemsOf("paused"))

	// They are overdue again once a cutoff after the pause has passed them by.
	r.Exec("update settlement.pauses set lifted_at = now() - interval '150 min'")
	r.expectPrinted("1", len(r.problemsOf("overdue_orders")))
}

func TestNextEqualsWhatTheCloseThenBatches(t *testing.T) {
	r := newRig(t, fourEyes)
	euro := func(payer, id string, cents int64) settlement.Order {
		order := booktest.Order(payer, id, cents)
		order.Amount.Currency = "EUR"
		order.PayeeAccount = "NL91ABNA0417164300"
		return order
	}
	later, unfit := euro("A", "later", 16), euro("A", "unfit", 32)
	later.SettleOn = "2099-01-01"
	unfit.PayeeAccount = ""
	r.Submit(euro("A", "gone", 5000))
	r.CloseOffline()
	r.Submit(euro("A", "1", 100), euro("A", "2", 200), euro("A", "held", 4), euro("A", "asked", 8), later, unfit,
		euro("A", "cancelled", 64), booktest.Order("A", "real", 128), euro("B", "1", 300), euro("FROZEN", "1", 400),
		euro("PAUSED", "1", 500), euro("UNLISTED", "1", 600))
	r.Must(r.Do(book.Hold, "A", "held"))
	r.Must(r.Do(book.Hold, "A", "asked"))
	r.Must(r.Do(book.Cancel, "A", "cancelled"))
	ana := r.key("ana", keys.Operator, "A")
	r.askFor(ana, book.Release, "asked")
	r.pause(ops.PauseChange{Payer: "PAUSED", Reason: "why"})
	r.Exec(`
		insert into settlement.unknown_batches values ('sum', 'FROZEN-1', 'FROZEN', 1, 'EUR', 1, 1, 0, 0, '');
		insert into settlement.participants (code, name, account, agent, suspended)
		select code, code, 'DE89370400440532013000', 'COBADEFFXXX', false from unnest('{A, B}'::text[]) code`)
	sepa := booktest.Rare("default")
	sepa.Format = "sepa"
	r.Exec("update settlement.schedules set definition = $1", sepa)

	forecast, err := r.service.Next(r.ctx, r.shell, "", "")
	r.Must(err)
	next := forecast.Windows[0]
	var parts, pays []string
	for _, l := range next.Payers {
		parts = append(parts, fmt.Sprint(l.Payer, " ", l.Currency, " ", l.Pays.Total, " held:", l.Held.Total,
			" asked:", l.AwaitingApproval.Total, " paused:", l.Paused.Total, " frozen:", l.Frozen.Total,
			" unfit:", l.Unfit.Total, " later:", l.Later.Total))
		if l.Pays.Orders > 0 {
			pays = append(pays, fmt.Sprint(l.Payer, " ", l.Currency, " ", l.Pays.Orders, " ", l.Pays.Total))
		}
	}
	r.expectPrinted(`A BRL 0.00 held: asked: paused: frozen: unfit:1.28 later:
A EUR 3.00 held:0.12 asked:0.08 paused: frozen: unfit:0.32 later:0.16
B EUR 3.00 held: asked: paused: frozen: unfit: later:
FROZEN EUR 0.00 held: asked: paused: frozen:4.00 unfit: later:
PAUSED EUR 0.00 held: asked: paused:5.00 frozen: unfit: later:
UNLISTED EUR 0.00 held: asked: paused: frozen: unfit:6.00 later:`, strings.Join(parts, "\n"))
	r.expectPrinted("3 orders, EUR 6.00 in all DE89370400440532013000",
		lookup.DescribeTotals(next.Totals), next.Payers[1].Account)

	for part, want := range map[lookup.NextPart]string{
		lookup.NextPays:   "[A/1 A/2 B/1]",
		lookup.NextUnfit:  "[A/real A/unfit UNLISTED/1]",
		lookup.NextLater:  "[A/later]",
		lookup.NextPaused: "[PAUSED/1]",
		lookup.NextFrozen: "[FROZEN/1]",
	} {
		r.expectPrinted(want, r.ordersOfNext(part))
	}

	limited, err := r.service.Next(r.ctx, ana, "DEFAULT", "")
	r.Must(err)
	r.expectPrinted("2 [EUR 3.00]", len(limited.Windows[0].Payers), limited.Windows[0].Totals)
	_, err = r.service.Next(r.ctx, r.shell, "", "AA")
	r.expectKind(ops.Invalid, err)

	// The clock moves on to the cutoff, and the scheduler closes that very window.
	r.JumpUnnoticed(next.Cutoff.Sub(forecast.Time), func() {
		stop := r.Go(r.Scheduler().Run)
		defer stop()
		r.Await("1", "select count(*) from settlement.windows where cutoff = $1 and tried_at is not null", next.Cutoff)
	})
	r.Expect(strings.Join(pays, ", "),
		"select payer, currency, order_count, total from settlement.batches where cutoff = $1 order by 1, 2",
		next.Cutoff)
	r.expectPrinted(next.PaymentDate, r.Batches()[1].Rail.ExecutionDate)
}

// ordersOfNext reads the orders behind a figure of the forecast, one to a page.
func (r *rig) ordersOfNext(part lookup.NextPart) (names []string) {
	paging := ops.Paging{Limit: 1}
	for range 10 {
		page, err := r.service.NextOrders(r.ctx, r.shell, ops.NextFigure{Schedule: "default", Part: part}, paging)
		r.Must(err)
		for _, order := range page.Orders {
			names = append(names, order.Payer+"/"+order.ID)
		}
		if paging.Cursor = page.Next; page.Next == "" {
			break
		}
	}
	return names
}
