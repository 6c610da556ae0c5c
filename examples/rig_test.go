//go:build examples

package examples

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/dev/local"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/postgres"
)

// world is the broker and the binaries that a test's books share.
type world struct {
	testing.TB
	dir     string
	cluster kafka.Cluster
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func newWorld(t testing.TB) world {
	w := world{TB: t, dir: t.TempDir()}
	w.run(nil, "go", "build", "-o", w.dir, "../cmd/settlebatch", "./go-consumer", "./go-submit", "./go-shop")
	broker, err := local.NewApacheKafka("..", filepath.Join(w.dir, "kafka"), 1)
	w.must(err)
	t.Cleanup(func() { w.must(broker.Stop()) })
	w.must(broker.Start(t.Context()))
	w.cluster.Brokers = broker.Brokers
	return w
}

// program is the path of a binary that newWorld built.
func (w world) program(name string) string { return filepath.Join(w.dir, name) }

// run returns what the command wrote to its standard output.
func (w world) run(env []string, command ...string) string {
	w.Helper()
	cmd := exec.CommandContext(w.Context(), command[0], command[1:]...)
	cmd.Env = append(os.Environ(), env...)
	var errs strings.Builder
	cmd.Stderr = &errs
	out, err := cmd.Output()
	if err != nil {
		w.Fatalf("%s: %v\n%s%s", command, err, out, &errs)
	}
	return string(out)
}

// site is one book, with a PostgreSQL, a Redis, topics and a running serve of its own. Its name is its group's.
type site struct {
	world
	name   string
	env    []string
	db     *pgxpool.Pool
	redis  *local.Service
	orders int
}

const siteSettings = `
schedules: [{name: rare, timezone: UTC, cutoffs: ['0 0 29 2 *']}]
batch: {max_orders: 4000}
kafka: {topic: %[1]s, receipts_topic: %[1]s.receipts, partitions: 3, events_topic: %[1]s.events}
reconcile: {required_groups: [%[1]s]}
`

func (w world) newSite(t testing.TB, name, moreSettings string) *site {
	s := w.newSiteWithoutServe(t, name, moreSettings)
	s.start(nil, s.program("settlebatch"), "serve", "--listen", "127.0.0.1:0")
	return s
}

func (w world) newSiteWithoutServe(t testing.TB, name, moreSettings string) *site {
	w.TB = t
	s := &site{world: w, name: name}
	databaseURL := s.startPostgres()
	s.startRedis()

	settings := s.file("settings.yaml", fmt.Sprintf(siteSettings, name)+moreSettings)
	s.env = []string{
		"SETTLEBATCH_CONFIG=" + settings,
		"SETTLEBATCH_DATABASE_URL=" + databaseURL,
		"SETTLEBATCH_REDIS_URL=" + s.redis.Addr,
		"SETTLEBATCH_KAFKA_BROKERS=" + s.cluster.String(),
		// The examples read these.
		"DATABASE_URL=" + databaseURL,
		"REDIS_URL=" + s.redis.Addr,
		"KAFKA_BROKERS=" + s.cluster.String(),
		"GROUP=" + name,
		"TOPIC=" + name,
		"RECEIPTS_TOPIC=" + name + ".receipts",
	}
	s.env = append(s.env, s.javaEnv(databaseURL)...)

	s.settlebatch("migrate")
	s.execFile("ledger.sql")
	return s
}

// startPostgres starts a server with the logical replication that Debezium needs, and connects to it.
func (s *site) startPostgres() (databaseURL string) {
	server, err := local.StartPostgres(s.Context(), local.Options{Dir: s.TempDir(), Durable: true})
	s.must(err)
	s.Cleanup(func() { s.must(server.Stop()) })
	s.db, err = postgres.Open(s.Context(), server.Addr)
	s.must(err)
	s.Cleanup(s.db.Close)
	s.exec("alter system set wal_level = logical")
	s.db.Reset()
	s.must(server.Restart(s.Context()))
	return server.Addr
}

func (s *site) startRedis() {
	var err error
	s.redis, err = local.StartRedis(s.Context(), local.Options{Dir: s.TempDir()})
	s.must(err)
	s.Cleanup(func() { s.must(s.redis.Stop()) })
}

// javaEnv gives the database's address as Debezium and the Java consumer take it.
func (s *site) javaEnv(databaseURL string) []string {
	u, err := url.Parse(databaseURL)
	s.must(err)
	user := u.User.Username()
	password, _ := u.User.Password()
	return []string{
		"PGHOST=" + u.Hostname(),
		"PGPORT=" + u.Port(),
		"PGUSER=" + user,
		"PGPASSWORD=" + password,
		"PGDATABASE=" + strings.TrimPrefix(u.Path, "/"),
		fmt.Sprintf("JDBC_URL=jdbc:postgresql://%s%s?user=%s&password=%s", u.Host, u.Path, user, password),
	}
}

func (s *site) settlebatch(args ...string) string {
	s.Helper()
	return s.run(s.env, append([]string{s.program("settlebatch")}, args...)...)
}

func (s *site) file(name, content string) string {
	path := filepath.Join(s.TempDir(), name)
	s.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (s *site) exec(sql string, args ...any) {
	s.Helper()
	_, err := s.db.Exec(s.Context(), sql, args...)
	s.must(err)
}

func (s *site) execFile(path string) {
	s.Helper()
	sql, err := os.ReadFile(path)
	s.must(err)
	s.exec(string(sql))
}

// texts gives the one column of a query.
func (s *site) texts(sql string, args ...any) []string {
	s.Helper()
	rows, err := s.db.Query(s.Context(), sql, args...)
	s.must(err)
	texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
	s.must(err)
	return texts
}

// start runs a process until the test ends. kill is SIGKILL.
func (s *site) start(env []string, command ...string) (kill func()) {
	ctx, cancel := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = slices.Concat(os.Environ(), s.env, env)
	// A benchmark prints all of its output, and the logs would bury its figures.
	if _, benchmark := s.TB.(*testing.B); !benchmark {
		cmd.Stdout = s.Output()
		cmd.Stderr = s.Output()
	}
	s.must(cmd.Start())
	kill = sync.OnceFunc(func() {
		cancel()
		_ = cmd.Wait() // It says only that the process was killed.
	})
	s.Cleanup(kill)
	return kill
}

// pay closes a window with n orders of each payer. Each payer's currency has another number of decimals.
func (s *site) pay(n int, payers ...string) {
	s.Helper()
	currencies := []struct{ code, decimals string }{{"BRL", ".07"}, {"JPY", ""}, {"KWD", ".001"}}
	// The payee has characters that JSON escapes, and is long so that a full batch is a large message.
	payee := `"São ""José"" \ <&> ` + strings.Repeat("x", 100) + `"`

	rows := []string{"id,payer,payee,amount,currency"}
	for i, payer := range payers {
		currency := currencies[i%len(currencies)]
		for range n {
			s.orders++
			id := strconv.Itoa(s.orders)
			amount := id + currency.decimals
			rows = append(rows, strings.Join([]string{id, payer, payee, amount, currency.code}, ","))
		}
	}
	s.settlebatch("import", s.file("orders.csv", strings.Join(rows, "\n")), "--decimal", ".")
	s.settlebatch("close", "--reason", "test")
}

func (s *site) until(what string, done func() bool) {
	s.Helper()
	testkit.Within(s.TB, 3*time.Minute, what, done)
}

// isTrue evaluates the rest of a select statement.
func (s *site) isTrue(condition string) (result bool) {
	s.Helper()
	s.must(s.db.QueryRow(s.Context(), "select "+condition).Scan(&result))
	return result
}

func (s *site) await(condition string) {
	s.Helper()
	s.until(condition, func() bool { return s.isTrue(condition) })
}

const allConsumed = "bool_and(status = 'CONSUMED') from settlement.batches"

func (s *site) expectLedgerEqualsBook() {
	s.Helper()
	const book = "select batch_id, id, attempt::int, payee, amount, currency from settlement.orders"
	const ledger = "select batch_id, order_id, attempt, payee, amount, currency from ledger"
	if s.isTrue("exists (" + book + " except all " + ledger + ")") {
		s.Fatal("the ledger lacks an order of the book")
	}
	if s.isTrue("exists (" + ledger + " except all " + book + ")") {
		s.Fatal("the ledger has an order twice, or one that the book doesn't have")
	}
}

func (s *site) records(topic string) (all []kafka.Record) {
	s.must(s.cluster.Read(s.Context(), kafka.Reading{Topic: topic}, func(records []kafka.Record) error {
		all = append(all, records...)
		return nil
	}))
	return all
}
