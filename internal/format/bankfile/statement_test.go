package bankfile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"example.com/settlebatch/internal/format/bankfile"
)

func TestStatementTablesAsBanksWriteThem(t *testing.T) {
	for content, want := range map[string]string{
		"Statement\n\nDetails;Money out;Money in;Balance\na;1.000,50;;-0,50\nb;;2;1,50":     "1000.00 1.50 true",
		"description,amount,balance\nb,2,1.50\na,(1000.50),-0.50":                           "1000.00 1.50 true",
		"reference,amount,D/C\nOpening balance,1000,C\na,1000.50,D\nClosing balance,0.51,D": "1000.00 -0.51 false",

		"reference,amount\na,5\nb,6":    "pass --debits",
		"reference,amount\na,-1.234":    "row 2: amount \"-1.234\" could be 1234 or 1.234; pass --decimal",
		"reference,amount\na,-£1":       "is not in BRL",
		"reference,amount\na,-1,234.50": "row 2: has more cells",
		"what,sum\na,1":                 "it must have the columns",
	} {
		file, err := bankfile.ReadStatements(input(t, content), bankfile.Options{Currency: "brl"})
		got := fmt.Sprint(err)
		if err == nil {
			s := file.Summaries[0]
			got = fmt.Sprint(*s.Opening, " ", *s.Closing, " ", *s.Balanced)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s", content, got)
		}
	}
}

// Each export has the same rent and the same payment.
const (
	rent     = "2026-12-23 EUR 300.00 Rent"
	payment  = "2026-12-28 EUR -1250.50 P1"
	balances = "from 5000.00 to 4049.50"
)

