// Package testkit gives tests real services, and the few helpers that most of them need.
//
// A package that uses it declares
//
//	func TestMain(m *testing.M) { testkit.Main(m) }
//
// PostgreSQL and Kafka are started once for each test process, when first asked for, unless
// SETTLEBATCH_TEST_DATABASE_URL or SETTLEBATCH_TEST_KAFKA_BROKERS names one. The product's own
// settings are never read, so tests can't reach a real book by accident.
package testkit

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"example.com/settlebatch/internal/dev/local"
)

// leakWait is how long goroutines that were told to stop are given to do so.
const leakWait = 10 * time.Second

// process is what the tests of one process share.
var process struct {
	sync.Mutex
	inMain   bool
	cleanups []func() error
}

// Main runs a package's tests, stops the services that they shared, fails if a goroutine was left
// running, and exits.
func Main(m *testing.M) {
	process.Lock()
	process.inMain = true
	process.Unlock()

	// Tests have small heaps and make much garbage, so by default the collector would take a good part of their time.
	debug.SetGCPercent(400)
	runMoreAtOnce()
	code := m.Run()
	err := cleanUp()
	if code == 0 { // a test that failed half-way is expected to leak
		err = errors.Join(err, findLeaks())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "testkit:", err)
		code = max(code, 1)
	}
	os.Exit(code)
}

// runMoreAtOnce raises the default of -parallel on a small machine, whose cores would otherwise idle while tests wait.
func runMoreAtOnce() {
	const fewest = 4
	if err := flag.Set("test.parallel", strconv.Itoa(max(fewest, runtime.GOMAXPROCS(0)))); err != nil {
		panic(err)
	}
	flag.Parse() // A value on the command line wins.
}

func requireMain(t testing.TB) {
	t.Helper()
	process.Lock()
	defer process.Unlock()
	if !process.inMain {
		t.Fatal("nothing would stop the shared services; add: func TestMain(m *testing.M) { testkit.Main(m) }")
	}
}

// AtExit has Main call cleanup after the last test. The last one added is called first.
func AtExit(cleanup func() error) {
	process.Lock()
	defer process.Unlock()
	process.cleanups = append(process.cleanups, cleanup)
}

func cleanUp() error {
	process.Lock()
	defer process.Unlock()
	var err error
	for _, cleanup := range slices.Backward(process.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

// findLeaks tries for longer than goleak does, whose half second is too short on a busy machine.
func findLeaks() error {
	// sarama's metrics start one ticker for the whole process, and offer no way to stop it.
	metrics := goleak.IgnoreAnyFunction("github.com/rcrowley/go-metrics.(*meterArbiter).tick")
	deadline := time.Now().Add(leakWait)
	for {
		err := goleak.Find(metrics)
		if err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// sharedAddr returns the address in the environment variable, or else starts a service that lasts
// until Main ends.
func sharedAddr(variable string, start func(context.Context, local.Options) (*local.Service, error)) (string, error) {
	if addr := os.Getenv(variable); addr != "" {
		return addr, nil
	}
	dir, err := os.MkdirTemp("", "settlebatch-test-")
	if err != nil {
		return "", err
	}
	AtExit(func() error { return os.RemoveAll(dir) })
	service, err := start(context.Background(), local.Options{Dir: dir})
	if err != nil {
		return "", fmt.Errorf("%w\n(to use a server that is already running, set %s)", err, variable)
	}
	AtExit(service.Stop)
	return service.Addr, nil
}
