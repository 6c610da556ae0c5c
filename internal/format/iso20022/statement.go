package iso20022

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/xmlread"
	"example.com/settlebatch/settlement"
)

// Statement is one account's entries. Amounts are signed: money that left is below zero.
//
// The JSON of a statement and its parts is hashed into the digests by which the first release knew files and entries.
// So a new field must stay out of the JSON, and the others must keep their order and their values.
type Statement struct {
	ID, Account, Currency string
	// Opening and Closing are the booked balances, if the statement has them.
	Opening, Closing *settlement.Money
	Entries          []Entry

	Kind StatementKind `json:"-"`
	// MessageID is the id of the message that has the statement.
	MessageID string `json:"-"`
	// Day is the date that it closes on, as 2006-01-02. It is empty if that isn't known.
	Day string `json:"-"`
	// Sequence is the bank's number for it, or zero.
	Sequence int64 `json:"-"`
	// Page counts from 1, and LastPage is true of the last. Page is zero for a statement that is whole.
	Page     int  `json:"-"`
	LastPage bool `json:"-"`
}

// StatementKind says how much of an account's traffic a statement covers. It is stored, so the values must never change.
type StatementKind string

// The kinds.
const (
	// EndOfDay is a camt.053, which has every entry since the one before.
	EndOfDay StatementKind = "statement"
	// Intraday is a camt.052, which has the entries so far.
	Intraday StatementKind = "report"
	// Notification is a camt.054, which has some entries.
	Notification StatementKind = "notification"
	// Export is a table, which covers whatever dates somebody asked for.
	Export StatementKind = "export"
)

// Entry is one line of a statement.
type Entry struct {
	Amount settlement.Money
	Date   string
	// Booked is false for an entry that is pending or only for information.
	Booked bool
	// BankRef is what the first release told entries apart by. It may be a placeholder, or made from a table's row.
	BankRef          string
	Reversal, Return bool
	// Refs are those of the whole entry.
	Refs
	Details []Detail

	// OwnRef is the bank's own reference for the entry, as the file gives it.
	OwnRef string `json:"-"`
	// Days has the day of booking, as 2006-01-02. It has two if a table could mean either, and none if there is no date.
	Days []string `json:"-"`
	// Balance is the balance after the entry, if a table gives it.
	Balance *settlement.Money `json:"-"`
	// DetailsIn is the id of the message that itemises the entry, if it points to one.
	DetailsIn string `json:"-"`
	Facts     `json:"-"`
}

// Facts are what an entry or one of its details may say beside its references. Their amounts have no sign.
type Facts struct {
	// Code is the ISO bank transaction code in upper case, such as PMNT/ICDT/ESCT. A table's word, such as "fee",
	// gives the code that means the same.
	Code string
	// OwnCode is the bank's proprietary code, or the text in a table's column "type".
	OwnCode string
	// Counterparty is the name of whoever received a debit, or sent a credit.
	Counterparty string
	// Instructed is the amount that the payer asked for, and Transferred the one that went between the banks.
	Instructed, Transferred *settlement.Money
	// Charges leaves out those that the bank says are booked separately.
	Charges []settlement.Money
}

// Refs is what an entry or one of its details says it is about.
type Refs struct {
	BatchIDs      []string
	OrderID, UETR string
	// Texts are free text, which may be an id or contain one.
	Texts []string

	// MessageIDs and BlockIDs are those of BatchIDs that stood in MsgId, and in PmtInfId or a table's batch_id.
	MessageIDs []string `json:"-"`
	BlockIDs   []string `json:"-"`
	// MoreTexts are the free texts that the first release didn't read.
	MoreTexts []string `json:"-"`
}

// Detail is one transaction within an entry.
type Detail struct {
	Refs
	// Amount is signed like an entry's, and nil if the detail has none.
	Amount *settlement.Money
	Return bool
	Reason string

	Facts `json:"-"`
}

type signedAmount struct {
	Amount    amounts `xml:"Amt"`
	Direction text    `xml:"CdtDbtInd"`
}

func (s signedAmount) money() (settlement.Money, error) {
	given, err := s.Amount.single()
	if err != nil {
		return settlement.Money{}, err
	}
	m, err := given.money()
	if err != nil {
		return settlement.Money{}, err
	}
	switch s.Direction {
	case "CRDT":
		return m, nil
	case "DBIT":
		m.Minor = -m.Minor
		return m, nil
	}
	return settlement.Money{}, fmt.Errorf("CdtDbtInd is %.20q, not DBIT or CRDT", s.Direction)
}

type xmlStatement struct {
	ID       text         `xml:"Id"`
	Account  accountID    `xml:"Acct"`
	Balances []xmlBalance `xml:"Bal"`
	Entries  []xmlEntry   `xml:"Ntry"`
}

type xmlBalance struct {
	signedAmount
	Type text `xml:"Tp>CdOrPrtry>Cd"`
}

// The types of booked balance. The other types, such as available balances, don't follow from the entries.
const (
	openingBalance         text = "OPBD"
	previousClosingBalance text = "PRCD"
	interimBalance         text = "ITBD"
	closingBalance         text = "CLBD"
)

var bookedBalances = []text{openingBalance, previousClosingBalance, interimBalance, closingBalance}

