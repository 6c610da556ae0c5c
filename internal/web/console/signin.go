package console

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
)

var signInRoutes = []route{
	{"GET /sign-in", public, visit.signInForm},
	{"POST /sign-in", public, visit.signInWithKey},
	{"GET /sign-in/link", public, visit.signInWithLink},
	{"GET /sign-in/oidc", public, visit.goToProvider},
	{"GET /sign-in/oidc/callback", public, visit.backFromProvider},
	{logoutPattern, public, visit.providerSignsOut},
	{"POST /sign-out", public, visit.signOut},
}

const sessionCookie = "settlebatch_session"

type signInPage struct {
	// ProviderLink is empty unless an identity provider is set up.
	ProviderLink string
	wayBack
}

// keyRefusals are the reasons for which a key can be refused, by the word that stands for each in an address.
var keyRefusals = map[string]*message{
	"unknown": refuse(http.StatusUnauthorized, "That key is unknown, expired or revoked."),
	"role": refuse(http.StatusForbidden, "The console shows every payer, so it takes the key of an operator, "+
		"auditor or admin that is not limited to some."),
}

func (v visit) signInForm() error {
	return v.showSignIn(wayBackIn(v.Form), keyRefusals[v.FormValue("refused")])
}

// showSignIn takes the reason for which a sign-in has just failed, or nil.
func (v visit) showSignIn(back wayBack, failure *message) error {
	data := signInPage{wayBack: back}
	if v.console.Provider != nil {
		data.ProviderLink = withQuery("/sign-in/oidc", back.query())
	}
	if failure != nil {
		v = v.withNotice(failure.status, failure.text)
	} else if back.Late {
		v = v.withNotice(http.StatusOK, lateForm)
	}
	return v.render(v.status, "sign-in.html", v.newPage("Sign in", data))
}

func (v visit) signInWithKey() error {
	secret, err := v.ops.SignInWithKey(v.Context(), v.PostFormValue("key"))
	switch {
	case err == nil:
		return v.enter(secret, wayBackIn(v.Form))
	case ops.KindOf(err) == ops.UnknownKey:
		return v.refuseKey("unknown")
	case ops.KindOf(err) == ops.Forbidden:
		return v.refuseKey("role")
	default:
		return err
	}
}

// refuseKey redirects our own form, so that Back doesn't ask to send the key again.
func (v visit) refuseKey(why string) error {
	back := wayBackIn(v.Form)
	if !v.PostForm.Has(onceField) {
		return v.showSignIn(back, keyRefusals[why])
	}
	query := back.query()
	query.Set("refused", why)
	return v.goTo(withQuery("/sign-in", query))
}

func (v visit) signInWithLink() error {
	secret, err := v.ops.SignInWithLink(v.Context(), v.FormValue("token"))
	if ops.KindOf(err) == ops.UnknownKey {
		return v.showSignIn(wayBack{}, refuse(http.StatusUnauthorized, "That link is unknown or has expired."))
	}
	if err != nil {
		return err
	}
	return v.enter(secret, wayBack{})
}

// enter gives the browser the secret of its new session, and sends it back to where it was. The session that the
// browser had before ends, since its owner could no longer sign out of it.
func (v visit) enter(secret string, back wayBack) (err error) {
	if err := v.endOwnSession(); err != nil {
		return err
	}
	v.setCookie(sessionCookie, secret, keys.SessionLength)
	next := cmp.Or(back.Next, "/")
	if !back.Late {
		return v.goTo(next)
	}
	if v.items, err = v.ops.SessionItems(secret); err != nil {
		return err
	}
	return v.goWithNotice(next, notice{Text: lateForm + " Send it again if you still want to.", Tone: "warn"})
}

func (v visit) signOut() error {
	if err := v.endOwnSession(); err != nil {
		return err
	}
	v.removeCookie(sessionCookie)
	return v.goTo("/sign-in")
}

func (v visit) endOwnSession() error {
	if cookie, err := v.Cookie(sessionCookie); err == nil {
		return v.ops.SignOut(v.Context(), cookie.Value)
	}
	return nil
}

// setCookie sets a cookie that ends a second before its life is over.
func (v visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name:     name,
		Value:    value,
		Path:     "/",
		MaxAge:   int(life.Seconds()) - 1,
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   v.cameByHTTPS(),
	})
}

// cameByHTTPS reports whether the browser used TLS, to us or to a proxy.
func (v visit) cameByHTTPS() bool {
	// Each proxy of a chain may add its own word. The first is the browser's.
	protocol, _, _ := strings.Cut(v.Header.Get("X-Forwarded-Proto"), ",")
	if v.TLS != nil || strings.EqualFold(strings.TrimSpace(protocol), "https") {
		return true
	}
	// A proxy may fail to say so, but the settings know the console's public address.
	provider := v.console.Provider
	return provider != nil && strings.HasPrefix(provider.RedirectURL, "https://"+v.Host+"/")
}

// removeCookie sets a cookie whose MaxAge is below zero, which tells the browser to drop it.
func (v visit) removeCookie(name string) { v.setCookie(name, "", 0) }
