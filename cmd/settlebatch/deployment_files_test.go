package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"example.com/settlebatch/internal/config"
)

// These tests only read the deployment files, for the lines whose loss would long go unnoticed.
// .ci/deploy runs the files.

func readDeploymentFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../../deploy", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestUnitsTellAPanicFromBadSettingsAndLeaveNoCore(t *testing.T) {
	everyUnit := []string{"Environment=GOTRACEBACK=crash", "LimitCORE=0", "CoredumpFilter=0", "PrivateTmp=yes"}
	restarting := []string{"Restart=always", "RestartPreventExitStatus=2", "StartLimitIntervalSec=0"}
	for unit, wanted := range map[string][]string{
		"settlebatch@.service":         slices.Concat(everyUnit, restarting, []string{"UMask=0007"}),
		"settlebatch-gateway@.service": slices.Concat(everyUnit, restarting),
		"settlebatch-migrate.service":  everyUnit,
	} {
		lines := strings.Split(readDeploymentFile(t, unit), "\n")
		for _, line := range wanted {
			if !slices.Contains(lines, line) {
				t.Errorf("%s lacks %s", unit, line)
			}
		}
	}
}

func TestComposeRestartsItsServersAndPutsNoPasswordInAnAddress(t *testing.T) {
	var compose struct {
		Services map[string]struct {
			Restart     string
			Environment map[string]any
		}
	}
	// The library takes a key that overrides a merged one for a duplicate.
	text := []byte(readDeploymentFile(t, "compose.yaml"))
	if err := yaml.UnmarshalWithOptions(text, &compose, yaml.AllowDuplicateMapKey()); err != nil {
		t.Fatal(err)
	}
	if compose.Services["serve"].Environment["SETTLEBATCH_DATABASE_URL"] == nil {
		t.Fatal("serve has no database")
	}
	for name, service := range compose.Services {
		if name != "migrate" && service.Restart != "unless-stopped" {
			t.Errorf("%s has restart: %q, want unless-stopped", name, service.Restart)
		}
		for variable, value := range service.Environment {
			if text, _ := value.(string); strings.Contains(text, "://") && strings.Contains(text, "$") {
				t.Errorf("%s of %s has a variable in an address, where nothing escapes it", variable, name)
			}
		}
	}
}

func TestImageHasATemporaryFolderForAnyUser(t *testing.T) {
	if !strings.Contains(readDeploymentFile(t, "../Dockerfile"), "install -d -m 1777 /root/image/tmp") {
		t.Error("the Dockerfile makes no /tmp with the mode 1777")
	}
}

type podSpec struct {
	GraceSeconds int `yaml:"terminationGracePeriodSeconds"`
	Containers   []struct {
		Lifecycle struct {
			PreStop struct{ Sleep struct{ Seconds int } } `yaml:"preStop"`
		}
		Mounts []podMount `yaml:"volumeMounts"`
	}
}

type podMount struct {
	Path string `yaml:"mountPath"`
}

// deployedPods gives the pod of each Deployment, by its name.
func deployedPods(t *testing.T) map[string]podSpec {
	t.Helper()
	pods := map[string]podSpec{}
	for _, file := range []string{"kubernetes.yaml", "kubernetes-gateway.yaml"} {
		for document := range strings.SplitSeq(readDeploymentFile(t, file), "\n---\n") {
			var object struct {
				Kind     string
				Metadata struct{ Name string }
				Spec     struct{ Template struct{ Spec podSpec } }
			}
			if err := yaml.Unmarshal([]byte(document), &object); err != nil {
				t.Fatal(err)
			}
			if object.Kind == "Deployment" {
				pods[object.Metadata.Name] = object.Spec.Template.Spec
			}
		}
	}
	return pods
}

func TestPodsHaveATemporaryFolderAndTimeToStop(t *testing.T) {
	defaults, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	pods := deployedPods(t)
	if len(pods) != 3 {
		t.Fatalf("found %d Deployments, want those of serve, consume and the gateway", len(pods))
	}
	for name, pod := range pods {
		container := pod.Containers[0]
		if !slices.Contains(container.Mounts, podMount{Path: "/tmp"}) {
			t.Errorf("%s has no volume at /tmp, and its root is read-only", name)
		}
		afterSIGTERM := time.Duration(pod.GraceSeconds-container.Lifecycle.PreStop.Sleep.Seconds) * time.Second
		if afterSIGTERM <= defaults.ShutdownTimeout {
			t.Errorf("%s has %s to stop, and may take %s", name, afterSIGTERM, defaults.ShutdownTimeout)
		}
	}
}
