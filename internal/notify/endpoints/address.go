package endpoints

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/settlebatch/internal/infra/postgres"
)

// MaxURLLength counts bytes.
const MaxURLLength = 2000

// The refusals of CheckAddress. Like the errors of CheckURL, they repeat no part of the URL.
var (
	ErrForbiddenAddress = errors.New("is a link-local, multicast or cloud metadata address, which gets no webhooks")
	ErrNeedsHTTPS       = errors.New("must be https, unless it is on loopback or the settings have webhooks.allow_http")
)

// metadataServices are where clouds hand out a machine's credentials, beyond the link-local addresses that most use.
var metadataServices = []netip.Prefix{
	netip.MustParsePrefix("fd00:ec2::/32"),      // Amazon
	netip.MustParsePrefix("fd20:ce::254/128"),   // Google
	netip.MustParsePrefix("168.63.129.16/32"),   // Azure
	netip.MustParsePrefix("100.100.100.200/32"), // Alibaba
	netip.MustParsePrefix("192.0.0.192/32"),     // Oracle
}

// nat64 has the addresses that a gateway turns into the IPv4 address in their last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// CheckAddress returns nil if a webhook may go to an address. Private networks are allowed, since that is where a
// company's own services are. onlyLoopback is for a call that is not encrypted.
func CheckAddress(address netip.Addr, onlyLoopback bool) error {
	address = address.WithZone("").Unmap()
	target := address
	if nat64.Contains(address) {
		target = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	// Link-local, multicast, broadcast and unspecified addresses are neither of these.
	isOrdinary := target.IsGlobalUnicast() || target.IsLoopback()
	isMetadata := slices.ContainsFunc(metadataServices, func(p netip.Prefix) bool { return p.Contains(target) })
	switch {
	case !isOrdinary || isMetadata:
		return ErrForbiddenAddress
	case onlyLoopback && !address.IsLoopback():
		return ErrNeedsHTTPS
	}
	return nil
}

// CheckURL returns nil if a text may be an endpoint's URL. It resolves no name, since what a name stands for can
// change: the client checks each address as it connects.
func CheckURL(text string, allowHTTP bool) error {
	if len(text) > MaxURLLength {
		return errors.New("is longer than 2,000 bytes")
	}
	parsed, err := url.Parse(text)
	isText := postgres.Storable(text) && !strings.ContainsFunc(text, unicode.IsSpace)
	if err != nil || !isText || parsed.Hostname() == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return errors.New("is not an address such as https://shop.example/events")
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (err != nil || port == 0) {
		return errors.New("has a port that is not from 1 to 65535")
	}
	onlyLoopback := parsed.Scheme == "http" && !allowHTTP
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return CheckAddress(address, onlyLoopback)
	}
	if onlyLoopback && !strings.EqualFold(parsed.Hostname(), "localhost") {
		return ErrNeedsHTTPS
	}
	return nil
}

// Origin gives the scheme, host and port of a URL that CheckURL has passed: where it leads, without a token in its
// user, path or query.
func Origin(text string) string {
	parsed, err := url.Parse(text)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

// WithoutPassword gives such a URL with xxxxx in place of any password.
func WithoutPassword(text string) string {
	parsed, err := url.Parse(text)
	if err != nil {
		return ""
	}
	return parsed.Redacted()
}
