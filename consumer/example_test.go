package consumer_test

import (
	"context"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/migrations"
	"example.com/settlebatch/settlement"
)

// A ledger that debits each payer once for each batch.
func Example() {
	if err := runLedger(); err != nil {
		log.Fatal(err)
	}
}

func runLedger() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	db, err := pgxpool.New(ctx, os.Getenv("LEDGER_DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close()
	if err := migrations.ApplyInbox(ctx, db); err != nil {
		return err
	}
	rdb, err := consumer.NewRedis(os.Getenv("SETTLEBATCH_REDIS_URL"), nil)
	if err != nil {
		return err
	}
	defer func() { _ = rdb.Close() }()

	c, err := consumer.New(consumer.Config{
		Brokers: strings.Split(os.Getenv("SETTLEBATCH_KAFKA_BROKERS"), ","),
		Group:   "ledger", From: consumer.Earliest, DB: db, Redis: rdb,
	}, func(ctx context.Context, tx pgx.Tx, batch settlement.Batch) error {
		_, err := tx.Exec(ctx, `INSERT INTO debits (payer, batch_id, currency, minor_units) VALUES ($1, $2, $3, $4)`,
			batch.Payer, batch.ID, batch.Total.Currency, batch.Total.Minor)
		return err
	})
	if err != nil {
		return err
	}
	return c.Run(ctx)
}
