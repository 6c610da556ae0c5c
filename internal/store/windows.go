package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/settlement"
)

// The table windows has a row for each cutoff that has passed. Inserting one seals it: a trigger sees to it that no
// order is stamped before that cutoff from then on. The table close_failures says why a window is still open.

// Window is one cutoff of one schedule.
type Window struct {
	ID       int64
	Schedule string
	Cutoff   time.Time
	// BusinessDate is written as 2006-01-02.
	BusinessDate string
	// Kind is on_time, late, missed or manual.
	Kind string
}

// WindowIsClosing is SQL that is true while a close is under way. A window that a fault keeps open doesn't count.
const WindowIsClosing = `exists (
	select from settlement.windows
	where closed_at is null and kind <> 'missed' and recorded_at > now() - interval '5 minutes')`

const windowColumns = "id, schedule, cutoff, to_char(business_date, 'YYYY-MM-DD'), kind"

// ReadWindow looks up one window.
func ReadWindow(ctx context.Context, db postgres.DB, id int64) (Window, error) {
	return collectOne(ctx, db, pgx.RowToStructByPos[Window],
		"select "+windowColumns+" from settlement.windows where id = @id", Args{"id": id})
}

// AddWindow records one window, and gives its id.
func AddWindow(ctx context.Context, db postgres.DB, w Window) (id int64, err error) {
	return collectOne(ctx, db, pgx.RowTo[int64], `
		insert into settlement.windows (schedule, cutoff, business_date, kind)
		values (@schedule, @cutoff, @business_date::text::date, @kind)
		returning id`,
		Args{"schedule": w.Schedule, "cutoff": w.Cutoff, "business_date": w.BusinessDate, "kind": w.Kind})
}

// AddDueWindows records a schedule's next windows, and moves its DecidedThrough on to the last of them. It does
// nothing, and reports false, if DecidedThrough is no longer what the caller read: another replica got there first,
// or the schedule has changed. now is the reading of the clock by which they are due.
func AddDueWindows(ctx context.Context, db postgres.DB, decidedThrough, now time.Time, windows []Window) (bool, error) {
	last := windows[len(windows)-1]
	tag, err := db.Exec(ctx, `
		with claim as (
			update settlement.schedules set decided_through = @last_cutoff
			where name = @schedule and decided_through = @decided_through
			returning name)
		insert into settlement.windows (schedule, cutoff, business_date, kind, recorded_at)
		-- The clock may have jumped since it was read.
		select name, cutoff, date::date, kind, least(clock_timestamp(), @now)
		from claim, unnest(@cutoffs::timestamptz[], @dates::text[], @kinds::text[]) due (cutoff, date, kind)`,
		Args{
			"schedule":        last.Schedule,
			"decided_through": decidedThrough,
			"now":             now,
			"last_cutoff":     last.Cutoff,
			"cutoffs":         column(windows, func(w *Window) time.Time { return w.Cutoff }),
			"dates":           column(windows, func(w *Window) string { return w.BusinessDate }),
			"kinds":           column(windows, func(w *Window) string { return w.Kind }),
		})
	return tag.RowsAffected() > 0, err
}

// FindOrRestoreWindow gives the id of the window that a batch's message names. If the book lost that window in a
// restore, it is recorded again, as closed.
func FindOrRestoreWindow(ctx context.Context, db postgres.DB, w settlement.Window) (id int64, err error) {
	return collectOne(ctx, db, pgx.RowTo[int64], `
		with known as (
			select id from settlement.windows
			where (schedule, cutoff) = (@schedule, @cutoff) and kind <> 'missed'
			limit 1),
		restored as (
			insert into settlement.windows (schedule, cutoff, business_date, kind, closed_at)
			select @schedule, @cutoff, @business_date::text::date, 'manual', clock_timestamp()
			where not exists (select from known)
			returning id)
		select id from known union all select id from restored`,
		Args{"schedule": w.Schedule, "cutoff": w.Cutoff, "business_date": w.BusinessDate})
}

// WindowsToClose lists a schedule's open windows, oldest first. A manual window is left to the command that made it
// for manualGrace. Of the windows that were tried and left open, only the newest is listed, since closing it takes
// all the orders that the others would. A window whose cutoff is in the future is not listed, since it would pay
// orders before their date.
func WindowsToClose(
	ctx context.Context, db postgres.DB, schedule string, manualGrace time.Duration, limit int,
) ([]Window, error) {
	return collect(ctx, db, pgx.RowToStructByPos[Window], `
		with open as (
			select *, cutoff = max(cutoff) over () as newest
			from settlement.windows
			where schedule = @schedule and closed_at is null and kind <> 'missed'
			  and cutoff <= (select settlement.believed_time(@host) + @tolerance::interval)
			  and (kind <> 'manual' or tried_at is not null or recorded_at < clock_timestamp() - @grace::interval))
		select `+windowColumns+` from open
		where tried_at is null or newest
		order by cutoff
		limit @limit`,
		Args{
			"schedule":  schedule,
			"host":      time.Now(),
			"tolerance": ClockTolerance,
			"grace":     manualGrace,
			"limit":     limit,
		})
}

// CloseWindowsThrough records that every order of the schedule from before the cutoff is in a batch.
func CloseWindowsThrough(ctx context.Context, db postgres.DB, schedule string, cutoff time.Time) error {
	_, err := db.Exec(ctx, `
		with cleared as (delete from settlement.close_failures where schedule = @schedule)
		update settlement.windows set closed_at = settlement.believed_time(@host)
		where schedule = @schedule and cutoff <= @cutoff and closed_at is null and kind <> 'missed'`,
		Args{"schedule": schedule, "cutoff": cutoff, "host": time.Now()})
	return err
}

// CloseFailure is why a payer's orders could not be batched.
type CloseFailure struct{ Payer, Error string }

// LeaveWindowOpen records a try at closing a window. Its failures replace those that the schedule had.
func LeaveWindowOpen(ctx context.Context, db postgres.DB, id int64, schedule string, failures []CloseFailure) error {
	_, err := db.Exec(ctx, `
		-- If another process has closed the window meanwhile, still_open is empty and no failure is added.
		with still_open as (
			update settlement.windows set tried_at = clock_timestamp()
			where id = @id and closed_at is null
			returning id),
		cleared as (
			delete from settlement.close_failures where schedule = @schedule and payer <> all (@payers))
		insert into settlement.close_failures as old (schedule, payer, error)
		select @schedule, payer, error
		from still_open, unnest(@payers::text[], @errors::text[]) failure (payer, error)
		on conflict (schedule, payer) do update set error = excluded.error, attempts = old.attempts + 1`,
		Args{
			"id":       id,
			"schedule": schedule,
			"payers":   column(failures, func(f *CloseFailure) string { return f.Payer }),
			"errors":   column(failures, func(f *CloseFailure) string { return f.Error }),
		})
	return err
}

// LastPart gives the number of the lane's last batch in a window, or zero.
func LastPart(ctx context.Context, db postgres.DB, windowID int64, lane Lane) (int, error) {
	return collectOne(ctx, db, pgx.RowTo[int], `
		select coalesce(max(part), 0) from settlement.batch_records
		where window_id = @window_id and (payer, schedule, currency) = (@payer, @schedule, @currency)`,
		lane.with(Args{"window_id": windowID}))
}
