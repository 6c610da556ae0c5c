package book_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// rejectedBook is a book whose batch A-1 was delivered, and then rejected whole.
type rejectedBook struct {
	*booktest.Fixture
	t *testing.T
}

func newRejectedBook(t *testing.T, orders ...settlement.Order) rejectedBook {
	t.Parallel()
	b := rejectedBook{Fixture: booktest.New(t), t: t}
	b.Submit(orders...)
	b.CloseOffline()
	b.MarkDelivered("A-1")
	b.readStatuses("batch_id,status,reason\nA-1,RJCT,AC04\n")
	return b
}

func (b rejectedBook) readStatuses(csv string) {
	file, err := ops.Upload("status.csv", []byte(csv), table.Options{})
	b.Must(err)
	report, err := ops.ParseStatusReport(file, bankfile.Options{})
	b.Must(err)
	service := ops.New(b.Pool, ops.Config{Logger: b.Log})
	defer service.Close()
	files := ops.BankFiles{Files: []bankfile.File{report}}
	_, err = service.ReadBankFiles(b.t.Context(), ops.ShellUser("tester", nil), files)
	b.Must(err)
}

func (b rejectedBook) replace(id string, c book.Correction) (changed bool, err error) {
	return b.Book.Replace(b.t.Context(), book.Replacement{Payer: "a", ID: id, Actor: "ana", Reason: "r", Correction: c})
}

func (b rejectedBook) replaceBy(id, newID string) error {
	_, err := b.replace(id, book.Correction{NewID: newID})
	return err
}

func (b rejectedBook) expectRefusal(says string, err error) {
	b.t.Helper()
	if _, refused := errors.AsType[*book.RefusedError](err); !refused || !strings.Contains(err.Error(), says) {
		b.t.Fatalf("got %v, want a refusal that says %q", err, says)
	}
}

const (
	selectPending   = "select id, attempt from settlement.orders where status = 'PENDING' order by id"
	selectUndecided = "select id from settlement.order_records o where " + store.Undecided + " order by id"
)

func TestReplacementCopiesWhatItDoesNotCorrect(t *testing.T) {
	order := booktest.Order("A", "1", 250)
	order.PayeeAccount, order.PayeeAgent, order.Reference, order.Type = "11", "OLD", "May", "rent"
	b := newRejectedBook(t, order)
	correction := book.Correction{NewID: " 1b ", PayeeAccount: new("22"), PayeeAgent: new("")}
	for _, wantChanged := range []bool{true, false} {
		if changed, err := b.replace("1", correction); err != nil || changed != wantChanged {
			t.Fatalf("got %v and %v, want changed to be %v", changed, err, wantChanged)
		}
	}
	b.Expect("1 REJECTED 2.50 Payee of 1 11 OLD May rent, 1b PENDING 2.50 Payee of 1 22  May rent", `
		select id, status, amount, payee, payee_account, payee_agent, reference, type
		from settlement.orders order by id`)
	b.Expect("order:A/1 1b", "select subject, detail ->> 'replaced_by' from settlement.audit where actor = 'ana'")

	// The sender's own copy of the corrected order is a repeat, and no conflict.
	order.ID, order.PayeeAccount, order.PayeeAgent = "1b", "22", ""
	if b.Submit(order)[0].New {
		t.Fatal("the corrected order was stored twice")
	}
	correction.PayeeAccount = new("33")
	_, err := b.replace("1", correction)
	b.expectRefusal("has another payee_account", err)
}

func TestRejectedOrderGetsOnlyOneDecision(t *testing.T) {
	b := newRejectedBook(t, booktest.Orders("A", "x", 5)...)
	b.Expect("x-1, x-2, x-3, x-4, x-5", selectUndecided)
	b.Must(b.replaceBy("x-1", "new"))
	b.Must(b.Do(book.Close, "A", "x-2"))
	b.Must(b.Do(book.Close, "A", "x-2"))
	b.Must(b.Do(book.Requeue, "A", "x-3"))
	b.Must(b.Do(book.Requeue, "A", "x-4"))
	b.Must(b.Do(book.Cancel, "A", "x-4"))

	b.expectRefusal(`replaced by order "new"`, b.Do(book.Requeue, "A", "x-1"))
	b.expectRefusal(`replaced by order "new"`, b.Do(book.Close, "A", "x-1"))
	b.expectRefusal("is closed", b.Do(book.Requeue, "A", "x-2"))
	b.expectRefusal("was requeued", b.Do(book.Close, "A", "x-3"))
	b.expectRefusal("is cancelled", b.Do(book.Close, "A", "x-4"))
	b.expectRefusal("has not rejected", b.Do(book.Close, "A", "new"))
	for id, says := range map[string]string{
		"x-1": `replaced by order "new"`, "x-2": "is closed", "x-3": "was requeued", "x-4": "is cancelled",
	} {
		b.expectRefusal(says, b.replaceBy(id, "another"))
	}
	b.Expect("new 1, x-3 2", selectPending)
	b.Expect("x-5", selectUndecided)
	b.Expect("REJECTED", "select status from settlement.orders where id = 'x-2'")
}

