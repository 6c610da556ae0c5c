package console

import (
	"errors"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/settlebatch/internal/ops"
)

// message is a page that says why a request was not carried out. A handler may return one as its error.
type message struct {
	status int
	title  string
	text   string
}

func (m *message) Error() string { return m.text }

// refuse makes an answer that the visitor can act on.
func refuse(status int, text string) *message {
	return &message{status: status, title: "Not done", text: text}
}

func (v visit) showError(err error) {
	m := v.messageFor(err)
	v.notice = notice{}
	// This page asks the book for nothing, since the book may be what failed.
	if err := v.render(m.status, "message.html", v.newPage(m.title, m.text)); err != nil {
		http.Error(v.w, m.text, m.status)
	}
}

func (v visit) messageFor(err error) *message {
	if m, ok := errors.AsType[*message](err); ok {
		return m
	}
	switch ops.KindOf(err) {
	case ops.NeedsApproval:
		return &message{status: http.StatusAccepted, title: "Waiting for a second person", text: err.Error()}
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

// noAnswer logs a failure, whose text is not for the visitor.
func (v visit) noAnswer(err error) *message {
	v.console.Logger.ErrorContext(v.Context(), "a page failed", "route", v.Pattern, "error", err)
	return &message{
		status: http.StatusServiceUnavailable,
		title:  "No answer",
		text:   "PostgreSQL or Kafka gave no answer. It is safe to try again.",
	}
}
