package endpoints

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"example.com/settlebatch/internal/infra/loop"
	"example.com/settlebatch/internal/notify/events"
)

const (
	lookEvery = 200 * time.Millisecond
	tidyEvery = time.Minute
	// saveTimeout bounds the writes that go on when the sender is told to stop.
	saveTimeout = 8 * time.Second
	// maxConnections is how many of the pool's all turns may use at once. The rest are left to intake.
	maxConnections = 4
)

// Sender sends events to the book's endpoints. Any number may run at once, on any hosts.
type Sender struct {
	pool        *pgxpool.Pool
	connections *semaphore.Weighted
	settings    Settings
	client      client
	log         *slog.Logger
}

// NewSender connects to nothing yet.
func NewSender(pool *pgxpool.Pool, settings Settings, log *slog.Logger) *Sender {
	return &Sender{
		pool:        pool,
		connections: semaphore.NewWeighted(maxConnections),
		settings:    settings,
		client:      newClient(settings),
		log:         log,
	}
}

// Run sends until ctx ends. Each endpoint that has work gets a goroutine, so none waits for another.
func (s *Sender) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { loop.Every(ctx, s.log, "the upkeep of webhook endpoints", tidyEvery, s.tidy) })
	loop.Every(ctx, s.log, "sending events by webhook", lookEvery, func(ctx context.Context) error {
		due, err := s.lease(ctx)
		for _, endpoint := range due {
			running.Go(func() { s.takeTurn(ctx, endpoint) })
		}
		return err
	})
	running.Wait()
	s.client.CloseIdleConnections()
}

func (s *Sender) lease(ctx context.Context) ([]Endpoint, error) {
	newest, err := events.Newest(ctx, s.pool)
	if err != nil {
		return nil, err
	}
	// If this were cancelled half way, a lease that nobody knows of would hold its endpoint up until it ran out.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	return leaseThoseDue(ctx, s.pool, newest)
}

func (s *Sender) tidy(ctx context.Context) error {
	return errors.Join(pruneAttempts(ctx, s.pool), forgetEndedSecrets(ctx, s.pool))
}

// withConnection runs work, which may use one of the pool's connections, once it is within maxConnections.
func (s *Sender) withConnection(ctx context.Context, work func() error) error {
	if err := s.connections.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.connections.Release(1)
	return work()
}
