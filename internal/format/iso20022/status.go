package iso20022

import (
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/xmlread"
)

// Level is how much an answer covers.
type Level string

// The levels, from the widest.
const (
	FileLevel  Level = "file"
	BlockLevel Level = "block"
	OrderLevel Level = "order"
)

// Answer is one status in a report.
//
// Its JSON is hashed into the digest by which the first release knew a file. So a new field must stay out of the JSON,
// and the others must keep their order, their tags and their values.
type Answer struct {
	Level     Level  `json:"level"`
	MessageID string `json:"message_id"`
	BlockID   string `json:"block_id,omitempty"`
	OrderID   string `json:"order_id,omitempty"`
	UETR      string `json:"uetr,omitempty"`
	// Status is a code such as ACSC or RJCT. It is empty where the report only repeats a count or sum.
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
	// Count, Amount and Currency are what the bank says it is answering, if it does.
	Count    string `json:"count,omitempty"`
	Amount   string `json:"amount,omitempty"`
	Currency string `json:"currency,omitempty"`

	// ReportID is the id of the bank's own message.
	ReportID string `json:"-"`
	// Returned is true of a rejection that says that the payment was made, and came back.
	Returned bool `json:"-"`
	// MovesMoney is true of a return that itself brings the money back, as a pacs.004 does. Its Amount is that of the
	// original payment if it states one, and otherwise what came back plus the charges that it states.
	MovesMoney bool `json:"-"`
	// Charges is a plain decimal in Currency: what a return falls short of the original payment. It may be empty.
	Charges string `json:"-"`
}

// statusPart is the status of a file, a block or a transaction. The three share most of their elements.
type statusPart struct {
	MessageID    text         `xml:"OrgnlMsgId"`
	OwnMessageID text         `xml:"OrgnlGrpInf>OrgnlMsgId"`
	BlockID      text         `xml:"OrgnlPmtInfId"`
	OrderID      text         `xml:"OrgnlEndToEndId"`
	UETR         text         `xml:"OrgnlUETR"`
	Count        text         `xml:"OrgnlNbOfTxs"`
	Sum          text         `xml:"OrgnlCtrlSum"`
	FileStatus   text         `xml:"GrpSts"`
	BlockStatus  text         `xml:"PmtInfSts"`
	OrderStatus  text         `xml:"TxSts"`
	Reason       reason       `xml:"StsRsnInf"`
	Settled      amounts      `xml:"OrgnlTxRef>IntrBkSttlmAmt"`
	Instructed   amounts      `xml:"OrgnlTxRef>Amt>InstdAmt"`
	Transactions []statusPart `xml:"TxInfAndSts"`
}

// statusReport is a pain.002 or a pacs.002 message.
type statusReport struct {
	Files        []statusPart `xml:"OrgnlGrpInfAndSts"`
	Blocks       []statusPart `xml:"OrgnlPmtInfAndSts"`
	Transactions []statusPart `xml:"TxInfAndSts"`
}

// ReadStatus reads a pain.002 or a pacs.002.
func ReadStatus(d xmlread.Decoder) ([]Answer, error) {
	var reader statusReader
	err := readMessages(d, []string{"pain.002", "pacs.002"}, reader.addReport)
	return reader.answers, err
}

// statusReader collects the answers of all the reports in a document.
type statusReader struct{ answers []Answer }

func (r *statusReader) addReport(report *statusReport) error {
	// In a report about one file, a part that names no file is about that one.
	var messageID text
	if len(report.Files) == 1 {
		messageID = report.Files[0].MessageID
	}
	if err := r.add(FileLevel, messageID, "", report.Files...); err != nil {
		return err
	}
	if err := r.add(OrderLevel, messageID, "", report.Transactions...); err != nil {
		return err
	}
	for _, block := range report.Blocks {
		if err := r.add(BlockLevel, messageID, block.BlockID, block); err != nil {
			return err
		}
		if err := r.add(OrderLevel, messageID, block.BlockID, block.Transactions...); err != nil {
			return err
		}
	}
	return nil
}

// add leaves out a part that has no status, count or amount.
func (r *statusReader) add(level Level, messageID, blockID text, parts ...statusPart) error {
	for _, part := range parts {
		answer, err := part.answer(level, messageID, blockID)
		if err != nil {
			return fmt.Errorf("status %d: %w", len(r.answers)+1, err)
		}
		if answer.Status != "" || answer.Count != "" || answer.Amount != "" {
			r.answers = append(r.answers, answer)
		}
	}
	return nil
}

func (p statusPart) answer(level Level, messageID, blockID text) (Answer, error) {
	answer := Answer{
		Level:     level,
		MessageID: first(p.OwnMessageID, p.MessageID, messageID),
		BlockID:   string(blockID),
		OrderID:   reference(p.OrderID),
		UETR:      strings.ToLower(string(p.UETR)),
		Status:    strings.ToUpper(first(p.OrderStatus, p.BlockStatus, p.FileStatus)),
		Reason:    p.Reason.String(),
		Count:     string(p.Count),
		Amount:    string(p.Sum),
	}
	given := slices.Concat(p.Settled, p.Instructed)
	if len(given) > 0 {
		answer.Amount = strings.TrimSpace(given[0].Value)
		answer.Currency = given[0].Currency
	}
	for _, number := range []string{answer.Count, answer.Amount} {
		if number == "" {
			continue
		}
		if _, err := Decimal(number); err != nil {
			return Answer{}, err
		}
	}
	return answer, nil
}
