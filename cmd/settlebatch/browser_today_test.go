//go:build long

package main

import (
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/settlement/book"
)

// seeTiles takes the start of each tile that has orders.
func (b *tab) seeTiles(want ...string) *tab {
	b.t.Helper()
	if got := b.texts(".today-tiles a"); !slices.EqualFunc(got, want, strings.Contains) {
		b.t.Fatalf("the tiles are %q, and should have %q", got, want)
	}
	return b
}

// This follows docs/finance.md.
func TestBrowserTodayAddsUpAndIsNeverCalmOverUnpaidMoney(t *testing.T) {
	const guide = "../../examples/finance-day/"
	d := newDesk(t, "four_eyes: {enabled: true}").serve()
	d.AtNoon()
	d.sh.expect(0, "", "import", guide+"payments.csv", "--payer", "ACME", "--currency", "EUR")
	d.Must(d.Do(book.Cancel, "ACME", "P4"))
	d.Must(d.Do(book.Hold, "ACME", "P5"))
	ana := d.signIn("ana", keys.Operator).see("Something needs you", "1 order is held", "EUR 720.00")
	ana.seeTiles("pending EUR 6,360.45", "held EUR 720.00", "cancelled EUR 99.90").see("EUR 7,180.35 in 5 orders")

	// The batch is closed before midnight, and delivered after it.
	d.CloseOffline()
	d.PassDay()
	d.MarkDelivered("ACME-1")
	ana = d.signIn("ana-next-day", keys.Operator)
	ana.seeTiles("held EUR 720.00", "consumed EUR 6,360.45").see("EUR 7,080.45 in 4 orders")

	d.sh.expect(0, "", "bank", "status", guide+"status.xml")
	ana.reload().seeTiles("held EUR 720.00", "consumed EUR 6,050.00", "rejected EUR 310.45")
	d.sh.expect(0, "1 rejected order waits for a decision. It concerns EUR 310.45.", "status")
	d.sh.expect(3, "", "bank", "statement", guide+"statement.csv")
	ana.reload().see("EUR 7,080.45 in 4 orders", "1 rejected order waits for a decision. EUR 310.45", "1 break is open")
	ana.seeTiles("held EUR 720.00", "settled EUR 6,050.00", "rejected EUR 310.45")

	// Orders in another currency are in tiles and lists of their own.
	long := booktest.Order("ACME", booktest.LongID("L"), 123456789012)
	long.Payee = strings.Repeat("W", 140)
	d.Submit(long, booktest.Order("ACME", "B2", 100))
	d.CloseAndDeliver()
	d.ReadFromBank("date,amount,order_id\n2026-01-05,-1234567890.12," + long.ID)
	d.Submit(booktest.Order("PAUSED", "1", 4200))
	d.sh.expect(0, "", "pause", "--payer", "PAUSED", "--reason", strings.Repeat("Why", 60))
	asBen := d.sh.with("SETTLEBATCH_API_KEY=" + d.key("ben", keys.Operator))
	asBen.expect(3, "", "orders", "requeue", "ACME", "P2", "--reason", "their bank is back")
	ana.reload().see("1 order waits. BRL 42.00", "1 request waits", "key:ben asks").inspect("today-busy")
	ana.open("/today/orders?status=settled&currency=brl").see(long.Payee).seeNo("EUR").inspect("today-orders")
	ana.press("Back to Today").press("✓ settled EUR")
	ana.see("Müller & Söhne", "Noord Logistiek").seeNo("BRL", "Café du Port")
	ana.back().press("○ pending BRL").see("BRL 42.00")

	// A requeue moves its order to another tile, and so does a return.
	asCy := d.sh.with("SETTLEBATCH_API_KEY=" + d.key("cy", keys.Operator))
	asCy.expect(0, "", "orders", "requeue", "ACME", "P2", "--reason", "agreed")
	d.ReadFromBank("date,amount,currency,order_id,type,reason\n2026-01-06,1250.00,EUR,P1,return,AC01")
	ana.press("Today").see("EUR 7,080.45 in 4 orders").seeTiles(
		"pending BRL 42.00", "consumed BRL 1.00", "settled BRL 1,234,567,890.12",
		"pending EUR 310.45", "held EUR 720.00", "settled EUR 4,800.00", "rejected EUR 1,250.00")
}
