package verify

// The log of events has every number that has been given out and not pruned. A reader would pass over a missing one.
const selectMissingEvents = `
	select 'the log of events', format('has %s events, and should have %s', kept, last_number - pruned_through)
	from settlement.event_numbers, (select coalesce(sum(event_count), 0) as kept from settlement.event_log) log
	where kept <> last_number - pruned_through`
