// Package xmlread decodes XML within a limit on nesting. It expands no entity and fetches nothing.
package xmlread

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// MaxDepth is about four times the nesting of an ISO 20022 message in an envelope.
const MaxDepth = 64

// Decoder reads one document.
type Decoder struct{ *xml.Decoder }

// New reads text in the encoding that its XML declaration names, or in UTF-8 if it names none. If the caller has
// already decoded the text to UTF-8, the declaration is ignored.
func New(text io.Reader, decoded bool) Decoder {
	source := xml.NewDecoder(text)
	source.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		// If we could read a declaration of UTF-16, the text has already been decoded by its byte-order mark.
		if decoded || strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return r, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, errors.New("pass --encoding")
		}
		return encoding.NewDecoder().Reader(r), nil
	}
	return Decoder{xml.NewTokenDecoder(&depthLimiter{source: source})}
}

// Next goes on to the next element with one of the names, at any depth. At the end it gives io.EOF.
func (d Decoder) Next(names ...string) (xml.StartElement, error) {
	for {
		token, err := d.Token()
		if err != nil {
			return xml.StartElement{}, err
		}
		start, isStart := token.(xml.StartElement)
		if isStart && slices.Contains(names, start.Name.Local) {
			return start, nil
		}
	}
}

// Each decodes every element of this name in the rest of the document.
func Each[T any](d Decoder, name string, use func(*T) error) error {
	for {
		start, err := d.Next(name)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		var value T
		if err := d.DecodeElement(&value, &start); err != nil {
			return err
		}
		if err := use(&value); err != nil {
			return err
		}
	}
}

// depthLimiter passes tokens on until the elements are nested deeper than MaxDepth.
type depthLimiter struct {
	source *xml.Decoder
	depth  int
}

func (l *depthLimiter) Token() (xml.Token, error) {
	token, err := l.source.Token()
	if err != nil {
		return nil, explain(err)
	}
	switch token.(type) {
	case xml.StartElement:
		l.depth++
	case xml.EndElement:
		l.depth--
	}
	if l.depth > MaxDepth {
		line, _ := l.source.InputPos()
		return nil, fmt.Errorf("line %d: elements are nested deeper than the limit of %d", line, MaxDepth)
	}
	return token, nil
}

// explain puts a syntax error into words for people. Other errors stay as they are.
func explain(err error) error {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	if !ok {
		return err
	}
	if syntax.Msg == "invalid UTF-8" {
		return fmt.Errorf("line %d is not UTF-8 text; pass --encoding with the file's encoding, such as windows-1252",
			syntax.Line)
	}
	return fmt.Errorf("line %d is not valid XML: %.200s", syntax.Line, syntax.Msg)
}
