package console

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/intake/importer"
	"example.com/settlebatch/internal/ops"
)

// A list is read when it is uploaded, and again after each choice. That can take seconds, so each reading is kept for
// the session as a draft with an address of its own. Its page only shows it, and Back leads to the reading before.

var payRoutes = []route{
	{"GET /pay", keys.Operate, visit.payStart},
	{"POST /pay", keys.Operate, visit.payUpload},
	{"GET /pay/sample.csv", keys.Operate, visit.paySample},
	{"GET /pay/{id}", keys.Operate, withPayDraft(visit.showPayDraft)},
	{"GET /pay/{id}/rows.csv", keys.Operate, withPayDraft(visit.payValidRows)},
	{"GET /pay/{id}/invalid.csv", keys.Operate, withPayDraft(visit.payInvalidRows)},
	{"POST /pay/{id}/answer", keys.Operate, withPayDraft(visit.payAnswer)},
	{"POST /pay/{id}/columns", keys.Operate, withPayDraft(visit.payColumns)},
	{"POST /pay/{id}/submit", keys.Operate, withPayDraft(visit.paySubmit)},
}

// payDraft is one reading of an uploaded list.
type payDraft struct {
	ID, Upload, FileName string
	Options              orderfile.Options
	ops.ListPreview
	ReadAt time.Time
	// SubmittedAs is the run, once this draft has become one.
	SubmittedAs string
}

func (d payDraft) Path() string { return "/pay/" + d.ID }

var errPayDraftGone = &message{
	status: http.StatusNotFound,
	title:  "No longer here",
	text: "A list that is being prepared is kept only for the session that uploaded it. Upload the file again. " +
		"If it was submitted, its preview will say so.",
}

func withPayDraft(handle func(visit, payDraft) error) handler {
	return func(v visit) error {
		var draft payDraft
		err := v.kept("draft/"+v.PathValue("id"), &draft)
		if errors.Is(err, keys.ErrNoItem) {
			return errPayDraftGone
		}
		if err != nil {
			return err
		}
		return handle(v, draft)
	}
}

func (v visit) payStart() error {
	return v.show("pay.html", "Pay a list", struct{ MaxMiB, MaxRows int }{maxUploadBytes >> 20, ops.MaxListRows})
}

// paySampleFile names no payer, so that it can't be paid by accident.
const paySampleFile = `Payment ID,Payee,Payee IBAN,Amount,Currency,Reference,Settle on
INV-1041,Müller & Söhne,DE75512108001245126199,1250.00,EUR,Invoice 1041,
INV-77,Café du Port,FR1420041010050500013M02606,310.45,EUR,Invoice 77,
`

func (v visit) paySample() error {
	v.sendFile("sample-payments.csv", csvType, bytes.NewBufferString(payByteOrderMark+paySampleFile))
	return nil
}

func (v visit) payUpload() error {
	upload, err := v.keepUpload("file")
	if err != nil {
		return v.showAgain(err, visit.payStart)
	}
	draft, err := v.newPayDraft(upload, v.files["file"][0], orderfile.Options{})
	if err != nil {
		return v.showAgain(err, visit.payStart)
	}
	return v.goTo(draft.Path())
}

// newPayDraft reads a list, and keeps what came of that.
func (v visit) newPayDraft(upload string, file uploadedFile, options orderfile.Options) (payDraft, error) {
	draft := payDraft{ID: rand.Text(), Upload: upload, FileName: file.Name, Options: options, ReadAt: time.Now()}
	rows := newPayRows()
	list := ops.List{Name: file.Name, Content: file.Content, Options: options}
	var err error
	if draft.ListPreview, err = v.ops.PreviewList(v.Context(), v.caller, list, rows); err != nil {
		return draft, err
	}
	if draft.Preview != nil {
		if err := rows.keep(v, draft); err != nil {
			return draft, err
		}
	}
	return draft, v.keep("draft/"+draft.ID, draft)
}

