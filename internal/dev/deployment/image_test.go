//go:build deploy

package deployment_test

import (
	"crypto/x509"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// imageFolder has the image that .ci/deploy built.
var imageFolder = os.Getenv("SETTLEBATCH_TEST_IMAGE")

func imagePath(path string) string { return filepath.Join(imageFolder, "files", path) }

// fromImage is a container with the image's own files, user and environment. Without args it has the image's too.
func fromImage(t *testing.T, args ...string) container {
	t.Helper()
	type config struct {
		User                 string
		Env, Entrypoint, Cmd []string
	}
	type inspection struct{ OCIv1 struct{ Config config } }
	image := decode[inspection](t, readFile(t, imageFolder, "inspect.json")).OCIv1.Config
	if len(args) == 0 {
		args = image.Cmd
	}

	user, group, _ := strings.Cut(image.User, ":")
	uid, err := strconv.Atoi(user)
	must(t, err)
	gid, err := strconv.Atoi(group)
	must(t, err)

	files := filepath.Join(openFolder(t), "files")
	run(t, "cp", "--archive", "--link", imagePath(""), files)
	return container{
		files: files, program: image.Entrypoint, args: args, env: image.Env,
		uid: uid, gid: gid, seccomp: true,
	}
}

func TestImageServesWithNoVolumeAsAnyUser(t *testing.T) {
	startKafkaStandIn(t)
	logins := startPostgres(t).createLogins(t)
	env := []string{"SETTLEBATCH_DATABASE_URL=" + logins["migrate"], "SETTLEBATCH_KAFKA_BROKERS=kafka:9092"}
	command := func(args ...string) string {
		c := fromImage(t, args...)
		c.env = append(c.env, env...)
		return c.run(t)
	}
	command("migrate")

	serve := fromImage(t)
	serve.env = append(serve.env, env...)
	serve.uid, serve.gid = 1000650000, 0 // as OpenShift would choose
	running := serve.start(t)
	newShop(t, command).uploadAndExport()
	running.stop(t, 10*time.Second) // Docker's default
}

func TestImageHasCertificatesForTLS(t *testing.T) {
	certificates := readFile(t, imagePath("/etc/ssl/certs/ca-certificates.crt"))
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(certificates)) {
		t.Error("the image trusts no certificate authority")
	}
}
