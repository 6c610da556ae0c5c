package rail

import (
	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/settlement"
)

// pacs009 moves money between institutions. Their codes identify them, so an order needs no account.
var pacs009 = Format{
	Name:      "pacs.009",
	Extension: "xml",
	Write:     iso20022.WritePacs009,
	Carries:   References{MessageID: true, UETR: true},
	check:     checkIBAN,
}

// pacs008 is a bank's transfer for its customers.
var pacs008 = Format{
	Name:      "pacs.008",
	Extension: "xml",
	Write:     iso20022.WritePacs008,
	Carries:   References{MessageID: true, UETR: true},
	check:     checkPacs008,
}

// pain001 is a customer's instruction to its bank.
var pain001 = Format{
	Name:      "pain.001",
	Extension: "xml",
	Write:     iso20022.WritePain001,
	Carries:   References{MessageID: true, BlockID: true, UETR: true},
	check:     checkPain001,
}

func checkIBAN(order settlement.Order, _ *settlement.Party) *settlement.FieldError {
	if iso20022.BadIBAN(order.PayeeAccount) {
		return &settlement.FieldError{Field: "payee_account", Reason: "is an IBAN whose check digits are wrong"}
	}
	return nil
}

func checkPayeeAccount(order settlement.Order, payer *settlement.Party) *settlement.FieldError {
	if order.PayeeAccount == "" {
		return &settlement.FieldError{Field: "payee_account", Reason: "is required"}
	}
	return checkIBAN(order, payer)
}

func checkPacs008(order settlement.Order, payer *settlement.Party) *settlement.FieldError {
	if refusal := checkPayeeAccount(order, payer); refusal != nil {
		return refusal
	}
	if order.PayeeAgent == "" && !iso20022.LooksLikeIBAN(order.PayeeAccount) {
		return &settlement.FieldError{Field: "payee_agent", Reason: "is required with an account that is not an IBAN"}
	}
	return nil
}

func checkPain001(order settlement.Order, payer *settlement.Party) *settlement.FieldError {
	if refusal := checkPayeeAccount(order, payer); refusal != nil {
		return refusal
	}
	if payer != nil && payer.Account == "" {
		return &settlement.FieldError{Field: "payer", Reason: "needs an account in the directory of participants"}
	}
	return nil
}
