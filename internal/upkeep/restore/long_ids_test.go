package restore_test

import (
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/report/verify"
	"example.com/settlebatch/settlement/book"
)

func TestTakeBackRestoresTheFullIDAndWhatMetadataTheBookStillHas(t *testing.T) {
	f := newBook(t)
	requeued := booktest.Order("A", "1"+booktest.LongID("requeued"), 1)
	lost := booktest.Order("A", "2"+booktest.LongID("lost"), 2)
	requeued.Metadata, lost.Metadata = booktest.Metadata("cart", "1"), booktest.Metadata("cart", "2")
	f.Submit(requeued)
	f.Close()
	f.MarkDelivered("A-1")
	f.ReadFromBank("batch_id,order_id,status\nA-1,,RJCT")
	restored := f.Backup()
	f.Must(f.Do(book.Requeue, "A", requeued.ID))
	f.Submit(lost)
	f.Close()

	restored.Submit(booktest.Order("B", "1", 1))
	restored.Close() // Before it sends B's batch, it finds the one that it has lost.
	expectTakeBack(t, restored, "held [], error <nil>")
	restored.Expect(requeued.ID+` {"cart": "1"}, `+lost.ID+" {}",
		"select id, metadata from settlement.orders where batch_id = 'A-2' order by id")
	if repeat := restored.Submit(lost)[0]; repeat.New {
		t.Error("the order would be paid again")
	}
	if result, err := verify.Run(t.Context(), restored.Pool); err != nil || len(result.Differences) != 0 {
		t.Fatal(result, err)
	}
}
