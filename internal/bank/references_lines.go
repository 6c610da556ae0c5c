package bank

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/bankref"
	"example.com/settlebatch/internal/store"
)

// This file reads the line references that SEPA and ACH files carry. One names a single attempt, as a UETR does, and
// can't be ours by chance. So it counts wherever the bank puts it, even in free text.

// looksLikeLine is true of a text that may be a line reference, even of a batch that the book doesn't have. Banks have
// numbers of the same length, and a key with no letter is too rare to be expected.
func looksLikeLine(text string) bool {
	key, _, ok := bankref.ParseLine(text)
	return ok && strings.Trim(key, "0123456789") != ""
}

// keyIn gives the key that a text would be, or "". An ACH file has its batch's key where the id is too long.
func keyIn(text string) string {
	if strings.Contains(text, ".") {
		return ""
	}
	key, _, _ := bankref.ParseLine(bankref.Line(strings.TrimSpace(text), 0))
	return key
}

// looseWords are the places, beside the fields that we put it in, where a bank may quote a line reference. What a
// detail has only from its lump sum is left out, since that may name another of the details.
func (r references) looseWords() []string {
	isOfLump := func(text string) bool { return slices.Contains(r.ofLump, text) }
	own := references{Texts: slices.DeleteFunc(slices.Concat(r.Texts, r.batchFields()), isOfLump)}
	words := own.words()
	for _, word := range words {
		// Banks join a word to its label with a hyphen too, as in ID-0123456789A0000.
		if strings.ContainsAny(word, "-_") {
			words = append(words, strings.FieldsFunc(word, func(c rune) bool { return c == '-' || c == '_' })...)
		}
	}
	return words
}

// possibleLines gives every text that may be a line reference.
func (r references) possibleLines() []string { return append(r.looseWords(), r.Order, r.Instruction) }

// loadLines looks up the batches whose line references, or keys, the questions have.
func (m *matcher) loadLines(ctx context.Context, questions []question) error {
	quoted := map[string]string{} // One text for each key.
	for _, q := range questions {
		for _, text := range q.refs.possibleLines() {
			if key, _, ok := bankref.ParseLine(text); ok {
				quoted[key] = text
			} else if key := keyIn(text); key != "" && quoted[key] == "" {
				quoted[key] = text
			}
		}
	}
	if len(quoted) == 0 {
		return nil
	}
	ids, err := store.BatchesWithKeys(ctx, m.tx, slices.Collect(maps.Keys(quoted)))
	if err != nil {
		return err
	}
	if err := m.load(ctx, ids); err != nil {
		return err
	}
	for _, text := range quoted {
		if looksLikeLine(text) && len(m.lines(text)) == 0 {
			return m.refuseIfFrozen(m.likelyPayers(), fmt.Sprintf("the reference %.40q", text))
		}
	}
	return nil
}

// refuseIfFrozen is for something that the book can't place, and that may be of a batch which it has lost. A reading
// is for good, so it must wait until that batch is taken back. With no payers, it may be any payer's.
func (all *batches) refuseIfFrozen(payers []string, what string) error {
	for _, payer := range all.frozen {
		if len(payers) == 0 || slices.Contains(payers, payer) {
			return refuse("%s may be of payer %s: %w", what, payer, store.ErrFrozen)
		}
	}
	return nil
}

// lines gives the attempts that the texts name as line references. It gives the whole batch for one that is pruned,
// or that has no such line.
func (all *batches) lines(texts ...string) (found []target) {
	for _, text := range texts {
		key, index, ok := bankref.ParseLine(text)
		if !ok {
			continue
		}
		for _, b := range all.byKey[key] {
			t := target{Batch: b.ID}
			if index < len(b.orders) {
				t = b.target(b.orders[index])
			}
			found = append(found, t)
		}
	}
	slices.SortFunc(found, compareTargets)
	return slices.Compact(found)
}

func (all *batches) hasLine(r references) bool {
	return len(all.byKey) > 0 && len(all.lines(r.possibleLines()...)) > 0
}

