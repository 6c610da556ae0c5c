package idp

import (
	"context"
	"errors"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/store"
)

// ReadLogout checks a logout token, by which the provider says that a session there has ended. It returns which of our
// sessions end with it: those that came from that session, or all of the person's if the token names none.
func (p *Provider) ReadLogout(ctx context.Context, signed string) (keys.SessionFilter, error) {
	d, err := p.discover(ctx)
	if err != nil {
		return keys.SessionFilter{}, err
	}
	token, err := d.verifier.VerifyLogout(ctx, signed)
	if err != nil {
		return keys.SessionFilter{}, err
	}
	var all claims
	if err := token.Claims(&all); err != nil {
		return keys.SessionFilter{}, err
	}
	if err := errors.Join(p.checkParty(token.Audience, all), checkIssuedAt(token.IssuedAt)); err != nil {
		return keys.SessionFilter{}, err
	}
	switch {
	case isIdentifier(token.SessionID):
		return keys.SessionFilter{Issuer: p.Issuer, ProviderSession: token.SessionID}, nil
	case isIdentifier(token.Subject):
		who := keys.Identity{Issuer: p.Issuer, Subject: token.Subject}
		// A token that is sent again can't end a session that began well after it.
		startedBy := token.IssuedAt.Add(store.ClockTolerance)
		return keys.SessionFilter{Of: []keys.Match{{Person: who.Person()}}, StartedBy: &startedBy}, nil
	default:
		return keys.SessionFilter{}, errors.New("the token's sid and sub are not text of up to 255 characters")
	}
}
