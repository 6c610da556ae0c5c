package idp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"example.com/settlebatch/internal/access/keys"
)

// ChallengeLife is how long a person has to sign in at the provider.
const ChallengeLife = 10 * time.Minute

// Challenge has the secrets that tie the provider's answer to the browser that started the sign-in.
type Challenge struct {
	// State must come back in the callback's query, and Nonce in the ID token.
	State string
	Nonce string
	// Verifier proves to the provider that we asked for the code (PKCE).
	Verifier string
}

// ErrNotStartedHere is an answer to another challenge than the browser's.
var ErrNotStartedHere = errors.New("the answer's state is not the browser's")

// RefusedError is the provider's own no. Its texts are the provider's, and may be anything.
type RefusedError struct{ Code, Description string }

func (e *RefusedError) Error() string {
	return fmt.Sprintf("the provider answered %.60q: %.300q", e.Code, e.Description)
}

// SignIn is somebody whom the provider has vouched for.
type SignIn struct {
	Who keys.Identity
	// Groups are the values of the claim that gives their role.
	Groups []string
}

// Begin returns the address to send the browser to, and the challenge that the browser must keep meanwhile.
func (p *Provider) Begin(ctx context.Context) (string, Challenge, error) {
	d, err := p.discover(ctx)
	if err != nil {
		return "", Challenge{}, err
	}
	c := Challenge{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	options := []oauth2.AuthCodeOption{oidc.Nonce(c.Nonce), oauth2.S256ChallengeOption(c.Verifier)}
	if p.MaxAge != nil {
		seconds := int(p.MaxAge.Seconds())
		options = append(options, oauth2.SetAuthURLParam("max_age", strconv.Itoa(seconds)))
		if seconds == 0 {
			// It means the same, but some providers take a max_age of 0 for none.
			options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
		}
	}
	return p.oauthClient(d).AuthCodeURL(c.State, options...), c, nil
}

// Finish checks the query that the browser came back with, and trades its code for an ID token.
func (p *Provider) Finish(ctx context.Context, c Challenge, answer url.Values) (SignIn, error) {
	if c.State == "" || answer.Get("state") != c.State {
		return SignIn{}, ErrNotStartedHere
	}
	if answer.Has("iss") && answer.Get("iss") != p.Issuer {
		return SignIn{}, fmt.Errorf("the answer is from another issuer, %.200q", answer.Get("iss"))
	}
	if answer.Has("error") {
		return SignIn{}, &RefusedError{Code: answer.Get("error"), Description: answer.Get("error_description")}
	}
	d, err := p.discover(ctx)
	switch {
	case err != nil:
		return SignIn{}, err
	case d.NamesItself && !answer.Has("iss"):
		return SignIn{}, errors.New("the answer has no iss, though the provider says that it always gives one")
	case answer.Get("code") == "":
		return SignIn{}, errors.New("the answer has no code")
	}

	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := p.oauthClient(d).Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(c.Verifier))
	if err != nil {
		return SignIn{}, fmt.Errorf("trade the code for a token: %w", err)
	}
	signed, _ := tokens.Extra("id_token").(string) // Verify refuses one that is missing.
	token, err := d.verifier.Verify(ctx, signed)
	if err != nil {
		return SignIn{}, err
	}
	return p.readIDToken(token, c)
}

// readIDToken makes the checks that the library leaves to us.
func (p *Provider) readIDToken(token *oidc.IDToken, c Challenge) (SignIn, error) {
	var all claims
	if err := token.Claims(&all); err != nil {
		return SignIn{}, err
	}
	if token.Nonce != c.Nonce {
		return SignIn{}, errors.New("the token's nonce is that of another sign-in")
	}
	if !isIdentifier(token.Subject) {
		return SignIn{}, errors.New("the token has no sub, or one that is not text of up to 255 characters")
	}
	err := errors.Join(
		p.checkParty(token.Audience, all),
		checkIssuedAt(token.IssuedAt),
		p.checkAuthTime(token.IssuedAt, all),
	)
	if err != nil {
		return SignIn{}, err
	}
	return SignIn{Who: all.identity(p.Issuer, token.Subject), Groups: all.groups(p.RolesClaim)}, nil
}
