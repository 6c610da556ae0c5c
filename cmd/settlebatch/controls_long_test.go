//go:build long

package main

import (
	"encoding/json"
	"testing"
)

func TestLongTwoPeopleRaiseALimitAndChangeAnAccountAtTheShell(t *testing.T) {
	sh, _ := newBookShell(t)
	sh.expect(0, "For any payer, intake holds nothing", "controls")
	strict := sh.file("strict.yaml", `
four_eyes: {enabled: true}
controls:
  hold_above: {EUR: "10000"}
  duplicates_within: 30d
  payers: {ACME: {hold_above: {USD: off, other: 5}}}`)
	sh.expect(0, "Stored the file's rules", "migrate", "--config", strict)
	sh.expectJSON([]string{"controls_changed", "<nil>"}, "migrate", "--config", strict)
	sh.expect(0, "above EUR 10,000.00, or 5.00 in any other currency except USD", "controls", "--payer", "acme")
	ana := sh.with("SETTLEBATCH_API_KEY=" + sh.key("ana", "operator"))
	ben := sh.with("SETTLEBATCH_API_KEY=" + sh.key("ben", "operator"))
	ask := func(args ...string) (id string) {
		t.Helper()
		var answer struct{ Approval string }
		if err := json.Unmarshal([]byte(ana.expect(3, "", append(args, "--json")...)), &answer); err != nil {
			t.Fatal(err)
		}
		return answer.Approval
	}

	weaker := sh.file("weaker.yaml", `controls: {hold_above: {EUR: "20000"}}`)
	sh.expect(1, "SETTLEBATCH_API_KEY", "migrate", "--config", weaker)
	id := ask("migrate", "--config", weaker, "--reason", "larger invoices")
	ben.expect(0, "EUR 20,000.00", "approvals", "show", id)
	sh.expectJSON([]string{"hold_above", "map[EUR:10000.00]", "duplicates_within", "30d"}, "controls")
	ben.expect(0, "The settings are changed", "approvals", "approve", id)
	sh.expectJSON([]string{"hold_above", "map[EUR:20000.00]", "duplicates_within", "30d"}, "controls")

	sh.expect(0, "Added 1", "participants", "load", sh.file("first.csv", "code,account\nACME,111\n"))
	id = ask("participants", "load", sh.file("moved.csv", "code,account\nACME,999\n"))
	sh.expect(0, "111", "participants", "list")
	ben.expect(0, "1 changed", "approvals", "approve", id)
	sh.expect(0, "999", "participants", "list")
}
