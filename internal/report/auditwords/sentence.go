package auditwords

import (
	"fmt"
	"strings"

	"example.com/settlebatch/internal/format/render"
)

// Sentence is words, some of which name a thing that has a page of its own.
type Sentence []Part

// Part is some words. Its Thing is zero unless they name one.
type Part struct {
	Text  string
	Thing Thing
}

// Thing is something that a sentence names.
type Thing struct {
	Type ThingType
	// Payer is set only for an order.
	Payer, ID string
}

// ThingType is a type of Thing.
type ThingType string

// The types. A Subject is anything else that the record has entries about, and its ID is that subject.
const (
	Order   ThingType = "order"
	Batch   ThingType = "batch"
	Run     ThingType = "run"
	Break   ThingType = "break"
	Request ThingType = "request"
	Person  ThingType = "person"
	Subject ThingType = "subject"
)

func (t Thing) named(text string) Part { return Part{Text: text, Thing: t} }

func (s Sentence) String() string {
	var text strings.Builder
	for _, part := range s {
		text.WriteString(part.Text)
	}
	return text.String()
}

// add takes texts, parts and sentences.
func (s *Sentence) add(pieces ...any) {
	for _, piece := range pieces {
		switch piece := piece.(type) {
		case Part:
			*s = append(*s, piece)
		case Sentence:
			*s = append(*s, piece...)
		default:
			*s = append(*s, Part{Text: fmt.Sprint(piece)})
		}
	}
}

// addKnown fills a value into a format, and adds nothing if the value is empty.
func (s *Sentence) addKnown(format, value string) {
	if value != "" {
		s.add(fmt.Sprintf(format, value))
	}
}

// addIf adds the pieces only if the condition is true.
func (s *Sentence) addIf(condition bool, pieces ...any) {
	if condition {
		s.add(pieces...)
	}
}

func sentenceOf(pieces ...any) (s Sentence) {
	s.add(pieces...)
	return s
}

// maxListed is how many items of a list a sentence names. The entry's detail has them all.
const maxListed = 10

// listOf gives "A, B and C", or "A, B … and 5 more".
func listOf[T any](items []T) (s Sentence) {
	shown := items[:min(len(items), maxListed)]
	for i, item := range shown {
		isLast := i == len(items)-1
		s.addIf(i > 0 && !isLast, ", ")
		s.addIf(i > 0 && isLast, " and ")
		s.add(item)
	}
	s.addIf(len(items) > len(shown), " and ", render.Number(len(items)-len(shown)), " more")
	return s
}

// listOfThings gives "batch A-1", or "batches A-1 and A-2".
func listOfThings(thingType ThingType, one, many string, ids []string) Sentence {
	if len(ids) == 1 {
		return sentenceOf(Thing{Type: thingType, ID: ids[0]}.named(one + " " + ids[0]))
	}
	var parts []Part
	for _, id := range ids {
		parts = append(parts, Thing{Type: thingType, ID: id}.named(id))
	}
	return sentenceOf(many, " ", listOf(parts))
}

func batches(ids ...string) Sentence { return listOfThings(Batch, "batch", "batches", ids) }

func order(payer, id string) Part {
	return Thing{Type: Order, Payer: payer, ID: id}.named("order " + id)
}

func run(id string) Part { return Thing{Type: Run, ID: id}.named("run " + id) }

// payers gives "payer A" or "payers A and B", and for none "every payer".
func payers(codes []string) string {
	switch len(codes) {
	case 0:
		return "every payer"
	case 1:
		return "payer " + codes[0]
	default:
		return "payers " + listOf(codes).String()
	}
}

// did gives the words of an action that stores no more than its subject: before, the subject, and after.
func did(before, after string) words {
	return func(s *Sentence, e entry) { s.add(before, " ", e.subject(), after) }
}
