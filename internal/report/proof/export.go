package proof

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/sheetwrite"
)

// numberMark starts the heading of a column of numbers, as it does for render.Page.Table.
const numberMark = ">"

// Section is one of a report's tables. Its first column is the business date.
type Section struct {
	Name string
	// Headings name the columns. One that starts with ">" is over a column of numbers.
	Headings []string
	Rows     [][]string
}

// Sections gives the tables proof, closing, breaks and positions, then gaps if there are any, days for a range, and
// last totals and figures. Times are in the report's zone.
func (r Report) Sections() ([]Section, error) {
	zone, err := time.LoadLocation(r.Timezone)
	if err != nil {
		return nil, err
	}
	sections := []Section{r.proofSection(), r.closingSection(), r.breaksSection(zone), r.positionsSection(zone)}
	if len(r.Gaps) > 0 {
		sections = append(sections, r.gapsSection())
	}
	if r.IsRange() {
		sections = append(sections, r.daysSection())
	}
	return append(sections, r.figuresSection("totals", r.Totals), r.figuresSection("figures", r.Figures)), nil
}

// Section gives one table by its name, even one that Sections leaves out.
func (r Report) Section(name string) (Section, error) {
	sections, err := r.Sections()
	if err != nil {
		return Section{}, err
	}
	for _, s := range append(sections, r.gapsSection(), r.daysSection()) {
		if s.Name == name {
			return s, nil
		}
	}
	return Section{}, fmt.Errorf("a report has no section %q", name)
}

func (r Report) gapsSection() Section {
	s := Section{Name: "gaps", Headings: []string{"business_date", "payer", "what", "accepted_by", "reason"}}
	for _, g := range r.Gaps {
		s.addRow(r.BusinessDate, g.Payer, g.String(), g.AcceptedBy, g.Reason)
	}
	return s
}

func lineHeadings(more ...string) []string {
	return append([]string{
		"business_date", "payer", "currency",
		">opening", ">received", ">settled", ">rejected", ">cancelled", ">closing", "balanced",
	}, more...)
}

func (l ReportLine) cells(date string, more ...string) []string {
	balanced := balancedCell(l.Balanced)
	return append([]string{
		date, l.Payer, l.Currency, l.Opening, l.Received, l.Settled, l.Rejected, l.Cancelled, l.Closing, balanced,
	}, more...)
}

func balancedCell(balanced bool) string {
	if balanced {
		return "yes"
	}
	return "NO"
}

// figuresSection has each figure's amount, and beside it its count.
func (r Report) figuresSection(name string, lines []ReportFigures) Section {
	s := Section{Name: name, Headings: []string{"business_date", "payer", "currency"}}
	for _, figure := range AllFigures {
		s.Headings = append(s.Headings, numberMark+string(figure), numberMark+string(figure)+"_orders")
	}
	s.Headings = append(s.Headings, "balanced")
	for _, line := range lines {
		cells := []string{r.BusinessDate, cmp.Or(line.Payer, "(all)"), line.Currency}
		for _, figure := range AllFigures {
			cells = append(cells, line.Get(figure).Amount, strconv.FormatInt(line.Get(figure).Orders, 10))
		}
		s.addRow(append(cells, balancedCell(line.Balanced))...)
	}
	return s
}

func (r Report) proofSection() Section {
	if r.IsRange() {
		return linesWithFinal("proof", ReportDay{BusinessDate: r.BusinessDate, Final: r.Final, Lines: r.Lines})
	}
	s := Section{Name: "proof", Headings: lineHeadings()}
	for _, l := range r.Lines {
		s.addRow(l.cells(r.BusinessDate)...)
	}
	return s
}

func (r Report) daysSection() Section {
	if r.IsRange() {
		return linesWithFinal("days", r.Days...)
	}
	return linesWithFinal("days", ReportDay{BusinessDate: r.BusinessDate, Final: r.Final, Lines: r.Lines})
}

// linesWithFinal has one column more than the proof of a single day, whose bytes are promised.
func linesWithFinal(name string, days ...ReportDay) Section {
	s := Section{Name: name, Headings: lineHeadings("final")}
	for _, day := range days {
		final := "no"
		if day.Final {
			final = "yes"
		}
		for _, l := range day.Lines {
			s.addRow(l.cells(day.BusinessDate, final)...)
		}
	}
	return s
}

func (r Report) closingSection() Section {
	s := Section{Name: "closing", Headings: []string{
		"business_date", "payer", "currency", "status", "age", ">orders", ">total",
	}}
	for _, part := range r.Closing {
		orders := strconv.FormatInt(part.Orders, 10)
		s.addRow(r.BusinessDate, part.Payer, part.Currency, string(part.Status), part.Age, orders, part.Total)
	}
	return s
}

func (r Report) breaksSection(zone *time.Location) Section {
	s := Section{Name: "breaks", Headings: []string{
		"business_date", ">break", "opened", "kind", "batch_id", "order_id", "currency", ">amount", "summary",
	}}
	for _, b := range r.Breaks {
		id := strconv.FormatInt(b.ID, 10)
		opened := localTime(b.OpenedAt, zone)
		s.addRow(r.BusinessDate, id, opened, b.Kind, b.BatchID, b.OrderID, b.Currency, b.Amount, b.Summary)
	}
	return s
}

func (r Report) positionsSection(zone *time.Location) Section {
	cutoffHeading := "cutoff"
	if r.IsRange() {
		cutoffHeading = "last_cutoff"
	}
	s := Section{Name: "positions", Headings: []string{
		"business_date", "schedule", cutoffHeading, "participant", "currency", ">pays", ">receives", ">net",
	}}
	for _, p := range r.Positions {
		cutoff := localTime(p.Cutoff, zone)
		s.addRow(r.BusinessDate, p.Schedule, cutoff, p.Participant, p.Currency, p.Pays, p.Receives, p.Net)
	}
	return s
}

func localTime(t time.Time, zone *time.Location) string {
	return t.In(zone).Format(sheetwrite.TimeLayout)
}

func (s *Section) addRow(cells ...string) { s.Rows = append(s.Rows, cells) }

func (s Section) isNumeric(column int) bool { return strings.HasPrefix(s.Headings[column], numberMark) }

// columnNames are the headings as a file has them, without the mark of numbers.
func (s Section) columnNames() []string {
	names := make([]string, len(s.Headings))
	for i, heading := range s.Headings {
		names[i] = strings.TrimPrefix(heading, numberMark)
	}
	return names
}

// WriteCSV writes the section so that a spreadsheet runs none of its text as a formula.
func (s Section) WriteCSV(w io.Writer) error {
	table, err := sheetwrite.NewCSV(w, s.columns())
	if err != nil {
		return err
	}
	return s.fill(table)
}

// AddTo makes the section a sheet of a workbook that has other tables too.
func (s Section) AddTo(book *sheetwrite.Workbook) error {
	table, err := book.AddTable(s.Name, s.columns())
	if err != nil {
		return err
	}
	return s.fill(table)
}

func (s Section) columns() []sheetwrite.Column {
	columns := make([]sheetwrite.Column, len(s.Headings))
	for i, name := range s.columnNames() {
		columns[i].Name = name
		if s.isNumeric(i) {
			columns[i].Kind = sheetwrite.Number
		}
	}
	return columns
}

func (s Section) fill(table sheetwrite.Table) error {
	for _, row := range s.Rows {
		if err := table.AddRow(row); err != nil {
			return err
		}
	}
	return table.End()
}
