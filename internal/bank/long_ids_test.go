package bank_test

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/upkeep/retention"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// newLongRig has batch A-1, with an order of 1.00 for each letter. Its id is longID of the letter.
func newLongRig(t *testing.T, letters string) rig {
	t.Parallel()
	r := rig{booktest.New(t, withoutKafka), t}
	r.AtNoon()
	for _, letter := range strings.Split(letters, "") {
		r.Submit(booktest.Order("a", longID(letter), 100))
	}
	r.CloseAndDeliver()
	return r
}

func longID(letter string) string { return letter + "-Order-" + booktest.LongID(letter) }

func shortID(letter string) string { return settlement.ShortID(longID(letter)) }

func TestBankNamesALongIDByItsShortFormOrInFull(t *testing.T) {
	r := newLongRig(t, "abcdefghijk")
	uetr := tag("OrgnlUETR", iso20022.UETR(r.Settings.Source, "A-1", shortID("c")))
	r.read(
		statuses("A-1,"+shortID("a")+",RJCT", ","+strings.ToLower(shortID("b"))+",RJCT"),
		tag("Document", tag("FIToFIPmtStsRpt",
			tag("TxInfAndSts", tag("OrgnlEndToEndId", shortID("c")), uetr, tag("TxSts", "RJCT")))),
		statuses("A-1,"+longID("d")+",RJCT", ","+strings.ToUpper(longID("e"))+",RJCT"),
		camt("9", entry("-1", detail(shortID("f")))),
		entries("-1,SEPA EREF+"+shortID("g")+" thanks", "-1,A-1 "+shortID("h"), "-1,paid "+longID("i")+" today"),
		entries("-1,"+shortID("j"), "1,"+shortID("j")+",,return"))
	r.expect("RRRRRSSSSRC")

	// A break has the full id, and so holds up the order. A person may answer it with the short one.
	r.read(statuses("A-1," + shortID("k") + ",RJCT,AM05"))
	r.Expect("duplicate "+longID("k"), "select kind, order_id from settlement.breaks")
	r.Must(r.tryResolve(1, bank.Resolution{As: store.AsRejected, OrderID: shortID("k")}))
	r.Must(r.Do(book.Requeue, "a", longID("k")))
}

func TestLateReturnOfAPrunedOrderIsABreakWithItsFullID(t *testing.T) {
	r := newLongRig(t, "a")
	r.read(statuses("A-1,,ACSC"))
	r.PassDay()
	pruned, err := retention.Policy{ArchiveDir: t.TempDir(), Actor: "tester"}.Prune(t.Context(), r.Pool)
	if err != nil || pruned.Batches != 1 {
		t.Fatal(pruned, err)
	}
	r.read(statuses("A-1,"+shortID("a")+",RJCT"), entries("1,"+shortID("a")+",,return"))
	r.Expect(longID("a")+" 2", "select order_id, count(*) from settlement.breaks group by 1")
}
