//go:build secured

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/redis/go-redis/v9"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/secure"
)

// platform is a team that sets up its servers only by running what `settlebatch roles print` gives.
type platform struct {
	*secured
	// logins has a role for each duty. Kafka and Redis have a user of the same name.
	logins     map[string]booktest.Login
	kafkaAdmin sarama.ClusterAdmin
	redisAdmin *redis.Client

	// site is where serve listens. browser keeps the console's session.
	site    string
	browser *http.Client
	// log has that of every process that run has started.
	log *os.File
}

func newPlatform(s *secured) *platform {
	p := &platform{secured: s, logins: map[string]booktest.Login{}, site: s.freeAddress()}
	jar, err := cookiejar.New(nil)
	p.Must(err)
	p.browser = &http.Client{Jar: jar}
	p.log, err = os.Create(filepath.Join(s.t.TempDir(), "log"))
	p.Must(err)
	s.t.Cleanup(func() {
		s.t.Log(p.logged())
		p.Must(p.log.Close())
	})
	p.redisAdmin, _ = s.redis(s.port(1), "")
	p.connectToKafka()
	for _, duty := range []string{"migrate", "serve", "consume", "gateway", "operate", "prune", "submit", "audit"} {
		login := s.NewLogin(duty)
		p.logins[duty] = login
		p.Must(p.redisAdmin.Do(p.shell.t.Context(), "acl", "setuser", login.Name, ">s3cret").Err())
		_, err := p.kafkaAdmin.UpsertUserScramCredentials([]sarama.AlterUserScramCredentialsUpsert{{
			Name: login.Name, Mechanism: sarama.SCRAM_MECHANISM_SHA_512, Iterations: 4096,
			Salt: []byte("salt"), Password: []byte("s3cret"),
		}})
		p.Must(err)
	}
	// The owner is no superuser, and starts from an empty database. This team lets nobody execute a function unasked.
	p.Exec(fmt.Sprintf(`
		drop schema settlement, settlement_consumer cascade;
		grant create on database %s to %q;
		alter default privileges for role %[2]q revoke execute on functions from public`,
		p.Text("select current_database()"), p.logins["migrate"].Name))
	return p
}

func (p *platform) connectToKafka() {
	watcher := secure.NewWatcher(p.Log, time.Hour)
	p.t.Cleanup(watcher.Close)
	certificates, err := watcher.Watch("kafka.tls", secure.TLS{CAFile: p.pem, CertFile: p.pem, KeyFile: p.pem})
	p.Must(err)
	admin := secure.SASL{Mechanism: "SCRAM-SHA-512", Username: "settlebatch"}
	configure, err := secure.Kafka(certificates, admin, "s3cret")
	p.Must(err)
	cluster := kafka.Cluster{Brokers: []string{p.getenv("SETTLEBATCH_KAFKA_BROKERS")}, Configure: configure}
	client, err := cluster.Connect(p.t.Context())
	p.Must(err)
	p.t.Cleanup(client.Discard)
	p.kafkaAdmin, err = sarama.NewClusterAdminFromClient(client)
	p.Must(err)
}

// as is the environment of the process with a duty.
func (p *platform) as(duty string) *shell {
	login := p.logins[duty]
	sh := p.with("SETTLEBATCH_DATABASE_URL="+login.URL,
		"SETTLEBATCH_KAFKA_USERNAME="+login.Name, "SETTLEBATCH_KAFKA_PASSWORD=s3cret")
	if duty == "consume" || duty == "gateway" {
		address := fmt.Sprintf("rediss://%s:s3cret@%s/1", login.Name, p.redisAdmin.Options().Addr)
		return sh.with("SETTLEBATCH_REDIS_URL=" + address)
	}
	return sh
}

// run is start, with the process's log kept.
func (p *platform) run(sh *shell, args ...string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	cmd := sh.command(ctx, args)
	cmd.Stderr = p.log
	p.Must(cmd.Start())
	stop = sync.OnceFunc(func() {
		cancel()
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 0 {
			sh.t.Errorf("settlebatch %s: %v", args[0], err)
		}
	})
	sh.t.Cleanup(stop)
	return stop
}

