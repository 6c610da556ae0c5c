package bank_test

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/store"
)

// The tests in this file are about answers that look like a rejection or a return, and don't prove the order dead.

// writtenAt gives a pain.002 the time at which the bank wrote it.
func writtenAt(clock, report string) string {
	const start = "<CstmrPmtStsRpt>"
	return strings.Replace(report, start, start+nested("GrpHdr/CreDtTm", "2026-03-21T"+clock), 1)
}

func accepts(id string) answer { return answer{batch: "@-1", order: id, status: "ACSP"} }

func TestAcceptanceThatIsWrittenAfterARejectionIsABreak(t *testing.T) {
	at := func(clock string, a answer) string { return writtenAt(clock, customerReport(a)) }
	ofOrder, ofFile := at("11:00:00Z", rejects("y", "AM04")), at("11:00:00", rejects("", "AM04").ofFile())
	b := newSharedBook(t)
	b.check([]fileCase{
		{"of the order", these(ofOrder, at("15:00:00Z", accepts("y"))), "CRC contradiction"},
		{"of the file", these(ofFile, at("15:00:00", accepts("").ofFile())), "RRR contradiction"},
		{"but not before it", these(ofOrder, at("11:30:00+01:00", accepts("y"))), "CRC, may pay y"},
		{"nor of the rest of the batch", these(ofOrder, at("15:00:00Z", accepts(""))), "CRC, may pay y"},
		{"nor if it is rejected once more",
			these(ofOrder, at("15:00:00Z", accepts("y")), at("16:00:00Z", rejects("y", "AC01"))), "CRC, may pay y"},
	})
	b.run("until a person confirms the rejection", func(p *payer) {
		p.read(ofOrder, at("15:00:00Z", accepts("y")))
		p.contains(p.lastBreak().BankSaid, "ccepted, in ")
		p.resolveAs(store.AsRejected)
		p.expect("CRC, may pay y")
	})
	b.run("a report that is issued again is still known", func(p *payer) {
		if !p.read(ofOrder, at("12:00:00Z", rejects("y", "AM04"))).AlreadyRead {
			p.t.Error("it was taken for a new one")
		}
	})
}

func TestRejectionOfAnotherKindOfMessageRejectsNoOrder(t *testing.T) {
	answering := func(kind string) []string {
		const end = "</OrgnlMsgId>"
		return these(strings.Replace(customerReport(rejects("y", "AG01")), end, end+tag("OrgnlMsgNmId", kind), 1))
	}
	newSharedBook(t).check([]fileCase{
		{"a request to cancel", answering("camt.055.001.08"), "CCC unmatched"},
		{"a direct debit", answering("pain.008.001.08"), "CCC unmatched"},
		{"but that of a payment file does", answering("pain.001.001.03"), "CRC, may pay y"},
		{"whatever a gateway has made of it", answering("MT101"), "CRC, may pay y"},
	})
}

func TestReturnOfASmallPartIsABreak(t *testing.T) {
	part := paymentReturn(answer{batch: "@-1", order: "y", amount: "20", returned: "1"})
	newSharedBook(t).check([]fileCase{
		{"by a pacs.004", these(firstDay(paid("y", "20")), part), "CSC amount_differs"},
		{"and by its credit", these(firstDay(paid("y", "20"), cameBack("y", "1")), part),
			"CSC amount_differs amount_differs"},
	})
}

func TestBreakAboutARequeuedOrderWarnsOfASecondPayment(t *testing.T) {
	p := newPayer(t)
	p.sendAgain("@-1", "y")
	p.read(firstDay(paid("y", "20"), paid("y", "20").inBatch("@-2")))
	p.contains(p.lastBreak().Summary, "the payee may be paid twice")
}
