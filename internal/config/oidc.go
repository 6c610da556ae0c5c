package config

// OIDC signs people in to the console. Each role lists the values of the claim that give it.
type OIDC struct {
	Issuer      string
	ClientID    string
	RedirectURL string
	RolesClaim  string
	Scopes      []string
	Operators   []string
	Auditors    []string
}

func defaultOIDC() OIDC { return OIDC{RolesClaim: "groups"} }

func (o *OIDC) settings() setter {
	read := section(fields{
		"issuer":       matching(&o.Issuer, webAddress),
		"client_id":    text(&o.ClientID),
		"redirect_url": matching(&o.RedirectURL, webAddress),
		"scopes":       texts(&o.Scopes),
		"roles_claim":  text(&o.RolesClaim),
		"operators":    texts(&o.Operators),
		"auditors":     texts(&o.Auditors),
	})
	return requiring(read, "issuer, client_id and redirect_url", func() bool {
		return o.Issuer != "" && o.ClientID != "" && o.RedirectURL != ""
	})
}
