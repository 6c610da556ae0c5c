package settlement

import "strings"

// The longest values of an order's fields, in characters. But for the id's, they are
// those of the ISO 20022 elements that the fields end up in.
const (
	maxIDLength        = 64
	maxPayerLength     = 20
	maxPayeeLength     = 140
	maxReferenceLength = 140
	maxTypeLength      = 35
	maxAccountLength   = 34
	maxAgentLength     = 35
	maxScheduleLength  = 32
)

// Order is an instruction to pay. Its key is (Payer, ID).
type Order struct {
	// ID is the payer's own reference, 1 to 64 characters. A bank sees its ShortID.
	ID string
	// Payer is a participant's code: 1 to 20 of A-Z 0-9 _ -.
	Payer string
	// Payee is a code or a name, up to 140 characters.
	Payee string
	// Amount must be above zero.
	Amount Money

	// Reference is optional text for the payee, up to 140 characters.
	Reference string
	// Type is an optional label of the payer's choice, up to 35 characters.
	Type string
	// PayeeAccount is an optional IBAN or account number, up to 34 characters.
	PayeeAccount string
	// PayeeAgent is an optional code of the payee's bank, up to 35 characters.
	PayeeAgent string
	// SettleOn is an optional date, as 2006-01-02 in the schedule's zone, before
	// which the order is not batched.
	SettleOn string
	// Schedule names the schedule that batches the order; empty means the first.
	Schedule string
	Details
	// Metadata is optional, and is for the sender alone.
	Metadata Metadata
}

// Normalize checks the order and returns it in the form that is stored and
// compared: text trimmed, payer and currency in upper case, schedule in lower
// case. The error is a *FieldError.
func (o Order) Normalize() (Order, error) {
	o, err := o.NormalizeStored()
	if err != nil {
		return Order{}, err
	}
	if o.Amount, err = o.Amount.Current(); err != nil {
		return Order{}, err
	}
	return o, nil
}

// NormalizeStored is Normalize for what may be the repeat of a stored order. It allows any amount that
// ParseStoredMoney gives.
func (o Order) NormalizeStored() (Order, error) {
	var c checker
	o.ID = c.required("id", o.ID, maxIDLength)
	o.Payer = c.payer(o.Payer)
	o.Payee = c.required("payee", o.Payee, maxPayeeLength)
	o.Amount = c.amount(o.Amount)
	o.Reference = c.optional("reference", o.Reference, maxReferenceLength)
	o.Type = c.optional("type", o.Type, maxTypeLength)
	o.PayeeAccount = c.account("payee_account", o.PayeeAccount)
	o.PayeeAgent = c.optional("payee_agent", o.PayeeAgent, maxAgentLength)
	o.SettleOn = c.date("settle_on", o.SettleOn)
	o.Schedule = strings.ToLower(c.optional("schedule", o.Schedule, maxScheduleLength))
	o.Details = c.details(o.Details)
	if c.err != nil {
		return Order{}, c.err
	}
	return o, nil
}

// NormalizePayer checks a participant's code and returns it in upper case.
func NormalizePayer(payer string) (string, error) {
	code := upperASCII(strings.TrimSpace(payer))
	if code == "" {
		return "", fieldErrorf("payer", "is required")
	}
	if len(code) > maxPayerLength || !allCodeCharacters(code) {
		return "", fieldErrorf("payer", "%.40q must be a code of 1 to %d of A-Z 0-9 _ -", payer, maxPayerLength)
	}
	return code, nil
}

func allCodeCharacters(code string) bool {
	for i := range len(code) {
		switch c := code[i]; {
		case c >= 'A' && c <= 'Z':
		case c >= '0' && c <= '9':
		case c == '_', c == '-':
		default:
			return false
		}
	}
	return true
}

// upperASCII leaves other scripts alone: strings.ToUpper would turn "ſ" into "S"
// and so let two spellings name one payer.
func upperASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' {
			return r - 'a' + 'A'
		}
		return r
	}, s)
}
