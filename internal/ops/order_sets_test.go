package ops_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// filterOf reads the fields of a SetFilter, written as in JSON.
func (r *rig) filterOf(fields string) (filter ops.SetFilter) {
	r.t.Helper()
	decoder := json.NewDecoder(strings.NewReader("{" + fields + "}"))
	decoder.DisallowUnknownFields()
	r.Must(decoder.Decode(&filter))
	return filter
}

// outcomes writes an answer's groups as in "batched A 1 2; changed B 3".
func outcomes(answer ops.SetAnswer) string {
	var groups []string
	for _, group := range answer.Groups {
		groups = append(groups, fmt.Sprint(group.Outcome, " ", group.Payer, " ", strings.Join(group.IDs, " ")))
	}
	return strings.Join(groups, "; ")
}

// storeRun stores held orders of payer A as a run that a key sent, and gives its id.
func (r *rig) storeRun(sender ops.Caller, orders ...settlement.Order) string {
	r.t.Helper()
	run := store.Run{
		Number: store.NewRunNumber(), Kind: store.BulkRun, Actor: sender.Name(), Person: sender.Name(),
		Orders: int64(len(orders)), Payers: []string{"A"}, Totals: []tally.Total{},
		LastReceivedAt: time.Now().Add(time.Hour),
	}
	_, err := r.Book.TrySubmit(r.ctx, book.Origin{Run: run.Number, Sender: run.Person, Hold: true}, orders...)
	r.Must(err)
	r.Must(store.AddRun(r.ctx, r.Pool, run))
	return run.ID()
}

func TestFilterFindsExactlyTheOrdersThatMeetAllOfItsConditions(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "closed", 100), booktest.Order("A", "funds", 200), booktest.Order("A", "paid", 300))
	r.CloseAndDeliver()
	r.ReadFromBank("batch_id,order_id,status,reason\nA-1,closed,RJCT,AC04 not INV-AM04\nA-1,funds,RJCT,AM04\n")
	rent := booktest.Order("B", "rent", 150_000)
	rent.Amount.Currency = "EUR"
	rent.Payee, rent.PayeeAccount, rent.Reference = "José  Müller", "DE89370400440532013000", "Rent 50%"
	r.Submit(rent, booktest.Order("A", "pending", 400))
	run := r.storeRun(r.shell, booktest.Order("A", "held", 500))
	// It is 31 March at noon in UTC, and 1 April in the schedule's zone.
	r.Exec("update settlement.order_records set received_at = '2020-03-31 12:00Z' where id = 'rent'")
	r.Exec("update settlement.schedules set timezone = 'Pacific/Auckland'")

	for fields, want := range map[string]string{
		`"Payer": " b "`:                                  "changeable B rent",
		`"Status": "Pending"`:                             "changeable A pending; changeable B rent",
		`"Status": "held", "Payer": "B"`:                  "",
		`"Status": "rejected"`:                            "batched A closed funds",
		`"Run": "` + strings.ToLower(run) + `"`:           "changeable A held",
		`"Run": "` + run + `", "Status": "pending"`:       "",
		`"Batch": "a-1"`:                                  "batched A closed funds paid",
		`"Currency": "eur", "Schedule": "Default"`:        "changeable B rent",
		`"Payee": "JOSE MULLER"`:                          "changeable B rent",
		`"Payee": "José"`:                                 "",
		`"Account": "de89 3704 0044 0532 0130 00"`:        "changeable B rent",
		`"Reference": "rent 50%"`:                         "changeable B rent",
		`"Reference": "%"`:                                "",
		`"ReasonCode": "am04"`:                            "batched A funds",
		`"HeldFor": "Review"`:                             "changeable A held",
		`"HeldFor": "above-amount"`:                       "",
		`"ReceivedTo": "2020-03-31"`:                      "",
		`"ReceivedTo": "1 April 2020"`:                    "changeable B rent",
		`"ReceivedFrom": "2020-04-01", "Payer": "B"`:      "changeable B rent",
		`"ReceivedFrom": "2020-04-02", "Payer": "B"`:      "",
		`"Payer": "a", "IDs": ["held", "held", " typo "]`: "refused A typo; changeable A held",

		`"Currency": "BRL", "MinAmount": "3", "MaxAmount": "4.00"`:   "batched A paid; changeable A pending",
		`"Payer": "A", "IDs": ["held", "pending"], "Status": "held"`: "changeable A held",
	} {
		preview := ops.SetChange{Action: book.Cancel, DryRun: true}
		answer, err := r.service.ChangeOrders(r.ctx, r.shell, r.filterOf(fields), preview)
		if got := outcomes(answer); err != nil || got != want {
			t.Errorf("%s finds %q, %v; want %q", fields, got, err, want)
		}
	}
	r.checkBadFilters(run)

	// A key that is limited to some payers neither sees nor changes the others' orders.
	cancel := ops.SetChange{Action: book.Cancel, Reason: "why"}
	limited := r.key("bea", keys.Operator, "B")
	answer, err := r.service.ChangeOrders(r.ctx, limited, r.filterOf(`"Status": "pending"`), cancel)
	r.Must(err)
	if got := answer.Headline(); got != "Cancelled 1 order: EUR 1,500.00." {
		t.Errorf("got %q", got)
	}
	r.Expect("rent", "select id from settlement.orders where status = 'CANCELLED'")
}

