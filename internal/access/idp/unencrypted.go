package idp

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"net/url"
	"strings"
)

// UnencryptedAdvice says what to do about what Unencrypted finds.
const UnencryptedAdvice = "Use https. Anyone on the network between can read a plain http sign-in, or forge one."

// Unencrypted lists the addresses of a sign-in that are plain http and not on this machine, each with its name. If
// the provider doesn't answer, it returns those of the settings together with the error.
//
// It doesn't ask an issuer that is itself such an address, whose answer anyone could have written.
func (p *Provider) Unencrypted(ctx context.Context) ([]string, error) {
	found := unencrypted([]address{{"oidc.issuer", p.Issuer}, {"oidc.redirect_url", p.RedirectURL}})
	if isUnencrypted(p.Issuer) {
		return found, nil
	}
	d, err := p.discover(ctx)
	if err != nil {
		return found, errors.New(Brief(err))
	}
	return append(found, unencrypted(d.endpoints())...), nil
}

// LogRisks warns of what Unencrypted finds.
func (p *Provider) LogRisks(ctx context.Context, log *slog.Logger) {
	addresses, err := p.Unencrypted(ctx)
	if len(addresses) > 0 {
		log.WarnContext(ctx, "sign-in uses plain http off loopback",
			"addresses", strings.Join(addresses, ", "), "advice", UnencryptedAdvice)
	}
	if err != nil && ctx.Err() == nil {
		log.WarnContext(ctx, "the identity provider gave no usable answer; each sign-in will ask again", "error", err)
	}
}

func unencrypted(addresses []address) []string {
	var found []string
	for _, a := range addresses {
		if isUnencrypted(a.url) {
			found = append(found, a.name+" "+a.url)
		}
	}
	return found
}

func isUnencrypted(text string) bool {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "http" {
		return false
	}
	if ip, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return !ip.IsLoopback()
	}
	return !strings.EqualFold(parsed.Hostname(), "localhost")
}
