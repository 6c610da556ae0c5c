package iso20022_test

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/xmlread"
)

// readStatement reads a camt.053 whose one statement has this content.
func readStatement(t *testing.T, content string) iso20022.Statement {
	t.Helper()
	file := "<Document><BkToCstmrStmt><Stmt>" + content + "</Stmt></BkToCstmrStmt></Document>"
	messages, err := iso20022.ReadBankMessages(xmlread.New(strings.NewReader(file), false))
	statements := messages.Statements
	if err != nil || len(statements) != 1 {
		t.Fatalf("got %+v, %v", statements, err)
	}
	return statements[0]
}

func TestOnlyABookedEntryCountsAsBooked(t *testing.T) {
	for status, want := range map[string]bool{
		"BOOK":          true,
		"<Cd>BOOK</Cd>": true,
		"PDNG":          false,
		"<Cd>PDNG</Cd>": false,
		"INFO":          false,
		"FUTR":          false,
	} {
		statement := readStatement(t,
			`<Ntry><Amt Ccy="EUR">1.50</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>`+status+`</Sts></Ntry>`)
		entry := statement.Entries[0]
		if entry.Booked != want || entry.Amount.Minor != -150 {
			t.Errorf("%s gives %+v", status, entry)
		}
	}
}

func TestDetailHasItsEntrysDirectionUnlessItStatesOne(t *testing.T) {
	statement := readStatement(t, `
		<Ntry>
			<Amt Ccy="EUR">7.00</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>BOOK</Sts>
			<NtryDtls>
				<TxDtls><Amt Ccy="EUR">10.00</Amt></TxDtls>
				<TxDtls><Amt Ccy="EUR">3.00</Amt><CdtDbtInd>CRDT</CdtDbtInd></TxDtls>
			</NtryDtls>
		</Ntry>`)
	details := statement.Entries[0].Details
	debit, credit := details[0].Amount, details[1].Amount
	if debit.String() != "EUR -10.00" || credit.String() != "EUR 3.00" {
		t.Errorf("got %s and %s", debit, credit)
	}
}

func TestStatementOpensAndClosesOnItsBookedBalances(t *testing.T) {
	balance := func(kind, amount string) string {
		return `<Bal><Tp><CdOrPrtry><Cd>` + kind + `</Cd></CdOrPrtry></Tp>` +
			`<Amt Ccy="EUR">` + amount + `</Amt><CdtDbtInd>CRDT</CdtDbtInd></Bal>`
	}
	for name, balances := range map[string]string{
		"a whole statement":    balance("OPBD", "1") + balance("CLBD", "2") + balance("CLAV", "9"),
		"the previous closing": balance("PRCD", "1") + balance("CLBD", "2"),
		"the first page":       balance("OPBD", "1") + balance("ITBD", "2"),
		"a page in the middle": balance("ITBD", "1") + balance("ITBD", "2"),
		"the last page":        balance("ITBD", "1") + balance("CLBD", "2"),
	} {
		statement := readStatement(t, balances)
		if statement.Opening.String() != "EUR 1.00" || statement.Closing.String() != "EUR 2.00" {
			t.Errorf("%s goes from %s to %s", name, statement.Opening, statement.Closing)
		}
	}
}
