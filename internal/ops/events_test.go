package ops_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

// eventReader reads on from where it last stopped, two events at a time.
type eventReader struct {
	*rig
	caller ops.Caller
	filter ops.EventFilter
}

func (r *rig) eventsFor(caller ops.Caller, types ...string) *eventReader {
	return &eventReader{rig: r, caller: caller, filter: ops.EventFilter{Types: types, Limit: 2}}
}

func (e *eventReader) read() (all []events.Event) {
	e.t.Helper()
	for more := true; more; {
		page, err := e.service.Events(e.ctx, e.caller, e.filter)
		e.Must(err)
		all = append(all, page.Events...)
		e.filter.After, more = page.Next.String(), page.More
	}
	return all
}

// expect takes each event's type, followed by those of the fields that its data has.
func (e *eventReader) expect(fields string, want ...string) {
	e.t.Helper()
	var got []string
	for _, event := range e.read() {
		var data map[string]any
		e.Must(json.Unmarshal(event.Data, &data))
		line := string(event.Type)
		for field := range strings.FieldsSeq(fields) {
			if value, has := data[field]; has {
				line += fmt.Sprint(" ", value)
			}
		}
		got = append(got, line)
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		e.t.Fatalf("got the events\n%s\nwant\n%s", got, want)
	}
}

func TestEachChangeOfAnOrderHasItsEvent(t *testing.T) {
	r := newRig(t)
	r.SetControls(store.Controls{ControlRules: store.ControlRules{
		HoldAbove: store.Limits{"BRL": "100"}, DailyTotal: store.Limits{"BRL": "1000"},
	}})
	reader := r.eventsFor(r.shell, "order", "batch")
	const fields = "id attempt amount order_count total status metadata batch_id held_for actor reason replaced_by"
	do := func(action book.Action, id string) func() { return func() { r.Must(r.Do(action, "A", id)) } }
	bankSays := func(rows string) func() {
		return func() { r.ReadFromBank("batch_id,order_id,status,reason\n" + rows) }
	}
	cart := booktest.Order("A", "a", 150)
	cart.Metadata = booktest.Metadata("cart", "7")

	for _, step := range []struct {
		change func()
		want   []string
	}{
		{func() { r.Submit(cart, booktest.Order("A", "b", 200), booktest.Order("A", "c", 300)) }, []string{
			"order.received a 1 1.50 PENDING map[cart:7]",
			"order.received b 1 2.00 PENDING map[]",
			"order.received c 1 3.00 PENDING map[]",
		}},
		{func() { r.Submit(cart) }, nil},
		{func() { r.Submit(booktest.Order("A", "big", 100_000)) }, []string{
			"order.received big 1 1000.00 HELD map[]",
			"order.held big 1 1000.00 HELD map[] [above_amount] it is above the limit for one order",
			"order.held big 1 1000.00 HELD map[] [above_amount above_daily_total] " +
				"it is above the limit for one order, and it takes the day's total above the limit",
		}},
		{do(book.Cancel, "big"), []string{"order.cancelled big 1 1000.00 CANCELLED map[] tester testing"}},
		{do(book.Hold, "a"), []string{"order.held a 1 1.50 HELD map[cart:7] tester testing"}},
		{do(book.Release, "a"), []string{"order.released a 1 1.50 PENDING map[cart:7] tester testing"}},
		{r.CloseAndDeliver, []string{
			"batch.batched A-1 3 6.50 BATCHED",
			"batch.published A-1 3 6.50 PUBLISHED",
			"batch.consumed A-1 3 6.50 CONSUMED",
		}},
		{bankSays("A-1,a,ACSC,\nA-1,b,RJCT,AC04"), []string{
			"order.rejected b 1 2.00 REJECTED map[] A-1 AC04",
			"order.settled a 1 1.50 SETTLED map[cart:7] A-1",
		}},
		{func() { r.ReadFromBank("date,amount,order_id\n2026-01-05,-1.50,a") }, nil},
		{bankSays("A-1,c,RJCT,AM04"), []string{
			"order.rejected c 1 3.00 REJECTED map[] A-1 AM04",
			"batch.partly_rejected A-1 3 6.50 PARTLY_REJECTED",
		}},
		{func() { r.ReadFromBank("date,amount,order_id,type,reason\n2026-01-06,1.50,a,return,AC01") }, []string{
			"order.returned a 1 1.50 REJECTED map[cart:7] A-1 returned AC01",
			"batch.rejected A-1 3 6.50 REJECTED",
		}},
		{do(book.Requeue, "a"), []string{"order.requeued a 2 1.50 PENDING map[cart:7] tester testing"}},
		{do(book.Close, "b"), []string{"order.closed b 1 2.00 REJECTED map[] A-1 tester testing"}},
		{func() {
			correction := book.Correction{NewID: "d", Amount: new("4")}
			_, err := r.Book.Replace(r.ctx,
				book.Replacement{Payer: "A", ID: "c", Actor: "sam", Reason: "typo", Correction: correction})
			r.Must(err)
		}, []string{
			"order.received d 1 4.00 PENDING map[]",
			"order.replaced c 1 3.00 REJECTED map[] A-1 sam typo d",
		}},
	} {
		step.change()
		reader.expect(fields, step.want...)
		r.ExpectLedgerOfEvents()
	}

	r.CloseAndDeliver()
	r.checkOutcomeThatIsTakenBack(r.eventsFromNow())
	r.ExpectLedgerOfEvents()
	for _, event := range r.Events(events.Cursor{}) {
		again, err := r.service.Event(r.ctx, r.shell, strings.ToUpper(event.ID.String()))
		if err != nil || !reflect.DeepEqual(again, event) {
			t.Fatalf("by its id, %+v is %+v, %v", event, again, err)
		}
	}
}

