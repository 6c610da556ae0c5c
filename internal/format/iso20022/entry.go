package iso20022

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// entryList reads each Ntry as it comes.
type entryList struct {
	entries []Entry
	// err is about the first entry that is wrong. It waits for the statement, which can add its own number.
	err error
}

func (list *entryList) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	if list.err != nil {
		return d.Skip()
	}
	var x xmlEntry
	if err := d.DecodeElement(&x, &start); err != nil {
		return err
	}
	if entry, err := x.entry(); err == nil {
		list.entries = append(list.entries, entry)
	} else {
		list.err = fmt.Errorf("entry %d: %w", len(list.entries)+1, err)
	}
	return nil
}

type xmlEntry struct {
	signedAmount
	xmlFacts
	Ref      text `xml:"NtryRef"`
	Reversal text `xml:"RvslInd"`
	Status   struct {
		Own  string `xml:",chardata"`
		Code text   `xml:"Cd"`
	} `xml:"Sts"`
	Date       date        `xml:"BookgDt"`
	ValueDate  date        `xml:"ValDt"`
	BankRef    text        `xml:"AcctSvcrRef"`
	DetailsIn  text        `xml:"AddtlInfInd>MsgId"`
	MessageIDs []text      `xml:"NtryDtls>Btch>MsgId"`
	BlockIDs   []text      `xml:"NtryDtls>Btch>PmtInfId"`
	Details    []xmlDetail `xml:"NtryDtls>TxDtls"`
	Text       text        `xml:"AddtlNtryInf"`
}

type xmlDetail struct {
	signedAmount
	xmlFacts
	MessageID      text    `xml:"Refs>MsgId"`
	BankRef        text    `xml:"Refs>AcctSvcrRef"`
	BlockID        text    `xml:"Refs>PmtInfId"`
	OrderID        text    `xml:"Refs>EndToEndId"`
	UETR           text    `xml:"Refs>UETR"`
	Debtor         party   `xml:"RltdPties>Dbtr"`
	Creditor       party   `xml:"RltdPties>Cdtr"`
	Remittance     text    `xml:"RmtInf>Ustrd"`
	CreditorRefs   []text  `xml:"RmtInf>Strd>CdtrRefInf>Ref"`
	Documents      []text  `xml:"RmtInf>Strd>RfrdDocInf>Nb"`
	MoreRemittance []text  `xml:"RmtInf>Strd>AddtlRmtInf"`
	Return         *reason `xml:"RtrInf"`
	Text           text    `xml:"AddtlTxInf"`
}

// party has its name in one of three places, depending on the message's version and on whether it is a bank.
type party struct {
	Own    text `xml:"Nm"`
	Person text `xml:"Pty>Nm"`
	Bank   text `xml:"Agt>FinInstnId>Nm"`
}

func (p party) name() string { return first(p.Own, p.Person, p.Bank) }

func (x xmlEntry) entry() (Entry, error) {
	status := first(x.Status.Code, text(strings.TrimSpace(x.Status.Own)))
	if !slices.Contains([]string{"BOOK", "PDNG", "INFO", "FUTR"}, status) {
		return Entry{}, errors.New("its status is not BOOK, PDNG, INFO or FUTR")
	}
	signed, err := x.money()
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{
		Amount:   signed,
		Date:     x.Date.String(),
		Booked:   status == "BOOK",
		BankRef:  reference(x.BankRef),
		Reversal: x.Reversal.isTrue(),
		Return:   x.Code.SubFamily == "RRTN",
		Refs: Refs{
			BatchIDs:   references(slices.Concat(x.MessageIDs, x.BlockIDs, []text{x.Ref})...),
			Texts:      references(x.Text),
			MessageIDs: references(x.MessageIDs...),
			BlockIDs:   references(x.BlockIDs...),
		},
		OwnRef:    string(x.BankRef),
		DetailsIn: reference(x.DetailsIn),
		Facts:     x.facts(x.Direction),
	}
	if day := cmp.Or(x.Date.day(), x.ValueDate.day()); day != "" {
		entry.Days = []string{day}
	}
	for i, given := range x.Details {
		detail, err := given.detail(x.Direction)
		if err != nil {
			return Entry{}, fmt.Errorf("transaction %d: %w", i+1, err)
		}
		entry.Details = append(entry.Details, detail)
	}
	if len(x.Details) == 1 {
		entry.OwnRef = first(x.BankRef, x.Details[0].BankRef)
		entry.Counterparty = entry.Details[0].Counterparty
	}
	return entry, nil
}

// detail takes the direction of its entry, unless it has one of its own.
func (x xmlDetail) detail(entryDirection text) (Detail, error) {
	direction := cmp.Or(x.Direction, entryDirection)
	detail := Detail{Refs: x.refs(), Facts: x.facts(direction)}
	detail.Counterparty = x.Debtor.name()
	if direction == debit {
		detail.Counterparty = x.Creditor.name()
	}
	if x.Return != nil {
		detail.Return = true
		detail.Reason = x.Return.String()
	}
	// A detail may state several amounts, and the first of these counts.
	given := slices.Concat(x.Amount, x.Transferred, x.Instructed)
	if len(given) == 0 {
		return detail, nil
	}
	m, err := signedAmount{Amount: given[:1], Direction: direction}.money()
	if err != nil {
		return Detail{}, err
	}
	detail.Amount = &m
	return detail, nil
}

func (x xmlDetail) refs() Refs {
	return Refs{
		BatchIDs:   references(x.MessageID, x.BlockID),
		OrderID:    reference(x.OrderID),
		UETR:       strings.ToLower(string(x.UETR)),
		Texts:      references(x.Remittance),
		MessageIDs: references(x.MessageID),
		BlockIDs:   references(x.BlockID),
		MoreTexts:  references(slices.Concat(x.CreditorRefs, x.Documents, x.MoreRemittance, []text{x.Text})...),
	}
}
