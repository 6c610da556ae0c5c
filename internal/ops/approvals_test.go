package ops_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// waitingID gives the id of the request that err says is waiting.
func (r *rig) waitingID(err error) string {
	r.t.Helper()
	r.expectKind(ops.NeedsApproval, err)
	return ops.WaitingRequestID(err)
}

// askFor asks to release or requeue an order of payer A, and gives the id of the request.
func (r *rig) askFor(caller ops.Caller, action book.Action, orderID string) string {
	r.t.Helper()
	change := ops.OrderChange{Action: action, Payer: "A", ID: orderID, Reason: "invoice checked"}
	_, err := r.service.ChangeOrder(r.ctx, caller, change)
	return r.waitingID(err)
}

func (r *rig) approveByID(caller ops.Caller, id string) error {
	_, err := r.service.Approve(r.ctx, caller, ops.Decision{ID: id})
	return err
}

func (r *rig) expectWaiting(caller ops.Caller, want ...string) {
	r.t.Helper()
	page, err := r.service.Approvals(r.ctx, caller, ops.ApprovalFilter{Limit: 100})
	r.Must(err)
	var got []string
	for _, request := range page.Approvals {
		got = append(got, request.ID)
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("%v wait; want %v", got, want)
	}
}

// expectLapsed checks that the request is not listed, can't be approved, and says why.
func (r *rig) expectLapsed(approver ops.Caller, id, why string) {
	r.t.Helper()
	page, err := r.service.Approvals(r.ctx, approver, ops.ApprovalFilter{Limit: 100})
	r.Must(err)
	if slices.ContainsFunc(page.Approvals, func(a approval.Approval) bool { return a.ID == id }) {
		r.t.Fatalf("request %s still waits; want it to lapse with %q", id, why)
	}
	err = r.approveByID(approver, id)
	r.expectKind(ops.Refused, err)
	if !strings.Contains(err.Error(), "lapsed") || !strings.Contains(err.Error(), why) {
		r.t.Fatalf("got %q; want it to have lapsed with %q", err, why)
	}
}

func (r *rig) holdOrders(ids ...string) {
	r.t.Helper()
	for _, id := range ids {
		r.Submit(booktest.Order("A", id, 100))
		r.Must(r.Do(book.Hold, "A", id))
	}
}

func (r *rig) keyOf(owner, name string) ops.Caller {
	r.t.Helper()
	created, err := r.service.CreateKey(r.ctx, r.shell, ops.NewKey{Name: name, Role: "operator", Owner: owner})
	r.Must(err)
	caller, err := r.service.Authenticate(r.ctx, created.Secret)
	r.Must(err)
	return caller
}

