package sandbank

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxFileBytes = 16 << 20

// instruction is a payment file.
type instruction struct {
	format    string
	messageID string
	// blockID is a pain.001's PmtInfId, and empty in the other formats.
	blockID string
	// debtor is an IBAN, or in a CSV file the customer's code.
	debtor   string
	payments []*Payment
}

func parseInstruction(file []byte) (in *instruction, err error) {
	if len(file) > maxFileBytes {
		return nil, fmt.Errorf("it has more than the limit of %d bytes", maxFileBytes)
	}
	if bytes.HasPrefix(file, []byte("<")) {
		in, err = parseXML(file)
	} else {
		in, err = parseCSV(file)
	}
	if err != nil {
		return nil, err
	}
	if in.messageID == "" || len(in.payments) == 0 {
		return nil, errors.New("it has no id or no payment")
	}
	return in, nil
}

type xmlHeader struct {
	MessageID string `xml:"MsgId"`
	Count     int    `xml:"NbOfTxs"`
	Sum       string `xml:"CtrlSum"`
}

type xmlAmount struct {
	Currency string `xml:"Ccy,attr"`
	Decimal  string `xml:",chardata"`
}

type xmlTransfer struct {
	OrderID    string    `xml:"PmtId>EndToEndId"`
	UETR       string    `xml:"PmtId>UETR"`
	Instructed xmlAmount `xml:"Amt>InstdAmt"`
	Interbank  xmlAmount `xml:"IntrBkSttlmAmt"`
	Debtor     string    `xml:"DbtrAcct>Id>IBAN"`
	Payee      string    `xml:"Cdtr>Nm"`
}

type xmlDocument struct {
	PainHeader xmlHeader `xml:"CstmrCdtTrfInitn>GrpHdr"`
	PainBlocks []struct {
		ID        string        `xml:"PmtInfId"`
		Debtor    string        `xml:"DbtrAcct>Id>IBAN"`
		Transfers []xmlTransfer `xml:"CdtTrfTxInf"`
	} `xml:"CstmrCdtTrfInitn>PmtInf"`
	PacsHeader    xmlHeader     `xml:"FIToFICstmrCdtTrf>GrpHdr"`
	PacsTransfers []xmlTransfer `xml:"FIToFICstmrCdtTrf>CdtTrfTxInf"`
}

func parseXML(file []byte) (*instruction, error) {
	var document xmlDocument
	if err := xml.Unmarshal(file, &document); err != nil {
		return nil, err
	}
	switch {
	case len(document.PainBlocks) == 1:
		block := document.PainBlocks[0]
		in := &instruction{format: Pain001, blockID: block.ID, debtor: block.Debtor}
		return in, in.addTransfers(document.PainHeader, block.Transfers)
	case len(document.PacsTransfers) > 0:
		in := &instruction{format: Pacs008, debtor: document.PacsTransfers[0].Debtor}
		return in, in.addTransfers(document.PacsHeader, document.PacsTransfers)
	default:
		return nil, errors.New("it is neither a pain.001 with one block nor a pacs.008")
	}
}

func (in *instruction) addTransfers(header xmlHeader, transfers []xmlTransfer) error {
	in.messageID = header.MessageID
	for _, t := range transfers {
		amount := t.Instructed
		if in.format == Pacs008 {
			amount = t.Interbank
			if t.Debtor != in.debtor {
				return fmt.Errorf("order %q is from another account than the first", t.OrderID)
			}
		}
		payment := &Payment{OrderID: t.OrderID, uetr: t.UETR, payee: t.Payee}
		if err := in.add(payment, amount.Decimal, amount.Currency); err != nil {
			return err
		}
	}
	if header.Count != len(in.payments) || header.Sum != decimal(totalCents(in.payments)) {
		return errors.New("its count or control sum is not that of its payments")
	}
	return nil
}

func parseCSV(file []byte) (*instruction, error) {
	rows, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"batch_id", "order_id", "payer", "payee", "amount", "currency"} {
		if len(rows) == 0 || !slices.Contains(rows[0], name) {
			return nil, fmt.Errorf("it has no column %s", name)
		}
	}
	in := &instruction{format: CSV}
	for i, row := range rows[1:] {
		cell := func(name string) string { return row[slices.Index(rows[0], name)] }
		if i == 0 {
			in.messageID, in.debtor = cell("batch_id"), cell("payer")
		}
		if cell("batch_id") != in.messageID || cell("payer") != in.debtor {
			return nil, fmt.Errorf("order %q is of another batch or payer than the first", cell("order_id"))
		}
		payment := &Payment{OrderID: cell("order_id"), payee: cell("payee")}
		if err := in.add(payment, cell("amount"), cell("currency")); err != nil {
			return nil, err
		}
	}
	return in, nil
}

var amountPattern = regexp.MustCompile(`^\d{1,9}\.\d\d$`)

func (in *instruction) add(p *Payment, amount, currency string) (err error) {
	if currency != paymentCurrency || !amountPattern.MatchString(amount) {
		return fmt.Errorf("order %q is for %.12s %.20s; the bank pays only amounts such as EUR 12.50",
			p.OrderID, currency, amount)
	}
	p.MessageID = in.messageID
	p.Cents, err = strconv.ParseInt(strings.Replace(amount, ".", "", 1), 10, 64)
	in.payments = append(in.payments, p)
	return err
}
