package console

import (
	"slices"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/delivery/deadletters"
)

var deadLetterRoutes = []route{
	{"GET /dead-letters", keys.Inspect, visit.deadLetters},
}

type deadLettersPage struct {
	Letters []deadletters.Letter
	// Advice says what to do next, a step to an item.
	Advice []string
}

func (v visit) deadLetters() error {
	listing, err := v.ops.DeadLetters(v.Context(), v.caller)
	if err != nil {
		return err
	}
	data := deadLettersPage{
		Letters: firstOf(mostUrgentFirst(listing.Letters), pageRows),
		Advice:  firstOf(listing.Advice(), pageRows),
	}
	return v.show("dead-letters.html", "Dead letters", data)
}

// mostUrgentFirst puts the open letters before the others, and the newest first within each.
func mostUrgentFirst(oldestFirst []deadletters.Letter) []deadletters.Letter {
	var open, others []deadletters.Letter
	for _, letter := range slices.Backward(oldestFirst) {
		if letter.State == deadletters.Open {
			open = append(open, letter)
		} else {
			others = append(others, letter)
		}
	}
	return append(open, others...)
}
