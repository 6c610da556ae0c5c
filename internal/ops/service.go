package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/singleflight"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/infra/fair"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/migrations"
	"example.com/settlebatch/settlement/book"
)

const readyTimeout = 2 * time.Second

// Config is what a Service needs beside PostgreSQL. Every field is optional.
type Config struct {
	// File is the settings file. Without it, every setting has its default.
	File *config.Config
	// Cluster says how to reach Kafka. Only the operations that need Kafka call it, and without it they fail.
	Cluster func() (kafka.Cluster, error)
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// Service does the operations on one database. It is safe for concurrent use.
type Service struct {
	pool     *pgxpool.Pool
	ownsPool bool
	book     *book.Book
	keys     *keys.Checker
	file     *config.Config
	cluster  func() (kafka.Cluster, error)
	log      *slog.Logger
	turns    *fair.Slots
	blocked  blockedRequests
	probes   singleflight.Group

	engineMutex sync.Mutex
	// started is nil until an operation needs Kafka.
	started *engine
}

// New returns a service on a pool that stays the caller's to close. It connects to nothing yet.
func New(pool *pgxpool.Pool, c Config) *Service {
	if c.File == nil {
		defaults, _ := config.Load("") // With no file to read, nothing can fail.
		c.File = &defaults
	}
	if c.Cluster == nil {
		c.Cluster = func() (kafka.Cluster, error) { return kafka.Cluster{}, errors.New("no Kafka broker is set") }
	}
	if c.Logger == nil {
		c.Logger = slog.Default()
	}
	return &Service{
		pool:    pool,
		book:    book.New(pool),
		keys:    keys.NewChecker(pool),
		file:    c.File,
		cluster: c.Cluster,
		log:     c.Logger,
		turns:   newTurns(pool.Config().MaxConns),
	}
}

// Connect returns a service on the database at url, whatever the state of its tables.
func Connect(ctx context.Context, url string, c Config) (*Service, error) {
	pool, err := postgres.OpenWithLog(context.WithoutCancel(ctx), url, cmp.Or(c.Logger, slog.Default()))
	if err != nil {
		return nil, withKind(Invalid, err)
	}
	if _, err := pool.Exec(ctx, "select"); err != nil {
		pool.Close()
		return nil, err
	}
	s := New(pool, c)
	s.ownsPool = true
	return s, nil
}

// Close ends the connections that the service made.
func (s *Service) Close() {
	if e := s.startedEngine(); e != nil {
		e.publisher.Close()
	}
	if s.ownsPool {
		s.pool.Close()
	}
}

// Ready returns nil if PostgreSQL answers. Anyone may ask.
func (s *Service) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	return s.pool.Ping(ctx)
}

// CheckBook returns nil if the database has an order book whose tables are up to date.
func (s *Service) CheckBook(ctx context.Context) error {
	unfit := migrations.Check(ctx, s.pool)
	if !errors.Is(unfit, migrations.ErrBehind) {
		return unfit
	}
	inboxOnly, err := s.inboxOnly(ctx)
	if err != nil {
		return err
	}
	if inboxOnly {
		return errors.New("this database has only a consumer's inbox; give the address of the book's, " +
			"or run `settlebatch migrate` to start a new book here")
	}
	return unfit
}

// inboxOnly reports whether the database is a consumer group's own, with no book in it.
func (s *Service) inboxOnly(ctx context.Context) (bool, error) {
	var only bool
	err := s.pool.QueryRow(ctx, `
		select to_regnamespace('settlement') is null
		   and to_regnamespace('settlement_consumer') is not null`).Scan(&only)
	if err != nil {
		return false, fmt.Errorf("look for the book's tables: %w", err)
	}
	return only, nil
}
