// Package auditwords says in a sentence what an entry of the audit record decided. The command, the API, the export and
// the console all show that sentence.
//
// An action gets its words in the file of its kind. TestEveryActionHasWords, in package lookup, finds the actions in
// the source, and fails for one that has none. An earlier release may have stored less detail than this one does, so
// the words must do without any part of it.
package auditwords

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Entry is what a sentence is made from.
type Entry struct {
	Actor, Action, Subject string
	// Detail is the stored JSON.
	Detail []byte
	// Zone is the one in which the sentence gives times.
	Zone *time.Location
}

// Kind is some actions that people look for together.
type Kind struct {
	// Name is what a filter takes, and Label what a list to choose from shows.
	Name, Label string
	words       map[string]words
}

// words writes what follows the actor's name, up to the full stop.
type words func(s *Sentence, e entry)

// Kinds has every action once.
var Kinds = []Kind{
	{"orders", "Orders and runs", orderWords},
	{"approvals", "Approvals", approvalWords},
	{"batches", "Cutoffs, pauses and batches", batchWords},
	{"bank", "The bank's files and the gateway", bankWords},
	{"breaks", "Breaks and gaps in the proof", breakWords},
	{"settings", "Settings and participants", settingWords},
	{"keys", "Keys and database roles", keyWords},
	{"sessions", "Signing in and out", sessionWords},
	{"webhooks", "Webhooks", webhookWords},
	{"upkeep", "Restores, pruning and the clock", upkeepWords},
}

// Actions lists the kind's actions, in order.
func (k Kind) Actions() []string { return slices.Sorted(maps.Keys(k.words)) }

// Describe gives the entry's sentence. An action of a later release gets one that quotes its code.
func Describe(given Entry) Sentence {
	e := entry{Entry: given}
	decoder := json.NewDecoder(bytes.NewReader(given.Detail))
	decoder.UseNumber()
	if err := decoder.Decode(&e.detail); err != nil {
		// It is no object, so there is nothing in it that the words could ask for.
		e.detail = nil
	}
	var s Sentence
	s.add(Thing{Type: Person, ID: e.Actor}.named(Name(e.Actor)), " ")
	wordsOf(e.Action)(&s, e)
	s.add(".")
	return s
}

func wordsOf(action string) words {
	for _, kind := range Kinds {
		if found, has := kind.words[action]; has {
			return found
		}
	}
	return func(s *Sentence, e entry) { s.add(fmt.Sprintf("did %q to ", e.Action), e.subject()) }
}

// Name gives an actor as a sentence has it: "Key ana" for key:ana, and the address of someone who has signed in.
func Name(actor string) string {
	if actor == "scheduler" || actor == "identity provider" {
		return "The " + actor
	}
	switch kind, name, _ := strings.Cut(actor, ":"); kind {
	case "key":
		return "Key " + name
	case "program":
		return "The program " + name
	default:
		return strings.TrimPrefix(actor, "oidc:")
	}
}

// nameWithin is Name for the middle of a sentence.
func nameWithin(actor string) Part {
	name := Name(actor)
	if key, isKey := strings.CutPrefix(actor, "key:"); isKey {
		name = "key " + key
	}
	return Thing{Type: Person, ID: actor}.named(name)
}
