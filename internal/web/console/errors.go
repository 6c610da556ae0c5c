package console

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/infra/requestid"
	"example.com/settlebatch/internal/ops"
)

// message is a page that says why a request was not carried out. A handler may return one as its error.
type message struct {
	status int
	title  string
	text   string
	// onward, if it has a label, is where the visitor should go next.
	onward menuLink
}

type messagePage struct {
	Text   string
	Onward menuLink
}

func (m *message) Error() string { return m.text }

// refuse makes an answer that the visitor can act on.
func refuse(status int, text string) *message {
	return &message{status: status, title: "Not done", text: text}
}

func (v visit) showError(err error) {
	if errors.Is(err, errNoSession) {
		_ = v.sendToSignIn() // A redirect can't fail.
		return
	}
	m := v.messageFor(err)
	data := messagePage{Text: m.text, Onward: m.onward}
	if data.Onward.Label == "" {
		data.Onward = v.pageBefore()
	}
	// This page asks the book for nothing, since the book may be what failed.
	v.notice = notice{}
	if err := v.render(m.status, "message.html", v.newPage(m.title, data)); err != nil {
		http.Error(v.w, m.text, m.status)
	}
}

// pageBefore leads back to the page that a form was sent from, and otherwise to the first page.
func (v visit) pageBefore() menuLink {
	before, err := url.Parse(v.Referer())
	if v.Method == http.MethodPost && err == nil && before.Host == v.Host && ownAddress(before.RequestURI()) != "" {
		return menuLink{Label: "Go back to the form’s page", Path: before.RequestURI()}
	}
	return menuLink{Label: "Go to the first page", Path: "/"}
}

// noSuchPage answers an unknown address. Somebody who is signed in keeps the menu.
func (v visit) noSuchPage() error {
	if err := v.identify(keys.Inspect); err != nil && !errors.Is(err, errNoSession) {
		return err
	}
	v.showError(&message{
		status: http.StatusNotFound,
		title:  "No such page",
		text:   "The console has no page at this address. Check it for a slip.",
	})
	return nil
}

func (v visit) messageFor(err error) *message {
	if m, ok := errors.AsType[*message](err); ok {
		return m
	}
	switch ops.KindOf(err) {
	case ops.NeedsApproval:
		return waitingMessage(err)
	case ops.Refused:
		return refuse(http.StatusConflict, err.Error())
	case ops.NotFound:
		return &message{status: http.StatusNotFound, title: "Not found", text: err.Error()}
	case ops.Invalid, ops.BadFile:
		return &message{status: http.StatusUnprocessableEntity, title: "Not understood", text: err.Error()}
	case ops.Forbidden:
		return refuse(http.StatusForbidden, sentence(err.Error()))
	case ops.Busy, ops.TooMany:
		return refuse(http.StatusServiceUnavailable, sentence(err.Error()))
	case ops.UnknownKey:
		return refuse(http.StatusUnauthorized, sentence(err.Error()))
	default:
		return v.noAnswer(err)
	}
}

// sentence gives one of package ops' phrases a capital and a full stop.
func sentence(phrase string) string {
	first, size := utf8.DecodeRuneInString(phrase)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(phrase[size:], ".") + "."
}

func waitingMessage(err error) *message {
	m := &message{
		status: http.StatusAccepted,
		title:  "Waiting for a second person",
		text:   "Your request is on record. Nothing is done until a second person approves it, within 24 hours.",
		onward: menuLink{Label: "See the requests", Path: "/approvals"},
	}
	if pending, ok := errors.AsType[*approval.PendingError](err); ok {
		m.onward = menuLink{Label: "See the request", Path: "/approvals/" + url.PathEscape(pending.ID)}
	}
	return m
}

// noAnswer logs a failure, whose text is not for the visitor.
func (v visit) noAnswer(err error) *message {
	v.console.Logger.ErrorContext(v.Context(), "a page failed", "route", v.Pattern, "error", err)
	if !v.ops.PostgresAnswers(v.Context()) {
		return v.postgresMessage()
	}
	text := "settlebatch could not finish this. "
	if v.Method == http.MethodPost {
		text += "Look at whether your form was carried out before you send it again. "
	}
	text += "If it happens again, give a platform engineer this id, under which the log has the cause: "
	return &message{
		status: http.StatusServiceUnavailable,
		title:  "No answer",
		text:   text + requestid.Of(v.Context()),
	}
}

func (v visit) postgresMessage() *message {
	text := "PostgreSQL, which keeps the book, gives no answer. Tell a platform engineer, "
	if v.Method == http.MethodPost {
		text += "and once it is back, look at whether your form was carried out before you send it again."
	} else {
		text += "and reload this page in a moment."
	}
	return &message{status: http.StatusServiceUnavailable, title: "No answer from PostgreSQL", text: text}
}
