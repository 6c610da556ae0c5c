package idp

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/store"
)

const (
	// maxIdentifierLength is the most characters that OpenID Connect allows a subject.
	maxIdentifierLength = 255
	// timeAfterPassword is how long the provider's own pages, such as one for consent, may take.
	timeAfterPassword = time.Minute
)

// claims are all that a token says. Its signature has been checked.
type claims map[string]any

// checkParty refuses a token that was made for another client. We may be one of several audiences only if the provider
// says that it is we who asked.
func (p *Provider) checkParty(audience []string, c claims) error {
	switch party := c["azp"]; {
	case party != nil && party != p.ClientID:
		return fmt.Errorf("the token's azp is another client, %.100q", fmt.Sprint(party))
	case party == nil && len(audience) > 1:
		return errors.New("the token has several audiences, and no azp to say which asked for it")
	default:
		return nil
	}
}

func checkIssuedAt(issuedAt time.Time) error {
	if issuedAt.IsZero() {
		return errors.New("the token has no iat")
	}
	if age := time.Since(issuedAt); age < -store.ClockTolerance || age > ChallengeLife+store.ClockTolerance {
		const text = "the token's iat, %s, is too far from now; check both clocks"
		return fmt.Errorf(text, issuedAt.UTC().Format(time.RFC3339))
	}
	return nil
}

// checkAuthTime is what enforces max_age, since the person could take that out of the address. It compares two times
// of the provider's own clock.
func (p *Provider) checkAuthTime(issuedAt time.Time, c claims) error {
	if p.MaxAge == nil {
		return nil
	}
	seconds, isNumber := c["auth_time"].(float64)
	if !isNumber {
		return errors.New("the token has no auth_time, which oidc.max_age needs")
	}
	if issuedAt.Sub(time.Unix(int64(seconds), 0)) > *p.MaxAge+timeAfterPassword {
		return errors.New("the token's auth_time is longer ago than oidc.max_age allows")
	}
	return nil
}

// isIdentifier reports whether a text of the provider's is fit to be stored and shown as somebody's name.
func isIdentifier(text string) bool {
	if strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > maxIdentifierLength {
		return false
	}
	return !strings.ContainsFunc(text, unicode.IsControl)
}

// nameClaims are where providers put what a person is called. The last two are Microsoft's.
var nameClaims = []string{"email", "name", "preferred_username", "nickname", "upn", "unique_name"}

// identity gives who they are, with every name that an admin may have typed as the owner of their key.
func (c claims) identity(issuer, subject string) keys.Identity {
	who := keys.Identity{Issuer: issuer, Subject: subject}
	if verified, _ := c["email_verified"].(bool); verified && isIdentifier(c.text("email")) {
		who.VerifiedEmail = c.text("email")
	}
	if isIdentifier(c.text("sid")) {
		who.ProviderSession = c.text("sid")
	}
	for _, claim := range nameClaims {
		who.OtherNames = append(who.OtherNames, c.text(claim))
	}
	who.OtherNames = append(who.OtherNames, c.text("given_name")+" "+c.text("family_name"))
	return who
}

// text is empty for a claim that is missing or is not text.
func (c claims) text(claim string) string {
	text, _ := c[claim].(string)
	return text
}

// groups reads a claim that may be one name or a list of them.
func (c claims) groups(claim string) []string {
	values, isList := c[claim].([]any)
	if !isList {
		values = []any{c[claim]}
	}
	var names []string
	for _, value := range values {
		if name, isText := value.(string); isText {
			names = append(names, name)
		}
	}
	return names
}
