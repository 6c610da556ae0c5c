//go:build long

package main

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/settlebatch/internal/access/keys"
)

func TestLongCommandAndAPIRefuseEveryActionOnAStaleVersion(t *testing.T) {
	b := newTrialBook(newShell(t))
	sh := b.shell
	ana := b.person("ana", keys.Admin)
	versionOf := func(show ...string) string {
		var shown struct{ Version string }
		b.Must(json.Unmarshal([]byte(sh.expect(0, "", append(show, "--json")...)), &shown))
		return shown.Version
	}
	stale := versionOf("orders", "show", "A", "pending")
	sh.expect(0, "is now HELD", "orders", "hold", "A", "pending", "--reason=r", "--if-version", strings.ToUpper(stale))
	sh.expect(0, "was already HELD", "orders", "hold", "A", "pending", "--reason=r", "--if-version", stale)
	b.Must(b.Do("release", "A", "pending"))
	before := b.auditSummary()

	for _, c := range []struct{ command, path, moreJSON, isNow string }{
		{"orders hold A pending", "orders/A/pending/hold", "", "is PENDING"},
		{"orders cancel A pending", "orders/A/pending/cancel", "", "is PENDING"},
		{"orders release A held", "orders/A/held/release", "", "is HELD"},
		{"orders requeue A rejected", "orders/A/rejected/requeue", "", "is REJECTED in batch A-1"},
		{"orders close A rejected", "orders/A/rejected/close", "", "is REJECTED in batch A-1"},
		{"orders replace A rejected --new-id=2", "orders/A/rejected/replace", `, "new_id": "2"`, "is REJECTED"},
		{"breaks resolve 1", "breaks/1/resolve", "", "is open"},
	} {
		sh.expect(1, c.isNow, append(strings.Fields(c.command), "--reason=r", "--if-version", stale)...)

		body := fmt.Sprintf(`{"reason": "r", "version": %q%s}`, stale, c.moreJSON)
		request := httptest.NewRequestWithContext(t.Context(), "POST", "/v1/"+c.path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+ana.keySecret)
		answer := trial{trialBook: b}.serve(request)
		if answer.Code != 409 || !strings.Contains(answer.Body.String(), c.isNow) {
			t.Errorf("%s gives %d %s", c.path, answer.Code, answer.Body)
		}
	}
	sh.expect(2, "is empty", "orders", "cancel", "A", "pending", "--reason=r", "--if-version=")
	sh.expect(2, "is empty", "breaks", "resolve", "1", "--reason=r", "--if-version=")
	sh.expect(2, "once for each break", "breaks", "resolve", "1", "2", "--reason=r", "--if-version", stale)
	if after := b.auditSummary(); len(after) != len(before) {
		t.Errorf("the audit record went from %q to %q", before, after)
	}
	sh.expect(0, "Resolved 1 break", "breaks", "resolve", "1", "--reason=r",
		"--if-version", versionOf("breaks", "show", "1"))
}
