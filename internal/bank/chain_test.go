package bank_test

import (
	"testing"

	"example.com/settlebatch/internal/store"
)

func TestStatementsOfAnAccountChainByBalance(t *testing.T) {
	x, y, z := paid("x", "10"), paid("y", "20"), paid("z", "40")
	first, second, third := firstDay(x), endOfDay(2, "490", y), endOfDay(3, "470", z)
	tableRow := func(l line, day int, balance string) string {
		l.day, l.balance = day, balance
		return export(l)
	}
	const gap = "SCS missing_statement"
	newSharedBook(t).check([]fileCase{
		{"the middle one comes last", these(first, third, second), "SSS"},
		{"the middle one is lost", these(first, third), gap},
		{"with no numbers", these(
			heading{id: "A", day: 1, opening: "500"}.camt053(x), heading{id: "C", day: 3, opening: "470"}.camt053(z)),
			gap},
		{"on one day", these(
			heading{id: "A", sequence: 1, opening: "500"}.camt053(x),
			heading{id: "C", sequence: 3, opening: "470"}.camt053(z)), gap},
		{"in tables", these(tableRow(x, 1, "490"), tableRow(z, 3, "430")), gap},
		{"a table fills the gap", these(first, third, tableRow(y, 2, "470")), "SSS"},
		{"a notification doesn't", these(first, third, notice("N1", y.onDay(2))), "SSS missing_statement"},
		{"one of two that are lost comes", these(first, endOfDay(4, "430"), second), "SSC missing_statement"},
		{"two gaps", these(first, third, endOfDay(5, "400")), gap + " missing_statement"},

		{"days with no statement", these(first, endOfDay(5, "490", y)), "SSC"},
		{"an overdraft", these(endOfDay(1, "5", x), endOfDay(2, "-5", y)), "SSC"},
		{"another account", these(first, heading{id: "S3", day: 3, account: "GB00@", opening: "7"}.camt053()), "SCC"},
		{"another currency", these(first, endOfDay(3, "USD 7")), "SCC"},
		{"a camt.052 of the next day's afternoon",
			these(first, heading{id: "I1", day: 2, opening: "470"}.camt052(z)), "SCS"},
	})
}

func TestPagesOfAStatementChain(t *testing.T) {
	page := func(number int, opening string, l line) string {
		return heading{id: "S1", sequence: 1, page: number, isLastPage: number == 3, opening: opening}.camt053(l)
	}
	one, two, three := page(1, "500", paid("x", "10")), page(2, "490", paid("y", "20")), page(3, "470", paid("z", "40"))
	newSharedBook(t).check([]fileCase{
		{"all of them", these(one, three, two), "SSS"},
		{"and the next day", these(one, two, three, endOfDay(2, "430")), "SSS"},
		{"the first is lost", these(two, three), "CSS missing_statement"},
		{"the second is lost", these(one, three), "SCS missing_statement"},
		{"the last is lost", these(one, two), "SSC missing_statement"},
		{"the last is lost, and the next day comes", these(one, two, endOfDay(2, "430")), "SSC missing_statement"},
		{"they don't meet", these(one, two, page(3, "460", paid("z", "40"))), "SSS missing_statement"},
	})
}

func TestStatementThatDoesNotBalanceIsOneBreak(t *testing.T) {
	cutShort := heading{id: "S1", sequence: 1, opening: "500", closing: "470"}.camt053(paid("x", "10"))
	newSharedBook(t).check([]fileCase{
		{"alone", these(cutShort), "CCC unbalanced; 1 break"},
		{"with the next day", these(cutShort, endOfDay(2, "470", paid("z", "40"))), "CCS unbalanced"},
	})
}

func TestAcceptedGapStaysResolvedAndExcusesNoOther(t *testing.T) {
	p := newPayer(t)
	p.read(answerTable(rejects("y", "AB05")), endOfDay(2, "500"), endOfDay(4, "490"))
	p.resolveAs(store.AsAccepted)
	p.read(endOfDay(5, "490"), firstDay())
	p.expect("CRC, may pay y")
	p.read(endOfDay(7, "470"))
	p.expect("CRC missing_statement")
	p.equal(p.lastBreak().Difference, "Entries that come to BRL -20.00 have not been read.")
}

func TestGapOnAnAccountThatNobodyHasBlocksEveryPayer(t *testing.T) {
	p := newPayer(t)
	p.book.Exec("delete from settlement.participants")
	p.read(answerTable(rejects("y", "AB05")), firstDay(), endOfDay(3, "499"))
	p.expect("CRC missing_statement")
}

func TestWholeStatementTakesThePlaceOfOneThatWasCutShort(t *testing.T) {
	cutShort := heading{id: "S1", sequence: 1, opening: "500", closing: "470"}.camt053(paid("x", "10"))
	whole := firstDay(paid("x", "10"), paid("y", "20"))
	newSharedBook(t).check([]fileCase{
		{"alone", these(cutShort, whole), "SSC"},
		{"with the next day", these(cutShort, whole, endOfDay(2, "470")), "SSC"},
	})
}
