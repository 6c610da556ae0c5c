package console

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/report/proof"
)

var proofRoutes = []route{
	{"GET /proof", keys.Inspect, visit.proof},
	{"GET /proof/orders", keys.Inspect, visit.proofOrders},
	{"GET /proof/positions", keys.Inspect, visit.proofPositions},
	{"GET /proof/chart", keys.Inspect, visit.proofChart},
	{"GET /proof/gaps", keys.Inspect, visit.proofGaps},
	{"POST /proof/gaps", keys.Operate, visit.acceptProofGaps},
}

const (
	// proofLinesPerPage is lower than pageRows, as each line has six figures.
	proofLinesPerPage = 50
	// proofGapsShown is enough to see what has happened. The page of gaps lists every open one.
	proofGapsShown = 10
)

type proofPage struct {
	proof.Report
	Scope proofScope
	// IsFirstPage is false where the visitor has paged on through the payers, and needs only those.
	IsFirstPage bool
	Currencies  []proofCurrency
	FirstGaps   []proof.Gap
	// UnbalancedLines counts those of all pages.
	UnbalancedLines int
	PayerLines      []proofLine
	Next            string
}

// proofCurrency is the total of one currency.
type proofCurrency struct {
	proof.ReportFigures
	// In and Out are the two sides of the equation.
	In, Out []proofFigure
	Open    []proofOpenPart
}

// proofLine is one payer's line.
type proofLine struct {
	proof.ReportFigures
	Terms []proofTerm
}

type proofTerm struct {
	proofFigure
	Parts []proofFigure
}

// proofFigure is a figure with the address of its orders, which is empty if it has none.
type proofFigure struct {
	proof.StatementRow
	// Payer is empty in a total.
	Payer, Currency, URL string
}

// proofOpenPart is a part of closing, over all the payers that are shown.
type proofOpenPart struct {
	proof.ClosingPart
	URL string
}

func (v visit) proof() error {
	scope, err := v.proofScope()
	if err != nil {
		return v.askForProofAgain(err)
	}
	if v.Form.Has("download") {
		return v.downloadProof(scope, cmp.Or(v.FormValue("download"), v.FormValue("file")))
	}
	report, err := v.ops.ProofFigures(v.Context(), v.caller, scope.Dates, scope.payers()...)
	if err != nil {
		return v.askForProofAgain(err)
	}
	scope = scope.resolved(report)
	data := proofPage{
		Report:      report,
		Scope:       scope,
		IsFirstPage: v.FormValue("cursor") == "",
		FirstGaps:   firstOf(report.Gaps, proofGapsShown),
	}
	for _, total := range report.Totals {
		data.Currencies = append(data.Currencies, scope.currency(total, report))
	}
	if err := v.addProofLines(&data); err != nil {
		return v.askForProofAgain(err)
	}
	return v.show("proof.html", "Proof of "+scope.Words(), data)
}

// addProofLines puts the lines that don't balance first, or they could be on any of hundreds of pages.
func (v visit) addProofLines(data *proofPage) (err error) {
	var unbalanced, balanced []proof.ReportFigures
	for _, line := range data.Figures {
		if line.Balanced {
			balanced = append(balanced, line)
		} else {
			unbalanced = append(unbalanced, line)
		}
	}
	data.UnbalancedLines = len(unbalanced)
	lines, next, err := proofPageOf(v, slices.Concat(unbalanced, balanced), proofLinesPerPage)
	for _, line := range lines {
		data.PayerLines = append(data.PayerLines, data.Scope.line(line))
	}
	data.Next = next
	return err
}

func (s proofScope) currency(total proof.ReportFigures, report proof.Report) proofCurrency {
	c := proofCurrency{ReportFigures: total}
	for _, row := range total.Statement() {
		if row.Figure == proof.Settled || len(c.Out) > 0 {
			c.Out = append(c.Out, s.figure(total, row))
		} else {
			c.In = append(c.In, s.figure(total, row))
		}
	}
	for _, part := range report.ClosingOf(total.Currency) {
		address := s.Link("/proof/orders",
			"figure", proof.Closing, "currency", total.Currency, "status", part.Status, "age", part.Age)
		c.Open = append(c.Open, proofOpenPart{ClosingPart: part, URL: address})
	}
	return c
}

func (s proofScope) line(figures proof.ReportFigures) proofLine {
	s.Payer = figures.Payer
	line := proofLine{ReportFigures: figures}
	for _, row := range figures.Statement() {
		if row.IsPart {
			term := &line.Terms[len(line.Terms)-1]
			term.Parts = append(term.Parts, s.figure(figures, row))
		} else {
			line.Terms = append(line.Terms, proofTerm{proofFigure: s.figure(figures, row)})
		}
	}
	return line
}

func (s proofScope) figure(of proof.ReportFigures, row proof.StatementRow) proofFigure {
	shown := proofFigure{StatementRow: row, Payer: of.Payer, Currency: of.Currency}
	// A term whose parts cancel out is zero, and has orders all the same.
	if !row.IsZero() || len(of.PartsOf(row.Figure)) > 0 {
		shown.URL = s.Link("/proof/orders", "figure", row.Figure, "currency", of.Currency)
	}
	return shown
}

// downloadProof sends the whole proof for "xlsx", and one section of it for a name such as "closing.csv".
func (v visit) downloadProof(scope proofScope, wanted string) error {
	report, err := v.wholeProof(scope)
	if err != nil {
		return v.askForProofAgain(err)
	}
	sections, err := report.Sections()
	if err != nil {
		return err
	}
	ending := "-" + scope.resolved(report).inFileName()
	var file bytes.Buffer
	if wanted == "xlsx" {
		if err := proof.WriteXLSX(&file, sections); err != nil {
			return err
		}
		v.sendFile("proof"+ending+".xlsx", xlsxType, &file)
		return nil
	}
	for _, section := range sections {
		if wanted != section.Name+".csv" {
			continue
		}
		if err := section.WriteCSV(&file); err != nil {
			return err
		}
		v.sendFile(section.Name+ending+".csv", csvType, &file)
		return nil
	}
	return refuse(http.StatusNotFound, "There is no such download.")
}

func (v visit) wholeProof(scope proofScope) (proof.Report, error) {
	if scope.IsRange() {
		return v.ops.ProofOfRange(v.Context(), v.caller, scope.Period, scope.payers()...)
	}
	return v.ops.Proof(v.Context(), v.caller, scope.Date, scope.payers()...)
}

type proofPositionsPage struct {
	Scope     proofScope
	Final     bool
	Count     int
	Positions []proof.Position
	Next      string
}

func (v visit) proofPositions() error {
	scope, err := v.proofScope()
	if err != nil {
		return v.askForProofAgain(err)
	}
	report, err := v.ops.ProofPositions(v.Context(), v.caller, scope.Dates, scope.payers()...)
	if err != nil {
		return v.askForProofAgain(err)
	}
	data := proofPositionsPage{Scope: scope.resolved(report), Final: report.Final, Count: len(report.Positions)}
	if data.Positions, data.Next, err = proofPageOf(v, report.Positions, pageRows); err != nil {
		return v.askForProofAgain(err)
	}
	return v.show("proof-positions.html", "Net positions of "+data.Scope.Words(), data)
}
