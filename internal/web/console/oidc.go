package console

import (
	"errors"
	"fmt"
	"net/http"

	"example.com/settlebatch/internal/access/idp"
	"example.com/settlebatch/internal/ops"
)

// challengeCookie keeps a challenge while the browser is at the identity provider.
const challengeCookie = "settlebatch_sign_in"

// logoutPattern is the one route that the provider calls itself.
const logoutPattern = "POST /sign-in/oidc/logout"

var errNoProvider = refuse(http.StatusNotFound, "No identity provider is set up.")

// goToProvider starts a sign-in through the identity provider.
func (v visit) goToProvider() error {
	if v.console.Provider == nil {
		return errNoProvider
	}
	address, c, err := v.console.Provider.Begin(v.Context())
	if err != nil {
		return v.showSignIn(wayBackIn(v.Form), v.notSignedIn(err))
	}
	v.rememberWayBack()
	v.setCookie(challengeCookie, c.State+" "+c.Nonce+" "+c.Verifier, idp.ChallengeLife)
	return v.goTo(address)
}

// backFromProvider finishes the sign-in.
func (v visit) backFromProvider() error {
	if v.console.Provider == nil {
		return errNoProvider
	}
	// The address has the code, which must not be passed on to whatever the browser loads next.
	v.w.Header().Set("Referrer-Policy", "no-referrer")
	back := v.takeWayBack()
	signIn, err := v.console.Provider.Finish(v.Context(), v.takeChallenge(), v.URL.Query())
	if err != nil {
		return v.showSignIn(back, v.notSignedIn(err))
	}
	secret, err := v.ops.SignInWithProvider(v.Context(), signIn.Who, signIn.Groups)
	if ops.KindOf(err) == ops.Forbidden {
		v.console.Logger.WarnContext(v.Context(), "somebody with none of the groups was refused the console",
			"person", signIn.Who.Person(), "claim", v.console.Provider.RolesClaim, "groups", len(signIn.Groups))
		return v.showSignIn(back, v.messageFor(err))
	}
	if err != nil {
		return err
	}
	return v.enter(secret, back)
}

// takeChallenge reads the challenge's cookie and removes it, since it serves only once. Without one it returns the zero
// challenge, which no answer meets.
func (v visit) takeChallenge() (c idp.Challenge) {
	v.removeCookie(challengeCookie)
	cookie, err := v.Cookie(challengeCookie)
	if err != nil {
		return idp.Challenge{}
	}
	if _, err := fmt.Sscan(cookie.Value, &c.State, &c.Nonce, &c.Verifier); err != nil {
		return idp.Challenge{}
	}
	return c
}

// notSignedIn logs the cause. The page has only words of ours, never the provider's.
func (v visit) notSignedIn(why error) *message {
	if errors.Is(why, idp.ErrNotStartedHere) {
		return refuse(http.StatusUnauthorized, "This sign-in did not start here, or took too long. Try again.")
	}
	v.console.Logger.WarnContext(v.Context(), "a sign-in through the identity provider failed", "error", idp.Brief(why))
	if refusal, ok := errors.AsType[*idp.RefusedError](why); ok && refusal.Code == "access_denied" {
		return refuse(http.StatusUnauthorized, "The identity provider denied the sign-in, or you cancelled it there "+
			"(access_denied). Try again, or ask whoever manages your account.")
	}
	const text = "The identity provider did not sign you in. Try again; the server's log has the cause."
	return refuse(http.StatusUnauthorized, text)
}

// providerSignsOut is back-channel logout. The provider's signature stands in for a session.
func (v visit) providerSignsOut() error {
	if v.console.Provider == nil {
		return errNoProvider
	}
	sessions, err := v.console.Provider.ReadLogout(v.Context(), v.PostFormValue("logout_token"))
	if err != nil {
		v.console.Logger.WarnContext(v.Context(), "a logout token was refused", "error", idp.Brief(err))
		return refuse(http.StatusBadRequest, "The logout token was refused. The server's log has the cause.")
	}
	return v.ops.SignOutByProvider(v.Context(), sessions)
}