var exports = []struct {
	name    string
	rows    []string
	options bankfile.Options
	want    []string
}{
	{
		name: "German, with an entry that is pending",
		rows: []string{
			"Buchungstag;Verwendungszweck;Kundenreferenz (End-to-End);Sammlerreferenz;Betrag;Waehrung;Info",
			"29.12.26;;P9;;-5,00;EUR;Umsatz vorgemerkt",
			"28.12.26;;P1;A-1;-1250,50;EUR;Umsatz gebucht",
			"23.12.26;Rent;;;300;EUR;Umsatz gebucht",
		},
		want: []string{"2026-12-29 EUR -5.00 P9 (not booked)", "2026-12-28 EUR -1250.50 A-1 P1", rent},
	},
	{
		name: "titles, the newest first, and the currency twice",
		rows: []string{
			"Umsatzanzeige;erstellt am 29.12.2026",
			"Saldo;4.049,50;EUR",
			"",
			"Buchung;Verwendungszweck;Saldo;Währung;Betrag;Währung",
			"28.12.2026;P1;4.049,50;EUR;-1.250,50;EUR",
			"23.12.2026;Rent;5.300,00;EUR;300,00;EUR",
		},
		want: []string{payment, rent, balances},
	},
	{
		name: "a direction for the amount, and another for the balance",
		rows: []string{
			"Datum;Text;Umsatz in EUR;S/H;Saldo;S/H",
			"23.12.2026;Rent;300,00;H;200,00;H",
			"28.12.2026;P1;1.250,50;S;1.050,50;S",
		},
		want: []string{rent, payment, "from -100.00 to -1050.50"},
	},
	{
		name: "a direction after each amount",
		rows: []string{"Datum;Text;Betrag (€)", "23.12.2026;Rent;300,00 H", "28.12.2026;P1;1.250,50 S"},
		want: []string{rent, payment},
	},
	{
		name: "Dutch",
		rows: []string{
			`"Datum","Af Bij","Bedrag (EUR)","Mededelingen","Saldo na mutatie"`,
			`"20261228","Af","1250,50","P1","4049,50"`,
			`"20261223","Bij","300,00","Rent","5300,00"`,
		},
		want: []string{payment, rent, balances},
	},
	{
		name: "French, with a total",
		rows: []string{
			"Date;Libellé;Débit euros;Crédit euros;",
			"23/12/2026;Rent;;300,00;",
			"28/12/2026;P1;1 250,50;;",
			"Total;;1 250,50;300,00;",
		},
		want: []string{rent, payment},
	},
	{
		name: "Swiss, with text formulas and a note",
		rows: []string{
			`Datum von:;="01.12.2026"`,
			"Datum;Avisierungstext;Gutschrift in EUR;Lastschrift in EUR",
			`28.12.2026;="P1";;-1'250.5`,
			"23.12.2026;Rent;300;",
			"",
			"Dies ist kein Kontoauszug.",
		},
		want: []string{payment, rent},
	},
	{
		name: "Brazilian, with balances among the entries",
		rows: []string{
			"Data,Histórico,Valor",
			"30/11/2026,Saldo Anterior,5000.00",
			"23/12/2026,Rent,300.00",
			"23/12/2026,Saldo do dia,5300.00",
			"28/12/2026,P1,-1250.50",
			"29/12/2026,Saldo Final,4049.50",
		},
		options: mapped("EUR"),
		want:    []string{rent, payment, balances},
	},
	{
		name: "a description that goes on in the next row",
		rows: []string{
			"Posting Date,Memo,Withdrawals,Deposits",
			"12/23/2026,Rent,,300.00",
			`12/28/2026,P1,"1,250.50",`,
			",invoice 7,,",
		},
		options: mapped("EUR"),
		want:    []string{rent, payment + " invoice 7"},
	},
	{
		name: "Swedish, through a map",
		rows: []string{
			"Bokföringsdag;Belopp;Rubrik;Saldo;Valuta",
			"2026/12/28;-1250,50;P1;4049,50;EUR",
			"2026/12/23;300,00;Rent;5300,00;EUR",
		},
		options: mapped("", "date=bokforingsdag", "Amount=Belopp", "description=Rubrik", "currency=Valuta"),
		want:    []string{payment, rent, balances},
	},
	{
		name:    "no header",
		rows:    []string{`"12/28/2026","-1250.50","*","","P1"`, `"12/23/2026","300.00","*","","Rent"`},
		options: mapped("EUR", "date=1", "amount=2", "description=5"),
		want:    []string{payment, rent},
	},
	{
		name:    "no header, and a first row that leaves out its empty cell",
		rows:    []string{"28.12.2026;P1;-1.250,50", "23.12.2026;Rent;;300,00"},
		options: mapped("EUR", "date=1", "description=2", "debit=3", "credit=4"),
		want:    []string{payment, rent},
	},
}

func TestExportsGiveTheirEntries(t *testing.T) {
	for _, export := range exports {
		t.Run(export.name, func(t *testing.T) {
			files := read(t, bankfile.Statement, strings.Join(export.rows, "\r\n"), export.options)
			expect(t, files, strings.Join(export.want, "; "))
		})
	}
}

func TestSavedEncodingAppliesToATable(t *testing.T) {
	export := encode(t, charmap.Windows1252, "Libellé;Montant (€)\nCafé;-2,50")
	expectRefusal(t, bankfile.Statement, export, bankfile.Options{}, "is not UTF-8 text; pass --encoding")
	expect(t, read(t, bankfile.Statement, export, bankfile.Options{TableEncoding: "windows-1252"}), "EUR -2.50 Café")
}

func TestFileSaysWhichColumnsWereRead(t *testing.T) {
	file := read(t, bankfile.Statement, "Wann;Text;Wert\n28.12.2026;P1;-2,50", mapped("EUR", "amount=wert"))[0]
	if !slices.Equal(file.Columns, []string{"amount=Wert", "description=Text"}) {
		t.Errorf("got %q", file.Columns)
	}
}

func TestAccountComesFromTheTitlesAndNotFromTheOtherParty(t *testing.T) {
	const export = "Konto;DE89 3704 0044 0532 0130 00\nText;IBAN;Betrag\nP1;NL91ABNA0417164300;-2,50"
	statement := read(t, bankfile.Statement, export, mapped("EUR"))[0].Statements[0]
	if statement.Account != "DE89370400440532013000" {
		t.Errorf("got the account %q", statement.Account)
	}
}

