package sandbank

import (
	"strconv"
	"strings"
)

// This file writes the elements that camt.052, camt.053 and camt.054 share, in their version 08.

func (a *account) accountElement() string {
	return tag("Acct", field("Id/IBAN", a.IBAN), field("Ccy", a.currency))
}

func (a *account) balanceElement(kind, subtype string, cents int64) string {
	return "\n" + tag("Bal",
		tag("Tp", field("CdOrPrtry/Cd", kind), field("SubTp/Cd", subtype)),
		money("Amt", a.currency, cents),
		direction(cents),
		field("Dt/Dt", a.bank.date(a.bank.day)))
}

func (a *account) entryElements(entries []*Entry) string {
	var all strings.Builder
	for _, e := range entries {
		all.WriteString("\n" + a.entryElement(e))
	}
	return all.String()
}

func (a *account) entryElement(e *Entry) string {
	var reversal, pointer string
	if e.reversal {
		reversal = field("RvslInd", "true")
	}
	if e.itemisedIn != "" {
		pointer = tag("AddtlInfInd", field("MsgNmId", "camt.054.001.08"), field("MsgId", e.itemisedIn))
	}
	details := batchElement(e)
	for _, d := range e.details {
		details += "\n  " + a.detailElement(d, e.Cents)
	}
	code := strings.Split(e.code, "/")
	return tag("Ntry",
		money("Amt", a.currency, e.Cents),
		direction(e.Cents),
		reversal,
		field("Sts/Cd", "BOOK"),
		field("BookgDt/Dt", a.bank.date(e.Day)),
		field("ValDt/Dt", a.bank.date(e.Day)),
		field("AcctSvcrRef", e.BankRef),
		tag("BkTxCd/Domn", field("Cd", code[0]), tag("Fmly", field("Cd", code[1]), field("SubFmlyCd", code[2]))),
		pointer,
		a.statedElements(e.stated),
		tag("NtryDtls", details),
		field("AddtlNtryInf", e.text))
}

func batchElement(e *Entry) string {
	if e.batch == (references{}) {
		return ""
	}
	return tag("Btch",
		field("MsgId", e.batch.messageID),
		field("PmtInfId", e.batch.blockID),
		field("NbOfTxs", strconv.Itoa(len(e.Payments))))
}

func (a *account) detailElement(d detail, entryCents int64) string {
	// A return names the parties as the payment did.
	party := "RltdPties/Cdtr/Pty/Nm"
	if entryCents > 0 && d.returnReason == "" {
		party = "RltdPties/Dbtr/Pty/Nm"
	}
	return tag("TxDtls",
		tag("Refs",
			field("MsgId", d.messageID),
			field("PmtInfId", d.blockID),
			field("EndToEndId", d.orderID),
			field("UETR", d.uetr)),
		money("Amt", a.currency, d.cents),
		direction(entryCents),
		a.statedElements(d.stated),
		field(party, d.party),
		field("RmtInf/Ustrd", d.text),
		field("RtrInf/Rsn/Cd", d.returnReason))
}

func (a *account) statedElements(s stated) (elements string) {
	if s.instructedCents != 0 {
		elements += tag("AmtDtls/InstdAmt", money("Amt", paymentCurrency, s.instructedCents))
	}
	if s.chargeCents != 0 {
		elements += tag("Chrgs/Rcrd",
			money("Amt", a.currency, s.chargeCents),
			field("CdtDbtInd", "DBIT"),
			field("ChrgInclInd", "true"))
	}
	return elements
}
