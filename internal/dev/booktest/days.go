package booktest

import (
	"fmt"
	"time"

	"example.com/settlebatch/scheduler"
)

// AtNoon moves the schedule to a zone where it is about noon, so that no day ends during the test.
func (f *Fixture) AtNoon() {
	schedule := Rare("default")
	// These zones have their signs reversed: Etc/GMT+3 is three hours behind UTC.
	schedule.Timezone = fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12)
	f.Must(scheduler.Record(f.t.Context(), f.Pool, []scheduler.Definition{schedule}))
}

// PassDay moves all that has happened a day into the past, and drops the stored reports.
// It leaves the cutoffs as they are, since the messages contain them.
func (f *Fixture) PassDay() { f.Exec(passDay) }

// passDay builds and runs an update for each table that has timestamps.
const passDay = `
	do $$
	declare
		change text;
	begin
		-- This turns off the triggers, which would refuse changes to history.
		set local session_replication_role = replica;
		delete from settlement.day_summaries;
		delete from settlement.day_reports;
		for change in
			select format('update settlement.%I set %s',
				table_name,
				string_agg(format('%1$I = %1$I - interval ''24h''', column_name), ', '))
			from information_schema.columns
			join pg_tables on (schemaname, tablename) = (table_schema, table_name)
			where table_schema = 'settlement'
				and data_type = 'timestamp with time zone'
				and column_name not in ('cutoff', 'decided_through')
			group by table_name
		loop
			execute change;
		end loop;
	end $$`
