// Package checksum sums up an order's content when it comes in, so that a later change shows.
package checksum

import (
	"crypto/sha256"
	"encoding/binary"

	"example.com/settlebatch/settlement"
)

// Of is the first 64 bits of a SHA-256. It leaves out the schedule and the attempt, which a restore can move.
// Checksums are stored, so the bytes that are hashed must never change.
func Of(payer string, l settlement.Line) int64 {
	texts := [...]string{
		l.Amount.Currency, payer, l.ID, l.Payee, l.Reference, l.Type, l.PayeeAccount, l.PayeeAgent, l.SettleOn,
	}
	data := binary.BigEndian.AppendUint64(make([]byte, 0, 256), uint64(l.Amount.Minor))
	data = appendTexts(data, texts[:]...)
	// An order with no details keeps the checksum that the first release gave it.
	if l.Details != (settlement.Details{}) {
		data = appendTexts(data, l.PayeeStreet, l.PayeePostcode, l.PayeeTown, l.PayeeCountry,
			l.CreditorReference, l.Purpose, l.PayeeAccountType)
	}
	sum := sha256.Sum256(data)
	return int64(binary.BigEndian.Uint64(sum[:]))
}

func appendTexts(data []byte, texts ...string) []byte {
	for _, text := range texts {
		data = append(data, text...)
		data = append(data, 0)
	}
	return data
}

// OfMetadata is 0 for none. It is kept apart from Of, which the first release and a restore work out from what a
// message has.
func OfMetadata(m settlement.Metadata) int64 {
	if m.IsZero() {
		return 0
	}
	sum := sha256.Sum256([]byte(m.String()))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// OfOrder is Of for an order that is in no batch yet.
func OfOrder(o *settlement.Order) int64 {
	return Of(o.Payer, settlement.Line{
		ID:           o.ID,
		Payee:        o.Payee,
		Amount:       o.Amount,
		Reference:    o.Reference,
		Type:         o.Type,
		PayeeAccount: o.PayeeAccount,
		PayeeAgent:   o.PayeeAgent,
		SettleOn:     o.SettleOn,
		Details:      o.Details,
	})
}
