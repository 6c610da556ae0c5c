package bankfile

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/table"
)

// schema is the columns of one kind of table.
type schema struct {
	fields []field
	// required are the fields that a header must have, and firstRequired those that it needed in the first release.
	// "a|b" is met by either.
	required, firstRequired []string
}

// newSchema turns the names of the columns into their keys.
func newSchema(s schema) schema {
	for i, f := range s.fields {
		s.fields[i] = field{name: f.name, firstNames: keysOf(f.firstNames), laterNames: keysOf(f.laterNames)}
	}
	return s
}

func keyOf(name string) string { return table.Key(table.WithoutAccents(name)) }

func keysOf(names []string) []string {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = keyOf(name)
	}
	return keys
}

// layout says where a table has its fields.
type layout struct {
	header []string
	// all has every field that has a column.
	all table.Positions
	// digested has those that may decide the values which books hold digests of. If the first release knew the header,
	// they are the ones that it found, and those that --map names. Otherwise they are all.
	digested table.Positions
	// wasKnown is true if the first release knew the header.
	wasKnown bool
	// headless is true if the header is not in the file, but made of the columns' numbers.
	headless bool
	// moreTexts are the columns of free text that the digested fields leave out.
	moreTexts []int
}

// findTable finds the header. It looks first for one that the first release knew, wherever that stands.
func (s schema) findTable(in *table.Input, given columnMap) (*table.Table, layout, error) {
	if given.numbered().HasAll(s.required) {
		return s.findNumberedTable(in, given)
	}
	t, err := in.Table(func(cells []string) bool {
		_, known := s.asFirstHeader(cells)
		return known && given.missingFrom(cells) == ""
	})
	if err != nil {
		// The wider search meets any fault of the file again, and reports it.
		t, err = in.Table(func(cells []string) bool {
			return s.layoutOf(cells, given).all.HasAll(s.required) && given.missingFrom(cells) == ""
		})
	}
	if missing, ok := errors.AsType[*table.NoHeaderError](err); ok {
		return nil, layout{}, s.explainNoHeader(in, missing, given)
	}
	if err != nil {
		return nil, layout{}, err
	}
	given.nameBlankColumns(t.Header.Cells)
	l := s.layoutOf(t.Header.Cells, given)
	if err := s.check(l, given); err != nil {
		return nil, layout{}, table.At(in.Name, t.Header.Number, err)
	}
	return t, l, nil
}

// asFirstHeader reads some cells as the first release read a header.
func (s schema) asFirstHeader(cells []string) (table.Positions, bool) {
	keys := keysOf(cells)
	at := table.Positions{}
	for _, f := range s.fields {
		locate(at, f.name, f.firstNames, keys)
	}
	return at, at.HasAll(s.firstRequired)
}

// locate gives a field the column with the best of the names, unless it has a column.
func locate(at table.Positions, field string, names, keys []string) {
	for _, name := range names {
		if i := slices.Index(keys, name); i >= 0 && !at.Has(field) {
			at[field] = i
		}
	}
}

func (s schema) layoutOf(header []string, given columnMap) layout {
	l := layout{header: header, digested: given.positions(header)}
	_, l.wasKnown = s.asFirstHeader(header)

	// A column that --map names is no other field's.
	keys := keysOf(header)
	for _, i := range l.digested {
		keys[i] = ""
	}
	// In many banks' own exports, the column IBAN has the other party's.
	if i := slices.Index(keys, "iban"); i >= 0 && !l.wasKnown {
		keys[i] = ""
	}
	free := slices.DeleteFunc(slices.Clone(s.fields), func(f field) bool { return given.decides(f.name) })
	for _, f := range free {
		locate(l.digested, f.name, f.firstNames, keys)
	}

	l.all = maps.Clone(l.digested)
	bareKeys := withoutUnits(header, keys)
	for _, f := range free {
		locate(l.all, f.name, f.laterNames, keys)
		if slices.Contains(amountFields, f.name) {
			locate(l.all, f.name, slices.Concat(f.firstNames, f.laterNames), bareKeys)
		}
	}
	if !l.wasKnown {
		l.separateBalanceDirection(keys, given)
		l.digested = l.all
	}
	l.moreTexts = s.moreTexts(l, keys, given)
	return l
}

