package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/twmb/franz-go/pkg/kfake"

	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/infra/secure"
)

// newReloadingApp has the same files in every tls setting, and reads them often.
func newReloadingApp(t *testing.T, files secure.TLS) (*app, *keptLog) {
	t.Parallel()
	log := new(keptLog)
	a := &app{log: newLogger(log, slog.LevelInfo, false), metrics: newRegistry()}
	a.config.API.TLS, a.config.Kafka.TLS, a.config.RedisTLS = files, files, files
	a.certificates = secure.NewWatcher(a.log, 20*time.Millisecond)
	a.metrics.MustRegister(a.certificates)
	a.onClose(a.certificates.Close)
	t.Cleanup(a.close)
	return a, log
}

// serveMetricsAsTheAPI listens as serve does. It returns a function that reads /metrics over a new connection.
func serveMetricsAsTheAPI(t *testing.T, a *app) func(*tls.Config) (string, error) {
	listener, err := (&serveCmd{Listen: "127.0.0.1:0"}).listen(t.Context(), a)
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{
		Handler:  promhttp.HandlerFor(a.metrics, promhttp.HandlerOpts{}),
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelWarn),
	}
	go server.Serve(listener) //nolint:errcheck // It ends when the app closes the listener.
	return func(config *tls.Config) (string, error) {
		client := http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
		answer, err := client.Get("https://" + listener.Addr().String())
		if err != nil {
			return "", err
		}
		defer answer.Body.Close() //nolint:errcheck // It was only read.
		page, err := io.ReadAll(answer.Body)
		return string(page), err
	}
}

func TestAPITakesUpGoodCertificatesAndKeepsItsOwnOverBadOnes(t *testing.T) {
	expiry := time.Now().Add(2 * time.Hour)
	old := newTestCertificate(t, time.Now().Add(time.Hour), "127.0.0.1")
	renewed := newTestCertificate(t, expiry, "127.0.0.1")
	expired := newTestCertificate(t, time.Now().Add(-time.Hour), "127.0.0.1")
	secret := mountSecret(t, old)
	a, log := newReloadingApp(t, secret.files)
	scrape := serveMetricsAsTheAPI(t, a)
	// This client trusts both servers, and resumes its TLS sessions.
	oldClient := old.config()
	oldClient.RootCAs.AddCert(renewed.pair.Leaf)
	oldClient.ClientSessionCache = tls.NewLRUClientSessionCache(1)

	whole, half := renewed.certificate, renewed.certificate[:200]
	for says, files := range map[string][3]string{
		"private key does not match": {whole, whole, old.key},
		"tls.key is empty":           {whole, whole, ""},
		"tls.crt is cut short":       {whole, whole + half, renewed.key},
		"ca.crt is cut short":        {whole + half, whole, renewed.key},
		"is valid only from":         {whole, expired.certificate, expired.key},
	} {
		secret.swap(files[0], files[1], files[2])
		testkit.Eventually(t, "the log to say "+says, func() bool { return log.has(says) })
		page, err := scrape(old.config())
		if err != nil || !strings.Contains(page, `settlebatch_certificate_reload_failing{setting="api.tls"} 1`) {
			t.Fatalf("after %q: %v\n%s", says, err, page)
		}
	}
	if _, err := scrape(oldClient); err != nil || !log.has(`level=ERROR msg="reloading api.tls failed`) {
		t.Fatalf("the old client gets %v, or the log has no error", err)
	}

	secret.swap(whole, whole, renewed.key)
	expires := fmt.Sprintf(`expiry_timestamp_seconds{setting="api.tls"} %g`, float64(expiry.Unix()))
	testkit.Eventually(t, "the renewed certificate", func() bool {
		page, _ := scrape(renewed.config()) // It fails until then.
		return strings.Contains(page, expires) && strings.Contains(page, `reload_failing{setting="api.tls"} 0`)
	})
	if _, err := scrape(oldClient); err == nil {
		t.Error("a client of the old authority still gets in")
	}
}

