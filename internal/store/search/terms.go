package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fields are what can be searched of an order. Amount is a decimal in major units.
type Fields struct {
	ID, Payee, Account, Reference, CreditorReference, Amount, Currency string
}

// FieldColumns is SQL for the Fields of an order "o". Targets says where they go.
const FieldColumns = `
	o.id, o.payee, o.payee_account, o.reference, coalesce(o.details ->> 'creditor_reference', ''),
	settlement.major_units(o.amount_minor, o.digits)::text, o.currency`

// Targets are for scanning FieldColumns.
func (f *Fields) Targets() []any {
	return []any{&f.ID, &f.Payee, &f.Account, &f.Reference, &f.CreditorReference, &f.Amount, &f.Currency}
}

// A term is a letter for its kind, a folded text, and a space. Segments store them, so a change to how they are made
// needs a migration that sets has_terms to false.
type kind struct {
	letter string
	// maxBytes is how much of a text is kept.
	maxBytes int
}

var (
	wholeText = kind{"t", 64}
	laterWord = kind{"w", 24}
	account   = kind{"a", 64}
	amount    = kind{"m", 64}
)

// maxLaterWords is how many words after the first a payee or a reference can be found by.
const maxLaterWords = 7

// start is a term without the space that ends it.
func (k kind) start(folded string) string {
	if len(folded) > k.maxBytes {
		folded = strings.ToValidUTF8(folded[:k.maxBytes], "")
	}
	return k.letter + folded
}

// terms gives all that the order can be found by.
func (f Fields) terms() (terms []string) {
	add := func(k kind, folded string) {
		if folded != "" {
			terms = append(terms, k.start(folded)+" ")
		}
	}
	add(wholeText, fold(f.ID))
	add(wholeText, fold(f.CreditorReference))
	for _, text := range []string{f.Payee, f.Reference} {
		whole, fromLaterWords := foldWords(text)
		add(wholeText, whole)
		for _, rest := range fromLaterWords {
			add(laterWord, rest)
		}
	}
	add(account, foldAccount(f.Account))
	add(amount, plainDecimal(f.Amount)+" "+f.Currency)
	return terms
}

// plainLetters has the letters whose stroke is no accent to Unicode, and those with two forms in lower case.
var plainLetters = map[rune]string{
	'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'þ': "th", 'ħ': "h", 'ı': "i", 'ς': "σ",
}

// fold keeps a text's letters and digits, in lower case and without accents. It also keeps a point or a comma between
// two digits, or the amount 12.50 would find every reference that starts with 1250.
//
// Texts that are the same to settlement.as_retyped are the same here too, so the exact filters can use the index.
func fold(text string) string {
	whole, _ := foldWords(text)
	return whole
}

// foldWords is fold, and also gives the rest of the folded text from each later word on.
func foldWords(text string) (whole string, fromLaterWords []string) {
	folded := make([]byte, 0, len(text))
	var wordStarts []int
	var last, separator rune
	betweenWords := false
	for _, r := range norm.NFKD.String(text) {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if separator != 0 && unicode.IsDigit(last) && unicode.IsDigit(r) {
				folded = utf8.AppendRune(folded, separator)
			}
			if betweenWords && last != 0 && len(wordStarts) < maxLaterWords {
				wordStarts = append(wordStarts, len(folded))
			}
			folded = appendPlain(folded, r)
			last, separator, betweenWords = r, 0, false
		case r == '.' || r == ',':
			separator, betweenWords = r, true
		case !unicode.In(r, unicode.Mark, unicode.Cf):
			betweenWords = true
		}
	}
	whole = string(folded)
	for _, start := range wordStarts {
		fromLaterWords = append(fromLaterWords, whole[start:])
	}
	return whole, fromLaterWords
}

func appendPlain(folded []byte, r rune) []byte {
	r = unicode.ToLower(r)
	if r >= utf8.RuneSelf && plainLetters[r] != "" {
		return append(folded, plainLetters[r]...)
	}
	return utf8.AppendRune(folded, r)
}

var withoutSeparators = strings.NewReplacer(".", "", ",", "")

// foldAccount is fold for an account, whose groups may be parted by points, and which may have its label before it.
func foldAccount(text string) string {
	return strings.TrimPrefix(withoutSeparators.Replace(fold(text)), "iban")
}
