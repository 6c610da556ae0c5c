package book_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func TestMetadataIsStoredAndComparedButIsInNoMessage(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	// So many orders go in by COPY, and one alone by an insert.
	orders := booktest.Orders("A", "copied", 200)
	orders[0].Metadata = booktest.Metadata("invoice", "17", "note", "a \"secret\"\nünd \\ more", "empty", "")
	alone := booktest.Order("A", "alone", 5)
	alone.Metadata = orders[0].Metadata
	f.Submit(orders...)
	f.Submit(alone)
	const stored = `{"note": "a \"secret\"\nünd \\ more", "empty": "", "invoice": "17"}`
	f.Expect("alone "+stored+", copied-1 "+stored+", copied-2 {}",
		"select id, metadata from settlement.orders where id in ('alone', 'copied-1', 'copied-2') order by id")
	f.Expect("2 2", "select count(metadata), count(metadata_checksum) from settlement.order_records")

	if repeat := f.Submit(alone)[0]; repeat.New || repeat.Order.Metadata != alone.Metadata {
		t.Errorf("the repeat got %+v", repeat)
	}
	without, with, other := alone, orders[1], alone
	without.Metadata = settlement.Metadata{}
	with.Metadata = alone.Metadata
	other.Metadata = booktest.Metadata("invoice", "18")
	for _, order := range []settlement.Order{without, with, other} {
		_, err := f.Book.Submit(t.Context(), order)
		if conflict, ok := errors.AsType[*book.ConflictError](err); !ok || conflict.Field != "metadata" {
			t.Errorf("a repeat of %s with %s got %v", order.ID, order.Metadata, err)
		}
	}

	f.CloseOffline()
	f.Expect("201 false", "select order_count, position('secret'::bytea in message) > 0 from settlement.batch_records")
}

func TestNoTwoOrdersOfAPayerGoToTheBankUnderOneID(t *testing.T) {
	t.Parallel()
	f := booktest.New(t)
	first, second := strings.Repeat("ü", 64), "0b7e6f0e-5a52-4c0e-9d7b-3f6f1c2a9e41"
	f.Submit(booktest.Order("A", first, 1), booktest.Order("A", settlement.ShortID(second), 2))
	for _, id := range []string{first, second, strings.Repeat("ü", 35), `a\b` + second} {
		f.Expect(settlement.ShortID(id), "select settlement.short_id($1)", id)
	}

	for id, other := range map[string]string{settlement.ShortID(first): first, second: settlement.ShortID(second)} {
		for _, beside := range []int{0, 200} {
			orders := append(booktest.Orders("A", "x", beside), booktest.Order("A", id, 3))
			_, err := f.Book.Submit(t.Context(), orders...)
			refusal, ok := errors.AsType[*settlement.FieldError](err)
			if !ok || refusal.Field != "id" || !strings.Contains(refusal.Reason, other) {
				t.Errorf("%s beside %d others got %v", id, beside, err)
			}
		}
		// Another payer may have it.
		f.Submit(booktest.Order("B", id, 4))
	}

	// A sender whose snapshot lacks the other order is refused too.
	tx := f.Begin(pgx.RepeatableRead)
	_, err := tx.Exec(t.Context(), "select 1")
	f.Must(err)
	f.Submit(booktest.Order("C", second, 5))
	_, err = book.SubmitTx(t.Context(), tx, booktest.Order("C", settlement.ShortID(second), 6))
	if !postgres.Is(err, "40001") {
		t.Errorf("at repeatable read the short form got %v", err)
	}
	f.Must(tx.Rollback(t.Context()))

	f.CloseOffline()
	if lines := f.Batches()[0].Orders; len(lines) != 2 || lines[0].ID != first {
		t.Errorf("the batch has %+v", lines)
	}
}

func TestRequeueKeepsMetadataAndAReplacementDoesUnlessItIsGivenOther(t *testing.T) {
	var orders []settlement.Order
	for _, id := range []string{"requeued", "kept", "changed", "emptied"} {
		order := booktest.Order("A", id, 1)
		order.Metadata = booktest.Metadata("was", id)
		orders = append(orders, order)
	}
	b := newRejectedBook(t, orders...)
	replace := func(actor, id string, metadata *settlement.Metadata) error {
		correction := book.Correction{NewID: id + strings.Repeat("2", 56), Metadata: metadata}
		_, err := b.Book.Replace(t.Context(),
			book.Replacement{Payer: "A", ID: id, Actor: actor, Reason: "r", Correction: correction})
		return err
	}
	b.Must(b.Do(book.Requeue, "A", "requeued"))
	b.Must(replace("ana", "kept", nil))
	b.Must(replace("ana", "emptied", &settlement.Metadata{}))

	b.Settings.FourEyes = true
	b.Must(b.Book.Configure(t.Context(), b.Settings))
	for _, actor := range []string{"ana", "ben"} {
		err := replace(actor, "changed", new(booktest.Metadata("by", actor)))
		if !errors.Is(err, book.ErrNeedsApproval) {
			t.Fatalf("two people agreed on different metadata: %v", err)
		}
	}
	b.Must(replace("eva", "changed", new(booktest.Metadata("by", "ben"))))
	b.Expect(`chan {"by": "ben"}, empt {}, kept {"was": "kept"}, requ {"was": "requeued"}`,
		"select left(id, 4), metadata from settlement.orders where status = 'PENDING' order by id")
}