// readLines is for references among which is a line reference of ours. named are the batches in their own fields.
func (m *matcher) readLines(r references, c claim, named []*batch) reading {
	byInstruction, byOrder := m.lines(r.Instruction), m.lines(r.Order)
	if len(byOrder) > 0 {
		// Somebody may have given a later order the bank's reference as its id.
		byOrder = append(byOrder, m.withID(r.Order, named)...)
	}
	result := commonTo(byInstruction, byOrder, m.lines(r.looseWords()...))
	if result.Conflict != "" {
		return result
	}

	result.FromText = len(byInstruction)+len(byOrder) == 0
	if result.FromText {
		named = m.addNamedInText(named, r, result.Targets)
		if b := m.batchOf(result.Targets[0]); b.isWholeDebit(c, result.Targets, named) {
			return reading{Targets: []target{{Batch: b.ID}}, FromText: true}
		}
	} else if inNamed := inBatches(result.Targets, named); len(inNamed) > 0 {
		result.Targets = inNamed
	}
	for _, t := range result.Targets {
		if checked := m.checkAgainstLine(t, r, named); checked.Conflict != "" {
			others := slices.DeleteFunc(result.Targets, func(other target) bool { return other == t })
			checked.Targets = append(checked.Targets, others...)
			return checked
		}
	}
	return result
}

// commonTo takes what each of several references could mean, and leaves out those that mean nothing. It gives what
// the others all could, or else a conflict.
func commonTo(meanings ...[]target) reading {
	var common []target
	for _, meant := range meanings {
		if len(meant) == 0 {
			continue
		}
		if common == nil {
			common = meant
			continue
		}
		shared := slices.DeleteFunc(slices.Clone(meant), func(t target) bool { return !slices.Contains(common, t) })
		if len(shared) == 0 {
			return conflict(slices.Concat(common, meant),
				"it has the references of both %s and %s", common[0], meant[0])
		}
		common = shared
	}
	return reading{Targets: common}
}

// withID gives the attempts that have an id, in the named batches or, if there are none, in any.
func (m *matcher) withID(id string, named []*batch) (found []target) {
	if len(named) == 0 {
		return m.attempts(id)
	}
	for _, b := range named {
		found = append(found, b.find(id)...)
	}
	return found
}

func inBatches(targets []target, named []*batch) []target {
	return slices.DeleteFunc(slices.Clone(targets), func(t target) bool {
		return !slices.ContainsFunc(named, func(b *batch) bool { return b.ID == t.Batch })
	})
}

// addNamedInText adds the batches that the text names, unless one of them has a target. The others may then be a
// payee's invoice numbers.
func (m *matcher) addNamedInText(named []*batch, r references, targets []target) []*batch {
	inText := m.namedInText(r)
	if len(inBatches(targets, slices.Concat(named, inText))) > 0 {
		return named
	}
	return slices.Concat(named, inText)
}

// isWholeDebit is true of a debit of the batch's total whose text quotes only some of its lines, such as the first.
func (b *batch) isWholeDebit(c claim, quoted []target, named []*batch) bool {
	mv, isMovement := c.(*movement)
	namesNoOther := len(inBatches(quoted, []*batch{b})) == len(quoted) &&
		!slices.ContainsFunc(named, func(other *batch) bool { return other != b })
	return isMovement && mv.isDebit() && mv.isFor(b.Total) && len(quoted) < len(b.orders) && namesNoOther
}

// checkAgainstLine lets a line reference overrule the bank's own ids, but none that names something else of ours.
func (m *matcher) checkAgainstLine(t target, r references, named []*batch) reading {
	b := m.batchOf(t)
	if b.Pruned {
		return match(t)
	}
	if t.Order == "" {
		return conflict([]target{t}, "its reference is of batch %s, which has no such line", b.ID)
	}
	if other, found := m.findUETR(r, named); found && other != t {
		return conflict([]target{t, other}, "its reference is that of %s, but its UETR is that of %s", t, other)
	}
	namesOtherOrder := !t.isQuotedAs(r.Order) && len(m.lines(r.Order)) == 0
	if others := m.withID(r.Order, named); namesOtherOrder && len(others) > 0 {
		return conflict(append([]target{t}, others...),
			"its reference is that of %s, but it names order %q", t, r.Order)
	}
	return m.checkAgainst("reference", t, r, named)
}

// hasLineLike is true if a text that is none of our references could be that of a line in a batch like this one. After
// a restore, such a batch may have gone out with the same id, orders and trace numbers. Any other text is an id that a
// bank has put in place of ours, as it may.
func (b *batch) hasLineLike(text string) bool {
	_, index, _ := bankref.ParseLine(text)
	return b.Key != "" && looksLikeLine(text) && index < len(b.orders)
}
