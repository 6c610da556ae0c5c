package bankfile

import (
	"errors"
	"slices"

	"example.com/settlebatch/internal/format/table"
)

// outlineRows is how many rows an outline has.
const outlineRows = 3

// Outline is the start of a table, from which a person can say what its columns are.
type Outline struct {
	// Kind is a statement, unless the header shows that it has statuses.
	Kind Kind
	// Columns are as Options.Map takes them: by heading, or by number where no heading tells a column from the others.
	Columns []string
	Rows    [][]string
}

// ErrNoTable is returned for a file whose format has no columns to choose, and for a ZIP archive.
var ErrNoTable = errors.New("it is no table")

// OutlineOf looks at a file's first rows.
func OutlineOf(in *table.Input, o Options) (outline Outline, err error) {
	if in, err = asTable(in, o); err != nil {
		return Outline{}, err
	}
	outline.Kind = Statement
	if StatusReport.isPlainly(in) {
		outline.Kind = StatusReport
	}
	columns := outline.Kind.schema()
	t, err := in.Table(func(cells []string) bool { return columns.layoutOf(cells, nil).all.HasAll(columns.required) })
	var header table.Record
	if missing, ok := errors.AsType[*table.NoHeaderError](err); ok {
		header = missing.Closest
	} else if err != nil {
		return Outline{}, err
	} else {
		header = t.Header
	}
	rows, err := rowsBelow(in, header)
	if err != nil {
		return Outline{}, err
	}

	outline.Columns = numberedHeader(len(header.Cells))
	if columns.looksLikeValues(header.Cells) {
		rows = slices.Insert(rows, 0, header)
	} else {
		for i, name := range header.Cells {
			if len(columnsCalled(name, header.Cells)) == 1 {
				outline.Columns[i] = name
			}
		}
	}
	for _, row := range rows[:min(len(rows), outlineRows)] {
		outline.Rows = append(outline.Rows, row.Cells)
	}
	return outline, nil
}

// asTable returns ErrNoTable for any other file.
func asTable(in *table.Input, o Options) (*table.Input, error) {
	archive, err := in.Archive()
	if err != nil {
		return nil, err
	}
	if archive != nil && !table.IsDocument(archive) {
		return nil, ErrNoTable
	}
	document, err := in.XML()
	if err != nil {
		return nil, err
	}
	if document != nil {
		return nil, ErrNoTable
	}
	if in, err = in.WithDefaultEncoding(o.TableEncoding); err != nil {
		return nil, err
	}
	format, err := textFormatOf(in)
	if err == nil && format != nil {
		return nil, ErrNoTable
	}
	return in, err
}

// Fields gives the names that a map takes for this kind of table.
func (k Kind) Fields() []string { return k.schema().fieldNames() }
