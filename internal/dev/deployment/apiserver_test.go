//go:build deploy

package deployment_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/testkit"
)

// cluster is an API server with no node. Its namespace enforces the Pod Security level restricted.
type cluster struct {
	t *testing.T
	// dir has the kubeconfig, and is where kubectl runs.
	dir string
	// claims has a folder for each PersistentVolumeClaim.
	claims string
}

func startCluster(t *testing.T) cluster {
	t.Helper()
	k := cluster{t: t, dir: t.TempDir(), claims: openFolder(t)}
	in := func(name string) string { return filepath.Join(k.dir, name) }
	token := rand.Text()
	writeFile(t, in("tokens.csv"), token+",tester,tester,system:masters\n", 0o600)
	run(t, "openssl", "genrsa", "-out", in("accounts.key"), "2048")

	background(t, "etcd", "--data-dir", in("etcd"))
	background(t, "kube-apiserver",
		"--etcd-servers", "http://127.0.0.1:2379",
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		"--cert-dir", k.dir, "--token-auth-file", in("tokens.csv"), "--authorization-mode", "RBAC",
		"--service-account-issuer", "https://localhost",
		"--service-account-key-file", in("accounts.key"), "--service-account-signing-key-file", in("accounts.key"))

	k.kubectl("config", "set-cluster", "test", "--server", "https://127.0.0.1:6443",
		"--certificate-authority", in("apiserver.crt"))
	k.kubectl("config", "set-credentials", "test", "--token", token)
	k.kubectl("config", "set-context", "test", "--cluster", "test", "--user", "test", "--namespace", "payments")
	k.kubectl("config", "use-context", "test")
	testkit.Eventually(t, "the API server to be ready", func() bool {
		_, err := try(k.command("get", "--raw", "/readyz"))
		return err == nil
	})

	k.kubectl("create", "namespace", "payments")
	k.kubectl("label", "namespace", "payments",
		"pod-security.kubernetes.io/enforce=restricted", "pod-security.kubernetes.io/warn=restricted")
	k.kubectl("create", "serviceaccount", "default") // as a controller would
	return k
}

func (k cluster) command(args ...string) *exec.Cmd {
	cmd := exec.Command("kubectl", args...)
	cmd.Dir = k.dir
	cmd.Env = append(os.Environ(), "HOME="+k.dir, "KUBECONFIG="+filepath.Join(k.dir, "kubeconfig"))
	return cmd
}

func (k cluster) kubectl(args ...string) string {
	k.t.Helper()
	return output(k.t, k.command(args...))
}

// apply gives the objects as the server has stored them. An unknown field or a warning is an error.
func (k cluster) apply(manifest string, flags ...string) (string, error) {
	args := []string{"apply", "--filename=-", "--validate=strict", "--warnings-as-errors", "--output=json"}
	cmd := k.command(append(args, flags...)...)
	cmd.Stdin = strings.NewReader(manifest)
	return try(cmd)
}

// data has the files of a configmap or a secret.
func (k cluster) data(kind, name string) map[string]string {
	k.t.Helper()
	stored := k.kubectl("get", kind, name, "--output=json")
	if kind == "configmap" {
		return decode[struct{ Data map[string]string }](k.t, stored).Data
	}
	files := map[string]string{}
	for file, content := range decode[struct{ Data map[string][]byte }](k.t, stored).Data {
		files[file] = string(content)
	}
	return files
}
