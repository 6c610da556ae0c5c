package auditwords

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/duration"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

var settingWords = map[string]words{
	"settings.change":      changed(""),
	"controls.change":      changedControls,
	"bank_settings.change": changed(""),
	"schedules.change":     changed("schedule"),
	"participant.change": func(s *Sentence, e entry) {
		s.add(joinChanges(changesIn(e, "")), " for ", e.subject())
	},
	"event_settings.change": func(s *Sentence, e entry) {
		s.add("turned the recording of events ", onOrOff(e.is("enabled")))
	},
	"settings.confirm": func(s *Sentence, e entry) {
		var consequences []string
		for _, consequence := range e.objects("consequences") {
			consequences = append(consequences, strings.TrimSuffix(consequence.text("summary"), "."))
		}
		s.add("accepted the consequences of a change of settings: ", strings.Join(consequences, "; "))
	},
	"participants.load": func(s *Sentence, e entry) {
		s.add("loaded ", e.subject(), ", which added ", render.Count(e.number("added"), "participant", "participants"))
		s.addKnown(" (%s)", listOf(e.texts("payers")).String())
		s.add(" and changed ", render.Number(e.number("changed")))
	},
	"participant.suspend": did("suspended", ", whose new orders are refused"),
	"participant.resume":  did("ended the suspension of", ""),
}

// settingNames has words for the keys of the stored settings. Any other key is shown with spaces for its underscores,
// so a new setting is never left out.
var settingNames = map[string]string{
	"four_eyes":          "four eyes",
	"release_above":      "the amount above which a release needs two people",
	"hold_above":         "the amount above which an order is held",
	"daily_total":        "the limit on a day's total",
	"duplicates_within":  "the time within which a duplicate is held",
	"new_accounts":       "the hold on new accounts",
	"changed_accounts":   "the hold on changed accounts",
	"hold_all":           "the hold on every order",
	"max_batch_orders":   "the most orders in a batch",
	"max_batch_bytes":    "the most bytes in a batch",
	"max_batch_total":    "the largest total of a batch",
	"required_groups":    "the groups that must confirm a batch",
	"signed":             "the signing of batches",
	"answer_within_days": "the days that the bank has to answer",
	"timezone":           "the time zone",
	"suspended":          "the suspension",
}

func changed(noun string) words {
	return func(s *Sentence, e entry) { s.add(joinChanges(changesIn(e, noun))) }
}

// changedControls compares what applied to each payer with what applies. A payer that has no controls of its own has
// the book's, so to give it an empty list of them is to turn those off.
func changedControls(s *Sentence, e entry) {
	before, after := e.object("before"), e.object("after")
	ownBefore, ownAfter := before.object("payers"), after.object("payers")
	delete(before, "payers")
	delete(after, "payers")
	changes := changesIn(e, "")
	for _, payer := range keysOfBoth(ownBefore, ownAfter) {
		was, is := ownBefore[payer], ownAfter[payer]
		switch {
		case was == nil:
			changes = append(changes, "gave payer "+payer+" controls of its own")
			was = sameKeys(before, ownAfter.object(payer))
		case is == nil:
			changes = append(changes, "put payer "+payer+" under the book's controls")
			is = sameKeys(after, ownBefore.object(payer))
		}
		changes = append(changes, compare(place{owner: " for payer " + payer}, was, is)...)
	}
	s.add(joinChanges(changes))
}

// sameKeys gives the part of an object whose keys the model has.
func sameKeys(object, model detail) map[string]any {
	part := map[string]any{}
	for key := range model {
		part[key] = object[key]
	}
	return part
}

// changesIn compares the entry's before and after. noun is what to call their items, if they are lists.
func changesIn(e entry, noun string) []string {
	// Four eyes come first, so that no number of other changes can hide them.
	before, after := e.object("before"), e.object("after")
	changes := compare(place{key: "four_eyes"}, before["four_eyes"], after["four_eyes"])
	delete(before, "four_eyes")
	delete(after, "four_eyes")
	return append(changes, compare(place{key: noun}, e.detail["before"], e.detail["after"])...)
}

// maxChanges is how many a sentence names. The entry's detail has them all.
const maxChanges = 40

