package crashtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/settlebatch/internal/dev/local"
	"example.com/settlebatch/internal/infra/kafka"
)

// The times are short so that each fault meets work in flight, and the next one a system that has recovered.
const (
	shutdownTimeout = 6 * time.Second
	scheduleName    = "fast"
	oneCutoff       = time.Second
	// settingsFormat takes the name of the batches topic. The first release must be able to read it.
	settingsFormat = `
schedules: [{name: ` + scheduleName + `, timezone: ` + zoneName + `, cutoffs: ["* * * * * *"], late_limit: 4s}]
batch: {max_orders: 200}
kafka: {topic: %s, partitions: 6, publish_timeout: 3s}
reconcile: {every: 1s, stuck_after: 2s, receipt_timeout: 5s, max_backoff: 10s}
consumer: {lease: 1s, session_timeout: 3s}
shutdown_timeout: 6s
`
)

// world is the services, the proxies in front of them and the product's processes.
type world struct {
	Config
	report *Report
	// countingFaults guards report.Faults.
	countingFaults sync.Mutex

	// database is how everything reaches PostgreSQL. postgres is its server, unless it is a cluster.
	database         database
	postgres, redis  *local.Service
	kafka            *local.ApacheKafka
	brokerLines      []*proxy
	serves, consumes []*process
	apiKey           string
	undo             []func() error

	// topics are the names that the batches topic has had, the present one last.
	topics []string
	// dayEnds is midnight in the schedule's zone.
	dayEnds time.Time
	// migrated is set once an upgrade has installed today's binary for commands.
	migrated atomic.Bool
	// servesReplaced counts those that an upgrade has started again as today's binary.
	servesReplaced atomic.Int32
	// A disk is nil if it can't be made to fill.
	databaseDisk, outputDisk *disk

	// The people are nil in a run that has only clients.
	*people
}

// database is one PostgreSQL server, or a cluster.
type database interface {
	// URL may list several hosts.
	URL() string
}

type oneServer struct{ *local.Service }

func (s oneServer) URL() string { return s.Addr }

func (w *world) onClose(undo func() error) { w.undo = append(w.undo, undo) }

func (w *world) close() (err error) {
	for _, undo := range slices.Backward(w.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

func (w *world) settingsPath() string { return filepath.Join(w.Dir, "settings.yaml") }

// outDir is where the consumers write their files.
func (w *world) outDir() string { return filepath.Join(w.outputDiskDir(), "out") }

func (w *world) outputDiskDir() string { return filepath.Join(w.Dir, "disk") }

// pointsDir is where the processes look for armed crash points.
func (w *world) pointsDir() string { return filepath.Join(w.Dir, "points") }

func (w *world) start(ctx context.Context) error {
	if err := w.build(ctx); err != nil {
		return err
	}
	if err := w.buildRelease(ctx); err != nil {
		return err
	}
	if err := w.startServices(ctx); err != nil {
		return err
	}
	fmt.Fprintf(w.Progress, "%s, Apache Kafka (brokers: %d); seed %d\n", w.redis.Description, w.Brokers, w.Seed)
	if err := w.createBook(ctx); err != nil {
		return err
	}
	return w.startProcesses()
}

// startServices starts PostgreSQL only if the world has been given no database.
func (w *world) startServices(ctx context.Context) (err error) {
	if w.database == nil {
		if err := w.startPostgres(ctx); err != nil {
			return err
		}
	}
	w.redis, err = local.StartRedis(ctx, local.Options{Dir: w.Dir})
	if err != nil {
		return err
	}
	w.onClose(w.redis.Stop)
	if w.redis.StandIn {
		return errors.New("the crash test needs a real Redis; install redis-server")
	}
	return w.startKafka(ctx)
}

func (w *world) startPostgres(ctx context.Context) (err error) {
	env, err := w.fakeClock()
	if err != nil {
		return err
	}
	w.postgres, err = local.StartPostgres(ctx, local.Options{Dir: w.Dir, Durable: true, Env: env})
	if err != nil {
		return err
	}
	w.onClose(w.postgres.Stop)
	w.database = oneServer{w.postgres}
	fmt.Fprintln(w.Progress, w.postgres.Description)
	return nil
}

// startKafka has each broker advertise a proxy's address, so that all clients go through the proxies.
func (w *world) startKafka(ctx context.Context) (err error) {
	w.kafka, err = local.NewApacheKafka(w.Root, filepath.Join(w.Dir, "kafka"), w.Brokers)
	if err != nil {
		return err
	}
	for _, broker := range w.kafka.Brokers {
		line, err := w.newProxy(broker)
		if err != nil {
			return err
		}
		w.brokerLines = append(w.brokerLines, line)
	}
	w.onClose(w.kafka.Stop)
	return w.kafka.Start(ctx, w.proxiedBrokers()...)
}

func (w *world) proxiedBrokers() (addrs []string) {
	for _, line := range w.brokerLines {
		addrs = append(addrs, line.addr())
	}
	return addrs
}

// createBook migrates the database, and makes the clients' API key.
func (w *world) createBook(ctx context.Context) (err error) {
	if err := w.writeZone(); err != nil {
		return err
	}
	if err := w.useTopic(kafka.BatchesTopic); err != nil {
		return err
	}
	if err := w.command(ctx, new(any), "migrate"); err != nil {
		return err
	}
	w.apiKey, err = w.createKey(ctx, "clients", "submitter")
	return err
}

// useTopic writes the settings file.
func (w *world) useTopic(name string) error {
	w.topics = append(w.topics, name)
	return os.WriteFile(w.settingsPath(), fmt.Appendf(nil, settingsFormat, name), 0o600)
}

func (w *world) createKey(ctx context.Context, name, role string) (string, error) {
	var created struct{ Key string }
	err := w.command(ctx, &created, "keys", "create", "--name", name, "--role", role)
	return created.Key, err
}

// startProcesses starts two of serve and two of consume.
func (w *world) startProcesses() error {
	for _, n := range []string{"1", "2"} {
		serve, err := w.newProcess("serve-"+n, "serve")
		if err != nil {
			return err
		}
		w.serves = append(w.serves, serve)
		consume, err := w.newProcess("consume-"+n, "consume", "--out", w.outDir(), "--from", "earliest")
		if err != nil {
			return err
		}
		w.consumes = append(w.consumes, consume)
	}
	return nil
}

// through gives a service's URL by way of a new proxy.
func (w *world) through(service *local.Service) (*proxy, string, error) {
	u, err := url.Parse(service.Addr)
	if err != nil {
		return nil, "", err
	}
	line, err := w.newProxy(u.Host)
	if err != nil {
		return nil, "", err
	}
	u.Host = line.addr()
	return line, u.String(), nil
}

// lineToDatabase gives the URL for one process. A cluster is reached with no proxy, so it has no line.
func (w *world) lineToDatabase() (*proxy, string, error) {
	if w.postgres == nil {
		return nil, w.database.URL(), nil
	}
	return w.through(w.postgres)
}

func (w *world) env(databaseURL, redisURL string) []string {
	return []string{
		"SETTLEBATCH_DATABASE_URL=" + databaseURL,
		"SETTLEBATCH_REDIS_URL=" + redisURL,
		"SETTLEBATCH_KAFKA_BROKERS=" + strings.Join(w.proxiedBrokers(), ","),
		"SETTLEBATCH_CONFIG=" + w.settingsPath(),
		"ZONEINFO=" + w.zonesDir(),
	}
}
