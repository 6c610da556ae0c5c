package main

import (
	"slices"

	"example.com/settlebatch/internal/ops"
)

const selectPauses = "select format('pause of %s lifted: %s', payer, lifted_at is not null) from settlement.pauses"

var badPauses = slices.Concat(badReasons, []badInput{
	{rowInput{"payer": "AA"}, ops.Invalid, "check its spelling"},
	{rowInput{"payer": "a!"}, ops.Invalid, "payer"},
})

var pauseRows = []operationRow{
	{
		name:      "pause",
		command:   "pause --payer={payer} --reason={reason}",
		api:       webCall{route: "POST /v1/pause", body: `{"payer": "{payer}", "reason": "{reason}"}`},
		console:   webCall{route: "POST /pauses/pause", body: "payer={payer}&reason={reason}"},
		good:      rowInput{"payer": "a", "reason": paddedReason},
		bad:       badPauses,
		effect:    "pause of A lifted: f",
		moreState: selectPauses,
		audit:     []string{"pause.start pause:payer/A {reason}"},
	},
	{
		name:    "resume",
		command: "resume --payer={payer} --reason={reason}",
		api:     webCall{route: "POST /v1/resume", body: `{"payer": "{payer}", "reason": "{reason}"}`},
		console: webCall{
			route:   "POST /pauses/resume",
			body:    "payer={payer}&reason={reason}&version={version}",
			preview: "/pauses/of?payer={payer}",
		},
		setup: `
			insert into settlement.pauses (payer, schedule, paused_at, paused_by, reason)
			values ('A', '', now(), 'key:ben', 'fraud'), ('B', '', now(), 'key:ben', 'fraud')`,
		good:          rowInput{"payer": "a", "reason": paddedReason},
		bad:           badPauses,
		needsApproval: true,
		effect:        "pause of A lifted: t",
		moreState:     selectPauses,
		audit:         []string{"pause.resume pause:payer/A {reason}"},
	},
}
