package deadletters

import (
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/consumer"
)

// State is what has become of a dead letter.
type State string

// The states.
const (
	// Open needs a person: the group has yet to confirm the batch, or the letter's conflict still blocks the payer.
	Open State = "open"
	// Resolved needs nothing more.
	Resolved State = "resolved"
	// Foreign is a message that names no batch of this book, so there is nothing to replay.
	Foreign State = "foreign"
)

// Step is what would help an open letter. Its value says so in a few words.
type Step string

// The steps.
const (
	// Replay sends the batch again, once its cause is fixed.
	Replay Step = "replay"
	// Release is for a conflict in a batch that the group has confirmed. Only the blocked payer is left to deal with.
	Release Step = "release the payer"
	// ReleaseElsewhere is Release for a group whose inbox is in another database. The book can't see that block, so
	// it takes the payer for blocked until the group confirms a later batch.
	ReleaseElsewhere Step = "release the payer in the group's database"
	// ReleaseFirst is for a batch that a group would give up again, because it blocks the payer.
	ReleaseFirst Step = "release the payer first"
	// Compare is for a conflict in a batch that the group has not confirmed. It took other bytes under that id, and
	// never takes a second version.
	Compare Step = "compare the two versions"
)

// batchFacts are what the book knows of a letter's batch.
type batchFacts struct {
	inBook bool
	// confirmed is true if the letter's group has confirmed the batch, skips it or passes it over, so that a replay
	// would do nothing.
	confirmed bool
	// blocksElsewhere is true of a conflict that may still block its payer, in another database.
	blocksElsewhere bool
}

// judge is the one definition of a letter's state, and of the step that helps it.
func judge(letter consumer.DeadLetter, batch batchFacts, blocks []consumer.Hold) (State, Step) {
	isConflict := letter.ErrorType == consumer.ErrorTypeConflict
	madeABlock := slices.ContainsFunc(blocks, func(block consumer.Hold) bool {
		return isConflict && block.Group == letter.Group && block.BatchID == letter.BatchID
	})
	payerIsBlocked := slices.ContainsFunc(blocks, func(block consumer.Hold) bool { return stops(block, letter) })
	switch {
	case !batch.inBook:
		return Foreign, ""
	case batch.confirmed && madeABlock:
		return Open, Release
	case batch.confirmed && batch.blocksElsewhere:
		return Open, ReleaseElsewhere
	case batch.confirmed:
		return Resolved, ""
	case payerIsBlocked:
		return Open, ReleaseFirst
	case isConflict:
		return Open, Compare
	default:
		return Open, Replay
	}
}

// stops reports whether the block is on the letter's payer. It may be any group's, as a replay reaches them all.
func stops(block consumer.Hold, letter consumer.DeadLetter) bool {
	// A batch's id is its payer's code, a hyphen and a number.
	payer := letter.BatchID[:max(strings.LastIndex(letter.BatchID, "-"), 0)]
	return block.Source == letter.Source && block.Payer == payer
}

// Open counts the letters that are open.
func (l Listing) Open() int {
	open := 0
	for _, letter := range l.Letters {
		if letter.State == Open {
			open++
		}
	}
	return open
}

// Needs reports whether the step would help some letter.
func (l Listing) Needs(step Step) bool {
	return slices.ContainsFunc(l.Letters, func(letter Letter) bool { return letter.Step == step })
}

const (
	releaseAdvice = "Group %[1]s blocks payer %[2]s, since %[3]s came with other bytes. " +
		"Find out why, then run `settlebatch dead-letters release %[2]s --group %[1]s --reason …`."
	elsewhereAdvice = "Group %[1]s got %[2]s with other bytes, and blocks its payer in a database of its own. " +
		"Find out why, then run `settlebatch dead-letters release` there. " +
		"The letter stays open until the group has confirmed a later batch of that payer."
	compareAdvice = "Group %[1]s took other bytes as %[2]s, so sending it again can't help. " +
		"Compare what the group has with `settlebatch orders list --batch %[2]s`, and see docs/restore.md."
	afterReleaseAdvice = "After the release, `settlebatch dead-letters replay --all` sends the batches " +
		"that were given up meanwhile."
	replayAdvice = "Fix the cause, then run `settlebatch dead-letters replay --all`, or name the batches."
)

// Advice says what to do next, a step to a line. Commands are in backquotes.
func (l Listing) Advice() []string {
	var advice []string
	for _, block := range l.Blocks {
		advice = append(advice, fmt.Sprintf(releaseAdvice, block.Group, block.Payer, block.BatchID))
	}
	for _, letter := range l.Letters {
		if letter.Step == ReleaseElsewhere {
			advice = append(advice, fmt.Sprintf(elsewhereAdvice, letter.Group, letter.BatchID))
		}
		if letter.Step == Compare {
			advice = append(advice, fmt.Sprintf(compareAdvice, letter.Group, letter.BatchID))
		}
	}
	if slices.ContainsFunc(l.Letters, waitsForRelease) {
		advice = append(advice, afterReleaseAdvice)
	} else if l.Needs(Replay) {
		advice = append(advice, replayAdvice)
	}
	return advice
}

// waitsForRelease reports whether a replay will help the letter once its payer is released.
func waitsForRelease(letter Letter) bool {
	return letter.Step == ReleaseFirst && letter.ErrorType != consumer.ErrorTypeConflict
}

// ChooseReplay returns the ids of the batches to send again, and refuses them all if a replay can't help one.
//
// With no ids asked for, it chooses every open letter's batch, except for conflicts: those are in left.
func (l Listing) ChooseReplay(asked []string) (ids []string, left Listing, err error) {
	if len(asked) == 0 {
		return l.chooseAll()
	}
	for _, id := range asked {
		letters := l.only(func(letter Letter) bool { return letter.BatchID == id })
		if letters.Open() == 0 {
			const advice = "`settlebatch reconcile --batch` re-sends any batch"
			return nil, Listing{}, fmt.Errorf("batch %.60q has no open dead letter; %s", id, advice)
		}
		if !letters.Needs(Replay) {
			return nil, Listing{}, letters.refusal()
		}
	}
	return asked, Listing{}, nil
}

func (l Listing) chooseAll() (ids []string, left Listing, err error) {
	blocked := l.only(func(letter Letter) bool { return letter.Step == ReleaseFirst })
	if blocked.Open() > 0 {
		return nil, Listing{}, blocked.refusal()
	}
	chosen := map[string]bool{}
	for _, letter := range l.Letters {
		if letter.Step == Replay && !chosen[letter.BatchID] {
			chosen[letter.BatchID] = true
			ids = append(ids, letter.BatchID)
		}
	}
	return ids, l.only(func(letter Letter) bool { return letter.Step != Replay }), nil
}

// refusal is the error for letters that a replay can't help. There must be at least one.
func (l Listing) refusal() error {
	advice := strings.Join(l.Advice(), " ")
	return fmt.Errorf("nothing was sent, as a replay can't help %s now. %s", l.Letters[0].BatchID, advice)
}

// only returns the open letters that pass the test, with the blocks that concern them.
func (l Listing) only(keep func(Letter) bool) Listing {
	var kept Listing
	for _, letter := range l.Letters {
		if letter.State == Open && keep(letter) {
			kept.Letters = append(kept.Letters, letter)
		}
	}
	for _, block := range l.Blocks {
		if slices.ContainsFunc(kept.Letters, func(letter Letter) bool { return stops(block, letter.DeadLetter) }) {
			kept.Blocks = append(kept.Blocks, block)
		}
	}
	return kept
}
