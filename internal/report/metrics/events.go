package metrics

// Each of these is null, and so zero, while nothing waits.
var (
	unnumberedEventsGauge = bookGauge{
		name: "oldest_unnumbered_event_seconds",
		help: "Age of the first event that is committed, but that webhooks and the topic can't see yet.",
		query: `
			select extract(epoch from now() - (select at from settlement.event_queue order by id limit 1))`,
	}
	unsentEventsGauge = bookGauge{
		name: "events_topic_behind_seconds",
		help: "Age of the first event that has not been sent to the topic of events.",
		query: `
			select extract(epoch from now() - min((
				select kept_from from settlement.event_log where last_number > r.number order by last_number limit 1)))
			from settlement.event_readers r
			where starts_with(name, 'topic:')`,
	}
)
