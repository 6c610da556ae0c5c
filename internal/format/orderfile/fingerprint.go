package orderfile

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"example.com/settlebatch/internal/format/table"
)

// Fingerprint is a SHA-256 over what the data rows mean, in their order: a valid
// row's order, and an invalid row's cells. The same rows saved another way, or
// numbered with another prefix, give the same value.
//
// It leaves out an order's details and metadata, so that a file has the value that the first release gave it. The
// book compares those order by order.
//
// Fingerprints are stored, so the bytes that are hashed must never change.
func (f *File) Fingerprint() (string, error) {
	hash := sha256.New()
	var buf []byte
	for row, err := range f.Rows() {
		if err != nil {
			return "", err
		}
		buf = f.appendRow(buf[:0], row)
		hash.Write(buf)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// The first byte that is hashed for a row.
const (
	validRowMark   = 'v'
	invalidRowMark = 'i'
)

func (f *File) appendRow(dst []byte, row Row) []byte {
	if row.Err != nil {
		dst = append(dst, invalidRowMark)
		return appendStrings(dst, table.Record{Cells: row.Cells}.Trimmed()...)
	}
	o := row.Order
	if f.GeneratedIDs() {
		o.ID = ""
	}
	dst = append(dst, validRowMark)
	dst = binary.AppendVarint(dst, o.Amount.Minor)
	return appendStrings(dst, o.Amount.Currency, o.ID, o.Payer, o.Payee, o.Reference, o.Type,
		o.PayeeAccount, o.PayeeAgent, o.SettleOn, o.Schedule)
}

// appendStrings writes lengths too, so that no two lists give the same bytes.
func appendStrings(dst []byte, values ...string) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(values)))
	for _, value := range values {
		dst = binary.AppendUvarint(dst, uint64(len(value)))
		dst = append(dst, value...)
	}
	return dst
}
