package deadletters

import (
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/consumer"
)

func TestListAndReplayAgreeOnEveryKindOfLetter(t *testing.T) {
	block := consumer.Hold{Group: "files", Source: "book", Payer: "A-B", BatchID: "A-B-1"}
	blocked := []consumer.Hold{block}
	unconfirmed := batchFacts{inBook: true}
	confirmed := batchFacts{inBook: true, confirmed: true}
	elsewhere := batchFacts{inBook: true, confirmed: true, blocksElsewhere: true}
	const conflict, failure = consumer.ErrorTypeConflict, "handler"
	const sent, left, refused, nothing = "sent", "left", "refused", "nothing"

	for name, c := range map[string]struct {
		errorType string
		batchID   string
		facts     batchFacts
		blocks    []consumer.Hold
		state     State
		replayAll string
		advice    string
	}{
		"failure":                  {failure, "A-B-2", unconfirmed, nil, Open, sent, "Fix the cause"},
		"failure, confirmed since": {failure, "A-B-2", confirmed, nil, Resolved, nothing, ""},
		"failure of another book":  {failure, "A-B-2", batchFacts{}, nil, Foreign, nothing, ""},
		"failure of blocked payer": {failure, "A-B-2", unconfirmed, blocked, Open, refused, "After the release"},
		"failure of another payer": {failure, "A-2", unconfirmed, blocked, Open, sent, "Fix the cause"},
		"forged copy":              {conflict, "A-B-1", confirmed, blocked, Open, left, "release A-B --group files"},
		"forged copy, released":    {conflict, "A-B-1", confirmed, nil, Resolved, nothing, ""},
		"forged copy, own inbox":   {conflict, "A-B-1", elsewhere, nil, Open, left, "a database of its own"},
		"our copy":                 {conflict, "A-B-1", unconfirmed, blocked, Open, refused, "release A-B"},
		"our copy, released":       {conflict, "A-B-1", unconfirmed, nil, Open, left, "can't help"},
	} {
		t.Run(name, func(t *testing.T) {
			var letter Letter
			letter.Group, letter.Source, letter.BatchID, letter.ErrorType = "files", "book", c.batchID, c.errorType
			letter.State, letter.Step = judge(letter.DeadLetter, c.facts, c.blocks)
			listing := Listing{Letters: []Letter{letter}, Blocks: c.blocks}

			ids, rest, err := listing.ChooseReplay(nil)
			replayAll := nothing
			switch {
			case err != nil:
				replayAll = refused
			case slices.Equal(ids, []string{c.batchID}):
				replayAll = sent
			case rest.Open() == 1:
				replayAll = left
			}
			if letter.State != c.state || replayAll != c.replayAll {
				t.Errorf("the letter is %s, and replay --all gives %q", letter.State, replayAll)
			}
			if _, _, err := listing.ChooseReplay([]string{c.batchID}); (err == nil) != (c.replayAll == sent) {
				t.Errorf("a replay by name gives %v", err)
			}
			advice := strings.Join(listing.Advice(), " ")
			if !strings.Contains(advice, c.advice) {
				t.Errorf("the advice is %q", advice)
			}
			if c.errorType == conflict && strings.Contains(advice, "replay") {
				t.Errorf("a replay is advised for a conflict: %q", advice)
			}
		})
	}
}
