package sandbank

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

var testCustomers = []Customer{
	{Code: "A", IBAN: "DE89370400440532013000", Format: Pain001},
	{Code: "B", IBAN: "NL91ABNA0417164300", Format: Pacs008},
	{Code: "C", IBAN: "CH9300762011623852957", Format: CSV},
}

func newBank(t *testing.T, seed uint64) *Bank {
	t.Helper()
	b := New(seed, time.Date(2026, time.December, 28, 0, 0, 0, 0, time.UTC))
	for _, c := range testCustomers {
		must(t, b.Open(c))
	}
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// paymentFile pays 100.00 for each id.
func paymentFile(c Customer, messageID string, orderIDs ...string) []byte {
	account := field("DbtrAcct/Id/IBAN", c.IBAN)
	amount := map[string]string{
		Pain001: tag("Amt", money("InstdAmt", "EUR", 10_000)),
		Pacs008: money("IntrBkSttlmAmt", "EUR", 10_000) + account,
	}
	var rows, transfers strings.Builder
	for i, id := range orderIDs {
		fmt.Fprintf(&rows, "%s,%s,%s,Smith & Sons,100.00,EUR\n", messageID, id, c.Code)
		uetr := fmt.Sprintf("11111111-2222-4333-8444-%012d", i)
		transfers.WriteString(tag("CdtTrfTxInf",
			tag("PmtId", field("EndToEndId", id), field("UETR", uetr)),
			amount[c.Format],
			field("Cdtr/Nm", "Smith & Sons")))
	}
	header := tag("GrpHdr",
		field("MsgId", messageID),
		field("NbOfTxs", fmt.Sprint(len(orderIDs))),
		field("CtrlSum", fmt.Sprintf("%d00.00", len(orderIDs))))
	switch c.Format {
	case Pain001:
		block := tag("PmtInf", field("PmtInfId", messageID), account, transfers.String())
		return []byte(tag("Document/CstmrCdtTrfInitn", header, block))
	case Pacs008:
		return []byte(tag("Document/FIToFICstmrCdtTrf", header, transfers.String()))
	default:
		return []byte("batch_id,order_id,payer,payee,amount,currency\n" + rows.String())
	}
}

// busyMonth gives a bank a month of payment files, some twice and some late, and collects every answer.
func busyMonth(t *testing.T, seed uint64) (*Bank, []File) {
	t.Helper()
	b := newBank(t, seed)
	var files []File
	for day := range 30 {
		for _, c := range testCustomers {
			id := fmt.Sprintf("%s-%d", c.Code, day+1)
			file := paymentFile(c, id, fmt.Sprint("inv-", day), fmt.Sprint("P", day), fmt.Sprint("Q", day))
			if day == 10 {
				must(t, b.Enquire(c.Code, id))
			}
			must(t, b.Take(file))
			if day == 20 {
				must(t, b.Take(file))
			}
		}
		b.EndDay()
		files = append(files, b.Collect()...)
	}
	b.Calm()
	for range MaxReturnDays + MaxDelayDays {
		b.EndDay()
		files = append(files, b.Collect()...)
	}
	if !b.Idle() {
		t.Fatalf("seed %d: the bank still has work after its longest delays", seed)
	}
	return b, files
}
