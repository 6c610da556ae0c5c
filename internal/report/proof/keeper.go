package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

const (
	// keptDays is how far back a Keeper stores days: far enough for the whole of last month.
	keptDays = 62
	// retryUnbalancedAfter spares the database a day that doesn't balance, which stays so until a person acts.
	retryUnbalancedAfter = time.Hour
)

// Keeper stores the proofs of days that have ended, so that nobody has to wait for one to be added up.
type Keeper struct {
	Pool *pgxpool.Pool
	// retryAt has the dates that didn't balance.
	retryAt map[string]time.Time
}

// Keep stores each recent day that can be final, and gives a summary to each stored day that has none. Several replicas
// may do so at once: the first to finish a day stores it.
func (k *Keeper) Keep(ctx context.Context) error {
	dates, err := unstoredDates(ctx, k.Pool)
	if err != nil {
		return err
	}
	for _, date := range dates {
		if time.Now().Before(k.retryAt[date]) {
			continue
		}
		complete, err := k.storeDay(ctx, date)
		if err != nil {
			return fmt.Errorf("store the proof of %s: %w", date, err)
		}
		if !complete {
			break // Nor are the days after it.
		}
	}
	return addMissingSummaries(ctx, k.Pool)
}

// storeDay reports false if something may still be added to the day.
func (k *Keeper) storeDay(ctx context.Context, date string) (complete bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	day, now, err := findDay(ctx, k.Pool, date)
	if err != nil || day.Final {
		return true, err
	}
	if complete, err = dayIsComplete(ctx, k.Pool, day.Until, now); err != nil || !complete {
		return false, err
	}
	if day, err = addUpAndStore(ctx, k.Pool, day, complete, now, withPositions); err == nil && !day.Final {
		if k.retryAt == nil {
			k.retryAt = map[string]time.Time{}
		}
		k.retryAt[date] = time.Now().Add(retryUnbalancedAfter)
	}
	return true, err
}

// unstoredDates lists the recent business dates before today's that have no stored report, the oldest first. It starts
// at the book's first window, since the days before a book was in use need no proof.
func unstoredDates(ctx context.Context, pool *pgxpool.Pool) (dates []string, err error) {
	schedules, now, err := scheduler.Load(ctx, pool)
	if err != nil {
		return nil, err
	}
	earliest := now.AddDate(0, 0, -keptDays)
	var firstWindow time.Time
	var stored []string
	err = pool.QueryRow(ctx, `
		select recorded_at, array(
			select to_char(business_date, 'YYYY-MM-DD') from settlement.day_reports where ends_at > @earliest)
		from settlement.windows order by id limit 1`,
		store.Args{"earliest": earliest}).Scan(&firstWindow, &stored)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if firstWindow.After(earliest) {
		earliest = firstWindow
	}
	dates = businessDatesFrom(schedules[0], earliest, now)
	today := schedules[0].BusinessDate(now)
	needsNothing := func(date string) bool { return date >= today || slices.Contains(stored, date) }
	return slices.DeleteFunc(dates, needsNothing), nil
}

// businessDatesFrom lists the business dates that the days from one moment to another count in.
func businessDatesFrom(schedule *scheduler.Schedule, first, last time.Time) (dates []string) {
	first = first.In(schedule.Location())
	noon := time.Date(first.Year(), first.Month(), first.Day(), 12, 0, 0, 0, first.Location())
	for end := midnightAfter(last.In(first.Location())); noon.Before(end); noon = noon.AddDate(0, 0, 1) {
		dates = append(dates, schedule.BusinessDate(noon))
	}
	return slices.Compact(dates)
}

// addMissingSummaries does a few days at a time, the newest first, so that years of them don't hold up today's.
func addMissingSummaries(ctx context.Context, pool *pgxpool.Pool) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	rows, _ := pool.Query(ctx, `
		select to_char(business_date, 'YYYY-MM-DD')
		from settlement.day_reports left join settlement.day_summaries s using (business_date)
		where s.business_date is null
		order by business_date desc
		limit @days`, store.Args{"days": keptDays}) // CollectRows reports the error.
	dates, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	for _, date := range dates {
		if err := addSummary(ctx, pool, date); err != nil {
			return fmt.Errorf("count the orders in the proof of %s: %w", date, err)
		}
	}
	return nil
}

func addSummary(ctx context.Context, pool *pgxpool.Pool, date string) error {
	day, err := storedReport(ctx, pool, date)
	if err != nil || !day.Final {
		return err
	}
	err = postgres.SnapshotTx.InTx(ctx, pool, func(tx pgx.Tx) error { return day.addMissingFigures(ctx, tx) })
	if err != nil {
		return err
	}
	return store.AddDaySummary(ctx, pool, day.summary())
}
