package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/infra/postgres"
)

// This file has what a person is shown of the gateways.

const (
	// GatewaySignEvery is how often a gateway records that it is running.
	GatewaySignEvery = 15 * time.Second
	// gatewaySilence is how long it may fail to, before it counts as stopped.
	gatewaySilence = 4 * GatewaySignEvery
)

// GatewayHealth says whether a bank's gateway is at work.
type GatewayHealth struct {
	Bank    string
	Running bool
	// SeenAt is nil if it has never given a sign of life.
	SeenAt   *time.Time
	Troubles []GatewayTrouble
}

// GatewayTrouble is something that a gateway keeps failing at.
type GatewayTrouble struct {
	Task  Task      `json:"task"`
	Error string    `json:"error"`
	Since time.Time `json:"since"`
}

// ListGatewayHealth gives every gateway, in order of bank.
func ListGatewayHealth(ctx context.Context, db postgres.DB) ([]GatewayHealth, error) {
	return collect(ctx, db, pgx.RowToStructByPos[GatewayHealth], `
		select bank, coalesce(seen_at > clock_timestamp() - @silence::interval, false), seen_at, (
			select json_agg(json_build_object('task', task, 'error', error, 'since', since) order by task)
			from settlement.gateway_troubles t
			where t.consumer_group = g.consumer_group and (`+HostKeyChanged+` or `+BankUnreachable+`))
		from settlement.gateways g order by bank`,
		Args{"silence": gatewaySilence})
}

// DeliveredUpload is a batch that its bank has.
type DeliveredUpload struct {
	BatchID, Bank, Path string
	At                  time.Time
}

// ListDeliveredUploads gives the latest first, starting after one. With the zero value it starts at the latest.
func ListDeliveredUploads(
	ctx context.Context, db postgres.DB, after DeliveredUpload, limit int,
) ([]DeliveredUpload, error) {
	return collect(ctx, db, pgx.RowToStructByPos[DeliveredUpload], `
		select batch_id,
		       coalesce((select bank from settlement.gateways where consumer_group = u.consumer_group), consumer_group),
		       path, changed_at
		from settlement.gateway_uploads u
		where state = 'delivered'
		  and (changed_at, batch_id) < (case when @batch_id = '' then 'infinity' else @at::timestamptz end, @batch_id)
		order by changed_at desc, batch_id desc limit @limit`,
		Args{"at": after.At, "batch_id": after.BatchID, "limit": limit})
}

// BatchSize is how many orders a batch has, and their total as a plain decimal.
type BatchSize struct {
	BatchID         string
	Orders          int
	Total, Currency string
}

// ListBatchSizes gives those of the batches that the book has, in no particular order.
func ListBatchSizes(ctx context.Context, db postgres.DB, batchIDs []string) ([]BatchSize, error) {
	return collect(ctx, db, pgx.RowToStructByPos[BatchSize], `
		select id, order_count, settlement.major_units(total_minor, digits)::text, currency
		from settlement.batch_records where id = any (@ids)`,
		Args{"ids": batchIDs})
}

// BankOfGroup names the bank whose gateway is this paying group. It returns ErrNotFound if there is none.
func BankOfGroup(ctx context.Context, db postgres.DB, group string) (string, error) {
	return collectOne(ctx, db, pgx.RowTo[string],
		"select bank from settlement.gateways where consumer_group = @group", Args{"group": group})
}
