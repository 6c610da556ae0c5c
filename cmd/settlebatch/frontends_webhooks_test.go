package main

import (
	"slices"

	"example.com/settlebatch/internal/ops"
)

const selectEndpoints = `
	select format('endpoints: %s', count(*)) from settlement.endpoints
	union all
	select concat_ws(' ', 'endpoint', name, url, payers, types, 'disabled:' || disabled_for, 'moves:' || moves,
	                 'secrets:' || (select count(*) from settlement.endpoint_secrets))
	from settlement.endpoints`

var badEndpointTerms = []badInput{
	{rowInput{"url": "ftp://127.0.0.1/"}, ops.Invalid, "is not an address"},
	{rowInput{"payer": "a!"}, ops.Invalid, "payer"},
	{rowInput{"type": "order.paid"}, ops.Invalid, "is not a type of event"},
}

const endpointTermsJSON = `"url": "{url}", "payers": ["{payer}"], "types": ["{type}"]`

// No serve runs on these books, so nothing is sent to their endpoints.
var webhookRows = []operationRow{
	{
		name:    "add an endpoint",
		command: "webhooks add {id} --url={url} --payer={payer} --type={type} --from={from}",
		api: webCall{
			route: "POST /v1/webhooks",
			body:  `{"name": "{id}", "from": "{from}", ` + endpointTermsJSON + `}`,
		},
		good: rowInput{"id": "Shop", "url": "http://127.0.0.1/new", "payer": "a", "type": "ORDER", "from": "first"},
		bad: slices.Concat(badEndpointTerms, []badInput{
			{rowInput{"id": "my shop"}, ops.Invalid, "name"},
			{rowInput{"from": "last"}, ops.Invalid, "is neither now nor first"},
		}),
		effect:    "endpoint shop http://127.0.0.1/new {A} {order.*}",
		moreState: selectEndpoints,
		audit:     []string{"webhook.add webhook:shop"},
	},
	endpointRow("update", "--url={url} --payer={payer} --type={type}", endpointTermsJSON+",",
		"http://127.0.0.1/new {A} {order.*}", badEndpointTerms...),
	endpointRow("rotate", "--overlap={overlap}", `"overlap": "{overlap}",`, "secrets:2",
		badInput{rowInput{"overlap": "31d"}, ops.Invalid, "0s to 30d"},
		badInput{rowInput{"overlap": "soon"}, ops.Invalid, "is not a duration"}),
	endpointRow("replay", "--from={from}", `"from": "{from}",`, "moves:1",
		badInput{rowInput{"from": "last"}, ops.Invalid, "is neither now nor first"}),
	endpointRow("disable", "", "", "disabled:person", badReasons...),
	enableRow(),
	endpointRow("remove", "", "", "endpoints: 0", badReasons...),
}

// endpointRow is a change to the endpoint shop. It takes the flags, and the JSON, that come before the reason.
func endpointRow(action, flags, fields, effect string, bad ...badInput) operationRow {
	return operationRow{
		name:    action + " an endpoint",
		command: "webhooks " + action + " {id} " + flags + " --reason={reason}",
		api:     webCall{route: "POST /v1/webhooks/{id}/" + action, body: `{` + fields + `"reason": "{reason}"}`},
		setup: `
			insert into settlement.endpoints (name, url) values ('shop', 'http://127.0.0.1/old');
			insert into settlement.endpoint_secrets (endpoint_id, secret) values (1, 'whsec_AAAA');`,
		good: rowInput{
			"id": "Shop", "url": "http://127.0.0.1/new", "payer": "a", "type": "ORDER", "overlap": "2d",
			"from": "first", "reason": paddedReason,
		},
		bad:       slices.Concat(bad, []badInput{{rowInput{"id": "other"}, ops.NotFound, "not found"}}),
		effect:    effect,
		moreState: selectEndpoints,
		audit:     []string{"webhook." + action + " webhook:shop {reason}"},
	}
}

// enableRow gives no reason, and so sends the API no body.
func enableRow() operationRow {
	row := endpointRow("enable", "", "", "disabled: moves:0")
	row.setup += "update settlement.endpoints set disabled_at = now(), disabled_for = 'failures'"
	row.command = "webhooks enable {id}"
	row.api.body = ""
	row.audit = []string{"webhook.enable webhook:shop"}
	return row
}