func TestDateInDoubtKeepsBothDaysUntilTheOrderIsGiven(t *testing.T) {
	const export = "Posting Date,Memo,Amount (EUR)\n01/02/2026,P1,-2.50"
	expect(t, read(t, bankfile.Statement, export, bankfile.Options{}), "2026-01-02 or 2026-02-01 EUR -2.50 P1")
	expect(t, read(t, bankfile.Statement, export, bankfile.Options{DateOrder: "dmy"}), "2026-02-01 EUR -2.50 P1")
}

func TestPaymentToACompanyCalledTotalIsAnEntry(t *testing.T) {
	const export = "Datum;Text;Betrag\n23.12.2026;P1;-2,00\n24.12.2026;Total;-60,00\n;Summe;-62,00"
	files := read(t, bankfile.Statement, export, mapped("EUR"))
	expect(t, files, "2026-12-23 EUR -2.00 P1; 2026-12-24 EUR -60.00 Total")
}

func TestRowWithAReferenceIsAPaymentWhateverItsText(t *testing.T) {
	const export = "reference,description,amount\nP1,,-5\nP2,Total,-5\nP3,Final balance,-7\n,Total,-17"
	files := read(t, bankfile.Statement, export, mapped("EUR"))
	expect(t, files, "EUR -5.00 P1; EUR -5.00 P2 Total; EUR -7.00 P3 Final balance")
}

func TestLabelMayHaveADateButNoOtherNumber(t *testing.T) {
	const export = "Posting Date,Memo,Amount\n2026-12-01,Beginning balance as of 12/01/2026,10\n" +
		"2026-12-23,Final balance 1042,-7\n2026-12-28,Ending balance 28.12.26,3"
	files := read(t, bankfile.Statement, export, mapped("EUR"))
	expect(t, files, "2026-12-23 EUR -7.00 Final balance 1042; from 10.00 to 3.00")
}

func TestRoundedBankReferenceIdentifiesNoEntry(t *testing.T) {
	const export = "description,amount,bank reference\nP1,-2,1.23457E+15\nP2,-2,1234567890123456"
	entries := read(t, bankfile.Statement, export, mapped("EUR"))[0].Statements[0].Entries
	if entries[0].OwnRef != "" || entries[1].OwnRef != "1234567890123456" {
		t.Errorf("got the references %q and %q", entries[0].OwnRef, entries[1].OwnRef)
	}
}

func TestDoubtAboutMoneyIsRefusedWithTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"Text;Betrag\nP1;2,50\nP2;3,00":           "could be debits or credits; pass --debits positive",
		"Text;Betrag;Saldo\nP1;2,50;9\nP2;3,00;6": "could be debits or credits; pass --debits positive",
		"Text;Soll;Haben\nP1;2,50;\nP2;-3,00;":    `row 3: debit "-3,00" has another sign than that of row 2`,
		"Text;Soll;Haben\nP1;2,50;1,00":           "row 2: has both a debit and a credit",
		"Text;Betrag;S/H\nP1;2,50;X":              `row 2: direction "X" is not debit or credit`,
		"Text;Betrag;Status\nP1;-2,50;in Prüfung": "doesn't say whether money moved",
		"Text;Betrag\nP1;-1.25050E+03":            "has an exponent, so a spreadsheet may have rounded it",
		"Text;Betrag (CHF)\nP1;-2,50":             "the header says that amount is in CHF, not in EUR",
		"Text;Betrag;Währung\nP1;-2,50;USD":       `currency "USD" disagrees with --currency EUR`,
		"Text;Betrag;Betrag\nP1;-2,50;-3,00":      `has two columns called "Betrag"; pass --map amount=2`,
		"Text;Betrag\nP1;-2,50\nP2;\nP3;-1,00":    "row 3: amount is required",
	} {
		expectRefusal(t, bankfile.Statement, content, mapped("EUR"), want)
	}
}