func (r *rig) checkBadFilters(runOfA string) {
	limited := r.key("bob", keys.Operator, "B")
	hold := ops.SetChange{Action: book.Hold, Reason: "why"}
	for fields, want := range map[string]ops.Kind{
		``:                           ops.Invalid,
		`"Payer": "B", "Payee": " "`: ops.Invalid,
		`"Payer": "B", "IDs": []`:    ops.Invalid,
		`"Payee": "a\u0000"`:         ops.Invalid,
		`"IDs": ["rent"]`:            ops.Invalid,
		`"Status": "settled"`:        ops.Invalid,
		`"Currency": "EURO"`:         ops.Invalid,
		`"MinAmount": "5"`:           ops.Invalid,
		`"ReceivedTo": "01/04/2020"`: ops.Invalid,
		`"HeldFor": "fun"`:           ops.Invalid,
		`"Schedule": "nightly"`:      ops.NotFound,
		`"Batch": "B-7"`:             ops.NotFound,
		`"Run": "` + runOfA + `"`:    ops.NotFound,
		`"Payer": "A"`:               ops.Forbidden,
		`"Batch": "A-1"`:             ops.Forbidden,

		`"Currency": "EUR", "MaxAmount": "1.500", "MinAmount": "1,000"`: ops.Invalid,
		`"Currency": "EUR", "MinAmount": "2", "MaxAmount": "1"`:         ops.Invalid,
	} {
		_, err := r.service.ChangeOrders(r.ctx, limited, r.filterOf(fields), hold)
		if err == nil || ops.KindOf(err) != want {
			r.t.Errorf("%s gives %v; want the kind %d", fields, err, want)
		}
	}
}

func (r *rig) requestOf(_ ops.SetAnswer, err error) ops.Decision {
	r.t.Helper()
	pending, waits := errors.AsType[*approval.PendingError](err)
	if !waits {
		r.t.Fatalf("got %v; want a request that waits", err)
	}
	return ops.Decision{ID: pending.ID}
}

const heldOrders = "select id from settlement.orders where status = 'HELD' order by id"

var releaseAll = ops.SetChange{Action: book.Release, Reason: "checked"}

func TestApprovalReleasesExactlyTheOrdersThatWereAskedFor(t *testing.T) {
	r := newRig(t, fourEyes)
	ana, ben, sender := r.key("ana", keys.Operator), r.key("ben", keys.Operator), r.key("sam", keys.Admin)
	r.storeRun(sender, booktest.Orders("A", "asked", 2)...)
	request := r.requestOf(r.service.ChangeOrders(r.ctx, ana, r.filterOf(`"Payer": "A"`), releaseAll))
	r.storeRun(sender, booktest.Order("A", "later", 3))

	for _, barred := range []ops.Caller{ana, sender} {
		if _, err := r.service.Approve(r.ctx, barred, request); err == nil {
			t.Fatalf("%s could approve", barred.Name())
		}
	}
	r.Expect("asked-1, asked-2, later", heldOrders)
	decided, err := r.service.Approve(r.ctx, ben, request)
	r.Must(err)
	if decided.Outcome != "Released 2 orders: BRL 0.03." {
		t.Errorf("the outcome is %q", decided.Outcome)
	}
	r.Expect("later", heldOrders)
}

func TestSubmitterOnlyAsksForTheReleaseOfItsOwnRunEvenWithoutFourEyes(t *testing.T) {
	r := newRig(t)
	shop, other := r.key("shop", keys.Submitter), r.key("other", keys.Submitter)
	run := r.storeRun(shop, booktest.Orders("A", "o", 2)...)

	_, err := r.service.ChangeRun(r.ctx, other, run, releaseAll)
	r.expectKind(ops.NotFound, err)
	_, err = r.service.ChangeRun(r.ctx, shop, run, ops.SetChange{Action: book.Cancel, Reason: "why"})
	r.expectKind(ops.Forbidden, err)
	_, err = r.service.ChangeOrders(r.ctx, shop, r.filterOf(`"Run": "`+run+`"`), releaseAll)
	r.expectKind(ops.Forbidden, err)
	request := r.requestOf(r.service.ChangeRun(r.ctx, shop, run, releaseAll))
	r.requestOf(r.service.ChangeRun(r.ctx, shop, run, releaseAll))
	r.Expect("o-1, o-2", heldOrders)

	_, err = r.service.Approve(r.ctx, r.key("ana", keys.Operator), request)
	r.Must(err)
	r.Expect("", heldOrders)
	r.Expect("key:ana run:"+run, "select actor, subject from settlement.audit where action = 'orders.release'")
}