func TestOnlyASecondPersonApprovesAndOnlyOnce(t *testing.T) {
	r := newRig(t, fourEyes)
	r.holdOrders("1", "2", "3")
	ana, anaAgain := r.keyOf("Ana Lima", "ana"), r.keyOf("Ana Lima", "laptop")
	ben, cy := r.key("ben", keys.Operator), r.key("cy", keys.Operator)

	// Neither another key of the asker, nor one without the permission or the payer, approves.
	id := r.askFor(ana, book.Release, "1")
	if again := r.askFor(anaAgain, book.Release, "1"); again != id {
		t.Fatalf("the same person has made the requests %s and %s", id, again)
	}
	outsider := r.key("outsider", keys.Operator, "B")
	r.expectKind(ops.Forbidden, r.approveByID(anaAgain, id))
	r.expectKind(ops.Forbidden, r.approveByID(r.key("books", keys.Auditor), id))
	r.expectKind(ops.NotFound, r.approveByID(outsider, id))
	r.expectWaiting(outsider)
	r.expectWaiting(r.key("insider", keys.Operator, "A"), id)
	_, err := r.service.Approval(r.ctx, r.key("shop", keys.Submitter), id)
	r.expectKind(ops.NotFound, err)

	// Two people at once are both told that it is approved.
	var both sync.WaitGroup
	var decided [2]ops.DecidedApproval
	var errs [2]error
	for i, approver := range []ops.Caller{ben, cy} {
		both.Go(func() {
			decision := ops.Decision{ID: " " + strings.ToUpper(id), Reason: "agreed"}
			decided[i], errs[i] = r.service.Approve(r.ctx, approver, decision)
		})
	}
	both.Wait()
	r.Must(errs[0])
	r.Must(errs[1])
	got := decided[0]
	if got.Changed == decided[1].Changed || got.Reason != "invoice checked" || got.EndReason != "agreed" {
		t.Fatalf("the answers are %+v", decided)
	}
	r.Expect("approval.give agreed invoice checked, order.release agreed -", `
		select action, reason, coalesce(detail ->> 'asked_because', '-') from settlement.audit
		where actor in ('key:ben', 'key:cy') order by id`)

	// A sender can't approve, but can ask, and then the first asker can approve.
	r.Exec("update settlement.order_records set sender = 'key:ben' where id = '2'")
	anas := r.askFor(ana, book.Release, "2")
	r.expectKind(ops.Forbidden, r.approveByID(ben, anas))
	bens := r.askFor(ben, book.Release, "2")
	r.expectWaiting(cy, anas, bens)
	r.Must(r.approveByID(ana, bens))
	r.expectLapsed(cy, anas, "request "+bens+" about the same was approved")
	r.Expect("as key:ben asked: invoice checked",
		"select reason from settlement.audit where (action, subject) = ('order.release', 'order:A/2')")

	// A person withdraws with any of their keys.
	id = r.askFor(ana, book.Release, "3")
	_, err = r.service.Withdraw(r.ctx, anaAgain, ops.Decision{ID: id})
	r.Must(err)
	r.Expect("key:laptop", "select person from settlement.audit where action = 'approval.withdraw'")
	r.Expect("1 PENDING, 2 PENDING, 3 HELD", "select id, status from settlement.orders order by id")

	// Pages of ended requests go from the newest to the oldest.
	first, err := r.service.Approvals(r.ctx, cy, ops.ApprovalFilter{All: true, Limit: 2})
	r.Must(err)
	rest, err := r.service.Approvals(r.ctx, cy, ops.ApprovalFilter{All: true, Limit: 2, Cursor: first.Next})
	r.Must(err)
	if first.Approvals[0].ID != id || first.Approvals[1].ID != bens || rest.Approvals[0].ID != anas || rest.Next != "" {
		t.Fatalf("the pages are %+v and %+v", first, rest)
	}
}

