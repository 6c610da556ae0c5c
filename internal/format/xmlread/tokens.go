package xmlread

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// tokens passes a document's tokens on until one of them breaks a limit.
type tokens struct {
	source *xml.Decoder
	meter  meter
	depth  int
	// elementMemory is nil unless what is read is kept. See Decoder.CountKept.
	elementMemory map[string]int
	// decoded is true if the caller has decoded the text. If we decode it, declared is the encoding.
	decoded  bool
	declared encoding.Encoding
}

func (t *tokens) Token() (xml.Token, error) {
	t.meter.startToken()
	token, err := t.source.Token()
	if err != nil {
		return nil, explain(err)
	}
	if err := t.meter.checkElement(); err != nil {
		return nil, err
	}
	if err := t.count(token); err != nil {
		line, _ := t.source.InputPos()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	return token, nil
}

func (t *tokens) count(token xml.Token) error {
	switch token.(type) {
	case xml.StartElement:
		t.depth++
	case xml.EndElement:
		t.depth--
	}
	if t.depth > MaxDepth {
		return fmt.Errorf("elements are nested deeper than the limit of %d", MaxDepth)
	}
	if t.elementMemory == nil {
		return nil
	}
	return t.countKept(token)
}

func (t *tokens) countKept(token xml.Token) error {
	allowed := t.meter.allowance
	allowed.ReadXML(t.meter.tokenBytes)
	switch token := token.(type) {
	case xml.StartElement:
		memory := t.elementMemory[token.Name.Local]
		for _, attribute := range token.Attr {
			memory += len(attribute.Value)
		}
		return allowed.KeepElement(memory)
	case xml.CharData:
		// Indentation is not kept, but a long run of spaces may be an element's own text.
		const maxIndentation = 2 * MaxDepth
		if len(token) <= maxIndentation {
			token = bytes.TrimSpace(token)
		}
		return allowed.Keep(len(token))
	}
	return nil
}

// switchEncoding follows an XML declaration. Documents that were joined have one each.
func (t *tokens) switchEncoding(label string, _ io.Reader) (io.Reader, error) {
	// If we could read a declaration of UTF-16, the text has already been decoded by its byte-order mark.
	if t.decoded || strings.HasPrefix(strings.ToLower(label), "utf-16") {
		return &t.meter, nil
	}
	named, err := htmlindex.Get(label)
	if err != nil || (t.declared != nil && t.declared != named) {
		return nil, errors.New("pass --encoding")
	}
	if t.declared == nil {
		t.declared = named
		t.meter.text = bufio.NewReader(named.NewDecoder().Reader(t.meter.text))
	}
	return &t.meter, nil
}

// ErrNotUTF8 is the fault of a document that is in another encoding, and doesn't declare it.
var ErrNotUTF8 = errors.New("is not UTF-8 text; pass --encoding with the file's encoding, such as windows-1252")

// explain puts a syntax error into words for people. Other errors stay as they are.
func explain(err error) error {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	if !ok {
		return err
	}
	if syntax.Msg == "invalid UTF-8" {
		return fmt.Errorf("line %d %w", syntax.Line, ErrNotUTF8)
	}
	return fmt.Errorf("line %d is not valid XML: %.200s", syntax.Line, syntax.Msg)
}
