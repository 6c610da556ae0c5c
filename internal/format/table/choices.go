package table

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file lists the ways in which a file may have been saved, for a person to choose among. It chooses none itself.

const (
	// maxSamples is how many of the file's values show what a choice means.
	maxSamples = 4
	// maxShownLength counts characters.
	maxShownLength = 120
)

// Choice is one value of an option.
type Choice struct {
	Value string
	// Meaning is the value in words.
	Meaning string
	// Shows has a few of the file's values as they are read with it.
	Shows []string
}

// commonEncodings are those that spreadsheets and accounting programs save text in, the most common first.
var commonEncodings = []Choice{
	{Value: "windows-1252", Meaning: "Western European (Windows)"},
	{Value: "windows-1250", Meaning: "Central European (Windows)"},
	{Value: "macintosh", Meaning: "Western European (Mac)"},
	{Value: "ibm850", Meaning: "Western European (DOS)"},
	{Value: "iso-8859-15", Meaning: "Western European (Latin 9)"},
	{Value: "iso-8859-2", Meaning: "Central European (Latin 2)"},
	{Value: "windows-1257", Meaning: "Baltic (Windows)"},
	{Value: "windows-1254", Meaning: "Turkish (Windows)"},
	{Value: "windows-1253", Meaning: "Greek (Windows)"},
	{Value: "windows-1251", Meaning: "Cyrillic (Windows)"},
	{Value: "shift_jis", Meaning: "Japanese"},
	{Value: "gb18030", Meaning: "Chinese"},
}

// wideEncodings are the only ones in which text has zero bytes.
var wideEncodings = []Choice{
	{Value: "utf-16le", Meaning: "Unicode (UTF-16, little-endian)"},
	{Value: "utf-16be", Meaning: "Unicode (UTF-16, big-endian)"},
}

// EncodingChoices gives the encodings in which a file is text. Of those that read all of it alike, it gives the first.
func EncodingChoices(content []byte) (choices []Choice, err error) {
	candidates := commonEncodings
	if bytes.IndexByte(content, 0) >= 0 {
		candidates = wideEncodings
	}
	seen := map[[sha256.Size]byte]bool{}
	for _, choice := range candidates {
		d, err := parseDialect(Options{Encoding: choice.Value})
		if err != nil {
			return nil, err
		}
		text, err := d.encoding.NewDecoder().Bytes(content)
		if err != nil {
			return nil, fmt.Errorf("read the file as %s: %w", choice.Value, err)
		}
		digest := sha256.Sum256(text)
		// Nearly any bytes are some letters in UTF-16, but a wrong reading has no lines.
		if seen[digest] || bytes.ContainsFunc(text, isNotText) || !bytes.ContainsAny(text, "\r\n") {
			continue
		}
		seen[digest] = true
		choice.Shows = tellingCells(string(text))
		choices = append(choices, choice)
	}
	return choices, nil
}

// isNotText is true of what a wrong decoder makes of bytes that its encoding has no letter for.
func isNotText(r rune) bool {
	return r == 0 || r == utf8.RuneError || (r > unicode.MaxASCII && unicode.IsControl(r))
}

// tellingCells gives the first cells that are not plain ASCII or, if there are none, the first line.
func tellingCells(text string) (cells []string) {
	endsCell := func(r rune) bool { return strings.ContainsRune(separators+"\r\n\"<>", r) }
	for cell := range strings.FieldsFuncSeq(text, endsCell) {
		if !isPrintableASCII(cell) && !slices.Contains(cells, shortened(cell)) {
			cells = append(cells, shortened(cell))
		}
		if len(cells) == maxSamples {
			break
		}
	}
	if len(cells) == 0 {
		firstLine, _, _ := strings.Cut(text, "\n")
		return []string{shortened(firstLine)}
	}
	return cells
}

// SheetChoices gives the visible sheets of a workbook that are not empty. Any other file has none.
func (in *Input) SheetChoices() (choices []Choice, err error) {
	head, err := in.Head()
	if err != nil || !strings.HasPrefix(head, zipStart) {
		return nil, err
	}
	sheets, err := readSheets(in, "")
	for _, s := range sheets {
		if shows, _ := firstRows(s.records()); len(shows) > 0 {
			choices = append(choices, Choice{Value: s.name, Meaning: s.name, Shows: shows})
		}
	}
	return choices, err
}

// rareDelimiters are those that are never taken without being asked for.
var rareDelimiters = []Choice{
	{Value: ":", Meaning: "a colon (:)"},
	{Value: "~", Meaning: "a tilde (~)"},
	{Value: "^", Meaning: "a caret (^)"},
}

// DelimiterChoices gives the rare delimiters that divide the first rows of a text file into cells.
func (in *Input) DelimiterChoices() (choices []Choice) {
	for _, choice := range rareDelimiters {
		d := in.dialect
		d.separator = rune(choice.Value[0])
		if shows, mostCells := firstRows(d.records(in)); mostCells > 1 {
			choice.Shows = shows
			choices = append(choices, choice)
		}
	}
	return choices
}

// firstRows writes each of the first rows as one text. It stops at a fault, which reading the file will report.
func firstRows(records iter.Seq2[Record, error]) (rows []string, mostCells int) {
	for record, err := range records {
		if err != nil || len(rows) == maxSamples {
			break
		}
		if record.Filled() > 0 {
			rows = append(rows, shortened(strings.Join(record.Trimmed(), " │ ")))
			mostCells = max(mostCells, record.Filled())
		}
	}
	return rows, mostCells
}

func shortened(text string) string {
	if utf8.RuneCountInString(text) <= maxShownLength {
		return text
	}
	return fmt.Sprintf("%.*s…", maxShownLength, text)
}
