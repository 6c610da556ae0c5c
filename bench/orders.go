package main

import (
	"strconv"

	"example.com/settlebatch/settlement"
)

const (
	firstPayer = 10_000_000
	payees     = 173
	// referencePrefix is followed by the order's number.
	referencePrefix = "INV-"
)

// order is what every contender is given.
type order struct {
	ID        string `json:"id"`
	Payer     string `json:"payer"`
	Payee     string `json:"payee"`
	Reference string `json:"reference"`
	Cents     int64  `json:"cents"`
	// Account is set only in the trials of the controls.
	Account string `json:"account,omitempty"`
}

// payerOf has the payers take turns, so one payer's rows lie scattered as they do in life.
func payerOf(i, payers int) string { return strconv.Itoa(firstPayer + i%payers) }

func centsOf(i int) int64 { return 1 + int64(i)*7919%500_000 }

// orderOf gives order number i. Its id has the 32 characters of a Pix end-to-end id.
func orderOf(i, payers int) order {
	payer := payerOf(i, payers)
	return order{
		ID:        "E" + payer + "202601051200" + scramble(i),
		Payer:     payer,
		Payee:     payerOf(i, payees),
		Reference: referencePrefix + strconv.Itoa(i),
		Cents:     centsOf(i),
	}
}

// scramble gives 11 hex digits that are unique to i, and don't sort as i does.
func scramble(i int) string {
	const limit = 1 << 44
	mixed := uint64(i) * 0x9E3779B97F5 % limit
	// Adding the limit keeps the leading zeros. Its own digit is then cut off.
	return strconv.FormatUint(limit+mixed, 16)[1:]
}

// appendJSON writes the order as the API takes it. encoding/json would take CPU time from the server.
func (o order) appendJSON(dst []byte) []byte {
	amount := settlement.Money{Minor: o.Cents, Currency: "BRL"}
	parts := [...]string{
		`{"id":"`, o.ID,
		`","payer":"`, o.Payer,
		`","payee":"`, o.Payee,
		`","reference":"`, o.Reference,
		`","currency":"BRL","amount":"`, amount.Decimal(),
	}
	for _, part := range parts {
		dst = append(dst, part...)
	}
	if o.Account != "" {
		dst = append(append(dst, `","payee_account":"`...), o.Account...)
	}
	return append(dst, `"}`...)
}
