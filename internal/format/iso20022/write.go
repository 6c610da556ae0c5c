package iso20022

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"strconv"
	"time"

	"example.com/settlebatch/internal/format/xmlwrite"
	"example.com/settlebatch/settlement"
)

// notProvided is what banks expect where the schema demands a value and there is none.
const notProvided = "NOTPROVIDED"

// These short names keep a message's layout readable.
type element = xmlwrite.Element

var leaf, node = xmlwrite.Leaf, xmlwrite.Node

// WritePacs009 writes a batch as a transfer between financial institutions.
func WritePacs009(w io.Writer, b settlement.Batch) error {
	parts := []element{interbankHeader(b)}
	for _, order := range b.Orders {
		parts = append(parts, transaction(b, order,
			money("IntrBkSttlmAmt", order.Amount),
			node("Dbtr/FinInstnId", leaf("ClrSysMmbId/MmbId", b.Payer), leaf("Nm", b.PayerDetails.Name)),
			account("DbtrAcct", b.PayerDetails.Account),
			agent("DbtrAgt", b.PayerDetails.Agent),
			agent("CdtrAgt", order.PayeeAgent),
			creditorInstitution(order.Payee),
		))
	}
	return xmlwrite.Document(w, "pacs.009.001.08", node("FICdtTrf", parts...))
}

// WritePacs008 writes a batch as a bank's transfer for its customers.
func WritePacs008(w io.Writer, b settlement.Batch) error {
	debtorAgent := agent("DbtrAgt", b.PayerDetails.Agent)
	if debtorAgent.Empty() {
		// A payer that names no bank is taken to be a bank, and so its own agent.
		debtorAgent = leaf("DbtrAgt/FinInstnId/ClrSysMmbId/MmbId", b.Payer)
	}
	parts := []element{interbankHeader(b)}
	for _, order := range b.Orders {
		parts = append(parts, transaction(b, order,
			money("IntrBkSttlmAmt", order.Amount),
			leaf("ChrgBr", "SLEV"),
			payer("Dbtr", b),
			account("DbtrAcct", b.PayerDetails.Account),
			debtorAgent,
			agent("CdtrAgt", cmp.Or(order.PayeeAgent, notProvided)),
			leaf("Cdtr/Nm", order.Payee),
		))
	}
	return xmlwrite.Document(w, "pacs.008.001.08", node("FIToFICstmrCdtTrf", parts...))
}

// WritePain001 writes a batch as a customer's instruction to its bank.
func WritePain001(w io.Writer, b settlement.Batch) error {
	block := []element{
		leaf("PmtInfId", b.ID),
		leaf("PmtMtd", "TRF"),
		transactionCount(b),
		controlSum(b),
		leaf("ReqdExctnDt/Dt", b.Window.BusinessDate),
		payer("Dbtr", b),
		account("DbtrAcct", cmp.Or(b.PayerDetails.Account, notProvided)),
		agent("DbtrAgt", cmp.Or(b.PayerDetails.Agent, notProvided)),
	}
	for _, order := range b.Orders {
		block = append(block, transaction(b, order,
			money("Amt/InstdAmt", order.Amount),
			agent("CdtrAgt", order.PayeeAgent),
			leaf("Cdtr/Nm", order.Payee),
		))
	}
	message := node("CstmrCdtTrfInitn", header(b, payer("InitgPty", b)), node("PmtInf", block...))
	return xmlwrite.Document(w, "pain.001.001.09", message)
}

// UETR is an order's tracking reference in one batch. It has the form of a version 4 UUID, but
// comes from a hash, so that it is the same whenever the file is written.
func UETR(source, batchID, orderID string) string {
	orderID = settlement.ShortID(orderID) // A consumer of the first release knows no other.
	h := sha256.Sum256([]byte(source + "\n" + batchID + "\n" + orderID))
	h[6] = h[6]&0x0f | 0x40 // the UUID's version
	h[8] = h[8]&0x3f | 0x80 // the UUID's variant
	return fmt.Sprintf("%x-%x-%x-%x-%x", h[:4], h[4:6], h[6:8], h[8:10], h[10:16])
}

func transactionCount(b settlement.Batch) element {
	return leaf("NbOfTxs", strconv.Itoa(len(b.Orders)))
}

func controlSum(b settlement.Batch) element { return leaf("CtrlSum", b.Total.Decimal()) }

// header uses the batch's id as the message's, and its cutoff as the time of creation, so that a batch always
// gives the same bytes.
func header(b settlement.Batch, more ...element) element {
	parts := []element{
		leaf("MsgId", b.ID),
		leaf("CreDtTm", b.Window.Cutoff.UTC().Format(time.RFC3339)),
		transactionCount(b),
		controlSum(b),
	}
	return node("GrpHdr", append(parts, more...)...)
}

func interbankHeader(b settlement.Batch) element {
	return header(b,
		money("TtlIntrBkSttlmAmt", b.Total),
		leaf("IntrBkSttlmDt", b.Window.BusinessDate),
		leaf("SttlmInf/SttlmMtd", "CLRG"),
	)
}

// creditorInstitution names a payee as a member of the clearing system if it has the form of a participant's code.
func creditorInstitution(payee string) element {
	code, err := settlement.NormalizePayer(payee)
	if err == nil && code == payee {
		return leaf("Cdtr/FinInstnId/ClrSysMmbId/MmbId", payee)
	}
	return leaf("Cdtr/FinInstnId/Nm", payee)
}

// transaction writes one order. It starts and ends alike in every message; the amount and the parties in between
// differ.
func transaction(b settlement.Batch, order settlement.Line, amountAndParties ...element) element {
	id := settlement.ShortID(order.ID)
	parts := []element{node("PmtId", leaf("EndToEndId", id), leaf("UETR", UETR(b.Source, b.ID, id)))}
	parts = append(parts, amountAndParties...)
	parts = append(parts,
		account("CdtrAcct", order.PayeeAccount),
		leaf("Purp/Prtry", order.Type),
		leaf("RmtInf/Ustrd", order.Reference),
	)
	return node("CdtTrfTxInf", parts...)
}

func money(path string, m settlement.Money) element {
	return xmlwrite.Amount(path, m.Decimal(), m.Currency)
}

func payer(name string, b settlement.Batch) element {
	return node(name, leaf("Nm", cmp.Or(b.PayerDetails.Name, b.Payer)), leaf("Id/OrgId/Othr/Id", b.Payer))
}

func account(name, number string) element {
	if LooksLikeIBAN(number) {
		return leaf(name+"/Id/IBAN", Compact(number))
	}
	return leaf(name+"/Id/Othr/Id", number)
}

// agent names a bank by its BIC if the code is one, and otherwise as a member of the clearing system.
func agent(name, code string) element {
	if code == notProvided {
		return leaf(name+"/FinInstnId/Othr/Id", code)
	}
	bic := Compact(code)
	if bicShape.MatchString(bic) {
		return leaf(name+"/FinInstnId/BICFI", bic)
	}
	return leaf(name+"/FinInstnId/ClrSysMmbId/MmbId", code)
}
