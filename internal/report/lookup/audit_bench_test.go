package lookup_test

import (
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/report/lookup"
)

// millionEntries are half a minute apart, through 2025. Half are a robot's, about batches. The payer OLD and the key
// gone have only the oldest fifth, which is the worst for a search that starts with the newest.
const millionEntries = `
	insert into settlement.audit (at, actor, person, action, subject, reason, detail)
	select timestamptz '2025-01-01Z' + n * interval '30 s', actor, actor,
	       case when n % 2 = 0 then 'batch.answer' when n % 1000 = 1 then 'order.cancel' else 'order.hold' end,
	       case when n % 2 = 0 then 'batch:' || payer || '-' || n else 'order:' || payer || '/INV-' || n end,
	       'the reason', '{"attempt": 1, "amount": "EUR 1,250.00"}'
	from generate_series(1, 1000000) n,
	lateral (select case when n <= 200000 then 'OLD' else 'P' || n % 500 end) p (payer),
	lateral (select case when n % 2 = 0 then 'key:robot' when n <= 200000 then 'key:gone' else 'key:k' || n % 21 end)
	        a (actor)`

// BenchmarkAuditFilters gives the time of a page of 100, on a record of a million entries.
func BenchmarkAuditFilters(b *testing.B) {
	f := booktest.New(b)
	createIndex := f.Text("select pg_get_indexdef('settlement.audit_by_tag'::regclass)")
	f.Exec(`set statement_timeout = 0; set session_replication_role = replica; drop index settlement.audit_by_tag;` +
		millionEntries + `;
		insert into settlement.audit_orders select n, 1, 'P1', 'SET-' || n from generate_series(1, 1000000) n;` +
		createIndex + "; reset all")
	f.Exec("vacuum analyze settlement.audit, settlement.audit_orders")
	b.Log("the table and its index of tags have", f.Text(`
		select pg_size_pretty(pg_relation_size(name))
		from unnest('{settlement.audit,settlement.audit_by_tag}'::text[]) name`))

	year := lookup.Period{From: "2025-01-01", To: "2025-12-31"}
	for name, filter := range map[string]lookup.AuditFilter{
		"no filter":                {},
		"a common person":          {Person: "robot"},
		"a person of long ago":     {Person: "gone"},
		"an unknown person":        {Person: "nobody"},
		"a rare action":            {Action: "cancel"},
		"a kind that has no entry": {Kind: "webhooks"},
		"a payer of long ago":      {Payer: "OLD"},
		"an order":                 {Subject: "inv-777"},
		"an unknown subject":       {Subject: "nothing"},
		"a kind of subject":        {Subject: "batch"},
		"an old day":               {Period: lookup.Period{From: "2025-01-09", To: "2025-01-09"}},
		"a year":                   {Period: year},
		"halves that never meet":   {Person: "robot", Kind: "orders", Period: year},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := lookup.Audit(b.Context(), f.Pool, lookup.AuditQuery{AuditFilter: filter, Limit: 100})
				f.Must(err)
			}
		})
	}
}
