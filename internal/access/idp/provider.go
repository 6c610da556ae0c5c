// Package idp speaks OpenID Connect to the identity provider, and decides whether to believe its answers. It follows
// OpenID Connect Core 3.1.3.7, Back-Channel Logout 2.6, RFC 9207 and RFC 9700. Cookies and pages are the console's.
package idp

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"example.com/settlebatch/internal/infra/secure"
)

// rediscoverAfter bounds how long a signing key is trusted once the provider has withdrawn it.
const rediscoverAfter = 10 * time.Minute

// Settings say who the provider is, and who we are to it.
type Settings struct {
	Issuer      string
	ClientID    string
	RedirectURL string
	// RolesClaim is the claim that has a person's groups.
	RolesClaim string
	// Scopes are asked for besides openid and email.
	Scopes []string
	// MaxAge is how long ago a person may have proved to the provider who they are. Nil leaves that to the provider.
	MaxAge *time.Duration
}

// Provider is safe for concurrent use.
type Provider struct {
	Settings
	clientSecret string
	client       *http.Client
	// found is nil until the first use, so that serve starts while the provider is down.
	found atomic.Pointer[discovery]
}

// New connects to nothing. With nil certificates, the system's authorities are trusted.
func New(settings Settings, clientSecret string, certificates *secure.Certificates) *Provider {
	return &Provider{Settings: settings, clientSecret: clientSecret, client: newClient(certificates)}
}

// discovery is what the provider says of itself.
type discovery struct {
	AuthorizationURL string `json:"authorization_endpoint"`
	TokenURL         string `json:"token_endpoint"`
	KeysURL          string `json:"jwks_uri"`
	// NamesItself is true if each of its answers has the parameter iss.
	NamesItself bool `json:"authorization_response_iss_parameter_supported"`

	// verifier checks a token's signature, issuer, audience and expiry. It takes only public-key algorithms that the
	// provider lists.
	verifier *oidc.IDTokenVerifier
	at       time.Time
}

// address is a URL, with the name of the setting or endpoint that has it.
type address struct{ name, url string }

func (d *discovery) endpoints() []address {
	return []address{
		{"authorization_endpoint", d.AuthorizationURL},
		{"token_endpoint", d.TokenURL},
		{"jwks_uri", d.KeysURL},
	}
}

func (p *Provider) discover(ctx context.Context) (*discovery, error) {
	if known := p.found.Load(); known != nil && time.Since(known.at) < rediscoverAfter {
		return known, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.Issuer)
	if err != nil {
		return nil, fmt.Errorf("read the provider's configuration: %w", err)
	}
	d := &discovery{verifier: provider.Verifier(&oidc.Config{ClientID: p.ClientID}), at: time.Now()}
	if err := provider.Claims(d); err != nil {
		return nil, fmt.Errorf("read the provider's configuration: %w", err)
	}
	for _, endpoint := range d.endpoints() {
		parsed, err := url.Parse(endpoint.url)
		if err != nil || (parsed.Scheme != "https" && parsed.Scheme != "http") {
			return nil, fmt.Errorf("the provider's %s, %.200q, is no web address", endpoint.name, endpoint.url)
		}
	}
	p.found.Store(d)
	return d, nil
}

func (p *Provider) oauthClient(d *discovery) *oauth2.Config {
	return &oauth2.Config{
		ClientID:     p.ClientID,
		ClientSecret: p.clientSecret,
		Endpoint:     oauth2.Endpoint{AuthURL: d.AuthorizationURL, TokenURL: d.TokenURL},
		RedirectURL:  p.RedirectURL,
		Scopes:       append([]string{oidc.ScopeOpenID, "email"}, p.Scopes...),
	}
}
