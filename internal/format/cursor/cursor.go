// Package cursor writes and reads the text by which a list goes on where its last page ended.
//
// A cursor is a position as JSON, a checksum of the list that it belongs to, and a checksum of both. It is in base64,
// so that it passes through an address or a shell as it is. It is no secret and gives no right: anyone can make one,
// so a list must apply its caller's limits to every page.
package cursor

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
)

// MaxLength is more than any cursor has.
const MaxLength = 1000

// The errors of Read. Each completes a sentence that starts with "the cursor".
var (
	ErrMalformed = errors.New("is not the next of an earlier page; pass that unchanged, or leave it out to start again")
	ErrOtherList = errors.New("belongs to another list, or to other filters; " +
		"repeat the filters of the first page, or leave it out to start again")
)

// List is one list with its filters. A Position says where a page ended. It is a number, a text, or a struct of
// those.
type List[Position any] struct{ checksum uint32 }

// For names a list. Give the filters in their normal forms, and leave out the limit, which may change between pages.
func For[Position any](name string, filters ...any) List[Position] {
	return List[Position]{checksum: crc32.ChecksumIEEE(mustMarshal([]any{name, filters}))}
}

// After gives the cursor of the page that follows a position.
func (l List[Position]) After(position Position) string {
	data := binary.BigEndian.AppendUint32(mustMarshal(position), l.checksum)
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	return base64.RawURLEncoding.EncodeToString(data)
}

// Read gives a cursor's position, or the zero position for no cursor. Its texts are valid UTF-8 with no NUL.
func (l List[Position]) Read(text string) (position Position, err error) {
	if text == "" {
		return position, nil
	}
	if len(text) > MaxLength {
		return position, ErrMalformed
	}
	data, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil || len(data) <= 2*crc32.Size {
		return position, ErrMalformed
	}
	data, ofAll := cutChecksum(data)
	if ofAll != crc32.ChecksumIEEE(data) {
		return position, ErrMalformed
	}
	data, ofList := cutChecksum(data)
	if ofList != l.checksum {
		return position, ErrOtherList
	}
	if json.Unmarshal(data, &position) != nil || hasNUL(data) {
		return position, ErrMalformed
	}
	return position, nil
}

func cutChecksum(data []byte) (before []byte, checksum uint32) {
	end := len(data) - crc32.Size
	return data[:end], binary.BigEndian.Uint32(data[end:])
}

// hasNUL looks for the one character that JSON can carry and PostgreSQL can't. Escaped backslashes are dropped first.
func hasNUL(data []byte) bool {
	return bytes.Contains(bytes.ReplaceAll(data, []byte(`\\`), nil), []byte(`\u0000`))
}

// mustMarshal can fail only for a type that JSON has no form for, which any test of the list finds.
func mustMarshal(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("a cursor can't hold a %T: %v", value, err))
	}
	return data
}
