package config

import (
	"time"

	"example.com/settlebatch/internal/access/idp"
	"example.com/settlebatch/internal/infra/secure"
)

// OIDC signs people in to the console. Each role lists the values of the claim that give it.
type OIDC struct {
	Issuer      string
	ClientID    string
	RedirectURL string
	RolesClaim  string
	Scopes      []string
	Admins      []string
	Operators   []string
	Auditors    []string
	// MaxAge is how long ago a person may have proved to the provider who they are. Nil leaves that to the provider.
	MaxAge *time.Duration
	TLS    secure.TLS
}

// Client gives what is needed to speak to the provider.
func (o OIDC) Client() idp.Settings {
	return idp.Settings{
		Issuer:      o.Issuer,
		ClientID:    o.ClientID,
		RedirectURL: o.RedirectURL,
		RolesClaim:  o.RolesClaim,
		Scopes:      o.Scopes,
		MaxAge:      o.MaxAge,
	}
}

func defaultOIDC() OIDC { return OIDC{RolesClaim: "groups"} }

func (o *OIDC) settings() setter {
	read := section(fields{
		"issuer":       matching(&o.Issuer, webAddress),
		"client_id":    text(&o.ClientID),
		"redirect_url": matching(&o.RedirectURL, webAddress),
		"scopes":       texts(&o.Scopes),
		"roles_claim":  text(&o.RolesClaim),
		"admins":       texts(&o.Admins),
		"operators":    texts(&o.Operators),
		"auditors":     texts(&o.Auditors),
		"max_age":      o.setMaxAge,
		"tls":          tlsSettings(&o.TLS),
	})
	return requiring(read, "issuer, client_id and redirect_url", func() bool {
		return o.Issuer != "" && o.ClientID != "" && o.RedirectURL != ""
	})
}

func (o *OIDC) setMaxAge(v value) error {
	o.MaxAge = new(time.Duration)
	read := timeSpan(o.MaxAge, 0, 30*day)
	return read(v)
}
