package search

import (
	"slices"
	"strings"
	"unicode"
)

// Query is a text from the search box, read in each way that it could be meant.
type Query struct {
	// Amounts are the decimals that the text could mean. 1,234 has two.
	Amounts []string
	// Currency is that of the Amounts, or empty for any.
	Currency string

	text, account string
	// wholeAccount is true of a text that is more likely an amount than the beginning of an account.
	wholeAccount bool
}

// minAccountLength keeps a name such as "Del" or "Fr" from finding a whole country's IBANs.
const minAccountLength = 4

// Parse reads what a person typed.
func Parse(typed string) Query {
	typed = strings.TrimSpace(typed)
	q := Query{text: fold(typed)}
	q.Amounts, q.Currency = readAmount(typed)
	if folded := foldAccount(typed); len(folded) >= minAccountLength {
		q.account = folded
		q.wholeAccount = q.Amounts != nil && strings.ContainsAny(typed, ".,")
	}
	return q
}

// Match names the fields that the query finds the order by. It gives none if it doesn't find it.
func (q Query) Match(f Fields) (matched []string) {
	note := func(field string, matches bool) {
		if matches {
			matched = append(matched, field)
		}
	}
	note("id", q.begins(fold(f.ID)))
	note("payee", q.beginsAWordOf(f.Payee))
	note("account", q.matchesAccount(foldAccount(f.Account)))
	note("reference", q.beginsAWordOf(f.Reference) || q.begins(fold(f.CreditorReference)))
	note("amount", slices.Contains(q.Amounts, plainDecimal(f.Amount)) && (q.Currency == "" || q.Currency == f.Currency))
	return matched
}

// MatchesName reports whether the query would find a payee of this name.
func (q Query) MatchesName(name string) bool { return q.beginsAWordOf(name) }

func (q Query) begins(folded string) bool { return q.text != "" && strings.HasPrefix(folded, q.text) }

func (q Query) beginsAWordOf(text string) bool {
	whole, fromLaterWords := foldWords(text)
	return q.begins(whole) || slices.ContainsFunc(fromLaterWords, q.begins)
}

func (q Query) matchesAccount(folded string) bool {
	if q.wholeAccount {
		return folded == q.account
	}
	return q.account != "" && strings.HasPrefix(folded, q.account)
}

// TermRange has the terms between two texts. Neither is a term itself, as neither ends in a space.
type TermRange struct{ from, to string }

func (k kind) beginningWith(folded string) TermRange {
	return TermRange{from: k.start(folded), to: k.start(folded) + string(unicode.MaxRune)}
}

// equalTo relies on "!" coming straight after the space. For an amount it takes in every currency.
func (k kind) equalTo(folded string) TermRange {
	return TermRange{from: k.start(folded), to: k.start(folded) + "!"}
}

// Ranges have a term of each order that the query matches.
func (q Query) Ranges() (ranges []TermRange) {
	if q.text != "" {
		ranges = append(ranges, wholeText.beginningWith(q.text), laterWord.beginningWith(q.text))
	}
	if q.wholeAccount {
		ranges = append(ranges, account.equalTo(q.account))
	} else if q.account != "" {
		ranges = append(ranges, account.beginningWith(q.account))
	}
	for _, decimal := range q.Amounts {
		ranges = append(ranges, AmountRange(decimal, q.Currency))
	}
	return ranges
}

// AmountRange has the orders of an amount. An empty currency stands for all.
func AmountRange(decimal, currency string) TermRange {
	return amount.equalTo(strings.TrimSpace(plainDecimal(decimal) + " " + currency))
}

// TextRange has the orders with this whole payee or reference. It reports false for a text that has no term.
func TextRange(text string) (TermRange, bool) { return wholeText.equalTo(fold(text)), fold(text) != "" }

// AccountRange is TextRange for an account.
func AccountRange(text string) (TermRange, bool) {
	return account.equalTo(foldAccount(text)), foldAccount(text) != ""
}
