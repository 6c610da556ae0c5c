package main

import (
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/settlement"
)

func TestImportedMetadataIsShownExportedAndReplaced(t *testing.T) {
	sh, f := newBookShell(t)
	f.AtNoon()
	id := booktest.LongID("1")
	const head = "id,payer,payee,amount,currency,metadata.cart\n"
	file := sh.file("o.csv", head+id+",A,Ana,1.00,EUR,17\n")
	sh.expect(0, "Stored 1 order", "import", file)
	sh.expect(1, "with another metadata", "import", sh.file("other.csv", head+id+",A,Ana,1.00,EUR,18\n"))
	sh.expect(0, `cart: "17"`, "orders", "show", "A", id)
	sh.expect(0, "Order "+id, "orders", "show", "A", settlement.ShortID(id))

	f.CloseAndDeliver()
	f.ReadFromBank("batch_id,order_id,status\nA-1,,RJCT")
	sh.expect(0, "replaced by 2", "orders", "replace", "A", id, "--new-id=2", `--metadata={"cart":"18"}`, "--reason=r")
	sh.expect(0, `cart: "18"`, "orders", "show", "A", "2")
	for _, cell := range []string{`,"{""cart"":""17""}"`, "," + settlement.ShortID(id) + ","} {
		sh.expect(0, cell, "export", "--format=csv")
	}

	// The first release ignored the column.
	old := sh.file("old.csv", head+"old,A,Ana,1.00,EUR,19\n")
	sh.expect(0, "Stored 1 order", "import", old, "--map=metadata=")
	f.Exec("update settlement.order_records set received_at = '2020-01-01' where id = 'old'")
	sh.expectJSON([]string{"duplicates", "1", "metadata_not_added", "1"}, "import", old)
}
