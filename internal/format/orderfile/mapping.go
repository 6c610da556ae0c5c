package orderfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/table"
)

// field is one field of an order.
type field int

const (
	fieldID field = iota
	fieldPayer
	fieldPayee
	fieldAmount
	fieldCurrency
	fieldReference
	fieldType
	fieldPayeeAccount
	fieldPayeeAgent
	fieldSettleOn
	fieldSchedule
	fieldCount
)

var fieldNames = [fieldCount]string{
	fieldID:           "id",
	fieldPayer:        "payer",
	fieldPayee:        "payee",
	fieldAmount:       "amount",
	fieldCurrency:     "currency",
	fieldReference:    "reference",
	fieldType:         "type",
	fieldPayeeAccount: "payee_account",
	fieldPayeeAgent:   "payee_agent",
	fieldSettleOn:     "settle_on",
	fieldSchedule:     "schedule",
}

// synonyms are keys of headers that can mean only one thing. "Date", "Value",
// "Total", "Account" and "IBAN" can mean several, and so need --map.
var synonyms = [fieldCount][]string{
	fieldID:           {"orderid", "paymentid", "endtoendid"},
	fieldPayee:        {"payeename", "beneficiary", "beneficiaryname", "supplier", "suppliername"},
	fieldAmount:       {"paymentamount"},
	fieldCurrency:     {"currencycode", "ccy"},
	fieldPayeeAccount: {"payeeiban", "beneficiaryaccount", "beneficiaryiban"},
	fieldPayeeAgent:   {"payeebic", "beneficiarybic"},
}

// noColumn is the position of a field that the file doesn't have.
const noColumn = -1

// layout is the position of each field's column.
type layout [fieldCount]int

func (l layout) has(f field) bool { return l[f] != noColumn }

// fieldAt gives the field that a column supplies, if it supplies one.
func (l layout) fieldAt(column int) (f field, mapped bool) {
	i := slices.Index(l[:], column)
	return field(i), i >= 0
}

// Column says where a field's values come from: a header, a flag such as
// "--payer CGE", or a header with a flag for its empty cells.
type Column struct {
	Field  string `json:"field"`
	Column string `json:"column"`
}

// Mapping lists the fields that have a source.
func (f *File) Mapping() []Column {
	var mapping []Column
	for fld := range fieldCount {
		sources := f.sources(fld)
		if len(sources) > 0 {
			mapping = append(mapping, Column{Field: fieldNames[fld], Column: strings.Join(sources, ", or ")})
		}
	}
	return slices.Concat(mapping, f.detailMapping(), f.metadataMapping())
}

// Lacks reports whether the file is a table that has no column for the named field of an order.
func (f *File) Lacks(name string) bool {
	isField := slices.Contains(fieldNames[:], name) || slices.Contains(detailNames(), name)
	hasSource := slices.ContainsFunc(f.Mapping(), func(c Column) bool { return c.Field == name })
	return f.table != nil && isField && !hasSource
}

// sources names the column or element, and the flag, that supply a field.
func (f *File) sources(fld field) (sources []string) {
	flag := f.options.flagValue(fld)
	if f.table != nil && f.layout.has(fld) {
		sources = append(sources, f.cell(f.table.Header, fld))
	}
	if f.table == nil && elements[fld] != "" && flag == "" {
		sources = append(sources, elements[fld])
	}
	if flag != "" {
		sources = append(sources, flagNames[fld]+" "+flag)
	}
	return sources
}

// flagNames are the flags that can stand in for a column.
var flagNames = [fieldCount]string{
	fieldID:       "--id-prefix",
	fieldPayer:    "--payer",
	fieldCurrency: "--currency",
	fieldSchedule: "--schedule",
}

// flagValue gives the value of a field's flag, or "" if there is none.
func (o Options) flagValue(f field) string {
	switch f {
	case fieldID:
		return o.IDPrefix
	case fieldPayer:
		return o.Payer
	case fieldCurrency:
		return o.Currency
	case fieldSchedule:
		return o.Schedule
	}
	return ""
}

// isHeader asks only for the two fields that no flag can supply, so that the
// lack of any other gets an error of its own.
func (o Options) isHeader(cells []string) bool {
	return len(o.candidates(fieldAmount, cells)) > 0 && len(o.candidates(fieldPayee, cells)) > 0
}

