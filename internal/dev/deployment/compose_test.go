//go:build deploy

package deployment_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"example.com/settlebatch/internal/dev/testkit"
)

// awkwardPassword has each character that means something in a URL, in YAML or to Compose.
const awkwardPassword = `p@ss:w/o?r#d %41 $HOME ${X} '"\`

// service has the fields of a Compose service that the test acts on.
type service struct {
	Command         []string
	Environment     map[string]string
	ReadOnly        bool `json:"read_only"`
	Tmpfs           []string
	SecurityOpt     []string `json:"security_opt"`
	StopGracePeriod string   `json:"stop_grace_period"`
	Volumes         []struct{ Source, Target string }
	Healthcheck     struct{ Test []string }
}

func TestComposeServicesPayAnOrderWithAnyPassword(t *testing.T) {
	services := composeServices(t)
	startComposeServers(t, services)
	volumes := openFolder(t)
	command := func(args ...string) string {
		c := services["migrate"].container(t, volumes)
		c.args = args
		return c.run(t)
	}

	services["migrate"].container(t, volumes).run(t)
	running := map[string]*process{}
	for _, name := range []string{"serve", "consume"} {
		running[name] = services[name].container(t, volumes).start(t)
	}
	shop := newShop(t, command)
	shop.payByFolder(filepath.Join(volumes, "out"), fromImage(t).gid)
	shop.uploadAndExport()

	for name, p := range running {
		grace, err := time.ParseDuration(services[name].StopGracePeriod)
		must(t, err)
		p.stop(t, grace)
	}
}

func TestComposeAsksForAPassword(t *testing.T) {
	_, err := try(composeConfig(""))
	if err == nil || !strings.Contains(err.Error(), "choose a password") {
		t.Errorf("with no password, got %v", err)
	}
}

func composeConfig(password string) *exec.Cmd {
	file := filepath.Join(deployFolder, "compose.yaml")
	cmd := exec.Command("docker-compose", "--file", file, "config", "--format", "json")
	cmd.Env = append(os.Environ(), "POSTGRES_PASSWORD="+password)
	return cmd
}

func composeServices(t *testing.T) map[string]service {
	t.Helper()
	// Compose doubles each $ that it prints, so that it could read its own output again.
	config := strings.ReplaceAll(output(t, composeConfig(awkwardPassword)), "$$", "$")
	return decode[struct{ Services map[string]service }](t, config).Services
}

// container is the service as Docker would start it, with its named volumes in the given folder.
func (s service) container(t *testing.T, volumes string) container {
	t.Helper()
	c := fromImage(t, s.Command...)
	c.readOnly = s.ReadOnly
	c.noNewPrivileges = slices.Contains(s.SecurityOpt, "no-new-privileges:true")
	for name, value := range s.Environment {
		c.env = append(c.env, name+"="+value)
	}
	for _, path := range s.Tmpfs {
		c.mounts = append(c.mounts, tmpfs(path))
	}
	for _, volume := range s.Volumes {
		// A new volume starts as a copy of the image's folder, with its owner and mode.
		folder := filepath.Join(volumes, volume.Source)
		run(t, "cp", "--archive", imagePath(volume.Target), folder)
		c.mounts = append(c.mounts, bind(folder, volume.Target, "rw"))
	}
	return c
}

// startComposeServers starts the installed servers, with the settings that the file gives to their images.
func startComposeServers(t *testing.T, services map[string]service) {
	t.Helper()
	startApacheKafka(t, services["kafka"].Environment)
	startRedis(t)

	env := services["postgres"].Environment
	if env["POSTGRES_PASSWORD"] != awkwardPassword {
		t.Fatalf("PostgreSQL is given the password %q, want %q", env["POSTGRES_PASSWORD"], awkwardPassword)
	}
	database := startPostgres(t)
	database.exec(t, "create role %I superuser login password %L", env["POSTGRES_USER"], env["POSTGRES_PASSWORD"])
	database.exec(t, "create database %I", env["POSTGRES_USER"])

	for _, name := range []string{"postgres", "redis"} {
		run(t, services[name].Healthcheck.Test[1:]...) // after CMD
	}
}

// startApacheKafka turns KAFKA_NODE_ID into node.id, and so on, as Kafka's image does.
func startApacheKafka(t *testing.T, env map[string]string) {
	t.Helper()
	dir := t.TempDir()
	var properties strings.Builder
	for name, value := range env {
		if name == "KAFKA_LOG_DIRS" {
			value = filepath.Join(dir, value)
		}
		property := strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(name, "KAFKA_"), "_", "."))
		properties.WriteString(property + "=" + value + "\n")
	}
	file := filepath.Join(dir, "server.properties")
	writeFile(t, file, properties.String(), 0o600)

	jars := os.Getenv("SETTLEBATCH_TEST_KAFKA_JARS") + "/*"
	java := []string{"java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", jars}
	run(t, append(java, "kafka.tools.StorageTool", "format", "--cluster-id", "c2V0dGxlYmF0Y2gtdGVzdA", "-c", file)...)
	background(t, append(java, "kafka.Kafka", file)...)
	testkit.Eventually(t, "Kafka to answer", func() bool {
		client, err := sarama.NewClient([]string{"kafka:9092"}, nil)
		if err != nil {
			return false
		}
		hasBroker := len(client.Brokers()) == 1
		must(t, client.Close())
		return hasBroker
	})
}
