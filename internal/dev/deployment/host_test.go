//go:build deploy

package deployment_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/testkit"
)

// host is a container whose first process is systemd. It has this machine's programs, read-only, and the image's
// binary. It sees none of this machine's units but the journal's.
type host struct {
	t       *testing.T
	files   string
	systemd *process
}

const unitFolder = "/etc/systemd/system"

func startHost(t *testing.T) host {
	t.Helper()
	h := host{t: t, files: openFolder(t)}
	h.makeFiles()
	programs := openFolder(t)
	self, err := os.Executable()
	must(t, err)
	run(t, "cp", imagePath("settlebatch"), programs)
	run(t, "cp", self, filepath.Join(programs, "test"))

	h.systemd = container{
		files:   h.files,
		program: []string{"/lib/systemd/systemd", "--unit=multi-user.target"},
		env: []string{
			"container=runc", "PATH=/usr/local/bin:/usr/bin:/usr/sbin", "SYSTEMD_UNIT_PATH=" + unitFolder,
		},
		mounts: []mount{
			bind("/usr", "/usr", "ro"),
			bind(programs, "/usr/local/bin", "ro"),
			tmpfs("/run"),
			tmpfs("/tmp"),
			{Destination: "/sys/fs/cgroup", Type: "cgroup", Source: "cgroup"},
		},
		// systemd needs these to confine a unit.
		capabilities: strings.Fields("CAP_CHOWN CAP_DAC_OVERRIDE CAP_FOWNER CAP_FSETID CAP_KILL CAP_MKNOD " +
			"CAP_SETGID CAP_SETUID CAP_SETPCAP CAP_SYS_ADMIN CAP_SYS_CHROOT"),
	}.start(t)
	testkit.Eventually(t, "systemd to start", func() bool {
		_, err := h.try("systemctl", "start", "systemd-journald")
		return err == nil
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(h.run("journalctl", "--lines=60"))
		}
	})
	return h
}

func (h host) makeFiles() {
	h.t.Helper()
	for _, folder := range []string{"bin", "sbin", "lib", "lib64"} {
		must(h.t, os.Symlink("usr/"+folder, h.path(folder)))
	}
	run(h.t, "install", "--directory", h.path("/var/lib"), h.path("/var/tmp"))
	h.write("/etc/passwd", "root:x:0:0::/:/bin/sh\n")
	h.write("/etc/group", "root:x:0:\n")
	for _, target := range []string{"sysinit", "basic", "network-online", "multi-user"} {
		h.write(unitFolder+"/"+target+".target", "[Unit]\nDefaultDependencies=no\n")
	}
	for _, unit := range []string{"systemd-journald.service", "systemd-journald.socket"} {
		h.write(unitFolder+"/"+unit, readFile(h.t, "/lib/systemd/system", unit))
	}
	ours, err := filepath.Glob(filepath.Join(deployFolder, "*.service"))
	must(h.t, err)
	for _, unit := range ours {
		h.write(unitFolder+"/"+filepath.Base(unit), readFile(h.t, unit))
	}
}

// path is where a file of the host is on this machine.
func (h host) path(name string) string { return filepath.Join(h.files, name) }

func (h host) write(name, content string) { writeFile(h.t, h.path(name), content, 0o644) }

// try runs a program on the host, as its root.
func (h host) try(args ...string) (string, error) {
	return try(h.systemd.runc(append([]string{"exec", h.systemd.id}, args...)...))
}

func (h host) run(args ...string) string {
	h.t.Helper()
	stdout, err := h.try(args...)
	must(h.t, err)
	return stdout
}

func (h host) property(unit, name string) string {
	h.t.Helper()
	return h.run("systemctl", "show", "--value", "--property", name, unit)
}

func (h host) await(unit, property, value string) {
	h.t.Helper()
	testkit.Eventually(h.t, unit+" to have "+property+"="+value, func() bool {
		return h.property(unit, property) == value
	})
}
