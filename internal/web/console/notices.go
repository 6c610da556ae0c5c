package console

import (
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"example.com/settlebatch/internal/ops"
)

const (
	doneCookie = "settlebatch_done"
	// maxDoneBytes keeps the cookie within what browsers store.
	maxDoneBytes = 2000
)

// notice stands above a page, and says what became of the form that led to it.
type notice struct {
	Text string
	// Tone is "good" if the form was carried out, and "warn" if not.
	Tone string
}

// withNotice gives a visit whose page says why a form was not carried out.
func (v visit) withNotice(status int, text string) visit {
	v.status = status
	v.notice = notice{Text: text, Tone: "warn"}
	return v
}

// showAgain answers a form that failed. If the visitor can put it right, they get the form's page under the reason,
// and its template can fill in what they typed with Typed. Any other error is returned.
func (v visit) showAgain(err error, formPage handler) error {
	_, isOurs := err.(*message) //nolint:errorlint // A message is never wrapped.
	kind := ops.KindOf(err)
	if !isOurs && kind != ops.Invalid && kind != ops.BadFile && kind != ops.Refused {
		return err
	}
	m := v.messageFor(err)
	return formPage(v.withNotice(m.status, "Nothing was done. "+sentence(m.text)))
}

// done answers a form that was carried out. The page at path shows the text, once.
func (v visit) done(path, text string) error {
	if len(text) > maxDoneBytes {
		text = strings.ToValidUTF8(text[:maxDoneBytes], "") + "…"
	}
	sealed := v.items.Seal(doneCookie, []byte(text))
	v.setCookie(doneCookie, base64.RawURLEncoding.EncodeToString(sealed), time.Minute)
	return v.goTo(path)
}

// takeDone gives the notice that done left, if any. One that another session left can't be opened, and is dropped.
func (v visit) takeDone() notice {
	cookie, err := v.Cookie(doneCookie)
	if err != nil || v.Method != http.MethodGet {
		return notice{}
	}
	v.removeCookie(doneCookie)
	sealed, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil {
		return notice{}
	}
	text, err := v.items.Open(doneCookie, sealed)
	if err != nil {
		return notice{}
	}
	return notice{Text: string(text), Tone: "good"}
}
