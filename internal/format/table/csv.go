package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/settlebatch/internal/format/csvtext"
)

const (
	separators  = ",;\t|"
	bufferBytes = 64 << 10
)

var (
	// sepLine is the first line by which Excel names the separator: "sep=;".
	sepLine       = regexp.MustCompile(`(?i)^"?sep=([,;\t|])"?[,;\t| ]*[\r\n]`)
	errRowTooLong = fmt.Errorf("is longer than the limit of %d KiB; is a closing quote missing?", MaxRowBytes>>10)
	errStrayQuote = errors.New(
		`has a stray or unclosed quote; put a cell that holds " in quotes, and write the " twice`)
)

// dialect is how a CSV file was saved.
type dialect struct {
	encoding     encoding.Encoding
	encodingName string
	// separator is 0 until it is known.
	separator rune
}

func parseDialect(o Options) (dialect, error) {
	d := dialect{encoding: encoding.Nop, encodingName: o.Encoding}
	if o.Encoding != "" {
		named, err := htmlindex.Get(o.Encoding)
		if err != nil {
			// The web has no names for the code pages of DOS, such as cp852, in which some banks still write.
			named, err = ianaindex.IANA.Encoding(o.Encoding)
		}
		if err != nil || named == nil {
			return dialect{}, optionErrorf(
				"--encoding %.40q is not an encoding such as windows-1252, iso-8859-1 or utf-16le", o.Encoding)
		}
		d.encoding = named
	}
	switch {
	case o.Delimiter == "":
		// The header will show which it is.
	case strings.EqualFold(o.Delimiter, "tab") || o.Delimiter == `\t`:
		d.separator = '\t'
	case len(o.Delimiter) == 1 && strings.ContainsAny(o.Delimiter, separators+":~^"):
		d.separator = rune(o.Delimiter[0])
	default:
		return dialect{}, optionErrorf("--delimiter %.40q must be tab or one of , ; | : ~ ^", o.Delimiter)
	}
	return d, nil
}

// text decodes a file to UTF-8. A byte-order mark outranks the encoding that was given.
func (d dialect) text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(d.encoding.NewDecoder()))
}

// csvSources gives a source for each separator that the file may have.
func csvSources(in *Input, d dialect, head string) (sources []source) {
	for _, separator := range d.possibleSeparators(head) {
		candidate := d
		candidate.separator = separator
		sources = append(sources, func() iter.Seq2[Record, error] { return candidate.records(in) })
	}
	return sources
}

func (d dialect) possibleSeparators(head string) string {
	if d.separator != 0 {
		return string(d.separator)
	}
	if match := sepLine.FindStringSubmatch(head); match != nil {
		return match[1]
	}
	return separators
}

func (d dialect) records(in *Input) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		reader := newRowReader(d, in.reader())
		for {
			cells, err := reader.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(Record{}, At(in.Name, reader.number, err))
				return
			}
			if !yield(Record{Number: reader.number, Cells: cells}, nil) {
				return
			}
		}
	}
}

// rowReader reads the rows of a CSV file, and numbers them as a spreadsheet does.
type rowReader struct {
	dialect dialect
	lines   *lineReader
	csv     *csv.Reader
	// number is that of the last row that was read, or that failed.
	number int
	// breaksInCells counts the line breaks inside the cells so far. A row's number is its line less these.
	breaksInCells int
}

func newRowReader(d dialect, file io.Reader) *rowReader {
	text := transform.NewReader(d.text(file), &bareFormulas{separator: byte(d.separator)})
	lines := &lineReader{text: text}
	// Quotes stay strict: with LazyQuotes, one stray quote in a note takes the
	// payments below it into that cell, and nobody is told.
	reader := csv.NewReader(bufio.NewReaderSize(lines, bufferBytes))
	reader.Comma = d.separator
	reader.FieldsPerRecord = -1
	// A tab counts as space, so trimming would swallow the empty cells between tabs.
	reader.TrimLeadingSpace = d.separator != '\t'
	return &rowReader{dialect: d, lines: lines, csv: reader}
}

// next gives the cells of the next row that is not an empty line, or io.EOF.
func (r *rowReader) next() ([]string, error) {
	r.lines.rowBytes = 0
	cells, err := r.csv.Read()
	if errors.Is(err, io.EOF) {
		return nil, err
	}
	r.number++
	if r.lines.overLimit() {
		return nil, errRowTooLong
	}
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		r.number = syntax.StartLine - r.breaksInCells
		return nil, errStrayQuote
	}
	if err != nil {
		return nil, err
	}
	line, _ := r.csv.FieldPos(0)
	r.number = line - r.breaksInCells
	breaks, err := r.dialect.clean(cells)
	r.breaksInCells += breaks
	return cells, err
}

// clean checks and trims a row's cells, and counts the line breaks in them.
func (d dialect) clean(cells []string) (breaks int, err error) {
	if len(cells) > MaxColumns {
		return 0, fmt.Errorf("has %d columns; the limit is %d", len(cells), MaxColumns)
	}
	for i, cell := range cells {
		if cell == "" {
			continue
		}
		if len(cell) > MaxCellBytes {
			return 0, fmt.Errorf("column %d is longer than the limit of %d KiB", i+1, MaxCellBytes>>10)
		}
		if !isPrintableASCII(cell) {
			if err := d.checkText(cell); err != nil {
				return 0, fmt.Errorf("column %d %w", i+1, err)
			}
			breaks += strings.Count(cell, "\n")
			cell = strings.TrimFunc(cell, isPadding)
		}
		cell = strings.TrimSpace(cell)
		if isTextFormula(cell) {
			cell = strings.TrimSpace(cell[2 : len(cell)-1])
		}
		cells[i] = csvtext.Unescape(cell)
	}
	return breaks, nil
}

// checkText refuses a cell that shows that the file is in another encoding.
func (d dialect) checkText(cell string) error {
	hasNUL := strings.Contains(cell, "\x00")
	if d.encodingName == "" {
		if hasNUL || !utf8.ValidString(cell) {
			return encodingError(
				"is not UTF-8 text; pass --encoding with the file's encoding, such as windows-1252 or utf-16le")
		}
		return nil
	}
	// A decoder puts U+FFFD in place of bytes that its encoding doesn't have.
	if hasNUL || strings.ContainsRune(cell, utf8.RuneError) {
		return encodingError("is not " + d.encodingName + " text; pass another --encoding")
	}
	return nil
}

func isPrintableASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// lineReader supplies what encoding/csv lacks: it turns every line ending into
// LF, a lone CR too, and stops a row that has no end.
type lineReader struct {
	text io.Reader
	// rowBytes is reset for each row. It runs ahead by at most one buffer.
	rowBytes int
	afterCR  bool
}

func (l *lineReader) overLimit() bool { return l.rowBytes > MaxRowBytes+bufferBytes }

func (l *lineReader) Read(p []byte) (int, error) {
	if l.overLimit() {
		return 0, errRowTooLong
	}
	n, err := l.text.Read(p)
	l.rowBytes += n
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	out := p[:0]
	for _, c := range p[:n] {
		switch {
		case c == '\r':
			out = append(out, '\n')
		case c == '\n' && l.afterCR:
			// The CR before it has already ended the line.
		default:
			out = append(out, c)
		}
		l.afterCR = c == '\r'
	}
	return len(out), err
}
