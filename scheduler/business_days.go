package scheduler

import (
	"slices"
	"time"

	"github.com/rickar/cal/v2"
	"github.com/robfig/cron/v3"
)

// BusinessDaysBefore returns the latest instant since which that many business days have passed, by the clocks of the
// schedule's zone. Time stands still on a day off: one business day before Monday 15:00 is Friday 15:00, and one
// before any time on Sunday is the start of Friday.
//
// Without a calendar, a Saturday or Sunday counts unless the weekday field of every cron line leaves it out.
func (s *Schedule) BusinessDaysBefore(at time.Time, days int) time.Time {
	reading := highestReading(at.In(s.location))
	// The loops end: at most maxHolidays days are listed, and every calendar has working weeks.
	for !s.isWorkingDay(reading) {
		reading = time.Date(reading.Year(), reading.Month(), reading.Day()+1, 0, 0, 0, 0, time.UTC)
	}
	for days > 0 {
		reading = reading.AddDate(0, 0, -1)
		if s.isWorkingDay(reading) {
			days--
		}
	}
	return firstInstantReaching(reading, s.location)
}

// isWorkingDay is the calendar's answer, less a weekend that the cron lines keep free. A country that has no named
// calendar can only say in that way that its banks close at weekends.
func (s *Schedule) isWorkingDay(day time.Time) bool {
	hasCutoffs := slices.ContainsFunc(s.lines, func(line *cron.SpecSchedule) bool {
		return line.Dow&(1<<day.Weekday()) != 0
	})
	return s.calendar.isBusinessDay(day) && (hasCutoffs || !cal.IsWeekend(day))
}
