package lookup

import (
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/settlement"
)

// OrderFields is an order as clients write it.
//
//nolint:lll // a struct tag can't be wrapped
type OrderFields struct {
	ID           string `json:"id" doc:"The payer's own reference, 1 to 64 characters." example:"E1"`
	Payer        string `json:"payer" doc:"A participant's code: 1 to 20 of A-Z 0-9 _ -, in any letter case." example:"60701190"`
	Payee        string `json:"payee" doc:"A code or a name, up to 140 characters." example:"00360305"`
	Amount       string `json:"amount" doc:"A decimal above zero, no finer than the currency allows." example:"1500.25"`
	Currency     string `json:"currency" doc:"An ISO 4217 code." example:"BRL"`
	Reference    string `json:"reference,omitempty" nullable:"true" doc:"Text for the payee, up to 140 characters."`
	Type         string `json:"type,omitempty" nullable:"true" doc:"A label of the payer's choice, up to 35 characters."`
	PayeeAccount string `json:"payee_account,omitempty" nullable:"true" doc:"An IBAN or account number, up to 34 characters."`
	PayeeAgent   string `json:"payee_agent,omitempty" nullable:"true" doc:"The code of the payee's bank, up to 35 characters."`
	SettleOn     string `json:"settle_on,omitempty" nullable:"true" doc:"Not before this date, as 2026-12-28, in the schedule's zone."`
	Schedule     string `json:"schedule,omitempty" nullable:"true" doc:"The schedule that batches it; the first by default."`
	OrderDetails
	Metadata settlement.Metadata `json:"metadata,omitzero" required:"false" doc:"Your own keys and values, all text: up to 64 keys of 64 characters, values of 1,000, and 32,000 in all. It never goes to a bank."`
}

// OrderDetails is settlement.Details, with its description for clients.
//
//nolint:lll // a struct tag can't be wrapped
type OrderDetails struct {
	PayeeStreet       string `json:"payee_street,omitempty" nullable:"true" doc:"The payee's street and house number, up to 70 characters."`
	PayeePostcode     string `json:"payee_postcode,omitempty" nullable:"true" doc:"Up to 16 characters."`
	PayeeTown         string `json:"payee_town,omitempty" nullable:"true" doc:"Up to 35 characters."`
	PayeeCountry      string `json:"payee_country,omitempty" nullable:"true" doc:"An ISO 3166 code of two letters, such as CH."`
	CreditorReference string `json:"creditor_reference,omitempty" nullable:"true" doc:"The payee's own structured reference, such as RF18539007547034, up to 35 characters."`
	Purpose           string `json:"purpose,omitempty" nullable:"true" doc:"An ISO 20022 purpose code, such as SALA."`
	PayeeAccountType  string `json:"payee_account_type,omitempty" nullable:"true" doc:"For ACH: checking, which is the default, or savings."`
}

// PayeeAddress is the address on one line, for people.
func (d OrderDetails) PayeeAddress() string {
	return render.Address(d.PayeeStreet, d.PayeePostcode, d.PayeeTown, d.PayeeCountry)
}

// FieldsOf writes an order.
func FieldsOf(o settlement.Order) OrderFields {
	return OrderFields{
		ID:           o.ID,
		Payer:        o.Payer,
		Payee:        o.Payee,
		Amount:       o.Amount.Decimal(),
		Currency:     o.Amount.Currency,
		Reference:    o.Reference,
		Type:         o.Type,
		PayeeAccount: o.PayeeAccount,
		PayeeAgent:   o.PayeeAgent,
		SettleOn:     o.SettleOn,
		Schedule:     o.Schedule,
		OrderDetails: OrderDetails(o.Details),
		Metadata:     o.Metadata,
	}
}

// Parse reads and checks the order. The error is a *settlement.FieldError. An amount that is no longer valid
// is left for the book to refuse, since the order may be a repeat.
func (f OrderFields) Parse() (settlement.Order, error) {
	amount, err := settlement.ParseStoredMoney(f.Amount, f.Currency)
	if err != nil {
		return settlement.Order{}, err
	}
	order := settlement.Order{
		ID:           f.ID,
		Payer:        f.Payer,
		Payee:        f.Payee,
		Amount:       amount,
		Reference:    f.Reference,
		Type:         f.Type,
		PayeeAccount: f.PayeeAccount,
		PayeeAgent:   f.PayeeAgent,
		SettleOn:     f.SettleOn,
		Schedule:     f.Schedule,
		Details:      settlement.Details(f.OrderDetails),
		Metadata:     f.Metadata,
	}
	return order.NormalizeStored()
}
