package lookup_test

import (
	"testing"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

// recordToFilter has entries whose reasons are their numbers, on the days 1 to 6 of March 2020 at 23:00 in UTC.
// One more is from April.
func recordToFilter(t *testing.T, run string) *booktest.Fixture {
	f := booktest.New(t)
	schedule := booktest.Rare("default")
	schedule.Timezone = "Asia/Tokyo"
	f.Must(scheduler.Record(t.Context(), f.Pool, []scheduler.Definition{schedule}))
	ana := keys.Identity{Issuer: "https://id.example", Subject: "u1", VerifiedEmail: "ana@example.com"}
	f.Must(keys.Remember(t.Context(), f.Pool, ana))
	for name, owner := range map[string]string{"laptop": "ana@example.com", "ci": "Ana@Example.com", "ben": ""} {
		_, _, err := keys.Create(t.Context(), f.Pool, keys.Key{Name: name, Role: keys.Operator, Owner: owner})
		f.Must(err)
	}
	f.Exec(`
		insert into settlement.audit (id, at, reason, actor, person, action, subject, detail) overriding system value
		-- The ids fall in several blocks of the index, and on both sides of a block's edge.
		select n / 2 * 32768 + n % 2 * 32767, timestamptz '2020-02-29 23:00Z' + n * interval '1 day', n,
		       actor, person, action, subject, detail::jsonb
		from (values
			(1, 'key:laptop', 'key:laptop', 'order.hold', 'order:A/E1', '{}'),
			(2, 'key:ci', null, 'order.release', 'order:A/e1', '{}'),
			(3, 'oidc:old@example.com', $2, 'orders.release', 'run:' || $1, '{"payers": ["A", "B"]}'),
			(4, 'key:ben', 'key:ben', 'orders.import', 'file:100%.csv', json_build_object('run', $1::text)::text),
			(5, 'ben@desk', null, 'batch.take_back', 'batch:A-1', '{}'),
			(6, 'benno@desk', null, 'batch.deliver', 'batch:A-1-1', '{}'),
			(40, 'key:cy', 'key:cy', 'approval.give', 'break:1', '{"approval": "ap-0123456789ab"}')
		) entry (n, actor, person, action, subject, detail)`, run, ana.Person())
	f.Exec(`
		insert into settlement.audit_orders
		select id, 1, 'A', unnest(array['E1', 'Inv7']) from settlement.audit where reason = '3'`)
	return f
}

func TestAuditIsFilteredAsPeopleTypeIt(t *testing.T) {
	t.Parallel()
	run := store.RunID(12345)
	f := recordToFilter(t, run)
	march := lookup.Period{Month: "2020-03"}
	for filter, want := range map[lookup.AuditFilter]string{
		{Person: "ANA@example.com"}:                    "321",
		{Person: "laptop"}:                             "321",
		{Person: "key:ci"}:                             "321",
		{Person: "ben"}:                                "54",
		{Person: "%"}:                                  "",
		{Action: "order"}:                              "4321",
		{Action: "Order.Release"}:                      "32",
		{Action: "orders release"}:                     "32",
		{Action: "take-back"}:                          "5",
		{Action: "batches"}:                            "65",
		{Action: "approve"}:                            "40",
		{Action: "approvals approve"}:                  "40",
		{Subject: "AP-0123456789AB"}:                   "40",
		{Subject: "inv7"}:                              "3",
		{Subject: "a/INV7"}:                            "3",
		{Subject: "order:A/E1"}:                        "31",
		{Subject: "order:A/e1"}:                        "2",
		{Subject: "a/E1"}:                              "321",
		{Subject: "E1"}:                                "321",
		{Subject: "order"}:                             "21",
		{Subject: "a-1"}:                               "5",
		{Subject: "100%.csv"}:                          "4",
		{Subject: "A-_"}:                               "",
		{Subject: run}:                                 "43",
		{Subject: "run:" + run}:                        "43",
		{Payer: "a"}:                                   "5321",
		{Payer: "A-1"}:                                 "6",
		{Payer: "B", Kind: "orders"}:                   "3",
		{Kind: "Approval"}:                             "40",
		{Kind: "batches"}:                              "6",
		{Kind: "orders", Person: "ben", Period: march}: "4",
		{Person: "ci", Action: "hold"}:                 "1",
		{Period: march}:                                "654321",
		{Period: lookup.Period{To: "2020-3-2"}}:        "1",

		// In Tokyo, 23:00 in UTC is on the next day.
		{Period: lookup.Period{From: "2020-03-03", To: "2020-03-04"}}: "32",
	} {
		got := ""
		for query := (lookup.AuditQuery{AuditFilter: filter, Limit: 2}); ; {
			page, err := lookup.Audit(t.Context(), f.Pool, query)
			f.Must(err)
			for _, entry := range page.Entries {
				got += entry.Reason
			}
			if query.Cursor = page.Next; page.Next == "" {
				break
			}
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", filter, got, want)
		}
	}
}
