package bank

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// Books have the JSON of Changes and FileReport. A field may be added, but none may change its meaning.

// maxReportedStatements limits the statements that a file's report describes.
const maxReportedStatements = 20

// Report is what some files did when they were read together, or would do.
type Report struct {
	Changes Changes
	// Files are those that were new.
	Files []FileReport
	// ReadBefore and Lines are not kept. Lines has the first hundred, and only in a trial.
	ReadBefore []KnownFile
	Lines      []Line
}

// Changes is OrderChanges in a form that can be read back.
type Changes struct {
	Settled    []tally.Total `json:"settled,omitempty"`
	Rejected   []tally.Total `json:"rejected,omitempty"`
	Held       []tally.Total `json:"held,omitempty"`
	Unanswered []tally.Total `json:"unanswered,omitempty"`
	// Orders has the first hundred of so many whose outcome changed.
	Orders        []OrderChange `json:"orders,omitempty"`
	ChangedOrders int64         `json:"changed_orders"`

	OpenedBreaks    int `json:"opened_breaks"`
	ExplainedBreaks int `json:"explained_breaks"`
}

// Kept gives the changes as a report has them.
func (c *OrderChanges) Kept() Changes {
	return Changes{
		Settled:         c.Settled.List(),
		Rejected:        c.Rejected.List(),
		Held:            c.Held.List(),
		Unanswered:      c.Unanswered.List(),
		Orders:          c.Orders,
		ChangedOrders:   c.Settled.Orders() + c.Rejected.Orders() + c.Unanswered.Orders(),
		OpenedBreaks:    c.OpenedBreaks,
		ExplainedBreaks: c.ExplainedBreaks,
	}
}

// Payer is whose order it is.
func (c OrderChange) Payer() string { return payerOf(c.BatchID) }

func payerOf(batchID string) string {
	payer, _, _ := store.SplitBatchID(batchID)
	return payer
}

// FileReport accounts for what one file says.
type FileReport struct {
	ID     int64     `json:"-"`
	Name   string    `json:"-"`
	ReadAt time.Time `json:"-"`
	ReadBy string    `json:"-"`
	// ReadingID is the first of the files that were read together. It is zero for a file that an earlier release read,
	// of which nothing more is known.
	ReadingID int64 `json:"-"`

	HasStatuses bool `json:"has_statuses,omitempty"`
	// Statements has the first few of so many.
	Statements     []bankfile.StatementSummary `json:"statements,omitempty"`
	StatementCount int                         `json:"statement_count,omitempty"`
	// Results leaves out those that no line has.
	Results []ResultTotal `json:"results"`
}

// ResultTotal adds up a file's lines that have one result. Statuses are only counted, since a report may give a
// batch's total beside the amounts of its orders.
type ResultTotal struct {
	Result  EntryResult   `json:"result"`
	Count   int           `json:"count"`
	Debits  []tally.Total `json:"debits,omitempty"`
	Credits []tally.Total `json:"credits,omitempty"`
}

// Results are all that a line can have, in the order in which they are shown.
var Results = []EntryResult{Matched, Repeat, NotOurs, Broken, NotBooked}

// KnownFile is a file that says the same as one that the book had.
type KnownFile struct {
	Name string
	// ID is that of the book's file. It is zero if that came in the same reading.
	ID int64
}

func newFileReport(id int64, f bankfile.File) FileReport {
	return FileReport{
		ID:             id,
		Name:           f.Name,
		HasStatuses:    len(f.Answers) > 0,
		Statements:     f.Summaries[:min(len(f.Summaries), maxReportedStatements)],
		StatementCount: len(f.Summaries),
	}
}

func (in *intake) noteReadBefore(name string, fileID int64) {
	if in.firstNewFileID != 0 && fileID >= in.firstNewFileID {
		fileID = 0
	}
	in.readBefore = append(in.readBefore, KnownFile{Name: name, ID: fileID})
}

// resultSums is a ResultTotal that is being added up.
type resultSums struct {
	count           int
	debits, credits tally.Totals
}

type fileResult struct {
	fileID int64
	result EntryResult
}

