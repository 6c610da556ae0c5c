//go:build deploy

package deployment_test

import (
	"crypto/rand"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// container is what runc is to start. It shares the test's network.
type container struct {
	// files is the folder that becomes its root.
	files         string
	program, args []string
	env           []string
	mounts        []mount

	uid, gid        int
	groups          []int
	capabilities    []string
	readOnly        bool
	noNewPrivileges bool
	seccomp         bool
	// memoryBytes is its limit, or zero for none.
	memoryBytes int64
}

type mount struct {
	Destination string   `json:"destination"`
	Type        string   `json:"type"`
	Source      string   `json:"source"`
	Options     []string `json:"options"`
}

// bind mounts a folder or a file, with the access "ro" or "rw".
func bind(source, destination, access string) mount {
	return mount{Destination: destination, Type: "bind", Source: source, Options: []string{"rbind", access}}
}

func tmpfs(destination string) mount {
	return mount{Destination: destination, Type: "tmpfs", Source: "tmpfs"}
}

type object = map[string]any

// spec is the container's config.json, as the OCI runtime specification has it.
func (c container) spec(t *testing.T) object {
	t.Helper()
	linux := object{
		"namespaces": []object{
			{"type": "pid"}, {"type": "mount"}, {"type": "ipc"}, {"type": "uts"}, {"type": "cgroup"},
		},
		"readonlyPaths": []string{"/proc/sys", "/proc/sysrq-trigger"},
	}
	if c.memoryBytes > 0 {
		linux["resources"] = object{"memory": object{"limit": c.memoryBytes}}
	}
	if c.seccomp {
		linux["seccomp"] = defaultSeccomp(t)
	}
	usualMounts := []mount{
		{Destination: "/proc", Type: "proc", Source: "proc"},
		{Destination: "/dev", Type: "tmpfs", Source: "tmpfs", Options: []string{"mode=755"}},
		{Destination: "/dev/pts", Type: "devpts", Source: "devpts", Options: []string{"newinstance"}},
		{Destination: "/sys", Type: "sysfs", Source: "sysfs", Options: []string{"ro"}},
		bind("/etc/hosts", "/etc/hosts", "ro"),
	}
	return object{
		"ociVersion": "1.0.2",
		"root":       object{"path": c.files, "readonly": c.readOnly},
		"mounts":     append(usualMounts, c.mounts...),
		"linux":      linux,
		"process": object{
			"args": slices.Concat(c.program, c.args),
			"env":  c.env,
			"cwd":  "/",
			"user": object{"uid": c.uid, "gid": c.gid, "additionalGids": c.groups},
			"capabilities": object{
				"bounding": c.capabilities, "permitted": c.capabilities, "effective": c.capabilities,
			},
			"noNewPrivileges": c.noNewPrivileges,
		},
	}
}

// defaultSeccomp is the default profile of CRI-O and Podman, which comes with buildah, for a container that has no
// capabilities.
func defaultSeccomp(t *testing.T) object {
	t.Helper()
	type conditions struct {
		Includes struct{ Arches, Caps []string }
	}
	text := readFile(t, "/usr/share/containers/seccomp.json")
	profile := decode[object](t, text)
	rules := decode[struct{ Syscalls []object }](t, text).Syscalls
	profile["syscalls"] = slices.DeleteFunc(rules, func(rule object) bool {
		needs := decode[conditions](t, encode(t, rule)).Includes
		isForOtherProcessors := len(needs.Arches) > 0 && !slices.Contains(needs.Arches, runtime.GOARCH)
		return isForOtherProcessors || len(needs.Caps) > 0
	})
	return profile
}

// process is a container that has been started.
type process struct {
	name, id string
	// bundle has its config.json and runc's state.
	bundle string
	log    string
	ended  chan error
}

func (c container) start(t *testing.T) *process {
	t.Helper()
	p := &process{
		name:   strings.Join(slices.Concat(c.program, c.args), " "),
		id:     "settlebatch-" + rand.Text(),
		bundle: t.TempDir(),
		ended:  make(chan error, 1),
	}
	writeFile(t, filepath.Join(p.bundle, "config.json"), encode(t, c.spec(t)), 0o600)
	cmd := p.runc("run", "--bundle", p.bundle, p.id)
	p.log = logTo(t, cmd, p.name)
	must(t, cmd.Start())
	go func() {
		p.ended <- cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		output(t, p.runc("delete", "--force", p.id))
		<-p.ended
	})
	return p
}

// run starts a container that must end well by itself, and gives what it printed.
func (c container) run(t *testing.T) string {
	t.Helper()
	p := c.start(t)
	p.awaitSuccess(t, 2*time.Minute)
	return readFile(t, p.log)
}

func (p *process) runc(args ...string) *exec.Cmd {
	return exec.Command("runc", append([]string{"--root", filepath.Join(p.bundle, "state")}, args...)...)
}

// stop fails unless SIGTERM ends the process well, within its grace.
func (p *process) stop(t *testing.T, grace time.Duration) {
	t.Helper()
	output(t, p.runc("kill", p.id, "TERM"))
	p.awaitSuccess(t, grace)
}

func (p *process) awaitSuccess(t *testing.T, patience time.Duration) {
	t.Helper()
	select {
	case err := <-p.ended:
		if err != nil {
			t.Fatalf("%s: %v", p.name, err)
		}
	case <-time.After(patience):
		t.Fatalf("%s has not ended after %s", p.name, patience)
	}
}
