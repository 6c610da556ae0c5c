package bankfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/table"
)

// columnMap is what --map says: the column of each field that it names. An empty column leaves the field out.
type columnMap map[string]string

func optionErrorf(format string, args ...any) error {
	return &table.OptionError{Reason: fmt.Sprintf(format, args...)}
}

// FieldName writes a field of --map as we do, so that "Order-ID" and "order_id" are the same. It leaves alone a name
// that is no field's.
func FieldName(name string) string {
	for _, f := range slices.Concat(statementSchema.fields, statusSchema.fields) {
		if table.Key(f.name) == table.Key(name) {
			return f.name
		}
	}
	return name
}

// Fields gives the names that --map takes for either kind of table.
func Fields() []string {
	all := slices.Concat(statementSchema.fieldNames(), statusSchema.fieldNames())
	slices.Sort(all)
	return slices.Compact(all)
}

func (s schema) fieldNames() (all []string) {
	for _, f := range s.fields {
		all = append(all, f.name)
	}
	return all
}

func (s schema) readMap(given map[string]string) (columnMap, error) {
	fields := s.fieldNames()
	columns := columnMap{}
	for _, written := range slices.Sorted(maps.Keys(given)) {
		name := FieldName(written)
		if !slices.Contains(fields, name) {
			return nil, optionErrorf("--map %.40q is not a field; the fields are %s", name, strings.Join(fields, ", "))
		}
		if _, twice := columns[name]; twice {
			return nil, optionErrorf("--map names %s twice", name)
		}
		columns[name] = strings.TrimSpace(given[written])
	}
	return columns, nil
}

func (m columnMap) leavesOut(field string) bool {
	column, named := m[field]
	return named && column == ""
}

// decides reports whether a field's column is not to be looked for by name. Whoever names the column of the amounts
// doesn't want them taken from those of debits and credits, nor the reverse.
func (m columnMap) decides(field string) bool {
	if _, named := m[field]; named {
		return true
	}
	switch field {
	case "debit", "credit":
		return m["amount"] != ""
	case "amount":
		return m["debit"] != ""
	}
	return false
}

func (m columnMap) positions(header []string) table.Positions {
	at := table.Positions{}
	for field, column := range m {
		if found := columnsCalled(column, header); len(found) > 0 {
			at[field] = found[0]
		}
	}
	return at
}

// missingFrom gives the first field whose column is not in the header, or "".
func (m columnMap) missingFrom(header []string) string {
	for _, field := range slices.Sorted(maps.Keys(m)) {
		if m[field] != "" && len(columnsCalled(m[field], header)) == 0 {
			return field
		}
	}
	return ""
}

// columnsCalled prefers the exact spelling to one that is only alike, and either to a column's number.
func columnsCalled(wanted string, header []string) []int {
	var exact, alike []int
	for i, name := range header {
		switch {
		case name == "" || wanted == "":
		case name == wanted:
			exact = append(exact, i)
		case keyOf(name) == keyOf(wanted):
			alike = append(alike, i)
		}
	}
	number, isNumbered := columnNumber(wanted)
	switch {
	case exact != nil:
		return exact
	case alike == nil && isNumbered && number <= len(header):
		return []int{number - 1}
	}
	return alike
}
