package export

import (
	"strconv"
	"strings"
	"time"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/reasons"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// orderRow is all that the export knows of one attempt.
type orderRow struct {
	attempt
	part    proof.ReportLine
	booking bank.Booking
	// batchCharges are only in the first row of their batch, so that a column's sum counts them once.
	batchCharges []bank.Charge
	zone         *time.Location
}

// orderColumns are the file's columns, which docs/month-end.md describes. People's formulas depend on their places, so
// add any others at the end.
var orderColumns = []column[*orderRow]{
	{"payer", text, func(r *orderRow) string { return r.Payer }},
	{"id", text, func(r *orderRow) string { return r.ID }},
	{"attempt", number, func(r *orderRow) string { return strconv.Itoa(r.Attempt) }},
	{"run", text, func(r *orderRow) string { return store.RunID(r.RunNumber) }},
	{"payee", text, func(r *orderRow) string { return r.Payee }},
	{"payee_account", text, func(r *orderRow) string { return r.PayeeAccount }},
	{"payee_agent", text, func(r *orderRow) string { return r.PayeeAgent }},
	{"reference", text, func(r *orderRow) string { return r.Reference }},
	{"currency", text, func(r *orderRow) string { return r.Currency }},
	{"amount", number, func(r *orderRow) string { return r.Amount }},
	{"outcome", text, func(r *orderRow) string { return string(r.Status) }},
	{"reason", text, (*orderRow).reasonInWords},

	{"opening", number, func(r *orderRow) string { return r.part.Opening }},
	{"received", number, func(r *orderRow) string { return r.part.Received }},
	{"settled", number, func(r *orderRow) string { return r.part.Settled }},
	{"rejected", number, func(r *orderRow) string { return r.part.Rejected }},
	{"cancelled", number, func(r *orderRow) string { return r.part.Cancelled }},
	{"closing", number, func(r *orderRow) string { return r.part.Closing }},

	{"received_at", moment, func(r *orderRow) string { return timeCell(&r.ReceivedAt, r.zone) }},
	{"batched_at", moment, func(r *orderRow) string { return timeCell(r.BatchedAt, r.zone) }},
	{"answered_at", moment, func(r *orderRow) string { return timeCell(r.AnsweredAt, r.zone) }},
	{"cancelled_at", moment, func(r *orderRow) string { return timeCell(r.CancelledAt, r.zone) }},

	{"batch_id", text, func(r *orderRow) string { return r.BatchID }},
	{"sent_as", text, func(r *orderRow) string { return r.booking.SentAs }},
	{"booked_on", date, func(r *orderRow) string { return r.booking.Debit.Day }},
	{"bank_ref", text, func(r *orderRow) string { return r.booking.Debit.BankRef }},
	{"return_booked_on", date, func(r *orderRow) string { return r.booking.Credit.Day }},
	{"return_bank_ref", text, func(r *orderRow) string { return r.booking.Credit.BankRef }},
	{"booked_as", text, func(r *orderRow) string { return r.booking.BookedAs }},
	{"charges", number, func(r *orderRow) string { return r.inOwnCurrency(r.booking.Charges) }},
	{"batch_charges", number, func(r *orderRow) string { return r.inOwnCurrency(r.batchCharges) }},
	{"other_charges", text, (*orderRow).chargesInOtherCurrencies},

	{"decision", text, func(r *orderRow) string { return r.Decision }},
	{"replaced_by", text, func(r *orderRow) string { return r.ReplacedBy }},
	{"replaces", text, func(r *orderRow) string { return r.Replaces }},
	{"note", text, (*orderRow).note},
	{"metadata", text, (*orderRow).metadataJSON},
}

// metadataJSON is empty for an order that has none.
func (r *orderRow) metadataJSON() string {
	if r.Metadata.IsZero() {
		return ""
	}
	return r.Metadata.String()
}

func (r *orderRow) reasonInWords() string {
	switch {
	case r.Status == settlement.Rejected:
		return reasons.Explain(r.Reason)
	case r.HeldFor != 0:
		return settlement.Hold{Reasons: r.HeldFor, DuplicateOf: r.DuplicateOf}.String()
	}
	return r.Reason
}

func (r *orderRow) inOwnCurrency(charges []bank.Charge) string {
	for _, charge := range charges {
		if charge.Currency == r.Currency {
			return charge.Amount
		}
	}
	return ""
}

func (r *orderRow) chargesInOtherCurrencies() string {
	var texts []string
	add := func(charges []bank.Charge, suffix string) {
		for _, charge := range charges {
			if charge.Currency != r.Currency {
				texts = append(texts, settlement.FormatAmount(charge.Amount, charge.Currency)+suffix)
			}
		}
	}
	add(r.booking.Charges, "")
	add(r.batchCharges, " for the batch")
	return strings.Join(texts, " and ")
}

// note explains a row that would otherwise surprise its reader.
func (r *orderRow) note() string {
	var sentences []string
	if r.EndedBefore != "" {
		before := "It was " + strings.ToLower(string(r.EndedBefore)) + " before these days"
		if r.EndedBefore == r.Status {
			sentences = append(sentences, before+", and is listed because more was heard of it.")
		} else {
			sentences = append(sentences, before+", which is taken back here.")
		}
	}
	if r.Pruned {
		sentences = append(sentences,
			"Pruned: its payee, account, reference, booking dates and bank references are in its batch's archive.")
	}
	return strings.Join(sentences, " ")
}