func TestRequestEndsWhenItNoLongerAppliesAndSaysWhy(t *testing.T) {
	r := newRig(t, fourEyes)
	r.Submit(booktest.Orders("A", "paid", 5)...)
	r.CloseAndDeliver()
	r.holdOrders("old", "revoked", "moved")
	r.ReadFromBank("batch_id,order_id,status\nA-1,paid-1,RJCT\nA-1,paid-2,RJCT\nX-1,,ACSC\nX-2,,ACSC\n")
	ana, ben, cy := r.key("ana", keys.Operator), r.key("ben", keys.Operator), r.key("cy", keys.Operator)
	untouched := r.askFor(ana, book.Requeue, "paid-2")

	id := r.askFor(ana, book.Release, "old")
	r.Exec("update settlement.approvals set asked_at = asked_at - interval '25 hours' where request = $1", id)
	r.expectLapsed(ben, id, "within 24 hours")

	id = r.askFor(cy, book.Release, "revoked")
	r.Exec("update settlement.api_keys set revoked_at = now() where name = 'cy'")
	r.expectLapsed(ben, id, "revoked")

	// Whoever changes the order need not know of the request, even if it ends up held as it was.
	id = r.askFor(ana, book.Release, "moved")
	r.Exec("update settlement.order_records set withdrawn = null where id = 'moved'")
	r.Exec("update settlement.order_records set withdrawn = 'HELD' where id = 'moved'")
	r.expectLapsed(ben, id, `order "moved" of payer A`)

	// A hold is heard even though the order is held already, and its repeat changes nothing.
	release := ops.SetChange{Action: book.Release, Reason: "why"}
	_, err := r.service.ChangeOrders(r.ctx, ana, ops.SetFilter{Payer: new("A")}, release)
	id = r.waitingID(err)
	for _, wantChange := range []bool{true, false} {
		hold := ops.OrderChange{Action: book.Hold, Payer: "A", ID: "moved", Reason: "a false invoice"}
		if held, err := r.service.ChangeOrder(r.ctx, ben, hold); err != nil || held.Changed != wantChange {
			t.Fatalf("holding an order whose release was asked for gives %t, %v", held.Changed, err)
		}
	}
	r.expectLapsed(ben, id, `order "moved" of payer A`)

	// The bank's new word opens a break, and leaves the order as it was.
	id = r.askFor(ana, book.Requeue, "paid-1")
	r.ReadFromBank("batch_id,order_id,status,amount\nA-1,paid-1,ACSC,777\n")
	r.Expect("REJECTED", "select status from settlement.orders where id = 'paid-1'")
	r.expectLapsed(ben, id, `order "paid-1" of payer A`)

	resolve := func(ids ...int64) string {
		_, err := r.service.ResolveBreaks(r.ctx, ana, ops.Resolution{IDs: ids, As: "not-ours", Reason: "why"})
		return r.waitingID(err)
	}
	ofBoth := resolve(1, 2)
	r.Must(r.approveByID(ben, resolve(1)))
	status, err := r.service.Status(r.ctx, ben)
	r.Must(err)
	if notices := fmt.Sprint(status.Notices); !strings.Contains(notices, "1 request waits") {
		t.Fatalf("status says %s", notices)
	}
	r.expectLapsed(ben, ofBoth, "a break")

	r.Submit(booktest.Order("A", "next", 100))
	r.CloseOffline()
	delivery := r.delivery()
	delivery.BatchID = "A-2"
	r.Exec("delete from settlement.receipts -- so that the group is new, and may be given a folder")
	id = r.waitingID(r.deliver(ana, delivery))
	if err := r.approveByID(ben, id); ops.KindOf(err) != ops.Refused || !strings.Contains(err.Error(), "the command") {
		t.Fatalf("approving a delivery with no shell gives %v", err)
	}
	r.MarkDelivered("A-2")
	r.expectLapsed(ben, id, "by another way")

	r.expectWaiting(ben, untouched)
	r.Must(r.approveByID(ben, untouched))
	r.Expect("2", "select max(attempt) from settlement.orders where id = 'paid-2'")
}