// separateBalanceDirection is for a header such as "Umsatz, S/H, Saldo, S/H". A direction that follows the balance is
// the balance's own, provided that the amounts have another.
func (l layout) separateBalanceDirection(keys []string, given columnMap) {
	if !l.all.Has("balance") || !l.all.Has("direction") || given.decides("balance_direction") {
		return
	}
	next := l.all["balance"] + 1
	name := keyOf(l.header[l.all["direction"]])
	if next == len(keys) || keys[next] != name {
		return
	}
	others := slices.Clone(keys)
	others[next] = ""
	switch other := slices.Index(others, name); {
	case l.all["direction"] != next:
	case other >= 0:
		l.all["direction"] = other
	case l.all.Has("debit"):
		delete(l.all, "direction")
	default:
		return
	}
	l.all["balance_direction"] = next
}

// beforeUnit matches the word that leads to a unit, as in "Umsatz in EUR".
var beforeUnit = regexp.MustCompile(` (in|en|em)$`)

// withoutUnits gives the keys with that of "Amount" in place of that of "Amount (EUR)".
func withoutUnits(header, keys []string) []string {
	bare := slices.Clone(keys)
	for i, name := range header {
		if name, unit := table.CutUnit(name); unit != "" && keys[i] != "" {
			bare[i] = keyOf(beforeUnit.ReplaceAllString(name, ""))
		}
	}
	return bare
}

// referenceFields may have an id of ours.
var referenceFields = []string{"description", "reference", "batch_id", "order_id", "uetr"}

func (s schema) moreTexts(l layout, keys []string, given columnMap) (columns []int) {
	var names []string
	for _, f := range s.fields {
		if !slices.Contains(referenceFields, f.name) {
			continue
		}
		if i, has := l.digested[f.name]; has {
			keys[i] = ""
		}
		if !given.leavesOut(f.name) {
			names = slices.Concat(names, f.firstNames, f.laterNames)
		}
	}
	for i, key := range keys {
		if slices.Contains(names, key) {
			columns = append(columns, i)
		}
	}
	return columns
}

func (s schema) check(l layout, given columnMap) error {
	if !l.all.HasAll(s.required) {
		wanted := strings.ReplaceAll(strings.Join(s.required, ", "), "|", " or ")
		return optionErrorf("--map leaves out a column that is needed; a table must have %s", wanted)
	}
	keys := keysOf(l.header)
	if i, has := l.all["balance_direction"]; has {
		keys[i] = ""
	}
	for _, f := range s.fields {
		i, has := l.digested[f.name]
		// Some banks repeat the currency beside the balance.
		mayRepeat := f.name == "currency" && !l.wasKnown
		if !has || mayRepeat || (f.name == "balance_direction" && given[f.name] == "") {
			continue
		}
		repeated := slices.Contains(keys[i+1:], keys[i])
		if given[f.name] != "" {
			repeated = len(columnsCalled(given[f.name], l.header)) > 1
		}
		if repeated {
			return fmt.Errorf("has two columns called %.40q; pass --map %s=%d to read the first, or --map %[2]s= "+
				"to read neither", l.header[i], f.name, i+1)
		}
	}
	return nil
}

// asHeader is for finding the header again among the rows below it.
func (s schema) asHeader(l layout, given columnMap) func([]string) (table.Positions, bool) {
	if l.wasKnown {
		return s.asFirstHeader
	}
	return func(cells []string) (table.Positions, bool) {
		// Nearly every row has a number, which saves the search.
		if (l.headless || slices.ContainsFunc(cells, isNumber)) && !slices.Equal(cells, l.header) {
			return nil, false
		}
		at := s.layoutOf(cells, given).all
		return at, at.HasAll(s.required)
	}
}

func isNumber(cell string) bool { return table.ReadNumber(cell).Readings.Any() }

// unit is the currency that the header of a field's column names, if it does.
func (l layout) unit(field string) table.Unit {
	i, has := l.all[field]
	if !has {
		return ""
	}
	// French banks write "Débit euros".
	if strings.HasSuffix(plainWords(l.header[i]), " euros") {
		return "EUR"
	}
	_, unit := table.CutUnit(l.header[i])
	return unit
}

// pairs gives each field that has a column, as --map would name it.
func (s schema) pairs(l layout) (pairs []string) {
	for _, f := range s.fields {
		if i, has := l.all[f.name]; has {
			pairs = append(pairs, f.name+"="+l.header[i])
		}
	}
	return pairs
}

// alsoDigest lets a field count that the first release didn't find. That is safe where it refused the file for lack of
// that field.
func (l layout) alsoDigest(field string) {
	if i, has := l.all[field]; has {
		l.digested[field] = i
	}
}
