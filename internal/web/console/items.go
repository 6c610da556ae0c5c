package console

import (
	"bytes"
	"encoding/gob"
	"regexp"

	"example.com/settlebatch/internal/access/keys"
)

// itemName fits every name that the console gives an item. A part of a name may come from an address.
var itemName = regexp.MustCompile(`^[a-z]+/[A-Za-z0-9]{1,64}$`)

// keep stores a value for as long as the session lasts, under a name such as "upload/ID".
func (v visit) keep(name string, value any) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(value); err != nil {
		return err
	}
	return v.items.Put(v.Context(), name, content.Bytes())
}

// kept reads what keep stored, or returns keys.ErrNoItem.
func (v visit) kept(name string, into any) error {
	if !itemName.MatchString(name) {
		return keys.ErrNoItem
	}
	content, err := v.items.Get(v.Context(), name)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(content)).Decode(into)
}