// candidates are the columns that could supply a field.
func (o Options) candidates(f field, header []string) []int {
	if column, mapped := o.Map[fieldNames[f]]; mapped {
		return columnsCalled(column, header)
	}
	return positions(header, func(name string) bool { return isNameOf(f, name) && !o.claims(name) })
}

// columnsCalled finds the column that --map names. The exact spelling outranks one that is only alike.
func columnsCalled(wanted string, header []string) []int {
	if wanted == "" {
		return nil
	}
	exact := positions(header, func(name string) bool { return name == wanted })
	if len(exact) > 0 {
		return exact
	}
	return positions(header, func(name string) bool { return name != "" && table.Key(name) == table.Key(wanted) })
}

// isNameOf reports whether a column's name is that of the field, or one of its synonyms.
func isNameOf(f field, name string) bool {
	if f == fieldAmount {
		name, _ = table.CutUnit(name)
	}
	key := table.Key(name)
	return key == table.Key(fieldNames[f]) || slices.Contains(synonyms[f], key)
}

// claims reports whether --map gives the column to a field. One that it names for metadata is only copied there.
func (o Options) claims(name string) bool {
	for field, column := range o.Map {
		if !isMetadata(field) && table.Key(column) == table.Key(name) {
			return true
		}
	}
	return false
}

func positions(header []string, match func(string) bool) (found []int) {
	for i, name := range header {
		if match(name) {
			found = append(found, i)
		}
	}
	return found
}

// layoutOf finds each field's column in a header.
func (o Options) layoutOf(header []string) (layout, error) {
	var columns layout
	for f := range fieldCount {
		column, err := o.columnOf(f, header)
		if err != nil {
			return layout{}, err
		}
		columns[f] = column
	}
	return columns, o.checkSources(columns, header)
}

func (o Options) columnOf(f field, header []string) (int, error) {
	return o.onlyColumn(fieldNames[f], o.candidates(f, header), header)
}

// onlyColumn takes the columns that could supply the named field, and refuses more than one.
func (o Options) onlyColumn(name string, found []int, header []string) (int, error) {
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		one, other := found[0], found[1]
		return noColumn, fmt.Errorf("%s could be column %d (%.40q) or %d (%.40q); "+
			"pass --map %s=COLUMN, with a name that only one column has",
			name, one+1, header[one], other+1, header[other], name)
	case o.Map[name] != "":
		return noColumn, usagef("--map %s=%.60s names no column; the columns are %s",
			name, o.Map[name], listColumns(header))
	}
	return noColumn, nil
}

// requiredFields are those that every order needs, each with the advice that follows the one to pass --map.
var requiredFields = []struct {
	field  field
	advice string
}{
	{field: fieldID, advice: ", or --id-prefix X to number the rows"},
	{field: fieldPayer, advice: " or --payer CODE"},
	{field: fieldPayee},
	{field: fieldAmount},
	{field: fieldCurrency, advice: " or --currency CODE"},
}

// checkSources names, all at once, the required fields that nothing supplies.
func (o Options) checkSources(columns layout, header []string) error {
	var missing []string
	for _, required := range requiredFields {
		if columns.has(required.field) || o.flagValue(required.field) != "" {
			continue
		}
		name := fieldNames[required.field]
		missing = append(missing, fmt.Sprintf("no %s column (pass --map %s=COLUMN%s)", name, name, required.advice))
	}
	if len(missing) > 0 {
		return errors.New(strings.Join(missing, "; ") + "; the columns are " + listColumns(header))
	}
	if columns.has(fieldID) && o.IDPrefix != "" {
		return usagef("--id-prefix is for a file with no ids, and this one has them in %.40q; "+
			"leave it out, or pass --map id= to ignore that column", header[columns[fieldID]])
	}
	return nil
}

func listColumns(header []string) string {
	const most = 40
	var names []string
	for _, name := range header {
		if len(names) == most {
			return strings.Join(names, ", ") + " and more"
		}
		if name != "" {
			names = append(names, fmt.Sprintf("%.60q", name))
		}
	}
	return strings.Join(names, ", ")
}
