package proof

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/scheduler"
)

// findDay gives the stored report of a date, or else one that has only its date and span. It also gives the
// database's time. Days are those of the first schedule, and an empty date means today.
func findDay(ctx context.Context, pool *pgxpool.Pool, date string) (r Report, now time.Time, err error) {
	schedules, now, err := scheduler.Load(ctx, pool)
	if err != nil {
		return Report{}, now, err
	}
	schedule := schedules[0]
	if date == "" {
		r, err = findBusinessDay(ctx, pool, schedule, now, now)
		return r, now, err
	}
	noon, err := noonOf(date, schedule.Location())
	if err != nil || noon.Year() < 1970 {
		return Report{}, now, fmt.Errorf("%w: %.40q is not a date such as 2026-12-28", lookup.ErrBadQuery, date)
	}
	// A date with a stored report keeps it, even if the calendar has since made that date a day off.
	r, err = storedReport(ctx, pool, date)
	if err != nil || r.Final {
		return r, now, err
	}
	r, err = findBusinessDay(ctx, pool, schedule, noon, now)
	return r, now, err
}

// findBusinessDay is findDay for the business date that a moment belongs to.
func findBusinessDay(
	ctx context.Context, pool *pgxpool.Pool, schedule *scheduler.Schedule, moment, now time.Time,
) (Report, error) {
	date := schedule.BusinessDate(moment)
	if r, err := storedReport(ctx, pool, date); err != nil || r.Final {
		return r, err
	}
	r, err := unstoredDay(ctx, pool, schedule, date)
	if err == nil && r.From.After(now) {
		return Report{}, fmt.Errorf("%w: %s has not begun", lookup.ErrBadQuery, date)
	}
	return r, err
}

// unstoredDay gives a report that has only its business date and span.
func unstoredDay(ctx context.Context, pool *pgxpool.Pool, schedule *scheduler.Schedule, date string) (Report, error) {
	day, err := businessDayOf(schedule, date)
	if err != nil {
		return Report{}, err
	}
	from, until, err := fitBetweenStored(ctx, pool, day)
	if err != nil {
		return Report{}, err
	}
	return Report{BusinessDate: date, Timezone: schedule.Location().String(), From: from, Until: until}, nil
}

// businessDay is a business date as the schedule's present zone and calendar have it.
type businessDay struct {
	date string
	// The span includes the days off before the date.
	from, until time.Time
	// The business dates on either side.
	previousDate, nextDate string
}

func businessDayOf(schedule *scheduler.Schedule, date string) (businessDay, error) {
	noon, err := noonOf(date, schedule.Location())
	if err != nil {
		// The schedule wrote this date, so it can fail only by having a year of five digits.
		return businessDay{}, fmt.Errorf("%w: %.40q is too far ahead", lookup.ErrBadQuery, date)
	}
	previous := noon.AddDate(0, 0, -1)
	for schedule.BusinessDate(previous) == date {
		previous = previous.AddDate(0, 0, -1)
	}
	return businessDay{
		date:         date,
		from:         midnightAfter(previous),
		until:        midnightAfter(noon),
		previousDate: previous.Format(time.DateOnly),
		nextDate:     schedule.BusinessDate(noon.AddDate(0, 0, 1)),
	}, nil
}

// noonOf stands for a date, because a change of the clocks can skip its midnight.
func noonOf(date string, zone *time.Location) (time.Time, error) {
	return time.ParseInLocation(time.DateTime, date+" 12:00:00", zone)
}

func midnightAfter(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day()+1, 0, 0, 0, 0, t.Location())
}

// StartOfToday gives the start of today's business date, or the time that long ago if it is earlier.
func StartOfToday(ctx context.Context, pool *pgxpool.Pool, orAgo time.Duration) (time.Time, error) {
	today, now, err := findDay(ctx, pool, "")
	if err != nil {
		return time.Time{}, err
	}
	if then := now.Add(-orAgo); then.Before(today.From) {
		return then, nil
	}
	return today.From, nil
}

// StoreDays makes sure that every day with a moment from first until just before last has its report stored.
func StoreDays(ctx context.Context, pool *pgxpool.Pool, first, last time.Time) error {
	schedules, _, err := scheduler.Load(ctx, pool)
	if err != nil {
		return err
	}
	// It starts a day early, because after a change of zone the first moment may belong to the date before.
	dayBefore := first.In(schedules[0].Location()).AddDate(0, 0, -1)
	for day := dayBefore; ; day = day.AddDate(0, 0, 1) {
		r, err := Make(ctx, pool, day.Format(time.DateOnly))
		if err != nil {
			return err
		}
		if !r.Final {
			const message = "the report of %[1]s can't be made final; see `settlebatch report --date %[1]s`"
			return fmt.Errorf(message, r.BusinessDate)
		}
		if !r.Until.Before(last) {
			return nil
		}
	}
}

// EndOfDay gives the business date that a date counts in, and the moment at which its proof ends.
func EndOfDay(ctx context.Context, pool *pgxpool.Pool, date string) (businessDate string, end time.Time, err error) {
	day, _, err := findDay(ctx, pool, date)
	return day.BusinessDate, day.Until, err
}
