package console

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/report/proof"
)

// proofScope is the dates and the payer that a page of the proof is about. Its links keep them.
type proofScope struct {
	proof.Dates
	// Payer is empty for all.
	Payer string
	// LastDay is the last business date that has begun.
	LastDay string
}

// proofScope reads the query. The form's first field is "date", which with "to" is the start of a range.
func (v visit) proofScope() (scope proofScope, err error) {
	field := func(name string) string { return strings.TrimSpace(v.FormValue(name)) }
	if scope.Payer, err = v.proofPayer(); err != nil {
		return scope, err
	}
	scope.Period = lookup.Period{From: field("from"), To: field("to"), Month: field("month")}
	switch date := field("date"); {
	case date == "":
	case scope.From != "" || scope.Month != "":
		err = refuse(http.StatusUnprocessableEntity, "Give either one date, or the first and last of a range.")
	case scope.To != "":
		scope.From = date
	default:
		scope.Date, err = lookup.ReadDate("date", date)
	}
	return scope, err
}

var errProofPayerUnsettled = errors.New("the text is not that of exactly one payer")

// proofPayer gives the code of the payer whose code or name was typed, or "" if none was.
func (v visit) proofPayer() (string, error) {
	choice, err := v.choosePayer()
	if err == nil && choice.IsUnsettled() {
		err = errProofPayerUnsettled
	}
	return choice.Code, err
}

// resolved has the dates as the report does, so that a link that is followed after midnight means the same day.
func (s proofScope) resolved(report proof.Report) proofScope {
	first, last, isRange := strings.Cut(report.BusinessDate, "/")
	s.Dates, s.LastDay = proof.Dates{Date: first}, first
	if isRange {
		s.Dates, s.LastDay = proof.Dates{Period: lookup.Period{From: first, To: last}}, last
	}
	if report.IsRange() {
		s.LastDay = report.Days[len(report.Days)-1].BusinessDate
	}
	return s
}

func (s proofScope) payers() []string {
	if s.Payer == "" {
		return nil
	}
	return []string{s.Payer}
}

// First is the one date, or the first of a range.
func (s proofScope) First() string { return cmp.Or(s.Date, s.From) }

// Words gives the dates for a heading.
func (s proofScope) Words() string {
	if s.IsRange() {
		return s.From + " to " + s.To
	}
	return s.Date
}

func (s proofScope) inFileName() string {
	return strings.ReplaceAll(strings.TrimSpace(s.Payer+" "+s.Words()), " ", "-")
}

// Link is the function link, with the scope added to the query.
func (s proofScope) Link(path string, query ...any) string {
	return link(path, append(query, "date", s.Date, "from", s.From, "to", s.To, "payer", s.Payer)...)
}

type proofAskPage struct {
	Typed proofScope
	Payer payerChoice
}

// askForProofAgain shows the form as it was typed, with the reason why it was not understood.
func (v visit) askForProofAgain(err error) error {
	var data proofAskPage
	data.Typed.Date = cmp.Or(v.FormValue("date"), v.FormValue("from"))
	data.Typed.To, data.Typed.Payer = v.FormValue("to"), v.FormValue("payer")

	_, isOurs := err.(*message) //nolint:errorlint // A message is never wrapped.
	switch {
	case errors.Is(err, errProofPayerUnsettled):
		v.status = http.StatusUnprocessableEntity
		if data.Payer, err = v.choosePayer(); err != nil {
			return err
		}
	case isOurs || ops.KindOf(err) == ops.Invalid:
		m := v.messageFor(err)
		v = v.withNotice(m.status, sentence(strings.TrimPrefix(m.text, lookup.ErrBadQuery.Error()+": ")))
	default:
		return err
	}
	return v.show("proof-ask.html", "Proof", data)
}

// proofPageOf cuts a page out of a list that a proof has whole. Its cursor is the number of rows before it.
func proofPageOf[T any](v visit, list []T, rows int) (page []T, next string, err error) {
	start, err := strconv.Atoi(cmp.Or(v.FormValue("cursor"), "0"))
	if err != nil || start < 0 || (start > 0 && start >= len(list)) {
		return nil, "", refuse(http.StatusUnprocessableEntity, "The list has no such page. Show the proof again.")
	}
	if start+rows < len(list) {
		next = strconv.Itoa(start + rows)
	}
	return firstOf(list[start:], rows), next, nil
}