func TestApproverSeesEveryOrderAndTheReplacementBesideTheOld(t *testing.T) {
	r := newRig(t, fourEyes)
	r.Submit(booktest.Order("A", "wrong", 100))
	r.CloseAndDeliver()
	r.ReadFromBank("batch_id,order_id,status\nA-1,wrong,RJCT\n")
	ana, ben := r.key("ana", keys.Operator), r.key("ben", keys.Operator)

	amount, account := "2.50", "77"
	correction := book.Correction{NewID: "mended", Amount: &amount, PayeeAccount: &account}
	_, err := r.service.ReplaceOrder(r.ctx, ana,
		ops.OrderReplacement{Payer: "A", ID: "wrong", Reason: "why", Correction: correction})
	replacement, err := r.service.Approval(r.ctx, ben, r.waitingID(err))
	r.Must(err)
	if !slices.Contains(replacement.Changes, approval.Change{Field: "amount", Old: "BRL 1.00", New: "BRL 2.50"}) ||
		!slices.Contains(replacement.Changes, approval.Change{Field: "payee_account", New: "77"}) ||
		replacement.Pays() != "BRL 2.50 in 1 order" {
		t.Fatalf("the replacement is shown as %+v", replacement)
	}

	// A request this large is watched through its orders' events.
	const count = 1001
	request := approval.Request{Action: "orders.release", Subject: "orders:test", Actor: "key:ana", Reason: "why"}
	for i := range count {
		id := fmt.Sprint("n", i)
		request.Orders = append(request.Orders, store.AttemptKey{Payer: "A", ID: id, Attempt: 1})
	}
	r.Exec(`
		insert into settlement.order_records (
			seq, ready_at, received_at, amount_minor, checksum, digits, schedule_sent, schedule, payer, currency, id,
			payee, reference, type, payee_account, payee_agent, settle_on, withdrawn, held_for, sender)
		select n, now(), now(), 100, n, 2, false, 'default', 'A', 'BRL', 'n' || n,
		       'B', '', '', 'account ' || n, '', '', 'HELD', 1, 'key:shop'
		from generate_series(0, 1999) n`)
	id := r.waitingID(approval.Require(r.ctx, r.Pool, request))
	large, err := r.service.Approval(r.ctx, ben, id)
	r.Must(err)
	const want = "WAITING BRL 1,001.00 in 1,001 orders [{key:shop key:shop 1001}] " +
		"[{[review] its sender asked for a review 1001}]"
	if got := fmt.Sprint(large.Status, " ", large.Pays(), " ", large.Senders, " ", large.Holds); got != want {
		t.Fatalf("the request is shown as %s", got)
	}
	page, err := r.service.ApprovalOrders(r.ctx, ben, id, ops.Paging{Limit: 1000})
	r.Must(err)
	last, err := r.service.ApprovalOrders(r.ctx, ben, id, ops.Paging{Cursor: page.Next, Limit: 2})
	r.Must(err)
	if o := last.Orders[0]; len(last.Orders) != 1 || last.Next != "" || o.PayeeAccount != "account 1000" ||
		o.SentBy != "key:shop" || o.HeldWhy != "its sender asked for a review" {
		t.Fatalf("the last page is %+v", last)
	}

	r.Must(r.Do(book.Cancel, "A", "n500"))
	r.expectLapsed(ben, id, `order "n500"`)

	// An order that the bank has seen can change with no event.
	request.Orders = append(request.Orders, store.AttemptKey{Payer: "A", ID: "wrong", Attempt: 1})
	id = r.waitingID(approval.Require(r.ctx, r.Pool, request))

	// No reader waits for a still larger one to be compared. That is left to serve.
	request.Subject = "orders:largest"
	for i := count; i < 2000; i++ {
		request.Orders = append(request.Orders, store.AttemptKey{Payer: "A", ID: fmt.Sprint("n", i), Attempt: 1})
	}
	largest := r.waitingID(approval.Require(r.ctx, r.Pool, request))
	r.Must(r.Do(book.Close, "A", "wrong"))
	r.expectLapsed(ben, id, `order "wrong"`)
	large, err = r.service.Approval(r.ctx, ben, largest)
	r.Must(err)
	r.expectPrinted("WAITING", large.Status)
	r.Must(approval.RecheckLargest(r.ctx, r.Pool))
	r.expectLapsed(ben, largest, `order "wrong"`)
}

// These statements are those of the first release. internal/dev/rolling tries its binary.
func TestRowsOfTheFirstReleaseAreRequests(t *testing.T) {
	r := newRig(t, fourEyes)
	r.holdOrders("1", "2")
	r.ReadFromBank("batch_id,order_id,status\nX-1,,ACSC\n")
	r.key("ana", keys.Operator)
	ben := r.key("ben", keys.Operator)
	ask := func(action, subject, terms, actor string) (id string) {
		r.Must(r.Pool.QueryRow(r.ctx, `
			insert into settlement.approvals (action, subject, terms, actor, reason) values ($1, $2, $3, $4, 'why')
			returning request`, action, subject, terms, actor).Scan(&id))
		return id
	}

	ask("order.release", "order:A/1", "BRL 1.00, attempt 1", "key:ana")
	r.Must(r.change(ben, book.Release))
	r.Must(r.approveByID(ben, ask("break.resolve", "break:1", "", "key:ana")))
	r.Expect("key:ben", "select resolved_by from settlement.breaks")

	// That release knows a sign-in only by its address. It could be anybody's, but a key with no owner is nobody's.
	id := ask("order.release", "order:A/2", "BRL 1.00, attempt 1", "oidc:a@example.com")
	r.expectKind(ops.Forbidden, r.approveByID(r.keyOf("Cy Young", "cy"), id))
	_, err := r.Pool.Exec(r.ctx, `
		insert into settlement.audit (actor, action, subject, reason, detail)
		values ('oidc:b@example.com', 'approval.give', 'order:A/2', 'why',
		        '{"action": "order.release", "terms": "BRL 1.00, attempt 1", "asked_by": "oidc:a@example.com"}')`)
	if err == nil || !strings.Contains(err.Error(), "can't tell whether you are a second person") {
		t.Fatalf("its approval by another address gives %v", err)
	}
	r.Expect("1 PENDING, 2 HELD", "select id, status from settlement.orders order by id")
	r.Must(r.approveByID(ben, id))
}
