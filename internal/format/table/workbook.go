package table

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/allowance"
	"example.com/settlebatch/internal/format/xmlread"
)

// The limits on a workbook, whose cells are read into memory.
const (
	MaxUnpackedBytes = 512 << 20
	MaxWorkbookCells = 20_000_000
	maxSheets        = 1000
	// maxElementBytes limits the XML of a cell or a shared text.
	maxElementBytes = 1 << 20
)

// workbook reads XLSX by itself, because excelize's row reader doesn't tell the number 1.234 from
// the text "1.234", and its cell reader fills in every empty cell up to the farthest one.
type workbook struct {
	archive   *zip.Reader
	allowance *allowance.Allowance
	// sharedStrings are the texts that cells refer to by number.
	sharedStrings []string
	// formats has the number format of each cell style.
	formats             []numberFormat
	from1904            bool
	calculatesOnOpening bool
	cellsRead           int
}

// sheetEntry is a sheet in the workbook's list of them.
type sheetEntry struct {
	Name, State string
	// part is the file of the archive that has the sheet.
	part string
}

// selectedBy reports whether to read the sheet. With no --sheet, that is every visible one.
func (e sheetEntry) selectedBy(wanted string) bool {
	if wanted == "" {
		return e.State == "" || e.State == "visible"
	}
	return strings.EqualFold(strings.TrimSpace(e.Name), wanted)
}

// sheet is a sheet that has been read.
type sheet struct {
	name string
	rows []Record
}

// records is the sheet as a source.
func (s sheet) records() iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for _, record := range s.rows {
			if !yield(record, nil) {
				return
			}
		}
	}
}

// sheetSources gives a source for each sheet. It refuses a workbook in which several have a header, since to
// take one would drop the rows of the others in silence.
func sheetSources(in *Input, isHeader func(cells []string) bool) ([]source, error) {
	if in.workbookErr != nil {
		return nil, in.workbookErr
	}
	sheets, err := readSheets(in, in.sheet)
	if err != nil {
		in.workbookErr = err
		return nil, err
	}
	var sources []source
	var withHeader []string
	for _, s := range sheets {
		s.joinHeaderTiers(isHeader)
		sources = append(sources, s.records)
		if searchHeader(s.records, isHeader).found {
			withHeader = append(withHeader, s.name)
		}
	}
	if len(withHeader) > 1 {
		return nil, &SheetsError{Name: in.Name, Sheets: withHeader}
	}
	return sources, nil
}

// readSheets gives the one that is wanted or, with no name, all that are visible.
func readSheets(in *Input, wanted string) ([]sheet, error) {
	archive, err := zip.NewReader(in.data, in.size)
	if err != nil {
		return nil, fmt.Errorf("%s is a damaged workbook: %w", in.Name, err)
	}
	// A caller may read the workbook several times to find its header, and counts the rows that it keeps.
	w := workbook{archive: archive, allowance: in.allowance.Borrow()}
	entries, err := w.open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name, err)
	}
	var sheets []sheet
	var names []string
	for _, entry := range entries {
		name := strings.TrimSpace(entry.Name)
		names = append(names, name)
		if !entry.selectedBy(wanted) {
			continue
		}
		rows, err := w.records(entry.part)
		if err != nil {
			return nil, fmt.Errorf("%s, sheet %q: %w", in.Name, entry.Name, err)
		}
		sheets = append(sheets, sheet{name: name, rows: rows})
	}
	if len(sheets) == 0 && wanted != "" {
		return nil, optionErrorf("--sheet %.40q is not in %s; its sheets are %.40q", wanted, in.Name, names)
	}
	return sheets, nil
}

// open reads the parts that all sheets share, and lists the sheets.
func (w *workbook) open() ([]sheetEntry, error) {
	if err := w.checkArchive(); err != nil {
		return nil, err
	}
	parts, err := w.findParts()
	if err != nil {
		return nil, err
	}
	if part := parts["sharedStrings"]; part != "" {
		if err := w.eachElement(part, []string{"si"}, w.addSharedString); err != nil {
			return nil, err
		}
	}
	if part := parts["styles"]; part != "" {
		if err := w.readStyles(part); err != nil {
			return nil, err
		}
	}
	return w.listSheets(parts)
}