type xmlEntry struct {
	signedAmount
	Ref      text `xml:"NtryRef"`
	Reversal text `xml:"RvslInd"`
	Status   struct {
		Own  string `xml:",chardata"`
		Code text   `xml:"Cd"`
	} `xml:"Sts"`
	Date       date        `xml:"BookgDt"`
	BankRef    text        `xml:"AcctSvcrRef"`
	Kind       text        `xml:"BkTxCd>Domn>Fmly>SubFmlyCd"`
	MessageIDs []text      `xml:"NtryDtls>Btch>MsgId"`
	BlockIDs   []text      `xml:"NtryDtls>Btch>PmtInfId"`
	Details    []xmlDetail `xml:"NtryDtls>TxDtls"`
	Text       text        `xml:"AddtlNtryInf"`
}

type xmlDetail struct {
	signedAmount
	MessageID  text    `xml:"Refs>MsgId"`
	BlockID    text    `xml:"Refs>PmtInfId"`
	OrderID    text    `xml:"Refs>EndToEndId"`
	UETR       text    `xml:"Refs>UETR"`
	Moved      amounts `xml:"AmtDtls>TxAmt>Amt"`
	Instructed amounts `xml:"AmtDtls>InstdAmt>Amt"`
	Remittance text    `xml:"RmtInf>Ustrd"`
	Return     *reason `xml:"RtrInf"`
}

// ReadStatements reads a camt.053 or a camt.054.
func ReadStatements(d xmlread.Decoder) (statements []Statement, err error) {
	type message struct {
		Statements    []xmlStatement `xml:"Stmt"`
		Notifications []xmlStatement `xml:"Ntfctn"`
	}
	err = readMessages(d, []string{"camt.053", "camt.054"}, func(m *message) error {
		for _, x := range slices.Concat(m.Statements, m.Notifications) {
			s, err := x.statement()
			if err != nil {
				return fmt.Errorf("statement %d: %w", len(statements)+1, err)
			}
			statements = append(statements, s)
		}
		return nil
	})
	return statements, err
}

// statement takes its currency from the first entry, or else from the balances, or else from the account.
func (x xmlStatement) statement() (Statement, error) {
	s := Statement{ID: string(x.ID), Account: x.Account.String(), Currency: string(x.Account.Currency)}
	if err := s.setBalances(x.Balances); err != nil {
		return Statement{}, err
	}
	for i, given := range x.Entries {
		entry, err := given.entry()
		if err != nil {
			return Statement{}, fmt.Errorf("entry %d: %w", i+1, err)
		}
		s.Entries = append(s.Entries, entry)
	}
	if len(s.Entries) > 0 {
		s.Currency = s.Entries[0].Amount.Currency
	}
	return s, nil
}

func (s *Statement) setBalances(balances []xmlBalance) error {
	byType := map[text]*settlement.Money{}
	var interim []*settlement.Money
	for _, balance := range balances {
		if !slices.Contains(bookedBalances, balance.Type) {
			continue
		}
		m, err := balance.money()
		if err != nil {
			return fmt.Errorf("balance %s: %w", balance.Type, err)
		}
		s.Currency = m.Currency
		byType[balance.Type] = &m
		if balance.Type == interimBalance {
			interim = append(interim, &m)
		}
	}
	s.Opening = cmp.Or(byType[openingBalance], byType[previousClosingBalance])
	s.Closing = byType[closingBalance]

	// The pages of a long statement begin and end on interim balances.
	if s.Opening == nil && len(interim) > 0 {
		s.Opening = interim[0]
		interim = interim[1:]
	}
	if s.Closing == nil && len(interim) > 0 {
		s.Closing = interim[len(interim)-1]
	}
	return nil
}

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
		Reversal: x.Reversal == "true" || x.Reversal == "1",
		Return:   x.Kind == "RRTN",
		Refs: Refs{
			BatchIDs: references(slices.Concat(x.MessageIDs, x.BlockIDs, []text{x.Ref})...),
			Texts:    references(x.Text),
		},
	}
	for i, given := range x.Details {
		detail, err := given.detail(x.Direction)
		if err != nil {
			return Entry{}, fmt.Errorf("transaction %d: %w", i+1, err)
		}
		entry.Details = append(entry.Details, detail)
	}
	return entry, nil
}

// detail takes the direction of its entry, unless it has one of its own.
func (x xmlDetail) detail(entryDirection text) (Detail, error) {
	detail := Detail{Refs: Refs{
		BatchIDs: references(x.MessageID, x.BlockID),
		OrderID:  reference(x.OrderID),
		UETR:     strings.ToLower(string(x.UETR)),
		Texts:    references(x.Remittance),
	}}
	if x.Return != nil {
		detail.Return = true
		detail.Reason = x.Return.String()
	}
	// A detail may state several amounts, and the first of these counts.
	given := slices.Concat(x.Amount, x.Moved, x.Instructed)
	if len(given) == 0 {
		return detail, nil
	}
	signed := signedAmount{Amount: given[:1], Direction: cmp.Or(x.Direction, entryDirection)}
	m, err := signed.money()
	if err != nil {
		return Detail{}, err
	}
	detail.Amount = &m
	return detail, nil
}

// references leaves out the values that are empty or NOTPROVIDED.
func references(values ...text) (given []string) {
	for _, value := range values {
		if id := reference(value); id != "" {
			given = append(given, id)
		}
	}
	return given
}