func TestDecisionsThatRacePayAtMostOnce(t *testing.T) {
	orders := booktest.Orders("A", "x", 12)
	b := newRejectedBook(t, orders...)
	for _, o := range orders {
		var people errgroup.Group
		for _, decide := range []func() error{
			func() error { return b.Do(book.Requeue, "A", o.ID) },
			func() error { return b.Do(book.Close, "A", o.ID) },
			func() error { return b.replaceBy(o.ID, o.ID+"a") },
			func() error { return b.replaceBy(o.ID, o.ID+"b") },
		} {
			people.Go(func() error {
				err := decide()
				if _, refused := errors.AsType[*book.RefusedError](err); refused {
					return nil
				}
				return err
			})
		}
		b.Must(people.Wait())
		b.Expect("1", `
			select (select count(*) from settlement.orders where status = 'PENDING' and payee = $1)
			     + (select count(*) from settlement.order_endings where kind = 'CLOSED' and id = $2)`, o.Payee, o.ID)
	}
}

func TestOrderThatMayBePaidIsNotReplaced(t *testing.T) {
	b := newRejectedBook(t, booktest.Order("A", "1", 100))
	b.readStatuses("batch_id,order_id,status,reason\nA-1,1,RJCT,AM05\n")
	b.expectRefusal("can't requeue", b.Do(book.Requeue, "A", "1"))
	b.expectRefusal("can't replace", b.replaceBy("1", "2"))
	b.Expect("", selectPending)
	b.Expect("1", selectUndecided)
}

func TestBadCorrectionStoresNothing(t *testing.T) {
	b := newRejectedBook(t, booktest.Order("A", "1", 100))
	for field, correction := range map[string]book.Correction{
		"new_id":    {NewID: strings.Repeat("x", 65)},
		"amount":    {NewID: "2", Currency: new("EUR")},
		"currency":  {NewID: "2", Currency: new("XYZ"), Amount: new("1")},
		"payee":     {NewID: "2", Payee: new("\x00")},
		"schedule":  {NewID: "2", Schedule: new("nightly")},
		"settle_on": {NewID: "2", SettleOn: new("soon")},
	} {
		_, err := b.replace("1", correction)
		if bad, ok := errors.AsType[*settlement.FieldError](err); !ok || bad.Field != field {
			t.Errorf("got %v, want an error about %s", err, field)
		}
	}
	b.expectRefusal("already has an order", b.replaceBy("1", "1"))
	b.Exec("insert into settlement.participants (code, suspended) values ('A', true)")
	b.expectRefusal("is suspended", b.replaceBy("1", "2"))
	b.Expect("", selectPending)
	b.Expect("1", selectUndecided)
}

func TestReplacementDoesNotAdoptAnOrderThatRacesForItsID(t *testing.T) {
	order := booktest.Order("A", "1", 100)
	b := newRejectedBook(t, order)
	order.ID = "2"
	tx := b.Begin(pgx.ReadCommitted)
	_, err := book.SubmitTx(t.Context(), tx, order)
	b.Must(err)
	var replacing errgroup.Group
	replacing.Go(func() error { return b.replaceBy("1", "2") })
	b.Await("1", `
		select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'transactionid'`)
	b.Must(tx.Commit(t.Context()))
	b.expectRefusal("already has an order", replacing.Wait())
	b.Expect("1", selectUndecided)
}

func TestApprovalOfAReplacementCoversEveryField(t *testing.T) {
	b := newRejectedBook(t, booktest.Order("A", "1", 100))
	b.Settings.FourEyes = true
	b.Must(b.Book.Configure(t.Context(), b.Settings))
	for i, correction := range []book.Correction{
		{NewID: "2"},
		{NewID: "2", Amount: new("1.00"), Currency: new("EUR")},
		{NewID: "2", Type: new("rent")},
		{NewID: "2", Reference: new("rent")},
		{NewID: "2", Reference: new(`rent", type "rent`)},
		{NewID: "2", Reference: new("rent"), Type: new("rent")},
	} {
		r := book.Replacement{Payer: "A", ID: "1", Actor: fmt.Sprint("person ", i), Reason: "r", Correction: correction}
		if _, err := b.Book.Replace(t.Context(), r); !errors.Is(err, book.ErrNeedsApproval) {
			t.Fatalf("request %d: got %v", i, err)
		}
	}
	b.Expect("", selectPending)
	b.Must(b.replaceBy("1", "2"))
	b.Expect("2 1", selectPending)
	b.Expect("0", "select count(*) from settlement.approvals")
}

// The first release adds the next attempt and its audit entry in one transaction, and asks nothing about endings.
func TestDatabaseRefusesAnOldReplicasRequeueOfAnEndedOrder(t *testing.T) {
	b := newRejectedBook(t, booktest.Order("A", "a/1", 1), booktest.Order("A", "2", 1), booktest.Order("A", "a", 1))
	b.Must(b.Do(book.Close, "A", "a/1"))
	b.Must(b.replaceBy("2", "2b"))
	for id, want := range map[string]string{"a/1": "has been closed", "2": "has been replaced", "a": "<nil>"} {
		entry := store.AuditEntry{Actor: "old", Action: "order.requeue", Subject: store.OrderSubject("A", id)}
		if err := store.RecordAudit(t.Context(), b.Pool, entry); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("order %s: got %v, want %s", id, err, want)
		}
	}
	if _, err := b.Pool.Exec(t.Context(), "delete from settlement.order_endings"); err == nil {
		t.Error("an ending can be deleted")
	}
}
