package orderfile_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/settlement"
)

type options = orderfile.Options

var (
	euros    = options{Payer: "ACME", Currency: "EUR"}
	numbered = options{Payer: "ACME", Currency: "EUR", IDPrefix: "X"}
)

func save(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "payments.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(t testing.TB, path string, o options) *orderfile.File {
	t.Helper()
	f, err := orderfile.Open(path, o)
	if err != nil {
		t.Fatal(err)
	}
	closeLater(t, f)
	return f
}

func closeLater(t testing.TB, f *orderfile.File) {
	t.Cleanup(func() {
		if err := f.Close(); err != nil {
			t.Error(err)
		}
	})
}

// read gives a line for each order, invalid row and fatal error.
func read(t *testing.T, content string, o options) (got []string) {
	t.Helper()
	f, err := orderfile.Open(save(t, content), o)
	if err != nil {
		return []string{err.Error()}
	}
	closeLater(t, f)
	for row, err := range f.Rows() {
		if err := errors.Join(err, row.Err); err != nil {
			got = append(got, err.Error())
			continue
		}
		o := row.Order
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", o.ID, o.Payee, o.Amount.Decimal(), o.SettleOn)))
	}
	return got
}

// An example's want has the lines of read. One that ends in "…" is a prefix.
type example struct {
	name, content string
	options       options
	want          []string
}

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			got := read(t, e.content, e.options)
			if !slices.EqualFunc(got, e.want, func(got, want string) bool {
				prefix, cut := strings.CutSuffix(want, "…")
				return got == want || cut && strings.HasPrefix(got, prefix)
			}) {
				t.Errorf("got  %q\nwant %q", got, e.want)
			}
		})
	}
}

func TestEveryFieldIsReadAndNormalised(t *testing.T) {
	const content = "Title\n\n" +
		" ID ,PAYER,Payee,Amount,Currency,Reference,Type,Payee Account,payee-agent,SettleOn,Schedule\n" +
		`E1,acme, José ,"1,500.25",brl,Inv 7,TED,"=""00123""",00000000,28 Dec 2026,STR`
	f := open(t, save(t, content), options{})
	want := settlement.Order{
		ID: "E1", Payer: "ACME", Payee: "José", Amount: settlement.Money{Minor: 150025, Currency: "BRL"},
		Reference: "Inv 7", Type: "TED", PayeeAccount: "00123", PayeeAgent: "00000000", SettleOn: "2026-12-28",
		Schedule: "str",
	}
	seen := 0
	for range 2 {
		for row, err := range f.Rows() {
			seen++
			if err != nil || row.Err != nil || row.Order != want || row.Number != 4 {
				t.Errorf("got %+v, %v", row, err)
			}
		}
	}
	if seen != 2 {
		t.Errorf("two passes gave %d rows", seen)
	}
}

func TestSameRowsSavedAnotherWayGiveTheSameOrdersAndFingerprint(t *testing.T) {
	const clean = "payee,amount,settle_on\nAna,1234.50,2026-12-28\nBob,20.00,2027-01-04\n"
	wantOrders := []string{"X-1 Ana 1234.50 2026-12-28", "X-2 Bob 20.00 2027-01-04"}
	want := fingerprint(t, clean, numbered)
	for name, content := range map[string]string{
		"semicolons": "Payee;Amount;Settle on\r\nAna;1.234,50;28.12.2026\r\nBob;20;04.01.2027\r\n",
		"tabs, CR":   "payee\tamount\tsettle_on\rAna\t1 234,5 €\t12/28/2026\rBob\tEUR 20\t1/4/2027",
		"sep line":   "\uFEFFsep=|\nsettle_on|amount|payee\n28-Dec-26|1'234.50|Ana\n20270104|20|Bob\n",
		"padding": "Supplier , Amount (EUR), settle_on\n" +
			"Ana , \"1,234.50\", 2026-12-28\nBob\u00A0, 20, 2027-01-04 00:00:00\n",
		"trailing": "payee,amount,settle_on\nAna,1234.50,2026-12-28,,\nBob,20.00,2027-01-04,,\n,,,,\n,0.00,,,\n",
		"report": "Payments, December\nRun:,7\n\n" +
			"payee,amount,settle_on,,\n---,---,---\nAna,1234.50,2026-12-28,,\nSubtotal,1234.50\n\n" +
			"January payments\nMonth:,,January\n\n" +
			"PAYEE,AMOUNT,SETTLE ON\nBob,20.00,2027-01-04\n,20\nGrand total,\"1,254.50\"\nEnd of report\n",
	} {
		t.Run(name, func(t *testing.T) {
			if got := read(t, content, numbered); !slices.Equal(got, wantOrders) {
				t.Errorf("got %q", got)
			}
			if got := fingerprint(t, content, numbered); got != want {
				t.Errorf("fingerprint is %s, not %s", got, want)
			}
		})
	}
}

func fingerprint(t *testing.T, content string, o options) string {
	t.Helper()
	sum, err := open(t, save(t, content), o).Fingerprint()
	if err != nil {
		t.Fatal(err)
	}
	return sum
}

