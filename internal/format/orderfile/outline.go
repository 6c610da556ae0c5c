package orderfile

import (
	"errors"
	"slices"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/table"
)

// Outline is a file's columns and the fields that they supply, for a person to check and to change.
type Outline struct {
	// IsXML is true of a pain.001. Its only Sources are the details that it has, since only those can be left out.
	IsXML bool
	// HeaderRow is 0 if there is no table. Unless HeaderIsKnown, it is only the row that is most like a header.
	HeaderRow     int
	HeaderIsKnown bool
	// Columns are those that have a heading.
	Columns []Heading
	Sources []Source
	// Missing has the fields that every order needs, and that neither a column nor an option supplies.
	Missing []string

	// notText is true if the first rows are in another encoding, so that the columns lack their examples.
	notText bool
}

// Heading is a column's name, with the first value below it.
type Heading struct{ Name, Example string }

// Source says where one field comes from.
type Source struct {
	Field string
	// Column is a heading, or empty if the field is not read.
	Column string
	// InDoubt is true if several columns could be the field.
	InDoubt bool
	// IsDetail is true of a field that only some rails use, and of the metadata.
	IsDetail bool
}

// ColumnOf gives the heading of a field's column, or "".
func (o Outline) ColumnOf(field string) string {
	i := slices.IndexFunc(o.Sources, func(s Source) bool { return s.Field == field })
	if i < 0 {
		return ""
	}
	return o.Sources[i].Column
}

// NeedsColumns is true while the file can't be read for want of a column, or of a choice between two.
func (o Outline) NeedsColumns() bool {
	return len(o.Missing) > 0 || slices.ContainsFunc(o.Sources, func(s Source) bool { return s.InDoubt && !s.IsDetail })
}

// Unread gives the columns that supply no field.
func (o Outline) Unread() (headings []string) {
	for _, column := range o.Columns {
		isRead := slices.ContainsFunc(o.Sources, func(s Source) bool { return s.Column == column.Name })
		if !isRead && !isMetadata(column.Name) {
			headings = append(headings, column.Name)
		}
	}
	return headings
}

// UnreadIBANs gives the heading of an unread column that starts with an IBAN, if the payees' accounts have no column.
func (o Outline) UnreadIBANs() string {
	if o.ColumnOf(fieldNames[fieldPayeeAccount]) != "" {
		return ""
	}
	unread := o.Unread()
	for _, column := range o.Columns {
		if iso20022.IsIBAN(column.Example) && slices.Contains(unread, column.Name) {
			return column.Name
		}
	}
	return ""
}

func (f *File) outline() Outline {
	if f.table != nil {
		return f.options.outlineOfTable(f.table, true)
	}
	outline := Outline{IsXML: true}
	for i, d := range details {
		if _, leftOut := f.options.Map[d.name]; leftOut {
			outline.Sources = append(outline.Sources, Source{Field: d.name, IsDetail: true})
		} else if f.filled[i] {
			outline.Sources = append(outline.Sources, Source{Field: d.name, Column: d.element, IsDetail: true})
		}
	}
	return outline
}

// outlineOf is for a file that can't be opened with these options. It is empty if not even a header can be read.
func (o Options) outlineOf(in *table.Input) Outline {
	if document, err := in.XML(); err == nil && document != nil {
		return Outline{IsXML: true}
	}
	t, err := in.Table(o.isHeader)
	missing, headerIsUnknown := errors.AsType[*table.NoHeaderError](err)
	if headerIsUnknown {
		t, err = in.Table(func(cells []string) bool { return slices.Equal(cells, missing.Closest.Cells) })
	}
	if err != nil {
		return Outline{} // Opening the file has reported why.
	}
	return o.outlineOfTable(t, !headerIsUnknown)
}

func (o Options) outlineOfTable(t *table.Table, headerIsKnown bool) Outline {
	header := t.Header.Cells
	outline := Outline{HeaderRow: t.Header.Number, HeaderIsKnown: headerIsKnown}
	outline.Columns, outline.notText = headingsOf(t)
	add := func(field string, found []int, isDetail bool) {
		source := Source{Field: field, InDoubt: len(found) > 1, IsDetail: isDetail}
		if len(found) == 1 {
			source.Column = header[found[0]]
		}
		outline.Sources = append(outline.Sources, source)
	}
	for f := range fieldCount {
		add(fieldNames[f], o.candidates(f, header), false)
	}
	for _, d := range details {
		add(d.name, o.detailCandidates(d, header), true)
	}
	isWhole := func(name string) bool { return metadataFieldOf(name) == metadataField }
	if wanted, mapped := o.Map[metadataField]; mapped {
		add(metadataField, columnsCalled(wanted, header), true)
	} else {
		add(metadataField, positions(header, isWhole), true)
	}
	for _, required := range requiredFields {
		if len(o.candidates(required.field, header)) == 0 && o.flagValue(required.field) == "" {
			outline.Missing = append(outline.Missing, fieldNames[required.field])
		}
	}
	return outline
}

func headingsOf(t *table.Table) (headings []Heading, notText bool) {
	const rowsSearched = 20
	var below []table.Record
	for record, err := range t.Records() {
		if err != nil || len(below) == rowsSearched {
			notText = errors.Is(err, table.ErrEncoding)
			break // Opening the file reports a fault.
		}
		if record.Number > t.Header.Number {
			below = append(below, record)
		}
	}
	for column, name := range t.Header.Cells {
		if name == "" {
			continue
		}
		heading := Heading{Name: name}
		if i := slices.IndexFunc(below, func(r table.Record) bool { return r.Cell(column) != "" }); i >= 0 {
			heading.Example = below[i].Cell(column)
		}
		headings = append(headings, heading)
	}
	return headings, notText
}
