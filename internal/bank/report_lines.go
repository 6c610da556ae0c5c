package bank

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/iso20022"
	"example.com/settlebatch/internal/format/reasons"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

// maxLineSubjects limits what one line names, since a lump sum may have thousands of details.
const maxLineSubjects = 3

// Line is a status or an entry, with what became of it when it was read.
type Line struct {
	EvidenceID int64
	File       string
	// Said is what it is, such as "Debit" or "Rejected (RJCT)". Reason is the bank's, in plain words.
	Said, Reason string
	// Day is empty for a status. So is Amount, if the bank gave none. That of a debit is below zero.
	Day, Amount, Currency string
	// References are the ids and texts that it has, and Party is the other party.
	References, Party, BankRef string

	Result EntryResult
	// Detail says more about the result, unless Subjects say it all.
	Detail string
	// Subjects are the first few of what it is, or may be, about.
	Subjects     []Subject
	MoreSubjects int
	// BreakID is zero unless the line has opened a break.
	BreakID int64
}

// Size is the amount without its sign.
func (l Line) Size() string { return strings.TrimPrefix(l.Amount, "-") }

// Subject is an attempt or, with no OrderID, a whole batch.
type Subject struct{ Payer, BatchID, OrderID string }

// newLine takes a status or an entry, or neither for a status that has been pruned.
func newLine(result store.BankResult, s *status, e *entry) Line {
	line := Line{EvidenceID: result.EvidenceID, Result: EntryResult(result.Result), Detail: result.Detail}
	switch {
	case s != nil:
		line.describeStatus(s)
	case e != nil:
		line.describeEntry(e)
	default:
		line.Said = "A status that is in the archive"
	}
	return line
}

var meaningWords = map[iso20022.Meaning]string{
	iso20022.Unknown:      "An unknown status",
	iso20022.Silent:       "No status",
	iso20022.OnItsWay:     "On its way",
	iso20022.Settled:      "Settled",
	iso20022.Rejected:     "Rejected",
	iso20022.PayeeChecked: "A check of the payee's name",
}

func (l *Line) describeStatus(s *status) {
	l.File, l.Said = s.fileName, meaningWords[s.meaning()]
	switch {
	case s.isNoticeOfChange():
		l.Said = "A notice to correct the payee's details"
	case s.disputesReturn():
		l.Said = "A disputed return"
	case s.Returned:
		l.Said = "Returned"
	case s.Code != "":
		l.Said += " (" + s.Code + ")"
	}
	l.Reason = reasons.Explain(s.Reason)
	l.Amount, l.Currency = s.Amount, s.Currency
	l.References = s.Refs.inShort()
	l.addSubjects(s.Reading)
}

func (l *Line) describeEntry(e *entry) {
	l.File, l.BankRef = e.fileName, e.BankRef
	l.Day = strings.Join(e.Days, " or ")
	l.Amount, l.Currency = e.Amount.Decimal(), e.Amount.Currency
	if e.entryContent == nil {
		l.Said = "An entry that is in the archive"
		return
	}
	l.Said = capital(e.Whole.direction())
	l.Reason = reasons.Explain(e.Whole.Reason)
	l.References, l.Party = e.Whole.Refs.inShort(), e.Whole.Counterparty
	if l.Result == NotOurs {
		return
	}
	for _, m := range e.movements() {
		l.addSubjects(m.Reading)
	}
	if len(l.Subjects) > 0 && l.Detail == (target{l.Subjects[0].BatchID, l.Subjects[0].OrderID}).String() {
		l.Detail = ""
	}
}

func (l *Line) addSubjects(r reading) {
	for _, t := range r.Targets {
		if len(l.Subjects) == maxLineSubjects {
			l.MoreSubjects++
			continue
		}
		l.Subjects = append(l.Subjects, Subject{Payer: payerOf(t.Batch), BatchID: t.Batch, OrderID: t.Order})
	}
}

// inShort gives the references that a person would know a payment by.
func (r references) inShort() string {
	all := []string{cmp.Or(r.batchFields()...), cmp.Or(r.Order, r.Instruction, r.UETR), cmp.Or(r.Texts...)}
	return strings.Join(slices.Compact(slices.DeleteFunc(all, func(text string) bool { return text == "" })), " · ")
}

// ListLines gives a page of a file's lines.
func ListLines(ctx context.Context, db postgres.DB, q store.BankResultQuery) ([]Line, error) {
	results, err := store.ListBankResults(ctx, db, q)
	if err != nil {
		return nil, err
	}
	ids := make([]int64, len(results))
	for i, result := range results {
		ids[i] = result.EvidenceID
	}
	rows, err := store.ListEvidence(ctx, db, store.EvidenceQuery{IDs: ids, BeforeID: math.MaxInt64})
	if err != nil {
		return nil, err
	}
	evidence := map[int64]store.Evidence{}
	for _, row := range rows {
		evidence[row.ID] = row
	}
	lines := make([]Line, len(results))
	for i, result := range results {
		s, e, err := decode(evidence[result.EvidenceID])
		if err != nil {
			return nil, fmt.Errorf("evidence %d: %w", result.EvidenceID, err)
		}
		lines[i] = newLine(result, s, e)
	}
	return lines, addBreakIDs(ctx, db, q.FileID, lines)
}

func addBreakIDs(ctx context.Context, db postgres.DB, fileID int64, lines []Line) error {
	var evidenceIDs []int64
	var orderIDs []string
	for _, line := range lines {
		if line.Result != Broken {
			continue
		}
		evidenceIDs = append(evidenceIDs, line.EvidenceID)
		for _, subject := range line.Subjects {
			orderIDs = append(orderIDs, subject.OrderID)
		}
	}
	if len(evidenceIDs) == 0 {
		return nil
	}
	breaks, err := store.BreaksOpenedByFile(ctx, db, fileID, evidenceIDs, orderIDs)
	for i, line := range lines {
		if found := slices.IndexFunc(breaks, line.hasOpened); found >= 0 && line.Result == Broken {
			lines[i].BreakID = breaks[found].BreakID
		}
	}
	return err
}

func (l *Line) hasOpened(k store.BreakSubject) bool {
	if k.EvidenceID != 0 {
		return k.EvidenceID == l.EvidenceID
	}
	return slices.Contains(l.Subjects, Subject{Payer: payerOf(k.BatchID), BatchID: k.BatchID, OrderID: k.OrderID})
}
