//go:build long

package ops_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement/book"
)

func TestLongFiftySendersOfOnePayerAllGetAnswersWhileOrdersAreCancelled(t *testing.T) {
	r := newRig(t)
	r.AtNoon()
	r.SetControls(store.Controls{ControlRules: store.ControlRules{
		DailyTotal: store.Limits{"BRL": "1"}, DuplicatesWithin: time.Hour, ChangedAccounts: true,
	}})
	sender := r.key("erp", keys.Submitter)
	var all errgroup.Group
	for i := range 50 {
		all.Go(func() error {
			// An order of 0.01 comes alone, and then again in a bulk, with two of 0.02 and 0.03.
			orders := booktest.Orders("A", fmt.Sprint(i), 3)
			if _, err := r.service.SubmitOrders(r.ctx, sender, orders[0]); err != nil {
				return err
			}
			if _, err := r.service.SubmitOrders(r.ctx, sender, orders...); err != nil || i%5 > 0 {
				return err
			}
			cancel := ops.OrderChange{Action: book.Cancel, Payer: "A", ID: orders[2].ID, Reason: "why"}
			_, err := r.service.ChangeOrder(r.ctx, r.shell, cancel)
			return err
		})
	}
	r.Must(all.Wait())
	r.Expect("150 true 2.70", `
		select count(*), sum(amount) filter (where status = 'PENDING') <= 1 as is_within_limit,
		       (select sum(amount) from settlement.intake_totals) as counted
		from settlement.orders`)
}

func TestLongCancelOfASetGivesTheDayItsAllowanceBack(t *testing.T) {
	r := newRig(t)
	r.AtNoon()
	r.SetControls(store.Controls{ControlRules: store.ControlRules{
		DailyTotal: store.Limits{"BRL": "1000"}, DuplicatesWithin: time.Hour,
	}})
	cancel := book.SetCommand{Action: book.Cancel, Actor: "ana", Reason: "the wrong file"}
	orders := booktest.Orders("A", "first", 500)
	for _, result := range r.Submit(orders...) {
		cancel.Orders = append(cancel.Orders, book.OrderKey{Payer: "A", ID: result.Order.ID})
	}
	_, err := r.Book.DoAll(r.ctx, cancel)
	r.Must(err)

	// The first 446 add up to 996.81.
	for i := range orders {
		orders[i].ID = fmt.Sprint("second-", i)
	}
	isHeld := func(result book.Result) bool { return result.Hold.Reasons != 0 }
	firstHeld := slices.IndexFunc(r.Submit(orders...), isHeld)
	if firstHeld != 446 {
		t.Errorf("the first order to be held was orders[%d]", firstHeld)
	}
}

func TestLongImportsThatMeetTheirPayersInOppositeOrdersDoNotDeadlock(t *testing.T) {
	r := newRig(t)
	r.SetControls(store.Controls{ControlRules: store.ControlRules{DailyTotal: store.Limits{"BRL": "1000000"}}})
	var all errgroup.Group
	for first, last := range map[string]string{"A": "B", "B": "A"} {
		var rows []string
		for i := range book.MaxOrdersPerCall {
			rows = append(rows, fmt.Sprintf("%s,%d,1", first, i))
		}
		file := r.orderFile(append(rows, last+",last,1")...)
		all.Go(func() error {
			_, err := r.service.ImportOrders(r.ctx, r.shell, file)
			return err
		})
	}
	r.Must(all.Wait())
	r.Expect("A 10001.00, B 10001.00", "select payer, sum(amount) from settlement.intake_totals group by 1 order by 1")
}
