package metrics

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/report/lookup"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

// bookGauge is a gauge whose query gives one number. Null counts as zero.
type bookGauge struct{ name, help, query string }

var bookGauges = []bookGauge{
	{
		name: "oldest_unpublished_seconds",
		help: "Age of the oldest batch that no broker has acknowledged.",
		query: `
			select extract(epoch from now() - min((select batched_at from settlement.batch_records where id = s.id)))
			from settlement.batch_states s
			where ` + store.Unpublished,
	},
	{
		name: "oldest_unconfirmed_seconds",
		help: "Time since the oldest batch that lacks a required receipt was published.",
		query: `
			select extract(epoch from now() - min(published_at))
			from settlement.batch_states s
			where ` + store.AwaitingReceipts + ` and ` + store.SomeGroupOwesReceipt,
	},
	{
		name: "overdue_orders_seconds",
		help: "Time since the earliest cutoff that a pending order should have made. Paused orders don't count.",
		query: `
			select extract(epoch from now() - min(` + store.LaneFirstCutoff(store.LaneDueAfter) + `))
			from settlement.open_lanes() l`,
	},
	{
		name:  "pauses",
		help:  "Pauses that are in force.",
		query: "select count(*) from settlement.pauses p where " + store.PauseInForce,
	},
	{
		name: "paused_past_cutoff_seconds",
		help: "Time since the earliest cutoff that has passed by an order that is paused.",
		query: `
			select extract(epoch from now() - min(` + store.LaneFirstCutoff("l.first_ready_at") + `))
			from settlement.open_lanes() l
			where exists (select from settlement.pauses p where ` + store.PauseInForce + `)
			  and ` + store.LanePaused("'infinity'"),
	},
	{
		name:  "held_at_intake_orders",
		help:  "Orders that intake has held, and that wait to be released or cancelled.",
		query: "select count(*) from " + lookup.HeldAtIntake,
	},
	{
		name:  "waiting_approvals",
		help:  "Requests that wait for a second person.",
		query: "select count(*) from " + lookup.WaitingRequests,
	},
	{
		name: "missed_cutoffs",
		help: "Cutoffs that were found, in the last hour, to have been missed.",
		query: `
			-- No index has recorded_at, so this looks only at the latest windows.
			select count(*)
			from (select * from settlement.windows order by id desc limit 10000) w
			where kind = 'missed' and recorded_at > now() - interval '1h'`,
	},
	{
		name:  "clock_refused",
		help:  "1 if a scheduler refuses the database's clock, or began to in the last hour.",
		query: "select (refusing or refused_at > now() - interval '1h')::int from settlement.clock",
	},
	{
		name: "dead_lettered_batches",
		help: "Batches that a required group gave up and has not confirmed since.",
		query: `
			select count(*)
			from settlement.batch_states s
			where ` + store.AwaitingReceipts + ` and ` + store.DeadLetteredByRequiredGroup,
	},
	{
		name:  "frozen_payers",
		help:  "Payers with a batch on the topic that the book doesn't know.",
		query: "select " + store.FrozenPayerCount,
	},
	{
		name:  "unfit_orders",
		help:  "Orders that the close has held because their schedule's format can't carry them.",
		query: "select count(*) from " + store.UnfitOrders,
	},
	{
		name:  "uploads_in_doubt",
		help:  "Batches of which a gateway can't know whether the bank has them.",
		query: "select count(*) from " + store.UploadsInDoubt,
	},
	{
		name:  "late_uploads",
		help:  "Batches that their bank is not known to have, after its deadline.",
		query: "select count(*) from " + store.LateUploads,
	},
	{
		name:  "unreadable_bank_files",
		help:  "Files that a gateway has found at its bank and can't read.",
		query: "select count(*) from " + store.UnreadableFiles,
	},
	{
		name:  "changed_host_keys",
		help:  "Gateways that have stopped because their bank's host key is not pinned.",
		query: "select count(*) from settlement.gateway_troubles t where " + store.HostKeyChanged,
	},
	{
		name: "unreachable_banks",
		help: "Gateways that keep failing to connect, to upload or to fetch.",
		query: `
			select count(distinct consumer_group) from settlement.gateway_troubles t
			where ` + store.BankUnreachable,
	},
	{
		name:  "open_breaks",
		help:  "Breaks that nobody has resolved.",
		query: "select count(*) from settlement.breaks where " + store.BreakIsOpen,
	},
	{
		name:  "failing_endpoints",
		help:  "Endpoints of webhooks whose every attempt has failed for five minutes, and that are still tried.",
		query: "select count(*) from " + lookup.FailingEndpoints,
	},
	{
		name:  "disabled_endpoints",
		help:  "Endpoints of webhooks that get no events until a person enables them.",
		query: "select count(*) from " + lookup.DisabledEndpoints,
	},
	unnumberedEventsGauge,
	unsentEventsGauge,
}

// readBook reads the gauges that come from PostgreSQL. Most of their queries share one round trip.
func (c *Collector) readBook(ctx context.Context) error {
	schedules, now, err := scheduler.Load(ctx, c.Pool)
	if err != nil {
		return err
	}
	batch := postgres.OnIndexes()
	for _, gauge := range bookGauges {
		c.queueGauge(batch, gauge)
	}
	for _, schedule := range schedules {
		c.queueSchedulerBehind(batch, schedule, now)
	}
	if err := c.Pool.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	if err := c.readClock(ctx); err != nil {
		return err
	}
	return c.readUnanswered(ctx)
}

func (c *Collector) readClock(ctx context.Context) error {
	clock, err := store.ReadClock(ctx, c.Pool)
	if err != nil {
		return err
	}
	ahead, err := store.BookAheadBy(ctx, c.Pool, clock.Believed)
	if err != nil {
		return err
	}
	c.add("clock_skew_seconds", "How far the database's clock is ahead of this host's.", clock.Skew().Seconds(), nil)
	c.add("book_ahead_seconds", "How far the book's latest time is in the future, if over five minutes.",
		ahead.Seconds(), nil)
	return nil
}

func (c *Collector) readUnanswered(ctx context.Context) error {
	count, err := lookup.CountUnanswered(ctx, c.Pool)
	if err != nil {
		return err
	}
	const help = "Delivered batches with an order that has no outcome after bank.answer_within_days."
	c.add("unanswered_batches", help, float64(count), nil)
	return nil
}

func (c *Collector) queueGauge(batch *pgx.Batch, gauge bookGauge) {
	batch.Queue("select coalesce((" + gauge.query + "), 0)::float8").QueryRow(func(row pgx.Row) error {
		var value float64
		if err := row.Scan(&value); err != nil {
			return err
		}
		c.add(gauge.name, gauge.help, value, nil)
		return nil
	})
}

// queueSchedulerBehind adds no gauge for a schedule that has no cutoff left.
func (c *Collector) queueSchedulerBehind(batch *pgx.Batch, schedule *scheduler.Schedule, now time.Time) {
	const query = "select decided_through from settlement.schedules where name = @name"
	const help = "Time since the earliest cutoff that no scheduler has seen."
	name := schedule.Definition().Name
	batch.Queue(query, store.Args{"name": name}).QueryRow(func(row pgx.Row) error {
		var decidedThrough time.Time
		if err := row.Scan(&decidedThrough); err != nil {
			return err
		}
		firstUnseen := schedule.Next(decidedThrough)
		if firstUnseen.IsZero() {
			return nil
		}
		behind := max(now.Sub(firstUnseen), 0)
		c.add("scheduler_behind_seconds", help, behind.Seconds(), prometheus.Labels{"schedule": name})
		return nil
	})
}
