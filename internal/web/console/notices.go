package console

import (
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"example.com/settlebatch/internal/ops"
)

const (
	noticeCookie = "settlebatch_notice"
	// maxNoticeBytes keeps the cookie within what browsers store.
	maxNoticeBytes = 2000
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
	return v.goWithNotice(path, notice{Text: text, Tone: "good"})
}

func (v visit) goWithNotice(path string, n notice) error {
	if len(n.Text) > maxNoticeBytes {
		n.Text = strings.ToValidUTF8(n.Text[:maxNoticeBytes], "") + "…"
	}
	sealed := v.items.Seal(noticeCookie, []byte(n.Tone+" "+n.Text))
	v.setCookie(noticeCookie, base64.RawURLEncoding.EncodeToString(sealed), time.Minute)
	return v.goTo(path)
}

// takeNotice gives what goWithNotice left, if any. One that another session left can't be opened, and is dropped.
func (v visit) takeNotice() notice {
	cookie, err := v.Cookie(noticeCookie)
	if err != nil || v.Method != http.MethodGet {
		return notice{}
	}
	v.removeCookie(noticeCookie)
	sealed, err := base64.RawURLEncoding.DecodeString(cookie.Value)
	if err != nil {
		return notice{}
	}
	opened, err := v.items.Open(noticeCookie, sealed)
	if err != nil {
		return notice{}
	}
	tone, text, _ := strings.Cut(string(opened), " ")
	return notice{Text: text, Tone: tone}
}
