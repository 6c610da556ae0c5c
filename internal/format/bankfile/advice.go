package bankfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/table"
)

// The advice in a refusal goes by what is in a table's first rows. It is a guess, so it is only ever shown.
const (
	sampleRows      = 50
	maxColumnsShown = 40
)

// explainNoHeader names the columns of the row that looks most like a header, and a --map to try.
func (s schema) explainNoHeader(in *table.Input, missing *table.NoHeaderError, given columnMap) error {
	header := missing.Closest.Cells
	if field := given.missingFrom(header); field != "" {
		return optionErrorf("%s: --map %s=%.60s names no column; row %d has %s",
			in.Name, field, given[field], missing.Closest.Number, listColumns(header))
	}
	rows, err := rowsBelow(in, missing.Closest)
	if err != nil {
		return err
	}
	explained := missing.Explain(s.required)
	if s.looksLikeValues(header) {
		explained = fmt.Errorf("%w, which look like values, not names", explained)
		header = numberedHeader(len(header))
		rows = append(rows, missing.Closest)
	}
	l := s.layoutOf(header, given)
	advice := adviser{layout: l, rows: rows}
	var flags []string
	for _, alternatives := range s.required {
		if !l.all.HasAll([]string{alternatives}) {
			field, _, _ := strings.Cut(alternatives, "|")
			flags = append(flags, advice.flagsFor(field))
		}
	}
	for _, field := range []string{"date", "currency"} {
		isMissing := slices.Contains(s.fieldNames(), field) && !l.all.Has(field)
		if isMissing && len(advice.candidates(field)) > 0 {
			flags = append(flags, advice.flagsFor(field))
		}
	}
	return fmt.Errorf("%w; try %s, with --dry-run first", explained, strings.Join(flags, " "))
}

// looksLikeValues is true of a row that is no header.
func (s schema) looksLikeValues(cells []string) bool {
	return slices.ContainsFunc(cells, isDate) || slices.ContainsFunc(cells, hasDecimals) || s.hasStatusIn(cells)
}

// hasStatusIn is true of a row of a table of statuses. A statement's header may have a word such as Paid.
func (s schema) hasStatusIn(cells []string) bool {
	return slices.Contains(s.required, "status") && slices.ContainsFunc(cells, isStatus)
}

func rowsBelow(in *table.Input, header table.Record) (rows []table.Record, err error) {
	t, err := in.Table(func(cells []string) bool { return slices.Equal(cells, header.Cells) })
	if err != nil {
		return nil, err
	}
	for record, err := range t.Records() {
		if err != nil {
			return nil, err
		}
		if record.Number > header.Number {
			rows = append(rows, record)
		}
		if len(rows) == sampleRows {
			break
		}
	}
	return rows, nil
}

func listColumns(header []string) string {
	return fmt.Sprintf("%.40q", header[:min(len(header), maxColumnsShown)])
}

// adviser guesses at the columns that stand for no field.
type adviser struct {
	layout layout
	rows   []table.Record
}

func (s sheet) adviser() adviser {
	a := adviser{layout: s.layout}
	// A column that the first release didn't find may be just the one to name.
	a.layout.all = s.layout.digested
	for _, row := range s.rows[:min(len(s.rows), sampleRows)] {
		a.rows = append(a.rows, row.Record)
	}
	return a
}

// flagsFor gives the --map for a field, with the word COLUMN if no column looks right.
func (a adviser) flagsFor(field string) string {
	found := a.candidates(field)
	switch {
	case len(found) == 0 && field == "batch_id":
		return a.flagsFor("order_id")
	case len(found) == 0:
		return "--map " + field + "=COLUMN"
	case field == "amount" && len(found) > 1 && a.takeTurns(found[0], found[1]):
		return a.offerDebitAndCredit(found[0], found[1])
	}
	return a.offer(field, found[0])
}