// withPayFile gives the draft's file to work on. That takes as much memory as its upload did, and so one of the slots.
func (v visit) withPayFile(draft payDraft, work func(uploadedFile) error) error {
	release, err := v.takeUploadSlot()
	if err != nil {
		return err
	}
	defer release()
	files, err := v.keptUpload(draft.Upload)
	if err != nil {
		return err
	}
	return work(files[0])
}

// readPayAgain leads to a new draft of the same file.
func (v visit) readPayAgain(draft payDraft, options orderfile.Options) error {
	return v.withPayFile(draft, func(file uploadedFile) error {
		next, err := v.newPayDraft(draft.Upload, file, options)
		if err != nil {
			return err
		}
		return v.goTo(next.Path())
	})
}

func (v visit) paySubmit(draft payDraft) error {
	samePage := func(v visit) error { return v.showPayDraft(draft) }
	submission, err := v.paySubmission(draft)
	if err != nil {
		return v.showAgain(err, samePage)
	}
	return v.withPayFile(draft, func(file uploadedFile) error {
		list := ops.List{Name: file.Name, Content: file.Content, Options: draft.Options}
		summary, err := v.ops.SubmitList(v.Context(), v.caller, list, submission)
		if kind := ops.KindOf(err); kind == ops.Refused || kind == ops.BadFile {
			return v.showPayAfresh(draft, file, err)
		}
		if err != nil {
			return v.showAgain(err, samePage)
		}
		draft.SubmittedAs = summary.Run
		if err := v.keep("draft/"+draft.ID, draft); err != nil {
			// The visitor has to hear that the run is stored. To submit this draft again would be refused all the same.
			v.console.Logger.ErrorContext(v.Context(), "a list was not marked as submitted", "error", err)
		}
		return v.done("/runs/"+summary.Run, paySubmitted(summary))
	})
}

// paySubmission reads the form. The draft's address stands for its version, since a draft's preview never changes.
func (v visit) paySubmission(draft payDraft) (ops.ListSubmission, error) {
	if draft.Preview == nil || draft.Preview.New == 0 {
		return ops.ListSubmission{}, refuse(http.StatusUnprocessableEntity, "This list has nothing to submit.")
	}
	hold := v.PostFormValue("hold")
	if hold != "yes" && hold != "no" {
		return ops.ListSubmission{}, refuse(http.StatusUnprocessableEntity, "Choose whether to pay or to hold the run.")
	}
	expected := importer.Expectation{
		Version:  draft.Preview.Version,
		PayAgain: v.PostForm.Has("pay_again"),
		Orders:   v.PostFormValue("control_count"),
		Totals:   map[string]string{},
	}
	for _, total := range draft.Preview.Totals.List() {
		expected.Totals[total.Currency] = v.PostFormValue("control_" + total.Currency)
	}
	skipInvalid := v.PostForm.Has("skip_invalid")
	return ops.ListSubmission{Expectation: expected, Hold: hold == "yes", SkipInvalid: skipInvalid}, nil
}

// showPayAfresh answers a submission that the book has refused.
func (v visit) showPayAfresh(stale payDraft, file uploadedFile, refusal error) error {
	fresh, err := v.newPayDraft(stale.Upload, file, stale.Options)
	if err != nil {
		return err
	}
	text := "Nothing was stored. " + sentence(refusal.Error()) + " Here is the list as it stands."
	v.Form = nil // What was ticked was for another preview.
	return v.withNotice(http.StatusConflict, text).showPayDraft(fresh)
}

func paySubmitted(s importer.Summary) string {
	said := []string{fmt.Sprintf("Submitted %s, %s in all.", render.Count(s.New, "order", "orders"), s.Totals)}
	if s.Held > 0 {
		said = append(said, render.Count(s.Held, "is", "are")+" held, and will not be paid until released.")
	}
	if s.Duplicates > 0 {
		said = append(said, render.Count(s.Duplicates, "row repeats", "rows repeat")+
			" an earlier order, and will not be paid twice.")
	}
	if s.Invalid > 0 {
		said = append(said, render.Count(s.Invalid, "invalid row was", "invalid rows were")+" left out.")
	}
	return strings.Join(said, " ")
}
