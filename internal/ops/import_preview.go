package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/intake/importer"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement/book"
)

// This file is the import for a person who is there to be asked: they preview a list, and then submit what they saw.

// MaxListRows lets the run of any list be released or cancelled in one step.
const MaxListRows = book.MaxSetOrders

// List is an uploaded file of orders, with what its sender has chosen so far.
type List struct {
	Name    string
	Content []byte
	Options orderfile.Options
}

// ListPreview has one of these: a Question, an Outline that NeedsColumns, a Fault, or a Preview.
type ListPreview struct {
	Outline  orderfile.Outline
	Question *orderfile.Question
	// Fault is why nothing of the list can be stored.
	Fault   string
	Preview *importer.Preview
}

// ListRows is told of every row of a list, since a preview names only the first.
type ListRows interface {
	// Begin comes first, with the names of the file's columns.
	Begin(header []string) error
	Valid(importer.ValidRow) error
	Invalid(orderfile.Row) error
}

// PreviewList says what SubmitList would do, or what has to be settled first. It stores the list and rolls that back,
// so that the book itself gives every answer.
func (s *Service) PreviewList(ctx context.Context, caller Caller, list List, rows ListRows) (ListPreview, error) {
	if err := caller.Check(keys.Import); err != nil {
		return ListPreview{}, err
	}
	examined, file, err := s.examineList(ctx, list)
	if err != nil {
		return ListPreview{}, err
	}
	answer := ListPreview{Outline: examined.Outline, Question: examined.Question}
	if examined.Fault != nil {
		answer.Fault = examined.Fault.Error()
	}
	if file.File == nil {
		return answer, nil
	}
	if err := rows.Begin(file.File.Header()); err != nil {
		return ListPreview{}, err
	}
	file.OnValid, file.OnInvalid = rows.Valid, rows.Invalid
	preview, err := s.rehearse(ctx, caller, file)
	if is[importer.FileError](err) || is[importer.ConflictError](err) {
		answer.Fault = err.Error()
		return answer, nil
	}
	answer.Preview = &preview
	return answer, err
}

// examineList gives an import with no File while something is left to settle.
func (s *Service) examineList(ctx context.Context, list List) (orderfile.Examined, importer.Import, error) {
	upload, err := Upload(list.Name, list.Content, table.Options{})
	if err != nil {
		return orderfile.Examined{}, importer.Import{}, err
	}
	schedules, _, err := scheduler.Load(ctx, s.pool)
	if err != nil {
		return orderfile.Examined{}, importer.Import{}, err
	}
	options := list.Options
	// An order that names the first schedule is no repeat of one that names none, which is how most files are sent.
	if options.Schedule == schedules[0].Definition().Name {
		options.Schedule = ""
	}
	examined := orderfile.Examine(upload.Name, list.Content, options)

	// A schedule decides the rail, so the first of several is not taken for granted.
	outline := &examined.Outline
	canBeAsked := outline.IsXML || outline.HeaderRow > 0
	if canBeAsked && len(schedules) > 1 && list.Options.Schedule == "" && outline.ColumnOf("schedule") == "" {
		outline.Missing = append(outline.Missing, "schedule")
		examined.File = nil
	}
	if examined.File != nil && examined.File.DataRows() > MaxListRows {
		examined.File = nil
		examined.Fault = fmt.Errorf("%s has more than %s rows; split it", upload.Name, render.Number(MaxListRows))
	}
	return examined, importer.Import{File: examined.File, Name: upload.Name, IDPrefix: options.IDPrefix}, nil
}

func (s *Service) rehearse(ctx context.Context, caller Caller, file importer.Import) (importer.Preview, error) {
	prepared, err := s.prepareImport(ctx, caller, file)
	if err != nil {
		return importer.Preview{}, err
	}
	var preview importer.Preview
	err = s.book.InTx(ctx, func(tx *book.Tx) (err error) {
		if err := prepared.takeTurns(ctx, tx); err != nil {
			return err
		}
		preview, err = file.Rehearse(ctx, tx, prepared.identity, prepared.sender())
		return cmp.Or(err, errRollBack)
	})
	if errors.Is(err, errRollBack) {
		return preview, nil
	}
	return importer.Preview{}, err
}

// ListSubmission is what the sender of a list decides after its preview.
type ListSubmission struct {
	importer.Expectation
	Hold, SkipInvalid bool
}

// SubmitList stores a list as a run, exactly as it was previewed. Otherwise it stores nothing. The error is then of the
// kind Invalid if the submission is at fault, and Refused or BadFile if the preview no longer holds.
func (s *Service) SubmitList(
	ctx context.Context, caller Caller, list List, x ListSubmission,
) (importer.Summary, error) {
	if err := caller.Check(keys.Import); err != nil {
		return importer.Summary{}, err
	}
	_, file, err := s.examineList(ctx, list)
	if err != nil {
		return importer.Summary{}, err
	}
	if file.File == nil {
		return importer.Summary{}, withKind(Refused, importer.ErrNotAsPreviewed)
	}
	file.Hold, file.SkipInvalid, file.Expected = x.Hold, x.SkipInvalid, &x.Expectation
	summary, err := s.ImportOrders(ctx, caller, file)
	if is[importer.UnmetError](err) {
		return importer.Summary{}, withKind(Invalid, err)
	}
	return summary, err
}

// ListTiming is when a previewed list would be paid, if it were submitted now.
type ListTiming struct {
	Cutoffs []ListCutoff
	// Pauses are up to ten that stop some of its payers or schedules.
	Pauses []store.Pause
}

// ListCutoff is some of a list's orders, and the first cutoff that can take them. That is zero if there is none.
type ListCutoff struct {
	importer.Due
	Cutoff time.Time
}

// TimeList goes by the clock and the pauses as they are now, however old the preview is.
func (s *Service) TimeList(ctx context.Context, caller Caller, preview importer.Preview) (ListTiming, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return ListTiming{}, err
	}
	if len(preview.Due) == 0 {
		return ListTiming{}, nil
	}
	schedules, now, err := scheduler.Load(ctx, s.pool)
	if err != nil {
		return ListTiming{}, err
	}
	var timing ListTiming
	for _, due := range preview.Due {
		next := ListCutoff{Due: due}
		if schedule, err := scheduler.Find(schedules, due.Schedule); err == nil {
			next.Cutoff = schedule.Next(slices.MaxFunc([]time.Time{now, due.From}, time.Time.Compare))
		}
		timing.Cutoffs = append(timing.Cutoffs, next)
	}
	const maxPauses = 10
	pauses, _, err := store.ListPauses(ctx, s.pool, store.PauseQuery{Payers: preview.Payers, Limit: MaxPageRows})
	for _, pause := range pauses {
		isUsed := slices.ContainsFunc(preview.Due, func(d importer.Due) bool { return d.Schedule == pause.Schedule })
		if (pause.Schedule == "" || isUsed) && len(timing.Pauses) < maxPauses {
			timing.Pauses = append(timing.Pauses, pause)
		}
	}
	return timing, err
}