// candidates gives the columns whose cells look like a field's, the likeliest first.
func (a adviser) candidates(field string) []int {
	switch field {
	case "amount":
		if found := a.columnsOf(hasDecimals); len(found) > 0 {
			return found
		}
		return a.columnsOf(func(cell string) bool { return isNumber(cell) && !isDate(cell) })
	case "date":
		return a.columnsOf(isDate)
	case "status":
		return a.columnsOf(isStatus)
	case "currency":
		return a.columnsOf(func(cell string) bool { _, ok := table.ReadUnit(cell); return ok })
	case "direction":
		return a.columnsOf(func(cell string) bool { return directionOf(cell) != unstated })
	case "batch_id":
		return a.columnsOf(batchShape.MatchString)
	case "order_id":
		return a.columnsOf(func(cell string) bool { return !hasDecimals(cell) && !isDate(cell) && !isStatus(cell) })
	case "description":
		found := a.columnsOf(func(cell string) bool { return !isNumber(cell) && !isDate(cell) })
		slices.SortStableFunc(found, func(i, j int) int { return cmp.Compare(a.textIn(j), a.textIn(i)) })
		return found
	}
	return nil
}

// offerDebitAndCredit goes by the signs. Without them the wrong choice would read as well as the right one, and turn
// every payment into money received, so it leaves the choice to a person.
func (a adviser) offerDebitAndCredit(i, j int) string {
	switch {
	case a.hasMinus(i) && !a.hasMinus(j):
		return a.offer("debit", i) + " " + a.offer("credit", j)
	case a.hasMinus(j) && !a.hasMinus(i):
		return a.offer("debit", j) + " " + a.offer("credit", i)
	}
	return fmt.Sprintf("--map debit=COLUMN --map credit=COLUMN (one is %.40q and the other %.40q)",
		a.layout.header[i], a.layout.header[j])
}

func (a adviser) hasMinus(column int) bool {
	return slices.ContainsFunc(a.rows, func(row table.Record) bool { return row.ReadNumber(column).Negative })
}

var (
	batchShape   = regexp.MustCompile(`^[A-Za-z0-9_-]+-\d+$`)
	decimalsMark = regexp.MustCompile(`\d[.,]\d\d?(\D|$)`)
	plainWord    = regexp.MustCompile(`^[\pL\pN_=/.-]+$`)
)

func hasDecimals(cell string) bool { return isNumber(cell) && decimalsMark.MatchString(cell) }

func isDate(cell string) bool { return len(table.NewDays("").Read(cell)) > 0 }

func (a adviser) offer(field string, column int) string {
	pair := field + "=" + a.layout.header[column]
	if plainWord.MatchString(pair) {
		return "--map " + pair
	}
	// In double quotes, a shell would expand the sign of "Valor (R$)".
	if strings.ContainsAny(pair, "$`!") && !strings.Contains(pair, "'") {
		return fmt.Sprintf("--map '%.100s'", pair)
	}
	return fmt.Sprintf("--map %.100q", pair)
}

// columnsOf gives the unused columns in which most of the filled cells fit. A few may be totals or notes.
func (a adviser) columnsOf(fits func(cell string) bool) (columns []int) {
	for i, name := range a.layout.header {
		filled, fitting := 0, 0
		for _, row := range a.rows {
			if cell := row.Cell(i); cell != "" {
				filled++
				if fits(cell) {
					fitting++
				}
			}
		}
		if name != "" && !usesColumn(a.layout.all, i) && 2*fitting > filled {
			columns = append(columns, i)
		}
	}
	return columns
}

func usesColumn(at table.Positions, column int) bool {
	for _, i := range at {
		if i == column {
			return true
		}
	}
	return false
}

// takeTurns reports whether no row fills both columns, as with debits and credits.
func (a adviser) takeTurns(i, j int) bool {
	return !slices.ContainsFunc(a.rows, func(row table.Record) bool { return row.Cell(i) != "" && row.Cell(j) != "" })
}

func (a adviser) textIn(column int) (bytes int) {
	for _, row := range a.rows {
		bytes += len(row.Cell(column))
	}
	return bytes
}
