package store

import (
	"bytes"
	"encoding/binary"
	"io"
	"time"
)

// copyRows is rows in COPY's binary format. It is used in place of pgx's CopyFrom, which would allocate for each value.
type copyRows struct{ data []byte }

func newCopyRows(expectedBytes int) *copyRows {
	const signature, flags, extensionLength = "PGCOPY\n\xff\r\n\x00", "\x00\x00\x00\x00", "\x00\x00\x00\x00"
	return &copyRows{data: append(make([]byte, 0, expectedBytes), signature+flags+extensionLength...)}
}

func (r *copyRows) reader() io.Reader { return bytes.NewReader(r.data) }

func (r *copyRows) startRow(columns uint16) { r.data = binary.BigEndian.AppendUint16(r.data, columns) }

func (r *copyRows) startValue(size int) { r.data = binary.BigEndian.AppendUint32(r.data, uint32(size)) }

func (r *copyRows) addBool(b bool) {
	var value byte
	if b {
		value = 1
	}
	r.startValue(1)
	r.data = append(r.data, value)
}

func (r *copyRows) addInt16(n int16) {
	r.startValue(2)
	r.data = binary.BigEndian.AppendUint16(r.data, uint16(n))
}

func (r *copyRows) addInt64(n int64) {
	r.startValue(8)
	r.data = binary.BigEndian.AppendUint64(r.data, uint64(n))
}

// addTime writes microseconds since the year 2000, which is how PostgreSQL counts.
func (r *copyRows) addTime(t time.Time) {
	const year2000Micros = 946_684_800_000_000
	r.addInt64(t.UnixMicro() - year2000Micros)
}

// addJSONB writes null for nil.
func (r *copyRows) addJSONB(json []byte) {
	const jsonbVersion = 1
	if json == nil {
		r.addNull()
		return
	}
	r.startValue(1 + len(json))
	r.data = append(append(r.data, jsonbVersion), json...)
}

func (r *copyRows) addTexts(texts ...string) {
	for _, text := range texts {
		r.startValue(len(text))
		r.data = append(r.data, text...)
	}
}

func (r *copyRows) addNull() {
	const nullSize = -1
	r.startValue(nullSize)
}

// The methods that end in OrNull write null for a zero value.

func (r *copyRows) addInt16OrNull(n int16) {
	if n == 0 {
		r.addNull()
		return
	}
	r.addInt16(n)
}

func (r *copyRows) addInt64OrNull(n int64) {
	if n == 0 {
		r.addNull()
		return
	}
	r.addInt64(n)
}

func (r *copyRows) addTextsOrNull(texts ...string) {
	for _, text := range texts {
		if text == "" {
			r.addNull()
			continue
		}
		r.addTexts(text)
	}
}