const mainPart = "xl/workbook.xml"

func (w *workbook) checkArchive() error {
	// The sizes can be trusted, because the archive's reader fails a part that is longer than it claims.
	var unpacked uint64
	hasMainPart := false
	for _, part := range w.archive.File {
		// The min keeps a huge size from overflowing the sum.
		unpacked += min(part.UncompressedSize64, MaxUnpackedBytes+1)
		if unpacked > MaxUnpackedBytes {
			return fmt.Errorf("it unpacks to more than the limit of %d MiB; save it as CSV", MaxUnpackedBytes>>20)
		}
		if part.Name == mainPart {
			hasMainPart = true
		}
	}
	if !hasMainPart {
		return errors.New("it is a ZIP archive, but not an XLSX workbook; save it as XLSX or CSV")
	}
	return w.allowance.Unpack(int64(unpacked))
}

// findParts gives the path of each part in the archive, both by its relationship's id and by its type.
func (w *workbook) findParts() (map[string]string, error) {
	const relationshipMemory = 256
	parts := map[string]string{}
	add := func(_ xmlread.Decoder, start xml.StartElement) error {
		id, kind := attribute(start, "Id"), attribute(start, "Type")
		part, absolute := strings.CutPrefix(attribute(start, "Target"), "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		parts[id] = part
		parts[path.Base(kind)] = part
		return w.allowance.Keep(relationshipMemory + len(id) + len(kind) + len(part))
	}
	return parts, w.eachElement("xl/_rels/workbook.xml.rels", []string{"Relationship"}, add)
}

func (w *workbook) addSharedString(d xmlread.Decoder, start xml.StartElement) error {
	const stringMemory = 48
	var rich richText
	if err := d.DecodeSmall(&rich, &start, maxElementBytes); err != nil {
		return fmt.Errorf("the text of a cell: %w", err)
	}
	text := rich.String()
	w.sharedStrings = append(w.sharedStrings, text)
	return w.allowance.Keep(stringMemory + len(text))
}

// listSheets also notes which year the workbook counts its dates from, and whether its formulas have been worked out.
func (w *workbook) listSheets(parts map[string]string) ([]sheetEntry, error) {
	var entries []sheetEntry
	listed := map[string]bool{}
	names := []string{"workbookPr", "calcPr", "sheet"}
	err := w.eachElement(mainPart, names, func(_ xmlread.Decoder, start xml.StartElement) error {
		w.from1904 = w.from1904 || isTrue(attribute(start, "date1904"))
		w.calculatesOnOpening = w.calculatesOnOpening || isTrue(attribute(start, "fullCalcOnLoad"))
		part := parts[attribute(start, "id")]
		// A part is read once, however many names it has.
		if start.Name.Local != "sheet" || part == "" || listed[part] {
			return nil
		}
		listed[part] = true
		entry := sheetEntry{Name: attribute(start, "name"), State: attribute(start, "state"), part: part}
		entries = append(entries, entry)
		if len(entries) > maxSheets {
			return fmt.Errorf("it has more than the limit of %d sheets", maxSheets)
		}
		return nil
	})
	return entries, err
}

func isTrue(value string) bool { return value == "1" || strings.EqualFold(value, "true") }

// elementReader is given the start of an element, and may decode the rest.
type elementReader func(xmlread.Decoder, xml.StartElement) error

// eachElement finds every element with one of the names in a part of the archive.
func (w *workbook) eachElement(part string, names []string, read elementReader) error {
	i := slices.IndexFunc(w.archive.File, func(file *zip.File) bool {
		// Some programs write the names as Windows does.
		return path.Clean("/"+strings.ReplaceAll(file.Name, `\`, "/")) == "/"+part
	})
	if i < 0 {
		return fmt.Errorf("it is damaged, as it lacks the part %.80q; save it again", part)
	}
	d := xmlread.NewWithin(&unpacker{file: w.archive.File[i]}, false, w.allowance)
	for {
		start, err := d.Next(names...)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := read(d, start); err != nil {
			return err
		}
	}
}
