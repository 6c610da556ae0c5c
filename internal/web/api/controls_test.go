package api

import (
	"testing"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/store"
)

func TestKeySeesTheControlsOfItsOwnPayersOnly(t *testing.T) {
	r := newRig(t)
	r.SetControls(store.Controls{
		ControlRules: store.ControlRules{HoldAbove: store.Limits{"EUR": "10.00"}, DuplicatesWithin: 36 * time.Hour},
		Payers:       map[string]store.ControlRules{"B": {HoldAll: true}},
	})
	r.expect(200, `"payers":{"B":{`, "GET /v1/controls", "")
	r.expect(200, `"hold_all":true,"payers":{}`, "GET /v1/controls?payer=b", "")
	r.expect(422, "query.payer", "GET /v1/controls?payer=b%20c", "")

	ofA := r.as("of-a", keys.Auditor, "A")
	ofA.expect(200, `"payers":{}`, "GET /v1/controls", "")
	ofA.expect(200, `"hold_above":{"EUR":"10.00"},"daily_total":{},"duplicates_within":"1d12h"`,
		"GET /v1/controls?payer=A", "")
	ofA.expect(403, "payer B", "GET /v1/controls?payer=B", "")
}
