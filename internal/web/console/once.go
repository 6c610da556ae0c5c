package console

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"time"

	"example.com/settlebatch/internal/access/keys"
)

// A form is carried out once, however often the browser sends it.
//
// Each form has a token of its own. The first request with that token and those fields claims them in the book, runs
// the handler and stores its answer. Any other waits for that answer, and gives it too. An answer that is a page is
// shown at an address of its own, so the browser's history never holds a POST, and Back and Reload send nothing.

const (
	onceField   = "once"
	answersPath = "/answers/"
	// answerPoll is how often a repeat looks for the first request's answer.
	answerPoll = 50 * time.Millisecond
	// answerPatience is how long it does so.
	answerPatience = time.Minute
)

// onceInput is the template function "once". Every form that is posted from a session needs it.
func onceInput() template.HTML {
	return template.HTML(`<input type="hidden" name="` + onceField + `" value="` + rand.Text() + `">`)
}

// answer is what a handler wrote. It is an http.ResponseWriter.
type answer struct {
	Status  int
	Headers http.Header
	Body    []byte
}

func (a *answer) Header() http.Header { return a.Headers }

func (a *answer) WriteHeader(status int) { a.Status = status }

func (a *answer) Write(body []byte) (int, error) {
	a.Body = append(a.Body, body...)
	return len(body), nil
}

func (a *answer) sendTo(w http.ResponseWriter) {
	maps.Copy(w.Header(), a.Headers)
	w.WriteHeader(a.Status)
	_, _ = w.Write(a.Body) // Only a browser that has gone can fail this.
}

// sendsForm is true of a form from one of our pages. A program that posts without a token gets its answer directly.
func (v visit) sendsForm() bool {
	return v.Method == http.MethodPost && v.caller.Name() != "" && v.PostForm.Has(onceField)
}

// carryOutOnce answers a form.
func (v visit) carryOutOnce(handle handler) error {
	form := v.formDigest()
	// If the first request is refused, it gives up its claim, and a repeat is judged afresh.
	for range 2 {
		claimed, err := v.items.Claim(v.Context(), form)
		if err != nil {
			return err
		}
		if claimed {
			v.carryOut(form, handle).sendTo(v.w)
			return nil
		}
		first, err := v.awaitAnswer(form)
		if err == nil {
			first.sendTo(v.w)
		}
		if !errors.Is(err, keys.ErrNoItem) {
			return err
		}
	}
	return errOutcomeUnknown
}

var errOutcomeUnknown = &message{
	status: http.StatusConflict,
	title:  "Sent already",
	text: "This form was sent before, and has had no answer yet. It was not carried out again. " +
		"Open its page afresh to see whether it was done.",
}

// formDigest is the same for two requests only if their address, token, fields and files are.
func (v visit) formDigest() string {
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%q %q", v.URL.RequestURI(), v.PostForm.Encode()) // A hash takes every write.
	for _, field := range slices.Sorted(maps.Keys(v.files)) {
		for _, file := range v.files[field] {
			_, _ = fmt.Fprintf(digest, " %q %q %x", field, file.Name, sha256.Sum256(file.Content))
		}
	}
	return fmt.Sprintf("form/%x", digest.Sum(nil))
}

// carryOut runs the handler of a form that has been claimed, and gives what to send the browser.
func (v visit) carryOut(form string, handle handler) *answer {
	given := v.record(handle)
	if v.Context().Err() != nil {
		return given // There is no time to store anything. The claim stays, since the change may have been made.
	}
	reply, err := v.atItsOwnAddress(given)
	isRefusal := given.Status >= http.StatusBadRequest && given.Status < http.StatusInternalServerError
	if err == nil && isRefusal {
		err = v.items.Drop(v.Context(), form) // Nothing was done, so it may be tried again.
	} else if err == nil {
		err = v.keep(form, reply)
	}
	if err != nil {
		// The visitor still has to hear what happened. The claim stays, and keeps a repeat from being carried out.
		v.console.Logger.ErrorContext(v.Context(), "a form's answer was not stored", "route", v.Pattern, "error", err)
		return given
	}
	return reply
}

func (v visit) record(handle handler) *answer {
	recorded := &answer{Status: http.StatusOK, Headers: http.Header{}}
	v.w = recorded
	if err := handle(v); err != nil {
		v.showError(err)
	}
	return recorded
}

// atItsOwnAddress stores an answer that is a page, and gives a redirect to it.
func (v visit) atItsOwnAddress(given *answer) (*answer, error) {
	if given.Status == http.StatusSeeOther {
		return given, nil
	}
	id := rand.Text()
	redirect := &answer{Status: http.StatusSeeOther, Headers: http.Header{"Location": {answersPath + id}}}
	return redirect, v.keep("answer/"+id, given)
}

func (v visit) awaitAnswer(form string) (*answer, error) {
	poll := time.NewTicker(answerPoll)
	defer poll.Stop()
	tooLong := time.After(answerPatience)
	for {
		var first answer
		err := v.kept(form, &first)
		if !errors.Is(err, keys.ErrNotFilled) {
			return &first, err
		}
		select {
		case <-poll.C:
		case <-tooLong:
			return nil, errOutcomeUnknown
		}
	}
}

func (v visit) storedAnswer() error {
	var stored answer
	err := v.kept("answer/"+v.PathValue("id"), &stored)
	if errors.Is(err, keys.ErrNoItem) {
		return &message{
			status: http.StatusNotFound,
			title:  "No longer here",
			text:   "This was the answer to a form, and it was kept only for the session that sent it.",
		}
	}
	if err != nil {
		return err
	}
	stored.sendTo(v.w)
	return nil
}
