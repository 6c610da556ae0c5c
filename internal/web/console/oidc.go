package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"example.com/settlebatch/internal/access/keys"
)

const (
	// challengeCookie keeps a challenge while the browser is at the identity provider.
	challengeCookie = "settlebatch_sign_in"
	challengeLife   = 10 * time.Minute
	providerTimeout = 10 * time.Second
)

// challenge has the secrets that tie the provider's answer to the browser that started the sign-in.
type challenge struct {
	// state must come back in the callback's query, and nonce in the ID token.
	state string
	nonce string
	// verifier proves to the provider that we asked for the code (PKCE).
	verifier string
}

// goToProvider starts a sign-in through the identity provider.
func (v visit) goToProvider() error {
	provider, err := v.findProvider()
	if err != nil {
		return err
	}
	c := challenge{state: rand.Text(), nonce: rand.Text(), verifier: oauth2.GenerateVerifier()}
	v.setCookie(challengeCookie, c.state+" "+c.nonce+" "+c.verifier, challengeLife)
	client := v.console.oauthClient(provider)
	return v.goTo(client.AuthCodeURL(c.state, oidc.Nonce(c.nonce), oauth2.S256ChallengeOption(c.verifier)))
}

// backFromProvider finishes the sign-in.
func (v visit) backFromProvider() error {
	provider, err := v.findProvider()
	if err != nil {
		return err
	}
	c, found := v.takeChallenge()
	if !found || c.state != v.FormValue("state") {
		return refuse(http.StatusUnauthorized, "This sign-in did not start here, or took too long. Try again.")
	}
	who, err := v.fetchIdentity(provider, c)
	if err != nil {
		return v.notSignedIn(err)
	}
	secret, err := v.ops.SignInWithProvider(v.Context(), who.person(), who.groups(v.console.OIDC.RolesClaim))
	if err != nil {
		return err
	}
	return v.enter(secret)
}

// takeChallenge reads the challenge's cookie and removes it, since it serves only once.
func (v visit) takeChallenge() (c challenge, found bool) {
	v.removeCookie(challengeCookie)
	cookie, err := v.Cookie(challengeCookie)
	if err != nil {
		return challenge{}, false
	}
	_, err = fmt.Sscan(cookie.Value, &c.state, &c.nonce, &c.verifier)
	return c, err == nil
}

func (v visit) findProvider() (*oidc.Provider, error) {
	issuer := v.console.OIDC.Issuer
	if issuer == "" {
		return nil, refuse(http.StatusNotFound, "No identity provider is set up.")
	}
	if provider := v.console.provider.Load(); provider != nil {
		return provider, nil
	}
	provider, err := oidc.NewProvider(v.providerContext(), issuer)
	if err != nil {
		return nil, v.notSignedIn(err)
	}
	v.console.provider.Store(provider)
	return provider, nil
}

// providerContext bounds each request to the identity provider.
func (v visit) providerContext() context.Context {
	return oidc.ClientContext(v.Context(), &http.Client{Timeout: providerTimeout})
}

func (c *console) oauthClient(provider *oidc.Provider) *oauth2.Config {
	return &oauth2.Config{
		ClientID:     c.OIDC.ClientID,
		ClientSecret: c.ClientSecret,
		Endpoint:     provider.Endpoint(),
		RedirectURL:  c.OIDC.RedirectURL,
		Scopes:       append([]string{oidc.ScopeOpenID, "email"}, c.OIDC.Scopes...),
	}
}

// fetchIdentity trades the callback's code for an ID token, and checks that the token answers the challenge.
func (v visit) fetchIdentity(provider *oidc.Provider, c challenge) (identity, error) {
	ctx := v.providerContext()
	client := v.console.oauthClient(provider)
	tokens, err := client.Exchange(ctx, v.FormValue("code"), oauth2.VerifierOption(c.verifier))
	if err != nil {
		return identity{}, err
	}
	signed, _ := tokens.Extra("id_token").(string) // Verify refuses one that is missing.
	token, err := provider.Verifier(&oidc.Config{ClientID: client.ClientID}).Verify(ctx, signed)
	if err != nil {
		return identity{}, err
	}
	if token.Nonce != c.nonce {
		return identity{}, fmt.Errorf("the token of %s is for another sign-in", token.Subject)
	}
	if token.Subject == "" {
		return identity{}, errors.New("the token has no subject")
	}
	person := identity{issuer: v.console.OIDC.Issuer, subject: token.Subject}
	if err := token.Claims(&person.claims); err != nil {
		return identity{}, err
	}
	return person, nil
}

func (v visit) notSignedIn(why error) error {
	v.console.Logger.WarnContext(v.Context(), "a sign-in through the identity provider failed", "error", why)
	const text = "The identity provider did not sign you in. Try again; the server's log has the cause."
	return refuse(http.StatusUnauthorized, text)
}

// identity is what the provider says of a person.
type identity struct {
	issuer  string
	subject string
	claims  map[string]any
}

// nameClaims are where providers put what a person is called. The last two are Microsoft's.
var nameClaims = []string{"email", "name", "preferred_username", "nickname", "upn", "unique_name"}

// person gives who they are, with every name that an admin may have typed as the owner of their key.
func (i identity) person() keys.Identity {
	who := keys.Identity{Issuer: i.issuer, Subject: i.subject}
	if verified, _ := i.claims["email_verified"].(bool); verified {
		who.VerifiedEmail = i.text("email")
	}
	for _, claim := range nameClaims {
		who.OtherNames = append(who.OtherNames, i.text(claim))
	}
	who.OtherNames = append(who.OtherNames, i.text("given_name")+" "+i.text("family_name"))
	return who
}

// text is empty for a claim that is missing or is not text.
func (i identity) text(claim string) string {
	text, _ := i.claims[claim].(string)
	return text
}

// groups reads a claim that may be one name or a list of them.
func (i identity) groups(claim string) []string {
	values, isList := i.claims[claim].([]any)
	if !isList {
		values = []any{i.claims[claim]}
	}
	var names []string
	for _, value := range values {
		if name, isText := value.(string); isText {
			names = append(names, name)
		}
	}
	return names
}
