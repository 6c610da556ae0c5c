package console

import "example.com/settlebatch/settlement"

// mark gives a state a shape as well as a colour, for those who can't tell the colours apart.
type mark struct {
	Sign string
	// Tone is a class in the stylesheet.
	Tone string
}

// states says how each status is shown. Its name is the same on every page, in the commands and in the API.
var states = map[settlement.Status]struct {
	mark
	meaning string
}{
	settlement.Pending:        {mark{"○", "wait"}, "waits for its cutoff"},
	settlement.Held:           {mark{"‖", "warn"}, "waits for a person"},
	settlement.Cancelled:      {mark{"–", "wait"}, "will not be paid"},
	settlement.Batched:        {mark{"!", "warn"}, "not sent yet"},
	settlement.Published:      {mark{"→", "wait"}, "sent, no receipt yet"},
	settlement.Consumed:       {mark{"✓", "good"}, "delivered, waits for the bank"},
	settlement.Settled:        {mark{"✓", "good"}, "paid by the bank"},
	settlement.Rejected:       {mark{"✕", "bad"}, "refused or returned by the bank"},
	settlement.PartlyRejected: {mark{"✕", "bad"}, "some refused or returned by the bank"},
}

func statusMark(status settlement.Status) mark { return states[status].mark }

// statusMeaning gives a few plain words to put beside a status, never in its place.
func statusMeaning(status settlement.Status) string { return states[status].meaning }
