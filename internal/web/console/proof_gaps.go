package console

import (
	"errors"
	"net/http"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/proof"
)

const staleProofGaps = "Nothing was done: the open gaps have changed since you opened this page. " +
	"Here they are as they stand. Check them, and decide again."

type proofGapsPage struct {
	// Date is that of the proof that the visitor came from.
	Date string
	// CheckedAll is false if only that proof was looked at, and it has no open gap.
	CheckedAll bool
	Count      int
	Gaps       []proof.Gap
	Next       string
	Version    string
}

func (v visit) proofGaps() error {
	date := v.FormValue("date")
	if v.FormValue("days") != "all" {
		report, err := v.ops.ProofFigures(v.Context(), v.caller, proof.Dates{Date: date})
		if err != nil {
			return err
		}
		if len(report.OpenGaps()) == 0 {
			return v.show("proof-gaps.html", "Gaps between days", proofGapsPage{Date: date})
		}
	}
	gaps, err := v.ops.OpenGaps(v.Context(), v.caller, date)
	if err != nil {
		return err
	}
	data := proofGapsPage{Date: date, CheckedAll: true, Count: len(gaps), Version: proof.VersionOfGaps(gaps)}
	if data.Gaps, data.Next, err = proofPageOf(v, gaps, pageRows); err != nil {
		return err
	}
	return v.show("proof-gaps.html", "Gaps between days", data)
}

func (v visit) acceptProofGaps() error {
	version, err := v.seenVersion()
	if err != nil {
		return err
	}
	date := v.FormValue("date")
	gaps, err := v.ops.AcceptSeenGaps(v.Context(), v.caller, date, v.PostFormValue("reason"), version)
	if errors.Is(err, ops.ErrGapsChanged) {
		return v.withNotice(http.StatusConflict, staleProofGaps).proofGaps()
	}
	if err != nil {
		return v.showAgain(err, visit.proofGaps)
	}
	return v.done(link("/proof", "date", date), "Accepted "+render.Count(len(gaps), "gap", "gaps")+".")
}
