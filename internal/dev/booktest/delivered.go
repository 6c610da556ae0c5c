package booktest

// MarkDelivered makes batches CONSUMED without Kafka, as if each had been sent and every required group had
// confirmed it.
func (f *Fixture) MarkDelivered(batchIDs ...string) {
	f.t.Helper()
	f.Exec(`
		update settlement.batch_states
		set published_at = coalesce(published_at, clock_timestamp()), sent_at = clock_timestamp(),
		    failure = null, failure_detail = null
		where id = any ($1)`, batchIDs)
	f.Exec(`
		insert into settlement.receipts (batch_id, consumer_group, outcome, sha256, order_count, total, confirms)
		select id, unnest($2::text[]), 'done', sha256, order_count, total, true
		from settlement.batches where id = any ($1)`, batchIDs, f.Settings.RequiredGroups)
	f.Exec("select settlement.confirm($1)", batchIDs)
}