// accounts collects the results of the new files' lines.
type accounts struct {
	results []store.BankResult
	sums    map[fileResult]*resultSums
}

// add takes no amount for a status.
func (a *accounts) add(from source, result EntryResult, detail string, amount settlement.Money) {
	a.results = append(a.results, store.BankResult{
		FileID: from.fileID, EvidenceID: from.id, Result: string(result), Detail: clip(detail),
	})
	key := fileResult{from.fileID, result}
	if a.sums[key] == nil {
		a.sums[key] = &resultSums{}
	}
	sums := a.sums[key]
	sums.count++
	switch {
	case amount.Minor < 0:
		amount.Minor = -amount.Minor
		sums.debits.Add(1, amount)
	case amount.Minor > 0:
		sums.credits.Add(1, amount)
	}
}

func (a *accounts) totalsOf(fileID int64) (totals []ResultTotal) {
	for _, result := range Results {
		if sums := a.sums[fileResult{fileID, result}]; sums != nil {
			total := ResultTotal{Result: result, Count: sums.count}
			total.Debits, total.Credits = sums.debits.List(), sums.credits.List()
			totals = append(totals, total)
		}
	}
	return totals
}

// report accounts for the new files once the review has run. It stores the result, unless this is a trial.
func (in *intake) report(ctx context.Context, changes OrderChanges) (Report, error) {
	all := accounts{sums: map[fileResult]*resultSums{}}
	hasBreak := map[int64]bool{}
	for _, f := range in.findings {
		hasBreak[f.EvidenceID] = true
	}
	for _, s := range in.newStatuses {
		all.add(s.source, in.resultOfStatus(s, hasBreak[s.id]), "", settlement.Money{})
	}
	for _, e := range in.newEntries {
		result, detail := in.resultOf(e)
		all.add(e.source, result, detail, e.Amount)
	}
	slices.SortFunc(all.results, func(a, b store.BankResult) int { return cmp.Compare(a.EvidenceID, b.EvidenceID) })

	report := Report{Changes: changes.Kept(), Files: in.reports, ReadBefore: in.readBefore}
	for i := range report.Files {
		f := &report.Files[i]
		f.ReadAt, f.ReadBy, f.ReadingID = in.now, in.actor, in.firstNewFileID
		f.Results = all.totalsOf(f.ID)
	}
	if !in.trial {
		return report, storeReport(ctx, in.tx, report, all.results)
	}
	for _, result := range all.results[:min(len(all.results), maxListed)] {
		id := result.EvidenceID
		report.Lines = append(report.Lines, newLine(result, in.statuses[id], in.entries[id]))
	}
	return report, nil
}

func (r *review) resultOfStatus(s *status, hasBreak bool) EntryResult {
	switch {
	case s.isNoticeOfChange():
		return NotBooked
	case hasBreak, !r.isPlaced(s) && s.needsAPlace():
		return Broken
	case !r.isPlaced(s):
		return NotBooked
	}
	t := s.Reading.Targets[0]
	inTrouble := func(o *order) bool { return o != nil && o.problem != noProblem }
	b := r.batchOf(t)
	if inTrouble(b.byID[t.Order]) || (t.Order == "" && s.isFinal() && slices.ContainsFunc(b.orders, inTrouble)) {
		return Broken
	}
	return Matched
}

// Version is the same for a trial and for the reading that follows it, unless that would do something else.
func (r Report) Version() (string, error) { return shortDigest(r.Changes, r.Files) }

// CheckVersion refuses a reading that differs from the trial which had that version. An empty one asks for no check,
// and neither does a reading that changes nothing.
func (o *Outcome) CheckVersion(seen string) error {
	if seen == "" || o.AlreadyRead {
		return nil
	}
	version, err := o.Report.Version()
	if err == nil && version != seen {
		return refuse("what these files would do %w; look again before you have them read", ErrStale)
	}
	return err
}

func shortDigest(values ...any) (string, error) {
	text, err := json.Marshal(values)
	digest := sha256.Sum256(text)
	return fmt.Sprintf("%x", digest[:6]), err
}
