package main

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
)

// saveAll writes files into a new folder, and gives its path.
func saveAll(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestSavedMapReadsAnExportAndFlagsOutrankIt(t *testing.T) {
	folder := saveAll(t, map[string]string{
		"export.csv": "Wof\xfcr;Wert;Netto\nP1;1.250;1.000\n",
		"settings.yaml": `bank:
  maps:
    giro:
      columns: {description: Wofür, amount: Wert}
      currency: EUR
      debits: positive
      decimal: ","
      encoding: windows-1252
`,
	})
	sh := newShell(t).with("SETTLEBATCH_CONFIG=" + filepath.Join(folder, "settings.yaml"))
	export := filepath.Join(folder, "export.csv")
	expect := func(status int, text string, flags ...string) {
		t.Helper()
		sh.expect(status, text, append([]string{"bank", "statement", export, "--dry-run"}, flags...)...)
	}

	expect(0, "EUR 0.00 came in, and EUR 1,250.00 went out", "--map", "giro")
	expect(0, "Columns of export.csv: amount=Wert, description=Wofür", "--map", "giro")
	expect(0, "EUR 0.00 came in, and EUR 1,000.00 went out", "--map", "giro", "--map", "Amount=Netto")
	expect(0, "EUR 1,250.00 came in, and EUR 0.00 went out", "--map", "giro", "--debits", "negative")
	expect(2, "the settings' bank.maps has giro", "--map", "savings")
}

func TestFolderWithAnUnreadableFileStoresNothing(t *testing.T) {
	sh, f := newBookShell(t)
	f.Submit(booktest.Order("A", "P1", 250), booktest.Order("A", "P2", 100))
	f.CloseAndDeliver()
	folder := saveAll(t, map[string]string{
		"1.csv":     "batch_id,order_id,status\nA-1,P1,rejected\n",
		"2.csv":     "Datum;Text;Betrag (BRL)\n28.12.2026;P2;-1,00\n",
		"3.pdf":     "%PDF-1.7",
		".DS_Store": "\x00",
	})
	sh.expect(1, "3.pdf is a PDF", "bank", "statement", folder)
	f.Expect("0", "select count(*) from settlement.bank_files")

	if err := os.Remove(filepath.Join(folder, "3.pdf")); err != nil {
		t.Fatal(err)
	}
	sh.expectJSON([]string{
		"settled", "[map[currency:BRL orders:1 total:1.00]]",
		"rejected", "[map[currency:BRL orders:1 total:2.50]]",
	}, "bank", "statement", folder)
	f.Expect("2", "select count(*) from settlement.bank_files")
}
