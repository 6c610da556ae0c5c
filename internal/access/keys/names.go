package keys

import (
	"net/mail"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// fold reduces a person's name, subject or address to what matters when two are compared: its words, in lower case
// and without accents. An address keeps its domain, so Ana.Sá+ops@Example.com becomes "ana sa@example.com". The
// result is empty for a text with no letter or digit.
//
// The book stores what this returns, and the SQL function could_be_named compares it.
func fold(name string) string {
	name = cases.Fold().String(withoutAccents(bareName(name)))
	name, domain, isAddress := strings.Cut(name, "@")
	if isAddress {
		name, _, _ = strings.Cut(name, "+")
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	folded := strings.Join(words, " ")
	if isAddress && folded != "" {
		return folded + "@" + domain
	}
	return folded
}

// bareName drops what comes with a name that is copied from the audit record or from a mail program.
func bareName(name string) string {
	name = strings.TrimSpace(name)
	if rest, isSignIn := strings.CutPrefix(strings.ToLower(name), signInPrefix); isSignIn {
		if _, subject, hasIssuer := strings.Cut(rest, "#"); hasIssuer && strings.HasPrefix(rest, "http") {
			return subject
		}
		return rest
	}
	if address, err := mail.ParseAddress(name); err == nil {
		return address.Address
	}
	return name
}

func withoutAccents(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(text))
}
