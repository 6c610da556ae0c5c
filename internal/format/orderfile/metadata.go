package orderfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/settlement"
)

// This file is about an order's metadata. It comes from a column "metadata" of JSON objects, and from a column
// "metadata.KEY" for each key. No other column is taken for it unless --map says so.
//
// Like the details, these columns have no say in what a row is. The first release ignored them, so a column that is
// called "metadata" and has only free text is still left out.

const metadataField = "metadata"

// metadataKeyIn gives KEY of a name such as metadata.KEY. The key keeps its letter case.
func metadataKeyIn(name string) (key string, found bool) {
	field, key, found := strings.Cut(name, ".")
	return strings.TrimSpace(key), found && table.Key(field) == metadataField
}

// isMetadata reports the name of the whole of the metadata, or of one key.
func isMetadata(name string) bool {
	return metadataFieldOf(name) != ""
}

// metadataFieldOf gives "metadata" or "metadata.KEY" for any spelling of those, and "" for another name.
func metadataFieldOf(name string) string {
	if key, found := metadataKeyIn(name); found && key != "" {
		return metadataField + "." + key
	}
	if table.Key(name) == metadataField {
		return metadataField
	}
	return ""
}

// metadataColumn is where a table has the metadata as JSON, or one key's values.
type metadataColumn struct {
	// field is "metadata" or "metadata.KEY".
	field    string
	position int
}

// metadataColumnsOf finds those of a header. `--map metadata=` leaves out all that --map doesn't name.
func (o Options) metadataColumnsOf(header []string) (columns []metadataColumn, err error) {
	found := map[string][]int{}
	if whole, mapped := o.Map[metadataField]; !mapped || whole != "" {
		for i, name := range header {
			if field := metadataFieldOf(name); field != "" && !o.claims(name) && !o.copiesToMetadata(name) {
				found[field] = append(found[field], i)
			}
		}
	}
	for field, wanted := range o.Map {
		if isMetadata(field) {
			found[field] = columnsCalled(wanted, header)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(found)) {
		position, err := o.onlyColumn(field, found[field], header)
		if err != nil {
			return nil, err
		}
		if position != noColumn {
			columns = append(columns, metadataColumn{field: field, position: position})
		}
	}
	return columns, nil
}

// copiesToMetadata reports whether --map names the column for metadata. It may supply another field as well.
func (o Options) copiesToMetadata(name string) bool {
	for field, column := range o.Map {
		if isMetadata(field) && table.Key(column) == table.Key(name) {
			return true
		}
	}
	return false
}

// metadataCell is what one row has in one column of metadata: a text, or why it has none.
type metadataCell struct {
	field, text string
	fault       error
}

// metadataCells reads those that a row fills.
func (f *File) metadataCells(r table.Record, columns []metadataColumn) (cells []metadataCell) {
	for _, c := range columns {
		text := f.table.Shown(r, c.position)
		fault := cmp.Or(table.CheckValue(c.field, text), r.CheckNotCovered(c.field, c.position))
		if table.HasExponent(text) {
			fault = lostDigits(c.field, text)
		}
		if text != "" || fault != nil {
			cells = append(cells, metadataCell{field: c.field, text: text, fault: fault})
		}
	}
	return cells
}

// observeMetadata notes what the column "metadata" has: JSON objects, or free text.
func (f *File) observeMetadata(row int, cells []metadataCell) {
	for _, cell := range cells {
		switch {
		case cell.field != metadataField:
		case strings.HasPrefix(cell.text, "{"):
			f.hasMetadataObjects = true
		case f.firstMetadataText == 0:
			f.firstMetadataText = row
		}
	}
}

// metadataIsFreeText is true if the column "metadata" is left out.
func (f *File) metadataIsFreeText() bool {
	return f.firstMetadataText > 0 && !f.hasMetadataObjects && f.options.Map[metadataField] == ""
}

// readMetadata puts a row's cells together. Its error makes the row invalid.
func (f *File) readMetadata(cells []metadataCell) (settlement.Metadata, error) {
	if len(cells) == 0 {
		return settlement.Metadata{}, nil
	}
	values := map[string]string{}
	// The column of JSON comes first, since its field's name sorts first.
	for _, cell := range cells {
		key, isOneKey := metadataKeyIn(cell.field)
		earlier, isGivenTwice := values[key]
		switch {
		case !isOneKey && f.metadataIsFreeText():
		case cell.fault != nil:
			return settlement.Metadata{}, cell.fault
		case !isOneKey:
			var whole settlement.Metadata
			if err := whole.UnmarshalJSON([]byte(cell.text)); err != nil {
				return settlement.Metadata{}, fmt.Errorf("%w; to leave it out, pass --map metadata=", err)
			}
			values = whole.Map()
		case isGivenTwice && earlier != cell.text:
			return settlement.Metadata{}, fmt.Errorf("%s disagrees with that key in the column metadata", cell.field)
		default:
			values[key] = cell.text
		}
	}
	return settlement.NewMetadata(values)
}

// metadataMapping lists the columns of the first header that are read.
func (f *File) metadataMapping() (mapping []Column) {
	for _, c := range f.metadataColumns {
		if c.field != metadataField || !f.metadataIsFreeText() {
			mapping = append(mapping, Column{Field: c.field, Column: f.table.Header.Cell(c.position)})
		}
	}
	return mapping
}

// metadataLeftOut says that the column "metadata" is not read, if that is so.
func (f *File) metadataLeftOut() []LeftOut {
	if !f.metadataIsFreeText() {
		return nil
	}
	why := fmt.Sprintf("row %d: it has free text, not a JSON object; to keep that, pass --map metadata.KEY=COLUMN",
		f.firstMetadataText)
	return []LeftOut{{Field: metadataField, Why: why}}
}
