package settlement

import (
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// The limits of an order's metadata. Lengths are in characters.
const (
	maxMetadataKeys        = 64
	maxMetadataKeyLength   = 64
	maxMetadataValueLength = 1000
	maxMetadataLength      = 32_000
)

// Metadata is the sender's own keys and values on an order, all of them text. It comes back wherever the order is read,
// and is in no message and no bank's file. The zero value has none.
//
// It never changes, and two are == if they have the same keys and values. Its JSON is an object of texts.
type Metadata struct {
	// object is JSON with its keys in order and no spaces, or "" if it would have no keys. Checksums of it are
	// stored, so its spelling must never change.
	object string
}

// NewMetadata takes up to 64 keys of 1 to 64 characters, with values of up to 1,000, and 32,000 characters in all.
// It keeps each exactly as it is given. The error is a *FieldError.
func NewMetadata(values map[string]string) (Metadata, error) {
	if len(values) > maxMetadataKeys {
		return Metadata{}, fieldErrorf("metadata", "has %d keys; the limit is %d", len(values), maxMetadataKeys)
	}
	length := 0
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if err := checkMetadataEntry(key, values[key]); err != nil {
			return Metadata{}, err
		}
		length += utf8.RuneCountInString(key) + utf8.RuneCountInString(values[key])
	}
	if length > maxMetadataLength {
		return Metadata{}, fieldErrorf("metadata", "has %d characters in all; the limit is %d",
			length, maxMetadataLength)
	}
	return metadataOf(values), nil
}

func checkMetadataEntry(key, value string) error {
	keyLength := utf8.RuneCountInString(key)
	valueLength := utf8.RuneCountInString(value)
	switch {
	case key == "":
		return fieldErrorf("metadata", "has an empty key")
	case !utf8.ValidString(key) || strings.ContainsFunc(key, unicode.IsControl):
		return fieldErrorf("metadata", "has a control character or invalid UTF-8 in the key %.40q", key)
	case keyLength > maxMetadataKeyLength:
		return fieldErrorf("metadata", "has a key of %d characters that starts %.40q; the limit is %d",
			keyLength, key, maxMetadataKeyLength)
	case !utf8.ValidString(value) || strings.ContainsFunc(value, isControlButNotLayout):
		return fieldErrorf("metadata", "has a control character or invalid UTF-8 in the value of %q", key)
	case valueLength > maxMetadataValueLength:
		return fieldErrorf("metadata", "has %d characters in the value of %q; the limit is %d",
			valueLength, key, maxMetadataValueLength)
	}
	return nil
}

// isControlButNotLayout lets a value have lines and tabs, as a customer's note does.
func isControlButNotLayout(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
}

// metadataOf checks nothing.
func metadataOf(values map[string]string) Metadata {
	if len(values) == 0 {
		return Metadata{}
	}
	object := []byte{'{'}
	for i, key := range slices.Sorted(maps.Keys(values)) {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(appendString(object, key), ':')
		object = appendString(object, values[key])
	}
	return Metadata{object: string(append(object, '}'))}
}

// IsZero reports whether there are no keys.
func (m Metadata) IsZero() bool { return m.object == "" }

// Map gives a copy of the keys and values. It is never nil.
func (m Metadata) Map() map[string]string {
	values := map[string]string{}
	_ = json.Unmarshal([]byte(m.String()), &values) // Only metadataOf writes the object, and always as JSON.
	return values
}

// String is the JSON, with the keys in order. It is {} if there are none.
func (m Metadata) String() string {
	if m.IsZero() {
		return "{}"
	}
	return m.object
}

// MarshalJSON gives what String does.
func (m Metadata) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalJSON reads an object of texts, or null, within the limits of NewMetadata. The error is a *FieldError.
func (m *Metadata) UnmarshalJSON(data []byte) error {
	var given map[string]any
	if json.Unmarshal(data, &given) != nil {
		return fieldErrorf("metadata", `must be a JSON object of texts with each key once, such as {"invoice": "17"}`)
	}
	values := make(map[string]string, len(given))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		value, isText := given[key].(string)
		if !isText {
			return fieldErrorf("metadata", "must have text as the value of %.64q; put it in quotes", key)
		}
		values[key] = value
	}
	read, err := NewMetadata(values)
	if err == nil {
		*m = read
	}
	return err
}

// Scan reads a column of JSON that may be null, such as that of the view settlement.orders. It applies no limits,
// since what has been stored must stay readable.
func (m *Metadata) Scan(column any) error {
	var object []byte
	switch column := column.(type) {
	case nil:
		*m = Metadata{}
		return nil
	case string:
		object = []byte(column)
	case []byte:
		object = column
	default:
		return fmt.Errorf("read an order's metadata: the column is a %T, not JSON", column)
	}
	var values map[string]string
	if err := unmarshal(object, &values); err != nil {
		return fmt.Errorf("read an order's metadata: %w", err)
	}
	*m = metadataOf(values)
	return nil
}

// Value is the JSON for a column, or null if there are no keys.
func (m Metadata) Value() (driver.Value, error) {
	if m.IsZero() {
		return nil, nil
	}
	return m.object, nil
}
