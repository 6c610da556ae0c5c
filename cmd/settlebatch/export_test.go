package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
)

func TestExportThatDiffersFromTheProofLeavesTheOldFile(t *testing.T) {
	f := booktest.New(t)
	sh := newShell(t).with("SETTLEBATCH_DATABASE_URL=" + f.URL)
	f.Submit(booktest.Order("A", "1", 100))
	f.Exec("update settlement.order_records set received_at = '2020-02-03 12:00Z'")
	folder := t.TempDir()
	path := filepath.Join(folder, "orders.csv")
	export := []string{"export", "--from", "2020-02-03", "--to", "2020-02-04"}

	sh.expect(0, "Their totals equal the proof's", append(export, "--out", path)...)
	whole := sh.awaitFile(path)
	sh.expect(0, "2020-02-03/2020-02-04,A,BRL,0.00,1.00,0.00,0.00,0.00,1.00,yes,yes",
		"report", "--from", "2020-02-03", "--to", "2020-02-04", "--format", "csv")

	f.Exec("delete from settlement.order_records")
	sh.expect(3, "BRL 0.00 in the orders, and BRL 1.00 in the proof", append(export, "--out", path)...)
	files, err := os.ReadDir(folder)
	f.Must(err)
	if now := sh.awaitFile(path); len(files) != 1 || now != whole || !strings.Contains(now, "\nA,1,1,") {
		t.Fatalf("the folder has %v, and the file %q", files, now)
	}
	if printed := sh.expect(3, "nothing was exported", export...); printed != "" {
		t.Fatalf("it printed %q", printed)
	}
}
