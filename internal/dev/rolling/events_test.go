//go:build crashpoints

package rolling

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/notify/events"
)

func givesEvents(t *testing.T, binary string) {
	s := site{Fixture: booktest.New(t), t: t, binary: binary}
	file := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		s.Must(os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	cart := booktest.Order("A", "a", 100)
	cart.Metadata = booktest.Metadata("cart", "7")
	s.Submit(cart)
	s.succeeds("import", file("pay.csv", "payer,id,payee,amount,currency\nA,b,Bo,2.00,BRL\nA,c,Cy,3.00,BRL\n"))
	s.succeeds("orders", "hold", "A", "a", "--reason", "look")
	s.succeeds("orders", "release", "A", "a", "--reason", "fine")
	s.succeeds("orders", "cancel", "A", "c", "--reason", "twice")
	s.succeeds("close", "--reason", "testing")
	s.ExpectLedgerOfEvents()
	s.MarkDelivered("A-1")
	s.succeeds("bank", "status", file("status.csv", "batch_id,order_id,status,reason\nA-1,a,RJCT,AC04\n"))
	s.succeeds("orders", "requeue", "A", "a", "--reason", "again")
	s.ExpectLedgerOfEvents()

	var got []string
	for _, event := range s.Events(events.Cursor{}) {
		var data struct {
			ID, Reason string
			Metadata   struct{ Cart string }
		}
		s.Must(json.Unmarshal(event.Data, &data))
		words := strings.Fields(fmt.Sprintln(event.Type, data.ID, data.Metadata.Cart, data.Reason))
		got = append(got, strings.Join(words, " "))
	}
	const want = "order.received a 7, order.received b, order.received c, order.held a 7 look, " +
		"order.released a 7 fine, order.cancelled c twice, batch.batched A-1, batch.published A-1, " +
		"batch.consumed A-1, order.rejected a 7 AC04, order.requeued a 7 again"
	if got := strings.Join(got, ", "); got != want {
		t.Errorf("the events are\n%s\nwant\n%s", got, want)
	}
}
