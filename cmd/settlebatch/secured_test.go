//go:build secured

package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/local"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/infra/secure"
)

// secured is a world in which every connection needs TLS and a client certificate, but PgBouncer's.
type secured struct {
	*shell
	*booktest.Fixture
	pem string
	tls *tls.Config
}

func (s *secured) makeCertificate() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.Must(err)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "test"},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(time.Hour),
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	s.Must(errors.Join(certificateErr, err))
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	s.pem = s.file("all.pem", string(keyPEM)+string(certificatePEM))
	s.tls, err = secure.TLS{CAFile: s.pem, CertFile: s.pem, KeyFile: s.pem}.Config()
	s.Must(err)
}

func (s *secured) port(n int) int {
	port, err := local.FreePorts(n)
	s.Must(err)
	return port
}

// daemon runs a server until the test ends, or until kill is called.
func (s *secured) daemon(name string, args ...string) (kill func()) {
	ctx, kill := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = s.t.TempDir()
	s.Must(cmd.Start())
	s.t.Cleanup(func() { kill(); _ = cmd.Wait() })
	return kill
}

func (s *secured) kafka() string {
	dir := s.t.TempDir()
	start := exec.CommandContext(s.t.Context(), "../../.ci/kafka", "start", dir)
	start.Env = append(os.Environ(), fmt.Sprint("KAFKA_PORT=", s.port(9)), "KAFKA_PEM="+s.pem, "KAFKA_PASSWORD=s3cret")
	start.Stderr = s.t.Output()
	s.t.Cleanup(func() { s.Must(exec.CommandContext(context.Background(), "../../.ci/kafka", "stop", dir).Run()) })
	brokers, err := start.Output()
	s.Must(err)
	return strings.TrimSpace(string(brokers))
}

const pgbouncerSettings = `[databases]
* = %s
[pgbouncer]
listen_addr=127.0.0.1
listen_port=%d
unix_socket_dir=
auth_type=any
pool_mode=transaction
default_pool_size=8
server_round_robin=1
`

func (s *secured) pgbouncer() string {
	direct, err := url.Parse(s.URL)
	s.Must(err)
	password, _ := direct.User.Password()
	port, args := s.port(1), []string{"-q"}
	// It refuses to run as root, and reads its settings before it becomes another user.
	if os.Geteuid() == 0 {
		args = append(args, "-u", "nobody")
	}
	database := fmt.Sprintf("host=%s port=%s user=%s", direct.Hostname(), direct.Port(), direct.User.Username())
	if password != "" {
		database += " password=" + password
	}
	s.daemon("pgbouncer", append(args, s.file("pgbouncer.ini", fmt.Sprintf(pgbouncerSettings, database, port)))...)
	direct.Host = fmt.Sprint("127.0.0.1:", port)
	direct.RawQuery = "sslmode=disable&default_query_exec_mode=cache_describe"
	testkit.Eventually(s.t, "PgBouncer", func() bool {
		conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", direct.Host)
		return err == nil && conn.Close() == nil
	})
	return direct.String()
}

const redisSettings = `bind 127.0.0.1
port 0
tls-port %d
tls-cert-file %s
tls-key-file %[2]s
tls-ca-cert-file %[2]s
tls-replication yes
%s
`

func (s *secured) redis(port int, settings string, args ...string) (client *redis.Client, kill func()) {
	file := s.file("redis.conf", fmt.Sprintf(redisSettings, port, s.pem, settings))
	kill = s.daemon("redis-server", append([]string{file}, args...)...)
	client = redis.NewClient(&redis.Options{Addr: fmt.Sprint("127.0.0.1:", port), TLSConfig: s.tls})
	s.t.Cleanup(func() { s.Must(client.Close()) })
	s.awaitReply(client, "PONG", "ping")
	return client, kill
}

func (s *secured) awaitReply(client *redis.Client, want string, command ...any) {
	s.t.Helper()
	testkit.Eventually(s.t, fmt.Sprint(want, command), func() bool {
		return strings.Contains(fmt.Sprint(client.Do(s.t.Context(), command...).Val()), want)
	})
}

// The two flows share a broker, which takes longer to start than either takes to run.
func TestOnSecuredKafka(t *testing.T) {
	shared := &secured{shell: newShell(t), Fixture: booktest.New(t)}
	shared.makeCertificate()
	brokers := shared.kafka()
	for name, flow := range map[string]func(*secured){
		"through PgBouncer, on Redis Cluster and Sentinel": flowThroughPgBouncerOnRedisClusterAndSentinel,
		"with each process on its least privileges":        flowOnLeastPrivileges,
	} {
		t.Run(name, func(t *testing.T) {
			sh := newShell(t).with("SETTLEBATCH_KAFKA_BROKERS=" + brokers)
			flow(&secured{shell: sh, Fixture: booktest.New(t), pem: shared.pem, tls: shared.tls})
		})
	}
}