func TestClientsOfKafkaRedisAndPostgreSQLTakeUpRenewedCertificates(t *testing.T) {
	inAnHour := time.Now().Add(time.Hour)
	old, renewed := newTestCertificate(t, inAnHour, "127.0.0.1"), newTestCertificate(t, inAnHour, "127.0.0.1")
	secret := mountSecret(t, old)
	a, log := newReloadingApp(t, secret.files)
	peers := new(tlsPeers)
	peers.renew(old)
	const checksNoName = "PostgreSQL with verify-ca"
	clients := map[string]func() error{
		"Kafka":      kafkaOverTLS(t, a, peers),
		"Redis":      redisOverTLS(t, a, peers),
		"PostgreSQL": postgresOverTLS(t, a, peers, secret.files, "verify-full"),
		checksNoName: postgresOverTLS(t, a, peers, secret.files, "verify-ca"),
	}
	// expect waits until each client's error has the text. That of no error is <nil>.
	expect := func(text string) {
		t.Helper()
		for name, connect := range clients {
			testkit.Eventually(t, name+" to give "+text, func() bool {
				return strings.Contains(fmt.Sprint(connect()), text)
			})
		}
	}
	expect("<nil>")
	peers.renew(renewed)
	expect("unknown authority")
	secret.swap(renewed.certificate, renewed.certificate, renewed.key)
	expect("<nil>")

	secret.swap("no certificate", renewed.certificate, renewed.key)
	testkit.Eventually(t, "two errors", func() bool {
		return log.has("kafka.tls failed") && log.has("redis.tls failed")
	})
	peers.renew(renewed)
	expect("<nil>")
	if !log.has("reloading PostgreSQL's certificates failed") {
		t.Error("the log doesn't have PostgreSQL's bad file")
	}

	// The authority is right, but the certificate is another server's.
	delete(clients, checksNoName)
	misnamed := newTestCertificate(t, inAnHour, "127.0.0.2")
	peers.renew(misnamed)
	secret.swap(misnamed.certificate, misnamed.certificate, misnamed.key)
	expect("valid for 127.0.0.2, not 127.0.0.1")
}

// Each of these three makes a client once, and returns a function that uses it.

func kafkaOverTLS(t *testing.T, a *app, peers *tlsPeers) func() error {
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.TLS(peers.config()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	a.KafkaBrokers = broker.ListenAddrs()[0]
	cluster, err := a.cluster()
	if err != nil {
		t.Fatal(err)
	}
	// A client keeps its configuration for as long as it lives, so make that only once.
	once := sarama.NewConfig()
	cluster.Configure(once)
	cluster.Configure = func(c *sarama.Config) { c.Net, c.Metadata.Retry.Max = once.Net, 0 }
	return func() error {
		return cluster.With(t.Context(), func(client *kafka.Client) error { return client.RefreshMetadata() })
	}
}

func redisOverTLS(t *testing.T, a *app, peers *tlsPeers) func() error {
	a.RedisURL = behindFront(t, peers, testkit.Redis(t)).String()
	client, err := a.redis()
	if err != nil {
		t.Fatal(err)
	}
	return func() error { return client.Ping(t.Context()).Err() }
}

func postgresOverTLS(t *testing.T, a *app, peers *tlsPeers, files secure.TLS, mode string) func() error {
	address := behindFront(t, peers, testkit.EmptyDatabase(t))
	address.RawQuery = url.Values{
		"sslmode":        {mode},
		"sslnegotiation": {"direct"},
		"sslrootcert":    {files.CAFile},
		"sslcert":        {files.CertFile},
		"sslkey":         {files.KeyFile},
	}.Encode()
	pool, err := postgres.OpenWithLog(t.Context(), address.String(), a.log)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return func() error { return pool.Ping(t.Context()) }
}

func behindFront(t *testing.T, peers *tlsPeers, serverURL string) *url.URL {
	address, err := url.Parse(serverURL)
	if err != nil {
		t.Fatal(err)
	}
	address.Host = peers.front(t, address.Host)
	return address
}
