package console

import (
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
	// HasProvider is true if an identity provider is set up.
	HasProvider bool
}

func (v visit) signInForm() error {
	data := signInPage{HasProvider: v.console.Provider != nil}
	return v.render(http.StatusOK, "sign-in.html", v.newPage("Sign in", data))
}

func (v visit) signInWithKey() error {
	secret, err := v.ops.SignInWithKey(v.Context(), v.PostFormValue("key"))
	if ops.KindOf(err) == ops.UnknownKey {
		return refuse(http.StatusUnauthorized, "That key is unknown, expired or revoked.")
	}
	if err != nil {
		return err
	}
	return v.enter(secret)
}

func (v visit) signInWithLink() error {
	secret, err := v.ops.SignInWithLink(v.Context(), v.FormValue("token"))
	if ops.KindOf(err) == ops.UnknownKey {
		return refuse(http.StatusUnauthorized, "That link is unknown or has expired.")
	}
	if err != nil {
		return err
	}
	return v.enter(secret)
}

// enter gives the browser the secret of its new session, and sends it to the first page. The session that the browser
// had before ends, since its owner could no longer sign out of it.
func (v visit) enter(secret string) error {
	if err := v.endOwnSession(); err != nil {
		return err
	}
	v.setCookie(sessionCookie, secret, keys.SessionLength)
	return v.goTo("/")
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
