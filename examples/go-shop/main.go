// Command go-shop is a marketplace that pays its sellers through settlebatch, and keeps a ledger from events alone.
// It uses only the HTTP API, and can be killed at any moment. Its tables are in shop.sql.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"
)

const (
	senders = 4
	// pause is the wait after a step that failed, or found nothing to do.
	pause       = 250 * time.Millisecond
	stepTimeout = time.Minute
)

type shop struct {
	db  *pgxpool.Pool
	api api
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	db, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close()
	s := shop{db: db, api: api{url: os.Getenv("SETTLEBATCH_URL"), key: os.Getenv("SETTLEBATCH_API_KEY")}}
	if s.api.url == "" || s.api.key == "" {
		return errors.New("set SETTLEBATCH_URL and SETTLEBATCH_API_KEY")
	}

	jobs, ctx := errgroup.WithContext(ctx)
	for range senders {
		jobs.Go(func() error { return repeat(ctx, "sending payouts", s.sendPayouts) })
	}
	jobs.Go(func() error { return repeat(ctx, "reading events", s.takeEvents) })
	return jobs.Wait()
}

// repeat runs a step until ctx ends. Every step is safe to repeat, so it stops only for what needs a person.
func repeat(ctx context.Context, name string, step func(context.Context) (more bool, err error)) error {
	for ctx.Err() == nil {
		stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
		more, err := step(stepCtx)
		cancel()
		if errors.Is(err, errNeedsPerson) {
			return err
		}
		if err != nil && ctx.Err() == nil {
			log.Printf("%s failed, and will be tried again: %v", name, err)
		}
		if err != nil || !more {
			time.Sleep(pause)
		}
	}
	return nil
}