func (p *platform) logged() string { return p.awaitFile(p.log.Name()) }

func (p *platform) awaitLog(text string) {
	testkit.Eventually(p.t, "a log to say: "+text, func() bool { return strings.Contains(p.logged(), text) })
}

// printed is what the command prints for a server, with no address of any.
func (p *platform) printed(server string) string {
	args := []string{"roles", "print", server}
	after := map[string]string{"submit": "=shop", "consume": "=files"}
	for duty, login := range p.logins {
		args = append(args, "--"+duty, login.Name+after[duty])
	}
	return p.with("SETTLEBATCH_KAFKA_BROKERS=").expect(0, "", args...)
}

func (p *platform) grantInPostgreSQL() {
	_, err := p.PoolOf(p.logins["migrate"]).Exec(p.t.Context(), p.printed("sql"))
	p.Must(err)
}

func (p *platform) grantInRedis() {
	for line := range strings.Lines(p.printed("redis")) {
		var command []any
		for word := range strings.FieldsSeq(line) {
			command = append(command, word)
		}
		p.Must(p.redisAdmin.Do(p.shell.t.Context(), command...).Err())
	}
}

// grantInKafka runs the printed script with echo in place of kafka-acls, and makes the ACLs that its flags ask for.
// The tool itself would start Java for each line.
func (p *platform) grantInKafka() {
	script := exec.CommandContext(p.t.Context(), "sh", "-c", p.printed("kafka"))
	script.Env = []string{"KAFKA_ACLS=echo"}
	calls, err := script.Output()
	p.Must(err)
	var all []*sarama.ResourceAcls
	for call := range strings.Lines(string(calls)) {
		call = strings.Replace(strings.TrimPrefix(call, "--add "), "--cluster", "--cluster kafka-cluster", 1)
		all = append(all, p.aclsOf(strings.Fields(call)))
	}
	p.Must(p.kafkaAdmin.CreateACLs(all))
}

func (p *platform) aclsOf(flags []string) *sarama.ResourceAcls {
	acls := &sarama.ResourceAcls{Resource: sarama.Resource{ResourcePatternType: sarama.AclPatternLiteral}}
	acl := sarama.Acl{Host: "*", PermissionType: sarama.AclPermissionAllow}
	for pair := range slices.Chunk(flags, 2) {
		switch flag, value := strings.TrimPrefix(pair[0], "--"), pair[1]; flag {
		case "allow-principal":
			acl.Principal = value
		case "operation":
			p.Must(acl.Operation.UnmarshalText([]byte(value)))
			acls.Acls = append(acls.Acls, new(acl))
		default:
			p.Must(acls.ResourceType.UnmarshalText([]byte(flag)))
			acls.ResourceName = value
		}
	}
	return acls
}

// revokeInKafka takes one operation on every resource of a kind away, and waits until the process's doctor says so.
func (p *platform) revokeInKafka(duty string, operation sarama.AclOperation, kind sarama.AclResourceType, lack string) {
	_, err := p.kafkaAdmin.DeleteACL(sarama.AclFilter{
		Principal: new("User:" + p.logins[duty].Name), Operation: operation, ResourceType: kind,
		ResourcePatternTypeFilter: sarama.AclPatternAny, PermissionType: sarama.AclPermissionAny,
	}, false)
	p.Must(err)
	testkit.Eventually(p.t, "doctor to find that it lacks "+lack, func() bool {
		found, _ := p.as(duty).command(p.shell.t.Context(), []string{"doctor", "--group", "files"}).Output()
		return strings.Contains(string(found), "fail  rights that the Kafka user lacks: "+lack)
	})
}

// request sends a key if it has one, checks the status, and gives the body.
func (p *platform) request(status int, key, method, path, body string) string {
	t := p.t
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+p.site+path, strings.NewReader(body))
	p.Must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if key != "" {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := p.browser.Do(request)
	p.Must(err)
	answer, err := io.ReadAll(response.Body)
	p.Must(err)
	p.Must(response.Body.Close())
	if response.StatusCode != status {
		t.Fatalf("%s %s: want %d, got %d: %s", method, path, status, response.StatusCode, answer)
	}
	return string(answer)
}
