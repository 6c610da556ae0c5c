package iso20022

import (
	"regexp"
	"slices"
	"strings"

	"example.com/settlebatch/settlement"
)

// xmlFacts are the elements that an entry and a detail both have.
type xmlFacts struct {
	Code        transactionCode `xml:"BkTxCd"`
	Instructed  amounts         `xml:"AmtDtls>InstdAmt>Amt"`
	Transferred amounts         `xml:"AmtDtls>TxAmt>Amt"`
	Charges     []xmlCharges    `xml:"Chrgs"`
}

type transactionCode struct {
	Domain    text `xml:"Domn>Cd"`
	Family    text `xml:"Domn>Fmly>Cd"`
	SubFamily text `xml:"Domn>Fmly>SubFmlyCd"`
	Own       text `xml:"Prtry>Cd"`
}

// xmlCharges is itself one charge in version 02, and has a record for each in later versions.
type xmlCharges struct {
	charge
	Total   amounts  `xml:"TtlChrgsAndTaxAmt"`
	Records []charge `xml:"Rcrd"`
}

type charge struct {
	signedAmount
	Included text    `xml:"ChrgInclInd"`
	Tax      amounts `xml:"Tax>Amt"`
}

func (x xmlFacts) facts(direction text) Facts {
	return Facts{
		Code:        x.Code.iso(direction),
		OwnCode:     string(x.Code.Own),
		Instructed:  x.Instructed.fact(),
		Transferred: x.Transferred.fact(),
		Charges:     x.charges(direction),
	}
}

// fact is nil unless there is one amount, and it is exact money. It doesn't refuse the file, because such an amount
// only explains the booked one, which is checked. Without the explanation, the entry has to agree with its order as
// it was booked.
func (a amounts) fact() *settlement.Money {
	if len(a) != 1 {
		return nil
	}
	m, err := a[0].money()
	if err != nil {
		return nil
	}
	return &m
}

// charges uses a total only if no charge is listed, so that none counts twice.
func (x xmlFacts) charges(direction text) (all []settlement.Money) {
	var listed []charge
	var totals []amounts
	for _, group := range x.Charges {
		listed = append(listed, group.charge)
		listed = append(listed, group.Records...)
		totals = append(totals, group.Total)
	}
	listed = slices.DeleteFunc(listed, func(c charge) bool { return len(c.Amount) == 0 })

	var stated []amounts
	for _, c := range listed {
		refunded := direction == debit && c.Direction == credit
		if !c.Included.isFalse() && !refunded {
			stated = append(stated, c.Amount, c.Tax)
		}
	}
	if len(listed) == 0 {
		stated = totals
	}
	for _, given := range stated {
		if m := given.fact(); m != nil && m.Minor != 0 {
			all = append(all, *m)
		}
	}
	return all
}

// ReturnCode is the bank transaction code of a transfer of ours that came back.
const ReturnCode = "PMNT/ICDT/RRTN"

// iso gives the code of ISO's list. Where a bank gives only its own, that may still spell out ISO's, or start with
// SWIFT's code for a returned item, as German banks' do: NRTI+159.
func (c transactionCode) iso(direction text) string {
	switch {
	case c.Domain != "" || c.SubFamily != "":
		return strings.ToUpper(string(c.Domain + "/" + c.Family + "/" + c.SubFamily))
	case direction == credit && strings.HasPrefix(string(c.Own), "NRTI"):
		return ReturnCode
	}
	return TransactionCode(string(c.Own))
}

var spelledCode = regexp.MustCompile(`^(PMNT|ACMT|CAMT|LDAS|FORX|SECU|TRAD|XTND)[-/.+ ]?([A-Z]{4})[-/.+ ]?([A-Z]{4})$`)

// TransactionCode reads an ISO bank transaction code such as PMNT-ICDT-ESCT. It gives "" for any other text.
func TransactionCode(s string) string {
	parts := spelledCode.FindStringSubmatch(strings.ToUpper(s))
	if parts == nil {
		return ""
	}
	return strings.Join(parts[1:], "/")
}
