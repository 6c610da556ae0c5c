package main

import (
	"slices"

	"example.com/settlebatch/internal/ops"
)

var setRows = []operationRow{
	runChangeRow("cancel", "pending", "order A/pending attempt 1 CANCELLED"),
	runChangeRow("hold", "pending", "order A/pending attempt 1 HELD"),
	withApproval(runChangeRow("release", "held", "order A/held attempt 1 PENDING")),
	withApproval(runChangeRow("requeue", "rejected", "order A/rejected attempt 2 PENDING")),
	bulkChangeRow("cancel", "pending", "7c8a177a3f3cb0b35210522862223bef",
		"order A/pending attempt 1 CANCELLED"),
	bulkChangeRow("hold", "pending", "7c8a177a3f3cb0b35210522862223bef",
		"order A/pending attempt 1 HELD"),
	withApproval(bulkChangeRow("release", "held", "fae5b65a27a784ee5d70b9b846eb68bf",
		"order A/held attempt 1 PENDING")),
	withApproval(bulkChangeRow("requeue", "rejected", "0e56fd7a80927e87d8969bc9437901b8",
		"order A/rejected attempt 2 PENDING")),
}

// runChangeRow makes a run of one order, which allows the action.
func runChangeRow(action, id, effect string) operationRow {
	return operationRow{
		name:    action + " a run",
		command: "runs " + action + " {id} --reason={reason}",
		api:     webCall{route: "POST /v1/runs/{id}/" + action, body: `{"reason": "{reason}"}`},
		console: webCall{
			route:   "POST /bulk",
			query:   "action=" + action + "&run={id}",
			body:    "reason={reason}&version={version}",
			preview: "/bulk?action=" + action + "&run={id}",
		},
		setup: `
			update settlement.order_records set run = 7 where id = '` + id + `';
			insert into settlement.runs (
				number, id, kind, actor, person, file_name, sha256, order_count, held_count, totals, payers,
				first_received_at, last_received_at)
			select 7, 'R0000000007', 'bulk', 'key:shop', 'key:shop', '', '', 1, 0, '[]', '{A}', received_at, received_at
			from settlement.order_records where run = 7`,
		good: rowInput{"id": "r0000000007", "reason": paddedReason},
		bad: slices.Concat(badReasons, []badInput{
			{rowInput{"id": "R0000000008"}, ops.NotFound, "not found"},
		}),
		hiddenFromOthers: true,
		effect:           effect,
		audit:            []string{"orders." + action + " run:R0000000007 {reason}"},
	}
}

// bulkChangeRow takes the id of an order that allows the action, and the digest of the set of just that order.
func bulkChangeRow(action, id, digest, effect string) operationRow {
	return operationRow{
		name:    action + " by a filter",
		command: "orders bulk " + action + " --payer={payer} --id={id} --currency={currency} --reason={reason}",
		api: webCall{
			route: "POST /v1/orders/bulk/" + action,
			body:  `{"payer": "{payer}", "ids": ["{id}"], "currency": "{currency}", "reason": "{reason}"}`,
		},
		good: rowInput{"payer": "a", "id": id, "currency": "brl", "reason": paddedReason},
		bad: slices.Concat(badReasons, []badInput{
			{rowInput{"payer": "nobody"}, ops.NotFound, "not found"},
			{rowInput{"currency": ""}, ops.Invalid, "is blank"},
			{rowInput{"id": "unknown"}, ops.Refused, "no such order"},
		}),
		effect: effect,
		audit:  []string{"orders." + action + " orders:" + digest + " {reason}"},
	}
}
