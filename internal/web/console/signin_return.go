package console

import (
	"net/http"
	"net/url"
	"strings"

	"example.com/settlebatch/internal/access/idp"
)

// returnCookie keeps a wayBack while the browser is at the identity provider.
const returnCookie = "settlebatch_return"

// maxReturnBytes keeps that cookie within what browsers store.
const maxReturnBytes = 1200

const lateForm = "Your session had ended, so the form that you sent was not carried out."

// wayBack says where somebody was when they had to sign in.
type wayBack struct {
	// Next is an address on this site, or empty for the first page.
	Next string
	// Late is true if they had sent a form.
	Late bool
}

// sendToSignIn answers a visitor who has no session.
func (v visit) sendToSignIn() error {
	back := wayBack{Next: ownAddress(v.URL.RequestURI())}
	if v.Method == http.MethodPost {
		back = wayBack{Late: true}
		if formPage, err := url.Parse(v.Referer()); err == nil && formPage.Host == v.Host {
			back.Next = ownAddress(formPage.RequestURI())
		}
	}
	return v.goTo(withQuery("/sign-in", back.query()))
}

// ownAddress gives an address if it is a page of this site that is worth coming back to, and otherwise "".
func ownAddress(address string) string {
	u, err := url.ParseRequestURI(address)
	// A browser takes //host and /\host for another site, and skips tabs and line breaks, which don't parse.
	if err != nil || !strings.HasPrefix(address, "/") || strings.HasPrefix(u.Path, "//") ||
		strings.Contains(u.Path, `\`) || len(address) > maxReturnBytes {
		return ""
	}
	if address == "/" || strings.HasPrefix(u.Path, "/sign-") || strings.HasPrefix(u.Path, answersPath) {
		return ""
	}
	return address
}

func wayBackIn(query url.Values) wayBack {
	return wayBack{Next: ownAddress(query.Get("next")), Late: query.Get("late") != ""}
}

func (b wayBack) query() url.Values {
	query := url.Values{}
	if b.Next != "" {
		query.Set("next", b.Next)
	}
	if b.Late {
		query.Set("late", "1")
	}
	return query
}

func (v visit) rememberWayBack() {
	if query := wayBackIn(v.Form).query(); len(query) > 0 {
		v.setCookie(returnCookie, query.Encode(), idp.ChallengeLife)
	}
}

// takeWayBack reads what rememberWayBack stored, and removes it.
func (v visit) takeWayBack() wayBack {
	cookie, err := v.Cookie(returnCookie)
	if err != nil {
		return wayBack{}
	}
	v.removeCookie(returnCookie)
	query, _ := url.ParseQuery(cookie.Value) // What can't be read leads to the first page.
	return wayBackIn(query)
}
