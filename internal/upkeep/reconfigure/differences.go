package reconfigure

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/settlebatch/internal/store"
)

// Difference is one value that a change sets, in words for the person who is to approve it.
type Difference struct {
	// Setting is its path in the file, such as controls.hold_above.EUR.
	Setting       string
	Before, After string
	// Weakens is true if the change lets something through that a control or a second person would have stopped.
	Weakens bool
}

const none = "none"

// Differences gives all that the change does, with what weakens a control first.
func (c Change) Differences() []Difference {
	all := slices.Concat(
		c.inFourEyes(), c.inControls(), c.inPayerEntries(), c.inTrafficRules(), c.inOtherSettings(), c.inSchedules())
	var weakening, others []Difference
	for _, d := range all {
		switch {
		case d.Weakens:
			weakening = append(weakening, d)
		case d.Before != d.After:
			others = append(others, d)
		}
	}
	return append(weakening, others...)
}

// NeedsTwoPeople reports whether the change weakens a control in a book that has the four-eyes rule.
func (c Change) NeedsTwoPeople() bool {
	weakens := func(d Difference) bool { return d.Weakens }
	return c.Before.Settings.FourEyes && slices.ContainsFunc(c.Differences(), weakens)
}

// inTrafficRules takes each new or changed rule to weaken, since it closes breaks that two people would have resolved.
func (c Change) inTrafficRules() []Difference {
	before, after := rulesByName(c.Before.Bank.OtherTraffic), rulesByName(c.After.Bank.OtherTraffic)
	var differences []Difference
	for _, name := range keysOfBoth(before, after) {
		differences = append(differences, Difference{
			Setting: "bank.other_traffic." + name,
			Before:  cmp.Or(before[name], none),
			After:   cmp.Or(after[name], none),
			Weakens: after[name] != "" && after[name] != before[name],
		})
	}
	return differences
}

func rulesByName(rules []store.TrafficRule) map[string]string {
	byName := map[string]string{}
	for _, rule := range rules {
		byName[rule.Name] = asJSON(rule)
	}
	return byName
}

// inOtherSettings covers those that weaken no control.
func (c Change) inOtherSettings() []Difference {
	before, after := c.Before.otherSettings(), c.After.otherSettings()
	var differences []Difference
	for _, path := range keysOfBoth(before, after) {
		differences = append(differences, Difference{
			Setting: path,
			Before:  cmp.Or(fmt.Sprint(before[path]), none),
			After:   cmp.Or(fmt.Sprint(after[path]), none),
		})
	}
	return differences
}

func (s State) otherSettings() map[string]any {
	var scheduleNames []string
	for _, schedule := range s.Schedules {
		scheduleNames = append(scheduleNames, schedule.Name)
	}
	return map[string]any{
		"source":                    s.Settings.Source,
		"delivery":                  s.Settings.Delivery,
		"batch.max_orders":          s.Settings.MaxBatchOrders,
		"batch.max_bytes":           s.Settings.MaxBatchBytes,
		"batch.max_total":           s.Settings.MaxBatchTotal,
		"kafka.topic":               s.Settings.Topic,
		"kafka.receipts_topic":      s.Settings.ReceiptsTopic,
		"kafka.dead_letter_topic":   s.Settings.DeadLetterTopic,
		"reconcile.required_groups": strings.Join(s.Settings.RequiredGroups, ", "),
		"signing":                   onOrOff(s.Settings.Signed),
		"bank.answer_within_days":   s.Bank.AnswerWithinDays,
		"events.enabled":            onOrOff(!s.EventsOff),
		"schedules":                 strings.Join(scheduleNames, ", "),
	}
}

// inSchedules finds nothing that weakens. Not even a time zone does, as a daily total keeps the zone that it began in.
func (c Change) inSchedules() []Difference {
	before, after := c.Before.schedulesByName(), c.After.schedulesByName()
	var differences []Difference
	for _, name := range keysOfBoth(before, after) {
		differences = append(differences, Difference{
			Setting: "schedules." + name,
			Before:  cmp.Or(before[name], none),
			After:   cmp.Or(after[name], none),
		})
	}
	return differences
}

func (s State) schedulesByName() map[string]string {
	byName := map[string]string{}
	for _, schedule := range s.Schedules {
		byName[schedule.Name] = asJSON(schedule)
	}
	return byName
}

func asJSON(value any) string {
	encoded, _ := json.Marshal(value) // Texts, whole numbers and lists of them can't fail.
	return string(encoded)
}

// keysOfBoth gives each key once, in order.
func keysOfBoth[Map ~map[string]V, V any](a, b Map) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