func joinChanges(changes []string) string {
	if len(changes) == 0 {
		return "stored the same settings in another form"
	}
	if more := len(changes) - maxChanges; more > 0 {
		changes = append(changes[:maxChanges], "and made "+render.Count(more, "more change", "more changes"))
	}
	return strings.Join(changes, "; ")
}

// place is where a value stands in the settings.
type place struct {
	key string
	// owner is what the setting belongs to, such as " of schedule daily", and currency is the one that it is for.
	owner, currency string
}

func (p place) String() string {
	name := cmp.Or(settingNames[p.key], "the "+strings.ReplaceAll(p.key, "_", " "))
	switch p.currency {
	case "":
		return name + p.owner
	case store.OtherCurrencies:
		return name + p.owner + ", in any other currency,"
	default:
		return name + p.owner + ", in " + p.currency + ","
	}
}

// namedItems are the settings that are lists of things with names, with what to call one.
var namedItems = map[string]string{
	"schedule":      "schedule",
	"other_traffic": "the rule for other traffic",
}

var amountSettings = []string{"release_above", "hold_above", "daily_total", "max_batch_total"}

// compare gives a phrase for each value that differs.
func compare(at place, before, after any) (changes []string) {
	if noun, hasItems := namedItems[at.key]; hasItems {
		return compareItems(noun, byName(before), byName(after))
	}
	oldObject, wasObject := before.(map[string]any)
	newObject, isObject := after.(map[string]any)
	if !wasObject && !isObject {
		return compareValues(at, before, after)
	}
	for _, key := range keysOfBoth(oldObject, newObject) {
		inner := place{key: key, owner: at.owner}
		if slices.Contains(amountSettings, at.key) {
			inner = place{key: at.key, owner: at.owner, currency: key}
		} else if at.key != "" {
			inner.key = at.key + "_" + key
		}
		changes = append(changes, compare(inner, oldObject[key], newObject[key])...)
	}
	return changes
}

func compareItems(noun string, before, after map[string]any) (changes []string) {
	for _, name := range keysOfBoth(before, after) {
		item := noun + " " + name
		switch {
		case after[name] == nil:
			changes = append(changes, "removed "+item)
		case before[name] == nil:
			changes = append(changes, "added "+item)
			changes = append(changes, compare(place{owner: " of " + item}, nil, after[name])...)
		default:
			changes = append(changes, compare(place{owner: " of " + item}, before[name], after[name])...)
		}
	}
	return changes
}

// byName turns a list of objects that have names into an object of them.
func byName(items any) map[string]any {
	named := map[string]any{}
	for _, item := range (detail{"items": items}).objects("items") {
		name := item.text("name")
		delete(item, "name")
		named[name] = map[string]any(item)
	}
	return named
}

func compareValues(at place, before, after any) []string {
	if (before == true) != (after == true) {
		return []string{fmt.Sprintf("turned %s %s", at, onOrOff(after == true))}
	}
	was, is := valueInWords(at, before), valueInWords(at, after)
	switch {
	case was == is:
		return nil
	case was == "":
		return []string{fmt.Sprintf("set %s to %s", at, is)}
	case is == "":
		return []string{fmt.Sprintf("removed %s which was %s", strings.TrimSuffix(at.String(), ",")+",", was)}
	default:
		return []string{fmt.Sprintf("changed %s from %s to %s", at, was, is)}
	}
}

// valueInWords gives "" for a value that is not set, and for a switch.
func valueInWords(at place, value any) string {
	switch value := value.(type) {
	case nil, bool:
		return ""
	case []any:
		if len(value) == 0 && at.owner != "" {
			return "none" // A schedule's empty list is not the same as its having no list.
		}
		return strings.Join(detail{"list": value}.texts("list"), ", ")
	case json.Number:
		if nanoseconds, err := value.Int64(); err == nil && at.key == "late_limit" {
			return duration.Format(time.Duration(nanoseconds))
		}
		return value.String()
	}
	text := fmt.Sprint(value)
	if text != "" && slices.Contains(amountSettings, at.key) {
		return strings.TrimSpace(settlement.FormatAmount(text, ""))
	}
	return text
}

func onOrOff(isOn bool) string {
	if isOn {
		return "on"
	}
	return "off"
}

func keysOfBoth(a, b map[string]any) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
