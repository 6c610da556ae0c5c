package bank

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file finds references in free text.

// maxIDLength is the longest that the id of an order or a batch can be, in characters.
const maxIDLength = 64

// endToEndTag is how banks mark the end-to-end id in free text: /EREF/P1/ or EREF+P1.
var endToEndTag = regexp.MustCompile(`(?i)/EREF/|\bEREF[+:] ?`)

// words gives each part of the free text that could be an id, once. An id may have spaces and punctuation in it, so a
// whole text counts, and so does what stands between spaces.
func (r references) words() []string {
	var words []string
	for _, text := range r.Texts {
		words = append(words, text)
		for field := range strings.FieldsSeq(text) {
			words = append(words, strings.TrimFunc(field, endsWord))
		}
		words = append(words, strings.FieldsFunc(text, endsWord)...)
		for _, tag := range endToEndTag.FindAllStringIndex(text, -1) {
			words = append(words, taggedIDs(text[tag[0]:])...)
		}
	}
	words = slices.DeleteFunc(words, func(word string) bool {
		return word == "" || utf8.RuneCountInString(word) > maxIDLength
	})
	slices.Sort(words)
	return slices.Compact(words)
}

func endsWord(c rune) bool {
	return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '-' && c != '_'
}

// dottedWords gives the parts of the free text that could be a batch's id as SEPA spells it, with a dot for each "_".
func (r references) dottedWords() (words []string) {
	for _, text := range r.Texts {
		for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c != '.' && endsWord(c) }) {
			word = strings.TrimRight(word, ".")
			if strings.Contains(word, ".") && batchIDIn(word) != "" {
				words = append(words, word)
			}
		}
	}
	return words
}

// namedInText gives the batches that the free text names. Where MY.CO-1 is one, it doesn't name batch CO-1 too.
func (m *matcher) namedInText(r references) []*batch {
	dotted := slices.DeleteFunc(r.dottedWords(), func(word string) bool { return len(m.named(word)) == 0 })
	words := slices.DeleteFunc(r.words(), func(word string) bool {
		return slices.ContainsFunc(dotted, func(whole string) bool { return strings.HasSuffix(whole, "."+word) })
	})
	return m.named(slices.Concat(words, dotted)...)
}

// taggedIDs gives what the text may mark as the end-to-end id, the longest first. An id can have the spaces and slashes
// that also end it.
func taggedIDs(text string) (ids []string) {
	tag := endToEndTag.FindStringIndex(text)
	if tag == nil {
		return nil
	}
	rest := fmt.Sprintf("%.*s/", maxIDLength+1, text[tag[1]:])
	for end, c := range rest {
		if (c == '/' || unicode.IsSpace(c)) && realID(rest[:end]) != "" {
			ids = append(ids, rest[:end])
		}
	}
	slices.Reverse(ids)
	return ids
}

// ordersInText gives the orders that the text names. find gives those that one word could mean.
func (m *matcher) ordersInText(r references, c claim, find func(word string) []target) []target {
	if first := slices.IndexFunc(r.Texts, endToEndTag.MatchString); first >= 0 {
		for _, id := range taggedIDs(r.Texts[first]) {
			if tagged := m.narrowByAmount(find(id), c); len(tagged) > 0 {
				return tagged
			}
		}
	}
	var named []target
	for _, word := range r.words() {
		// A bare number among other words is as likely a date or a count, unless the amount bears it out.
		isBareNumber := strings.Trim(word, "0123456789") == "" && !slices.Contains(r.Texts, word)
		for _, t := range m.narrowByAmount(find(word), c) {
			amount, _ := m.amountOf(t)
			if !isBareNumber || c.isNearly(amount) {
				named = append(named, t)
			}
		}
	}
	slices.SortFunc(named, compareTargets)
	return m.narrowByAmount(slices.Compact(named), c)
}

// readText is for references that have nothing of ours in a field of its own.
func (m *matcher) readText(r references, c claim) (result reading) {
	named := m.namedInText(r)
	switch len(named) {
	case 0:
		result = reading{Targets: m.ordersInText(r, c, m.attempts)}
		if m.allWentByACH(result.Targets) {
			return reading{} // The word is there by chance.
		}
		result.ByIDAlone = len(result.Targets) > 0
	case 1:
		result = m.readBatchInText(named[0], r, c)
	default:
		result = reading{Targets: wholeBatches(named)}
	}
	result.FromText = len(result.Targets) > 0
	return result
}

// readBatchInText has two readings of a word that is both a batch's id and an order's.
func (m *matcher) readBatchInText(b *batch, r references, c claim) reading {
	namesakes := m.attempts(b.ID)
	isItsOnlyOrder := len(namesakes) == 1 && namesakes[0].Batch == b.ID && len(b.orders) == 1
	if len(namesakes) > 0 && !isItsOnlyOrder {
		return reading{Targets: append([]target{{Batch: b.ID}}, namesakes...)}
	}
	return m.readTextInBatch(b, r, c)
}

// readTextInBatch says whether references that name a batch are about all of it, or about an order in their text.
func (m *matcher) readTextInBatch(b *batch, r references, c claim) reading {
	named := m.ordersInText(r, c, b.find)
	isForWholeBatch := c.isFor(b.Total) && len(b.orders) > 1
	if len(named) == 0 || isForWholeBatch || m.allWentByACH(named) {
		return match(target{Batch: b.ID})
	}
	return reading{Targets: named}
}

// splitAmongNamedOrders gives an entry a detail for each order, if its text names several that come to its amount.
func (m *matcher) splitAmongNamedOrders(e *entry) {
	whole := &e.Whole
	targets := whole.Reading.Targets
	if len(targets) < 2 || whole.Reading.Conflict != "" || whole.Refs.Order != "" {
		return
	}
	ids := map[string]bool{}
	var details []movement
	for _, t := range targets {
		upper := strings.ToUpper(t.Order)
		if t.Order == "" || ids[upper] {
			return // These are not several orders, but several readings of one word.
		}
		ids[upper] = true
		part := movement{Amount: m.signedLike(whole, t), Refs: whole.Refs, Code: whole.Code, OwnCode: whole.OwnCode}
		part.CameBack, part.Reason = whole.CameBack, whole.Reason
		part.Reading = m.checkAccount(reading{Targets: []target{t}, ByIDAlone: whole.Reading.ByIDAlone, FromText: true})
		if part.Amount.Currency != whole.Amount.Currency {
			return
		}
		details = append(details, part)
	}
	e.Details = details
	e.Split = e.detailsAddUp()
	if !e.Split {
		e.Details = nil
	}
}
