package events

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Cursor is an event's id, and the place from which to read on after that event. The zero value is before the first.
//
// In a table, store its String, or its two numbers.
type Cursor struct {
	// Epoch names the stretch of the book's life in which the event got its number. A later one is greater.
	Epoch int64
	// Number counts the book's events from 1, across epochs. A restore takes it back.
	Number int64
}

// IsZero reports whether the cursor is before the first event.
func (c Cursor) IsZero() bool { return c == Cursor{} }

// String gives a text such as ev-1798717386123-000000000042, or 0 for the zero value. Such texts sort as events do.
func (c Cursor) String() string {
	if c.IsZero() {
		return "0"
	}
	return fmt.Sprintf("ev-%013d-%012d", c.Epoch, c.Number)
}

var cursorText = regexp.MustCompile(`^ev-([0-9]{1,18})-([0-9]{1,18})$`)

// ParseCursor reads what String wrote. An empty text is the zero value too.
func ParseCursor(text string) (Cursor, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" || text == "0" {
		return Cursor{}, nil
	}
	parts := cursorText.FindStringSubmatch(text)
	if parts == nil {
		return Cursor{}, ErrNotACursor
	}
	// Eighteen digits always fit.
	epoch, _ := strconv.ParseInt(parts[1], 10, 64)
	number, _ := strconv.ParseInt(parts[2], 10, 64)
	return Cursor{Epoch: epoch, Number: number}, nil
}

// Compare gives -1 if c comes before other, 0 if they are the same, and 1 if it comes after.
func (c Cursor) Compare(other Cursor) int {
	return cmp.Or(cmp.Compare(c.Epoch, other.Epoch), cmp.Compare(c.Number, other.Number))
}

// MarshalText makes a cursor a text in JSON.
func (c Cursor) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText is ParseCursor.
func (c *Cursor) UnmarshalText(text []byte) (err error) {
	*c, err = ParseCursor(string(text))
	return err
}