func (r *rig) eventsFromNow() *eventReader {
	reader := r.eventsFor(r.shell)
	reader.filter.After = "now"
	reader.expect("")
	return reader
}

// checkOutcomeThatIsTakenBack takes a book whose batch A-2 has the orders a and d, and no answer.
func (r *rig) checkOutcomeThatIsTakenBack(reader *eventReader) {
	const fields = "id status kind resolution"
	r.ReadFromBank("batch_id,order_id,status\nA-2,a,ACSC")
	r.ReadFromBank("date,amount,order_id\n2026-01-07,-4.00,unknown")
	reader.expect(fields, "order.settled a SETTLED", "break.opened 1 unmatched")

	_, err := r.service.ResolveBreaks(r.ctx, r.shell,
		ops.Resolution{IDs: []int64{1}, As: "settled", BatchID: "A-2", OrderID: "d", Reason: "it is d"})
	r.Must(err)
	reader.expect(fields, "break.resolved 1 unmatched it is d", "order.settled d SETTLED", "batch.settled A-2 SETTLED")

	_, err = r.service.ResolveBreaks(r.ctx, r.shell,
		ops.Resolution{IDs: []int64{1}, As: "not-ours", Correct: true, Reason: "it is rent"})
	r.Must(err)
	reader.expect(fields, "break.resolved 1 unmatched it is rent",
		"order.outcome_withdrawn d CONSUMED", "batch.outcome_withdrawn A-2 CONSUMED")

	r.ReadFromBank("batch_id,order_id,status\nA-2,a,RJCT")
	r.ReadFromBank("date,amount,batch_id,order_id,type\n2026-01-08,-1.50,A-2,a,\n2026-01-09,1.50,A-2,a,return")
	breaks := r.eventsFor(r.shell, "break")
	breaks.filter.After = reader.filter.After
	breaks.expect("id kind", "break.opened 2 contradiction", "break.explained 2 contradiction")
}

func TestKeySeesOnlyTheEventsOfWhatItCouldRead(t *testing.T) {
	r := newRig(t, fourEyes)
	shop, other := r.key("shop", keys.Submitter, "A"), r.key("other", keys.Submitter)
	ana, auditorOfA := r.key("ana", keys.Operator), r.key("audit", keys.Auditor, "A")
	run := r.importRows(shop, "A,1,1").Run
	r.importRows(other, "A,2,2", "B,3,3")
	_, err := r.service.ChangeRun(r.ctx, ana, run, ops.SetChange{Action: book.Hold, Reason: "check"})
	r.Must(err)
	_, err = r.service.ChangeRun(r.ctx, shop, run, ops.SetChange{Action: book.Release, Reason: "fine"})
	_, err = r.service.Decline(r.ctx, ana, ops.Decision{ID: r.waitingID(err), Reason: "not yet"})
	r.Must(err)
	r.CloseAndDeliver()
	r.ReadFromBank("date,amount,order_id\n2026-01-05,-9.00,2\n2026-01-05,-9.00,3\n2026-01-05,-9.00,whose")

	const fields = "payer payers changed actor end_reason"
	types := []string{"order.received", "order.held", "run", "approval", "break"}
	all := []struct{ event, readers string }{
		{"order.received A", "shop other audit"},
		{"run.received [A]", "shop audit"},
		{"order.received A", "shop other audit"},
		{"order.received B", "other"},
		{"run.received [A B]", "other"},
		{"order.held A key:ana", "shop other audit"},
		{"run.held [A] 1 key:ana", "shop audit"},
		{"approval.requested [A]", "shop audit"},
		{"approval.declined [A] not yet", "shop audit"},
		{"break.opened", ""},
		{"break.opened A", "audit"},
		{"break.opened B", ""},
	}
	everything := r.Events(events.Cursor{})
	for _, caller := range []ops.Caller{shop, other, auditorOfA, ana} {
		var want []string
		for _, e := range all {
			if caller.Name() == ana.Name() || strings.Contains(e.readers, strings.TrimPrefix(caller.Name(), "key:")) {
				want = append(want, e.event)
			}
		}
		r.eventsFor(caller, types...).expect(fields, want...)

		// With no filter of type, and by id, it gets no others of those types.
		var byID []events.Event
		listed := r.eventsFor(caller).read()
		for _, event := range everything {
			if found, err := r.service.Event(r.ctx, caller, event.ID.String()); err == nil {
				byID = append(byID, found)
			} else {
				r.expectKind(ops.NotFound, err)
			}
		}
		count := len(want) + len(r.eventsFor(caller, "batch").read())
		if !reflect.DeepEqual(listed, byID) || len(listed) != count {
			t.Errorf("%s lists %d events and finds %d; want %d", caller.Name(), len(listed), len(byID), count)
		}
	}

	for kind, filters := range map[ops.Kind][]ops.EventFilter{
		ops.Forbidden: {{Payer: "b"}},
		ops.Invalid: {
			{After: "7"}, {After: "ev-1-\x00"}, {Types: []string{"order.paid"}}, {Payer: "\x00"}, {Limit: -1},
		},
	} {
		for _, filter := range filters {
			filter.Limit = cmp.Or(filter.Limit, 1)
			_, err := r.service.Events(r.ctx, shop, filter)
			r.expectKind(kind, err)
		}
	}
}
