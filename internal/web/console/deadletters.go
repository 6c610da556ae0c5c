package console

import (
	"net/http"
	"slices"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/delivery/deadletters"
	"example.com/settlebatch/internal/ops"
)

var deadLetterRoutes = []route{
	{"GET /dead-letters", keys.Inspect, visit.deadLetters},
	{"GET /dead-letters/replay", keys.Inspect, visit.previewReplay},
	{"POST /dead-letters/replay", keys.Operate, visit.replayDeadLetters},
	{"POST /dead-letters/release", keys.Operate, visit.releaseBlockedPayer},
}

// deadLetterSteps names each step for the template, which has the words for it.
var deadLetterSteps = map[deadletters.Step]string{
	deadletters.Replay:           "replay",
	deadletters.Release:          "release",
	deadletters.ReleaseFirst:     "release first",
	deadletters.ReleaseElsewhere: "release elsewhere",
	deadletters.Compare:          "compare",
}

type deadLettersPage struct {
	ops.KnownDeadLetters
	// All is true of the list that has the letters of every state.
	All bool
}

// StepOf gives one of the names in deadLetterSteps, or nothing for a letter that is not open.
func (deadLettersPage) StepOf(letter deadletters.Letter) string { return deadLetterSteps[letter.Step] }

// OffersReplay is false if the page shows that a replay would help no letter.
func (p deadLettersPage) OffersReplay() bool {
	showsAllOpen := !p.All && len(p.Letters) == p.Open
	helps := func(letter deadletters.Letter) bool { return letter.Step == deadletters.Replay }
	return p.Open > 0 && (!showsAllOpen || slices.ContainsFunc(p.Letters, helps))
}

func (v visit) deadLetters() error {
	show := v.FormValue("show")
	if show != "" && show != "all" {
		return refuse(http.StatusUnprocessableEntity, "This list can show the open dead letters, or all of them.")
	}
	known, err := v.ops.KnownDeadLetters(v.Context(), v.caller, show == "all", v.paging())
	if err != nil {
		return err
	}
	return v.show("dead-letters.html", "Dead letters", deadLettersPage{KnownDeadLetters: known, All: show == "all"})
}

type deadLetterReplayPage struct {
	ops.ReplayPreview
	// Batch is empty for a replay of all. Shown are the first of the letters.
	Batch     string
	Shown     []deadletters.Letter
	MaxReplay int
}

func (v visit) previewReplay() error {
	batch := v.FormValue("batch")
	preview, err := v.ops.PreviewReplay(v.Context(), v.caller, batch)
	if err != nil {
		return err
	}
	return v.show("dead-letter-replay.html", "Replay", deadLetterReplayPage{
		ReplayPreview: preview, Batch: batch, Shown: firstOf(preview.Letters, pageRows), MaxReplay: ops.MaxReplay,
	})
}

func (v visit) replayDeadLetters() error {
	version, err := v.seenVersion()
	if err != nil {
		return err
	}
	batch, reason := v.PostFormValue("batch"), v.PostFormValue("reason")
	report, err := v.ops.ReplayPreviewed(v.Context(), v.caller, batch, version, reason)
	if err != nil {
		return v.showAgain(err, visit.previewReplay)
	}
	return v.showSent(report, todayLink{"Back to the dead letters", "/dead-letters"})
}

func (v visit) releaseBlockedPayer() error {
	version, err := v.seenVersion()
	if err != nil {
		return err
	}
	lifted, err := v.ops.UnblockPayer(v.Context(), v.caller, ops.Unblocking{
		Group:   v.PostFormValue("group"),
		Payer:   v.PostFormValue("payer"),
		Reason:  v.PostFormValue("reason"),
		Version: version,
	})
	if err != nil {
		return v.showAgain(err, visit.deadLettersAfterRelease)
	}
	const text = ". Replay the batches that were given up while it was blocked, if any are listed here."
	return v.done("/dead-letters", "Released payer "+lifted[0].Payer+text)
}

// deadLettersAfterRelease is the list under a release that was refused. Its links must lead on from the list's own
// address, and not from the form's.
func (v visit) deadLettersAfterRelease() error {
	v.Request = v.Clone(v.Context())
	v.URL.Path = "/dead-letters"
	return v.deadLetters()
}
