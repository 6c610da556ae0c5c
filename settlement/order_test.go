package settlement_test

import (
	"errors"
	"strings"
	"testing"

	"example.com/settlebatch/settlement"
)

func TestOrdersAreNormalised(t *testing.T) {
	got, err := settlement.Order{ID: " e1 ", Payer: "acme-1", Payee: strings.Repeat("é", 140), Schedule: "STR",
		Amount: settlement.Money{Minor: 1, Currency: "brl"}}.Normalize()
	want := settlement.Order{ID: "e1", Payer: "ACME-1", Payee: strings.Repeat("é", 140), Schedule: "str",
		Amount: settlement.Money{Minor: 1, Currency: "BRL"}}
	if err != nil || got != want {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestInvalidOrdersNameTheField(t *testing.T) {
	type order = settlement.Order
	for _, c := range []struct {
		field  string
		change func(*order)
	}{
		{"id", func(o *order) { o.ID = " " }},
		{"id", func(o *order) { o.ID = strings.Repeat("x", 65) }},
		{"payer", func(o *order) { o.Payer = "../etc" }},
		{"payer", func(o *order) { o.Payer = "ſ" }},
		{"payer", func(o *order) { o.Payer = strings.Repeat("A", 21) }},
		{"payee", func(o *order) { o.Payee = strings.Repeat("x", 141) }},
		{"payee", func(o *order) { o.Payee = "a\x00b" }},
		{"payee", func(o *order) { o.Payee = "caf\xe9" }},
		{"amount", func(o *order) { o.Amount.Minor = 0 }},
		{"amount", func(o *order) { o.Amount.Minor = settlement.MaxMinorUnits + 1 }},
		{"currency", func(o *order) { o.Amount.Currency = "REAL" }},
		{"reference", func(o *order) { o.Reference = "a\nb" }},
		{"payee_account", func(o *order) { o.PayeeAccount = strings.Repeat("1", 35) }},
		{"settle_on", func(o *order) { o.SettleOn = "2026-02-30" }},
		{"settle_on", func(o *order) { o.SettleOn = "0026-02-03" }},
	} {
		o := order{ID: "1", Payer: "A", Payee: "B", Amount: settlement.Money{Minor: 1, Currency: "BRL"}}
		c.change(&o)
		_, err := o.Normalize()
		if field, ok := errors.AsType[*settlement.FieldError](err); !ok || field.Field != c.field {
			t.Errorf("%+v: got %v, want an error in %s", o, err, c.field)
		}
	}
}
