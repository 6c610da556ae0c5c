package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/dev/local"
	"example.com/settlebatch/internal/infra/kafka"
)

// trialTimeout includes filling the trial's template, which for the console takes the longest.
const trialTimeout = 90 * time.Minute

// Durability stays at PostgreSQL's defaults: fsync, synchronous_commit and full_page_writes are on.
var serverSettings = []string{
	"shared_buffers = '4GB'",
	"min_wal_size = '4GB'",
	"max_wal_size = '16GB'",
	"checkpoint_timeout = '30min'",
	"max_connections = 200",
}

// cleanup is a stack of things to undo.
type cleanup []func() error

func (c *cleanup) onClose(undo func() error) { *c = append(*c, undo) }

func (c *cleanup) close() (err error) {
	for _, undo := range slices.Backward(*c) {
		err = errors.Join(err, undo())
	}
	*c = nil
	return err
}

// rig is the servers that all contenders share.
type rig struct {
	cleanup
	dir             string
	postgres, redis *local.Service
	kafka           kafka.Cluster
	siteCount       int
	templates       map[templateKey]*site
}

// ownBinary is settlebatch as built from this checkout.
func (r *rig) ownBinary() string { return filepath.Join(r.dir, "settlebatch") }

func (r *rig) start(ctx context.Context) error {
	root, err := filepath.Abs("..")
	if err != nil {
		return err
	}
	r.dir, err = os.MkdirTemp("", "settlebatch-bench-")
	if err != nil {
		return err
	}
	r.onClose(func() error { return os.RemoveAll(r.dir) })

	build := exec.CommandContext(ctx, "go", "build", "-C", root, "-o", r.ownBinary(), "./cmd/settlebatch")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build settlebatch: %w\n%s", err, out)
	}
	if err := r.startPostgres(ctx); err != nil {
		return err
	}
	if err := r.startRedis(ctx); err != nil {
		return err
	}
	fmt.Printf("%s, %s, Apache Kafka (one broker), %s, %d cores\n\n",
		r.postgres.Description, r.redis.Description, runtime.Version(), runtime.NumCPU())
	return r.startKafka(ctx, root)
}

func (r *rig) startPostgres(ctx context.Context) (err error) {
	r.postgres, err = local.StartPostgres(ctx, local.Options{Dir: r.dir, Durable: true})
	if err != nil {
		return err
	}
	r.onClose(r.postgres.Stop)
	for _, setting := range serverSettings {
		if err := r.administer(ctx, "alter system set "+setting); err != nil {
			return err
		}
	}
	return r.postgres.Restart(ctx)
}

func (r *rig) startRedis(ctx context.Context) (err error) {
	r.redis, err = local.StartRedis(ctx, local.Options{Dir: r.dir, Durable: true})
	if err != nil {
		return err
	}
	r.onClose(r.redis.Stop)
	if r.redis.StandIn {
		return errors.New("the benchmark needs a real Redis; install redis-server")
	}
	return nil
}

func (r *rig) startKafka(ctx context.Context, root string) error {
	broker, err := local.NewApacheKafka(root, filepath.Join(r.dir, "kafka"), 1)
	if err != nil {
		return err
	}
	r.onClose(broker.Stop)
	r.kafka = kafka.Cluster{Brokers: broker.Brokers}
	return broker.Start(ctx)
}

// administer runs a statement that is about the whole PostgreSQL server.
func (r *rig) administer(ctx context.Context, sql string) error {
	conn, err := pgx.Connect(ctx, r.postgres.Addr)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}

// prewarm loads the tables and indexes into PostgreSQL's cache, so that no contender pays for a cold start.
const prewarm = `
	select pg_prewarm(oid)
	from pg_class
	where relkind in ('r', 'i')
		and relnamespace::regnamespace::text in ('public', 'settlement')`

// try runs a trial once, on a fresh copy of its template.
func (r *rig) try(ctx context.Context, t trial) (_ figures, err error) {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	template, err := r.template(ctx, t.from, cmp.Or(t.otherBinary, r.ownBinary()))
	if err != nil {
		return nil, fmt.Errorf("fill the database: %w", err)
	}
	s, err := r.newSite(ctx, template)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.remove(ctx)) }()
	if err := s.exec(ctx, prewarm, "checkpoint"); err != nil {
		return nil, err
	}
	runtime.GC()
	return t.run(ctx, s)
}
