package scheduler_test

import (
	"testing"
	"time"

	"example.com/settlebatch/scheduler"
)

func TestCountOfBusinessDaysSkipsDaysOffInTheSchedulesZone(t *testing.T) {
	const daily, weekdays = "0 17 * * *", "0 17 * * MON-FRI"
	define := func(zone, calendar, cutoff string, holidays ...string) scheduler.Definition {
		return scheduler.Definition{
			Name: "s", Timezone: zone, Calendar: calendar, Cutoffs: []string{cutoff}, Holidays: holidays,
		}
	}
	berlin := define("Europe/Berlin", "TARGET", daily)
	brazil := define("America/Sao_Paulo", "BR", daily)
	always := define("Europe/Berlin", "", daily)
	// 8 June 2026 is a Monday.
	for _, c := range []struct {
		name     string
		schedule scheduler.Definition
		days     int
		at, want string
	}{
		{"midweek", berlin, 2, "2026-06-11T15:00:00+02:00", "2026-06-09T15:00:00+02:00"},
		{"over a weekend", berlin, 1, "2026-06-08T15:00:00+02:00", "2026-06-05T15:00:00+02:00"},
		{"on Saturday", berlin, 1, "2026-06-06T09:00:00+02:00", "2026-06-05T00:00:00+02:00"},
		{"on Sunday", berlin, 1, "2026-06-07T23:59:59+02:00", "2026-06-05T00:00:00+02:00"},
		{"as Monday ends", berlin, 1, "2026-06-09T00:00:00+02:00", "2026-06-08T00:00:00+02:00"},
		{"over Easter", berlin, 1, "2026-04-07T10:00:00+02:00", "2026-04-02T10:00:00+02:00"},
		{"on Easter Monday", berlin, 2, "2026-04-06T10:00:00+02:00", "2026-04-01T00:00:00+02:00"},
		{"over Carnival", brazil, 1, "2026-02-18T12:00:00-03:00", "2026-02-13T12:00:00-03:00"},
		{"still Friday in the zone", brazil, 1, "2026-06-13T01:00:00Z", "2026-06-11T22:00:00-03:00"},
		{"already Monday in the zone", berlin, 1, "2026-06-07T22:30:00Z", "2026-06-05T00:30:00+02:00"},
		{"over a change of the clocks", berlin, 1, "2026-03-30T15:00:00+02:00", "2026-03-27T15:00:00+01:00"},
		{"into a skipped hour", always, 1, "2026-03-30T02:30:00+02:00", "2026-03-29T03:00:00+02:00"},
		{"in a repeated hour", always, 1, "2026-10-25T02:10:00+01:00", "2026-10-24T02:59:59+02:00"},
		{"no calendar", always, 1, "2026-06-08T15:00:00+02:00", "2026-06-07T15:00:00+02:00"},
		{
			"no calendar, and cutoffs on weekdays", define("UTC", "", weekdays),
			1, "2026-06-08T15:00:00Z", "2026-06-05T15:00:00Z",
		},
		{
			"no calendar, and cutoffs on Saturday too", define("UTC", "", "0 17 * * 1-6"),
			1, "2026-06-08T15:00:00Z", "2026-06-06T15:00:00Z",
		},
		{
			"one cutoff a week", define("UTC", "", "0 17 * * FRI"),
			2, "2026-06-09T15:00:00Z", "2026-06-05T15:00:00Z",
		},
		{
			"a listed holiday", define("UTC", "", weekdays, "2026-06-05"),
			1, "2026-06-08T15:00:00Z", "2026-06-04T15:00:00Z",
		},
	} {
		schedule, err := scheduler.Parse(c.schedule)
		if err != nil {
			t.Fatal(err)
		}
		at, err := time.Parse(time.RFC3339, c.at)
		if err != nil {
			t.Fatal(err)
		}
		if got := schedule.BusinessDaysBefore(at, c.days).Format(time.RFC3339); got != c.want {
			t.Errorf("%s: %d before %s is %s; want %s", c.name, c.days, c.at, got, c.want)
		}
	}
}