func TestAnyEditChangesTheFingerprint(t *testing.T) {
	seen := map[string]string{}
	for _, rows := range []string{
		"Ana,1\nBob,2\n", "Bob,2\nAna,1\n", "Ana,1\nBob,2.01\n", "Ana,1\nRob,2\n", "Ana,1\nBob,2\nBob,2\n",
		"Ana,1\nCy,-1\nBob,2\n", "Ana,1\nCy,-2\nBob,2\n", "Cy,-1\nAna,1\nBob,2\n", "Ana,1\n",
	} {
		sum := fingerprint(t, "payee,amount\n"+rows, numbered)
		if other, ok := seen[sum]; ok {
			t.Errorf("%q and %q have one fingerprint", rows, other)
		}
		seen[sum] = rows
	}
}

func TestEveryFieldCountsInTheFingerprint(t *testing.T) {
	const header = "id,payer,payee,amount,currency,reference,type,payee_account,payee_agent,settle_on,schedule\n"
	row := []string{"E1", "A", "Ana", "1", "EUR", "rent", "TED", "111", "001", "2026-12-28", "str"}
	other := []string{"E2", "B", "Bob", "2", "USD", "fuel", "PIX", "222", "002", "2026-12-29", "spi"}
	original := fingerprint(t, header+strings.Join(row, ","), options{})
	for i := range row {
		edited := slices.Clone(row)
		edited[i] = other[i]
		if fingerprint(t, header+strings.Join(edited, ","), options{}) == original {
			t.Errorf("changing %s to %s leaves the fingerprint as it was", row[i], other[i])
		}
	}
}

func TestFingerprintNeverChangesBetweenVersions(t *testing.T) {
	const want = "fc16d5831699b6db1842ecfb739d0f06fe6d36205aa0f387f37c2dd4e2abc61d"
	if got := fingerprint(t, "payee,amount\nAna,1\nCy,-1\n", numbered); got != want {
		t.Errorf("got %s", got)
	}
}

func TestMappingShowsColumnsAndFlags(t *testing.T) {
	o := options{Payer: "acme", Currency: "eur", IDPrefix: "X"}
	o.Map = map[string]string{"Payee": "name", "amount": "valor_pago"}
	f := open(t, save(t, "Date,Name,Payer,Valor Pago\n1/2/26,Ana,,5\n"), o)
	want := []orderfile.Column{
		{"id", "--id-prefix X"},
		{"payer", "Payer, or --payer ACME"},
		{"payee", "Name"},
		{"amount", "Valor Pago"},
		{"currency", "--currency EUR"},
	}
	if got := f.Mapping(); !slices.Equal(got, want) || !f.GeneratedIDs() {
		t.Errorf("got %v", got)
	}
}

func TestRowsThatAreNotPaidAreListed(t *testing.T) {
	f := open(t, save(t, "May\nid,payee,amount\nE1,Ana,5\nTotal,,5\nChecked by the treasurer,,\n"), euros)
	want := []orderfile.Ignored{
		{1, "note", []string{"May"}},
		{4, "total", []string{"Total", "", "5"}},
		{5, "note", []string{"Checked by the treasurer"}},
	}
	if got := f.Ignored(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestWrongOptionIsAUsageError(t *testing.T) {
	path := save(t, "id,payer,payee,amount,currency\nE1,A,Ana,5,EUR\n")
	for want, o := range map[string]options{
		`--payer "A B"`:                  {Payer: "A B"},
		`--currency "EURO"`:              {Currency: "EURO"},
		`--schedule has 33 characters`:   {Schedule: strings.Repeat("x", 33)},
		`--map "sum" is not a field`:     {Map: map[string]string{"sum": "amount"}},
		`--map amount=Value names no`:    {Map: map[string]string{"amount": "Value"}},
		`--map type=Kind names no`:       {Map: map[string]string{"type": "Kind"}},
		`--encoding "klingon"`:           {Options: table.Options{Encoding: "klingon"}},
		`--delimiter "ab"`:               {Options: table.Options{Delimiter: "ab"}},
		`--decimal ";"`:                  {Decimal: ";"},
		`--date-order "dym"`:             {DateOrder: "dym"},
		`--id-prefix is for a file with`: {IDPrefix: "X"},
		`65 characters; the limit is 64`: {IDPrefix: strings.Repeat("X", 63), Map: map[string]string{"id": ""}},
	} {
		_, err := orderfile.Open(path, o)
		if _, ok := errors.AsType[*orderfile.UsageError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a usage error with %s", err, want)
		}
	}
}

func BenchmarkRows(b *testing.B) {
	const rows = 100_000
	var content strings.Builder
	content.WriteString("id,payer,payee,amount,currency,reference\n")
	for i := range rows {
		fmt.Fprintf(&content, "E%d,ACME,Payee number %d,%d.25,BRL,Invoice %d\n", i, i, i+1, i)
	}
	f := open(b, save(b, content.String()), options{})
	for b.Loop() {
		for row, err := range f.Rows() {
			if err != nil || row.Err != nil {
				b.Fatal(err, row.Err)
			}
		}
	}
	b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
}
