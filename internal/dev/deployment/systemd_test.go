//go:build deploy

package deployment_test

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/sftptest"
	"example.com/settlebatch/internal/dev/testkit"
)

const (
	migrateUnit = "settlebatch-migrate.service"
	serveUnit   = "settlebatch@serve.service"
	consumeUnit = "settlebatch@consume.service"
	gatewayUnit = "settlebatch-gateway@acme.service"

	// panicCommand makes this test's own binary panic. settlebatch has no such command.
	panicCommand = "panic"
)

var lastingUnits = []string{serveUnit, consumeUnit, gatewayUnit}

func TestSystemdUnitsPayOrdersAndSurviveACrash(t *testing.T) {
	startRedis(t)
	startKafkaStandIn(t)
	database := startPostgres(t)
	bank := sftptest.NewBank(t)
	h := startHost(t)
	h.install(database.createLogins(t), bank)
	command := func(args ...string) string {
		const script = `set -a; . /etc/settlebatch/env; . /etc/settlebatch/migrate.env; settlebatch "$@"`
		return h.run(append([]string{"sh", "-c", script, "-"}, args...)...)
	}
	h.run("systemctl", "start", migrateUnit)
	command(applyRoles...)

	// A database that is down at boot is no fault of the settings.
	must(t, database.Stop())
	h.run(append([]string{"systemctl", "enable", "--now"}, lastingUnits...)...)
	for _, unit := range lastingUnits {
		h.await(unit, "SubState", "auto-restart")
	}
	must(t, database.Restart(t.Context()))
	h.run("systemctl", "restart", gatewayUnit) // sooner than it would

	shop := newShop(t, command)
	group, err := strconv.Atoi(h.run("id", "--group", "settlebatch"))
	must(t, err)
	shop.payByFolder(h.path("/var/lib/settlebatch/out"), group)
	shop.payByGateway(bank)
	shop.uploadAndExport()

	for _, unit := range lastingUnits {
		h.checkThatItLeavesNoCore(unit)
		h.run("systemctl", "stop", unit)
		if result := h.property(unit, "Result"); result != "success" {
			t.Errorf("%s was stopped, with the result %s", unit, result)
		}
	}

	h.run("systemctl", "start", serveUnit, gatewayUnit)
	awaitOK(t, apiURL+"/readyz")
	h.crash(serveUnit)
	awaitOK(t, apiURL+"/readyz")
	h.crash(gatewayUnit)
}

func TestSystemdRestartsAfterAPanicButNotAfterBadSettings(t *testing.T) {
	h := startHost(t)
	h.addUser()
	h.write("/etc/settlebatch/env", "SETTLEBATCH_CONFIG=settings.yaml\n")
	h.write("/etc/settlebatch/settings.yaml", "no_such_setting: 1\n")
	for _, unit := range lastingUnits {
		h.run("systemctl", "start", unit)
		h.await(unit, "SubState", "failed")
		if status := h.property(unit, "ExecMainStatus"); status != "2" {
			t.Errorf("with bad settings %s ended with %s, want 2", unit, status)
		}

		const panicInstead = "[Service]\nExecStart=\nExecStart=/usr/local/bin/test " + panicCommand
		h.write(unitFolder+"/"+unit+".d/panic.conf", panicInstead)
		h.run("systemctl", "daemon-reload")
		h.run("systemctl", "start", unit)
		h.await(unit, "SubState", "auto-restart")
		h.awaitInJournal(unit, "panic: as the test asked")
		h.run("systemctl", "stop", unit)
	}
}

func TestSystemdFindsTheUnitsSoundAndConfined(t *testing.T) {
	h := startHost(t)
	for _, unit := range append(lastingUnits, migrateUnit) {
		// verify passes a unit with a setting that it doesn't know, and only prints a warning.
		if warnings := h.run("sh", "-c", `systemd-analyze verify "$1" 2>&1`, "-", unit); warnings != "" {
			t.Errorf("%s: %s", unit, warnings)
		}
		// The exposure is from 0 to 100, and a unit that is not confined has 96.
		h.run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
	}
}

func (h host) addUser() {
	h.t.Helper()
	h.run(instructions(h.t, "settlebatch@.service", "useradd")[0]...)
}

// install fills /etc/settlebatch as docs/deploy.md says.
func (h host) install(logins map[string]string, bank *sftptest.Bank) {
	h.t.Helper()
	h.addUser()
	const shared = "SETTLEBATCH_CONFIG=/etc/settlebatch/settings.yaml\nSETTLEBATCH_KAFKA_BROKERS=kafka:9092\n"
	h.write("/etc/settlebatch/env", shared)
	for command, address := range logins {
		env := "SETTLEBATCH_DATABASE_URL=" + address + "\nSETTLEBATCH_REDIS_URL=" + redisURL + "\n"
		writeFile(h.t, h.path("/etc/settlebatch/"+command+".env"), env, 0o600)
	}

	const keyFile = "/etc/settlebatch/acme-key"
	writeFile(h.t, h.path(keyFile), readFile(h.t, bank.KeyFile), 0o400)
	h.run("chown", "settlebatch", keyFile)
	const schedules = "schedules:\n  - {name: default, timezone: UTC, cutoffs: [0 * * * *]}\n"
	h.write("/etc/settlebatch/settings.yaml", withBank(schedules, bank, keyFile, "/var/lib/settlebatch/acme"))
}

// crash sends a fatal signal, which Go handles as it does a panic, and waits until a restart is due.
func (h host) crash(unit string) {
	h.t.Helper()
	h.run("systemctl", "kill", "--signal=SIGSEGV", unit)
	h.await(unit, "SubState", "auto-restart")
	h.awaitInJournal(unit, "code=killed, status=6/ABRT") // and not code=dumped
}

func (h host) awaitInJournal(unit, text string) {
	h.t.Helper()
	testkit.Eventually(h.t, unit+" to log "+text, func() bool {
		return strings.Contains(h.run("journalctl", "--unit", unit), text)
	})
}

var noCoreAllowed = regexp.MustCompile(`Max core file size +0 +0 `)

func (h host) checkThatItLeavesNoCore(unit string) {
	h.t.Helper()
	process := filepath.Join("/proc", h.property(unit, "MainPID"))
	if limits := h.run("cat", process+"/limits"); !noCoreAllowed.MatchString(limits) {
		h.t.Errorf("%s may dump its core:\n%s", unit, limits)
	}
	if filter := h.run("cat", process+"/coredump_filter"); filter != "00000000" {
		h.t.Errorf("a dump of %s would have memory in it: its filter is %s", unit, filter)
	}
}