func flowThroughPgBouncerOnRedisClusterAndSentinel(s *secured) {
	t := s.t
	files := fmt.Sprintf("tls: {ca_file: %s, cert_file: %[1]s, key_file: %[1]s}", s.pem)
	const yaml = "api: {%s}\nredis: {%[1]s}\n" +
		"kafka: {%[1]s, sasl: {mechanism: SCRAM-SHA-512, username: settlebatch}}\n" +
		"reconcile: {required_groups: [settlement-files]}"
	s.shell = s.with(
		"SETTLEBATCH_DATABASE_URL_FILE="+s.file("url", s.pgbouncer()),
		"SETTLEBATCH_CONFIG="+s.file("c.yaml", fmt.Sprintf(yaml, files)))
	s.with("SETTLEBATCH_KAFKA_PASSWORD=wrong-s3cret").expect(1, "", "migrate")
	s.shell = s.with("SETTLEBATCH_KAFKA_PASSWORD_FILE=" + s.file("password", "s3cret\n"))
	s.expect(0, "Created the topics", "migrate")
	address, out := s.freeAddress(), t.TempDir()
	s.start("serve", "--listen", address)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: s.tls}}
	s.awaitPage(client, "https://"+address+"/metrics", `settlebatch_dependency_up{dependency="kafka"} 1`)
	paid := 0
	pay := func() {
		t.Helper()
		paid++
		rows := "id,payer,payee,amount,currency\n"
		for i := range 250 {
			rows += fmt.Sprintf("%d-%d,A,B,1,BRL\n", paid, i)
		}
		s.expect(0, "", "import", s.file("orders.csv", rows))
		s.expect(0, "", "close", "--reason", "r")
		s.Await(fmt.Sprint(paid), "select count(*) from settlement.batches where status = 'CONSUMED'")
		s.Must(os.Remove(filepath.Join(out, fmt.Sprint("A-", paid, ".csv"))))
	}
	remembers := func(nodes ...*redis.Client) (found bool) {
		digest := s.Text("select sha256 from settlement.batches where sequence = $1", paid)
		for _, node := range nodes {
			found = found || node.Get(t.Context(), "dedup:settlement-files:"+digest).Val() == "done"
		}
		return found
	}

	var nodes []*redis.Client
	first := s.port(6)
	for i := range 3 {
		node, _ := s.redis(first+i, fmt.Sprint("cluster-enabled yes\ntls-cluster yes\ncluster-port ", first+3+i))
		s.Must(node.ClusterAddSlotsRange(t.Context(), i*16384/3, (i+1)*16384/3-1).Err())
		s.Must(node.Do(t.Context(), "cluster", "meet", "127.0.0.1", first, first+3).Err())
		nodes = append(nodes, node)
	}
	for _, node := range nodes {
		s.awaitReply(node, "cluster_state:ok", "cluster", "info")
	}
	stop := s.with(fmt.Sprint("SETTLEBATCH_REDIS_URL=rediss+cluster://127.0.0.1:", first)).
		start("consume", "--out", out)
	pay()
	if !remembers(nodes...) {
		t.Fatal("the cluster has no key for the batch")
	}
	stop()

	first = s.port(3)
	master, killMaster := s.redis(first, "repl-diskless-sync-delay 0")
	replica, _ := s.redis(first+1, fmt.Sprint("replicaof 127.0.0.1 ", first))
	s.awaitReply(master, "state=online", "info", "replication")
	const watchMaster = "sentinel monitor main 127.0.0.1 %d 1\nsentinel down-after-milliseconds main 1000"
	sentinel, _ := s.redis(first+2, fmt.Sprintf(watchMaster, first), "--sentinel")
	s.awaitReply(sentinel, "master-link-status:ok", "sentinel", "replicas", "main")
	s.with(fmt.Sprintf("SETTLEBATCH_REDIS_URL=rediss+sentinel://127.0.0.1:%d?master_name=main", first+2)).
		start("consume", "--out", out)
	pay()
	if !remembers(master) {
		t.Fatal("the master has no key for the batch")
	}
	killMaster()
	pay()
	s.awaitReply(replica, "role:master", "info", "replication")
	testkit.Eventually(t, "the new master to be used", func() bool { pay(); return remembers(replica) })

	s.expect(0, "re-published", "reconcile", "--batch", "A-1")
	pay()
	expectNoFile(t, out)
	s.expect(0, "Settled 250", "bank", "status", s.file("s.csv", "batch_id,status\nA-1,paid\n"))
	s.expect(0, "on every line", "report")
	s.expect(0, "0 differences", "verify")
}
