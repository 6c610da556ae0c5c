package console

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/settlement"
)

// timelineSlots is how many windows fit side by side on the day's line.
const timelineSlots = 96

// windowMarks has a mark for each state that is no batch's status. A window in which nothing happened has no sign.
var windowMarks = map[string]mark{
	lookup.WindowToCome:  {Tone: "ahead"},
	lookup.WindowEmpty:   {Tone: "wait"},
	lookup.WindowClosing: {Sign: "…", Tone: "warn"},
	lookup.WindowMissed:  {Sign: "✕", Tone: "bad"},
}

type window struct {
	lookup.Window
	Mark mark
	// Meaning is empty unless the state is a batch's status.
	Meaning string
}

func markWindow(w lookup.Window) window {
	if own, hasOwn := windowMarks[w.State]; hasOwn {
		return window{Window: w, Mark: own}
	}
	status := settlement.Status(w.State)
	w.State = strings.ToLower(words(status))
	return window{Window: w, Mark: statusMark(status), Meaning: statusMeaning(status)}
}

// tick is a window with its place on the day's line.
type tick struct {
	window
	X string
}

// timeline places the day's windows. Those that are too close to tell apart share a tick, which shows the worst.
func timeline(today lookup.Today) []tick {
	bySlot := map[int]lookup.Window{}
	for _, w := range today.Windows {
		slot := int(shareOfDay(today, w.Cutoff) * timelineSlots)
		if shown, taken := bySlot[slot]; !taken || severity(w) > severity(shown) {
			bySlot[slot] = w
		}
	}
	var ticks []tick
	for _, slot := range slices.Sorted(maps.Keys(bySlot)) {
		w := bySlot[slot]
		ticks = append(ticks, tick{window: markWindow(w), X: percent(shareOfDay(today, w.Cutoff))})
	}
	return ticks
}

// severity relies on lookup.WindowStates, which lists the states from the most harmless to the worst.
func severity(w lookup.Window) int { return slices.Index(lookup.WindowStates, w.State) }

// shareOfDay is 0 at the start of the day, and 1 at its end.
func shareOfDay(today lookup.Today, t time.Time) float64 {
	return t.Sub(today.From).Seconds() / today.Until.Sub(today.From).Seconds()
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

// eventfulWindows gives the windows in which something happened, the newest first.
func eventfulWindows(today lookup.Today) (eventful []window) {
	for _, w := range slices.Backward(today.Windows) {
		if marked := markWindow(w); marked.Mark.Sign != "" {
			eventful = append(eventful, marked)
		}
	}
	return eventful
}
