package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// The table gateways has the paying groups that a gateway carries, and gateway_troubles what each is failing at.

// Gateway is what the book knows of one of the settings' banks.
type Gateway struct {
	Group, Bank string
	Deadline    Deadline
}

// Deadline is when a batch's upload is due: Within a time of its cutoff, or else by the first time of day At in Zone.
type Deadline struct {
	Within   time.Duration
	At, Zone string
}

// RegisterGateway adds a gateway, or brings its name and deadline up to date.
func RegisterGateway(ctx context.Context, db postgres.DB, g Gateway) error {
	_, err := db.Exec(ctx, `
		insert into settlement.gateways (consumer_group, bank, deadline_within, deadline_at, deadline_zone)
		select @group, @bank, nullif(@within::interval, '0'), nullif(@at, '')::time, nullif(@zone, '')
		-- This fails for a zone that PostgreSQL doesn't know, which would otherwise make "status" fail.
		where now() at time zone coalesce(nullif(@zone, ''), 'UTC') is not null
		on conflict (consumer_group) do update
		set bank = excluded.bank, deadline_within = excluded.deadline_within,
		    deadline_at = excluded.deadline_at, deadline_zone = excluded.deadline_zone`,
		Args{
			"group":  g.Group,
			"bank":   g.Bank,
			"within": g.Deadline.Within,
			"at":     g.Deadline.At,
			"zone":   g.Deadline.Zone,
		})
	if err != nil {
		return fmt.Errorf("record the gateway of bank %s: %w", g.Bank, err)
	}
	return nil
}

// RetireGateway forgets a bank's gateway, with its folder and its troubles. What it has uploaded and fetched stays on
// record. It returns ErrNotFound if the book knows no such bank.
func RetireGateway(ctx context.Context, db postgres.DB, bank string) error {
	tag, err := db.Exec(ctx, "delete from settlement.gateways where bank = @bank", Args{"bank": bank})
	if err == nil && tag.RowsAffected() == 0 {
		return fmt.Errorf("the gateway of bank %.40q: %w", bank, ErrNotFound)
	}
	return err
}

// GatewayState is what a running gateway asks of the book before each round of work.
type GatewayState struct {
	// FolderID is empty until the gateway is bound to its folder.
	FolderID string
	// RereadSince is set from a take-back until the kept files have been read again.
	RereadSince *time.Time
	Incarnation string
}

// ReadGatewayState returns ErrNotFound for a group that is not registered.
func ReadGatewayState(ctx context.Context, db postgres.DB, group string) (GatewayState, error) {
	return collectOne(ctx, db, pgx.RowToStructByPos[GatewayState], `
		select coalesce(folder_id, ''), reread_since, `+currentIncarnation+`
		from settlement.gateways where consumer_group = @group`,
		Args{"group": group})
}

// BindGateway gives the gateway its folder, unless it has one.
func BindGateway(ctx context.Context, db postgres.DB, group, folderID string) error {
	_, err := db.Exec(ctx,
		"update settlement.gateways set folder_id = @folder_id where consumer_group = @group and folder_id is null",
		Args{"group": group, "folder_id": folderID})
	return err
}

// DemandRereading has each gateway that may have fetched files read them again.
func DemandRereading(ctx context.Context, db postgres.DB) error {
	_, err := db.Exec(ctx, `
		with retried as (
			-- The cause may have been mended after the backup.
			update settlement.gateway_files set state = 'fetched', failures = 0, error = ''
			where state = 'unreadable' and kept_as is not null)
		update settlement.gateways g set reread_since = clock_timestamp()
		where folder_id is not null
		   or exists (select from settlement.batch_records where paying_group = g.consumer_group)`)
	return err
}

// FinishRereading does nothing if another take-back has come since, or a fetched file has yet to be read.
func FinishRereading(ctx context.Context, db postgres.DB, group string, since time.Time) error {
	_, err := db.Exec(ctx, `
		update settlement.gateways set reread_since = null
		where consumer_group = @group and reread_since = @since
		  and not exists (select from settlement.gateway_files where state = 'fetched' and consumer_group = @group)`,
		Args{"group": group, "since": since})
	return err
}

// BanksAwaitingRereading names the banks whose kept files the book may have forgotten.
func BanksAwaitingRereading(ctx context.Context, db postgres.DB) ([]string, error) {
	return collect(ctx, db, pgx.RowTo[string],
		"select bank from settlement.gateways where reread_since is not null order by bank", nil)
}

// NoteGatewayRunning records that the gateway is running now.
func NoteGatewayRunning(ctx context.Context, db postgres.DB, group string) error {
	_, err := db.Exec(ctx,
		"update settlement.gateways set seen_at = clock_timestamp() where consumer_group = @group",
		Args{"group": group})
	return err
}

// Task is something that a gateway can fail at.
type Task string

// The tasks.
const (
	CheckingHostKey Task = "host_key"
	Connecting      Task = "connect"
	Uploading       Task = "upload"
	Polling         Task = "poll"
)

// These conditions are SQL about the gateway_troubles row "t".
const (
	// HostKeyChanged is true if the gateway has stopped because of the bank's host key.
	HostKeyChanged = `t.task = 'host_key'`
	// BankUnreachable is true if a task has failed twice in a row. One lost connection needs nobody.
	BankUnreachable = `(t.task <> 'host_key' and t.failures > 1)`
)

// NoteTrouble counts a failure. Its text must be postgres.Storable.
func NoteTrouble(ctx context.Context, db postgres.DB, group string, task Task, failure string) error {
	_, err := db.Exec(ctx, `
		insert into settlement.gateway_troubles as t (consumer_group, task, error)
		values (@group, @task, @error)
		on conflict (consumer_group, task) do update set error = excluded.error, failures = t.failures + 1`,
		Args{"group": group, "task": task, "error": failure})
	return err
}

// ClearTroubles records that tasks have succeeded.
func ClearTroubles(ctx context.Context, db postgres.DB, group string, tasks ...Task) error {
	_, err := db.Exec(ctx,
		"delete from settlement.gateway_troubles where consumer_group = @group and task = any (@tasks::text[])",
		Args{"group": group, "tasks": column(tasks, func(t *Task) string { return string(*t) })})
	return err
}
