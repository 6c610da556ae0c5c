package main

import (
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/testkit"
)

func TestBadInputNamesThePlaceAndCause(t *testing.T) {
	sh, _ := newBookShell(t)
	config := func(content string) *shell { return sh.with("SETTLEBATCH_CONFIG=" + sh.file("c.yaml", content)) }
	sh.expect(2, "--help", "frobnicate")
	sh.expect(2, "--reason", "close")
	sh.expect(2, "give a reason", "close", "--reason", " ")
	sh.expect(2, `"nightly"; there are: default`, "close", "--reason", "x", "--schedule", "nightly")
	sh.expect(1, "no such batch", "reconcile", "--batch", "A-1")
	sh.expect(2, "--from", "schedule", "--from", "tomorrow")
	sh.expect(2, "--map", "import", "x.csv", "--map", "amount")
	config("shedules: []").expect(2, "shedules", "migrate")
	config("schedules: [{name: a, timezone: UTC, cutoffs: ['61 * * * *']}]").expect(2, "cutoffs[0]", "serve")
	sh.with("SETTLEBATCH_DATABASE_URL=").expect(2, "set SETTLEBATCH_DATABASE_URL", "status")
	sh.with("SETTLEBATCH_DATABASE_URL=mysql://u:s3cret@x").expect(2, "not a PostgreSQL address", "status")
	sh.with("SETTLEBATCH_DATABASE_URL=postgres://u:s3cret@"+testkit.UnusedAddr(t)+"/x").
		expect(1, "connection refused", "status")
	sh.with("SETTLEBATCH_KAFKA_BROKERS=kafka").
		expect(2, "SETTLEBATCH_KAFKA_BROKERS: broker 1 is not host:port", "reconcile")
	sh.with("SETTLEBATCH_REDIS_URL=:s3cret@x").expect(2, "SETTLEBATCH_REDIS_URL", "consume", "--out", t.TempDir())
	sh.with("SETTLEBATCH_LISTEN=8080").expect(2, "SETTLEBATCH_LISTEN", "serve")
}

func TestServeOnAnEmptyDatabaseSaysToMigrate(t *testing.T) {
	sh := newShell(t).with("SETTLEBATCH_DATABASE_URL=" + testkit.EmptyDatabase(t))
	sh.expect(1, "run `settlebatch migrate`", "serve")
	sh.expect(0, "No topic was created", "migrate")
	sh.expect(0, `"cutoff": "2026-12-28T11:00:00Z"`,
		"schedule", "--json", "--from", "2026-12-28T10:00:00Z", "--count", "1")
}

func TestSchedulePreviewsAFileWithNoServices(t *testing.T) {
	sh := newShell(t)
	file := sh.file("c.yaml",
		"schedules: [{name: str, timezone: America/Sao_Paulo, calendar: BR, cutoffs: ['30 7 * * *']}]")
	// Carnival takes the Monday and the Tuesday.
	sh.expect(0, `"cutoff": "2026-02-18T07:30:00-03:00"`,
		"schedule", "--config", file, "--from", "2026-02-14", "--count", "1", "--json")
}

// inProcess runs a command that needs no services, and gives its status and all that it printed.
func inProcess(t *testing.T, args string) (status int, output string) {
	var printed strings.Builder
	status = run(t.Context(), strings.Fields(args), &printed, &printed)
	return status, printed.String()
}

func TestHelpAndVersionAreAskedForInTheUsualWays(t *testing.T) {
	t.Parallel()
	for one, other := range map[string]string{
		"help":                      "--help",
		"help orders cancel":        "orders cancel --help",
		"help serve --config /none": "serve --help",
		"--version":                 "version --config /none",
		"--version --json":          "version --json",
	} {
		status, got := inProcess(t, one)
		if _, want := inProcess(t, other); status != 0 || got != want || got == "" {
			t.Errorf("%s exits %d and prints\n%s\nbut %s prints\n%s", one, status, got, other, want)
		}
	}
}

func TestAMistypedCommandGetsASuggestion(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"":                              "Usage: settlebatch <command>",
		"reconsile":                     `did you mean "reconcile"?`,
		"help reconsile":                `did you mean "reconcile"?`,
		"orders shwo":                   `did you mean "show"?; see settlebatch orders --help`,
		"STATUS":                        `did you mean "settlebatch status"?`,
		"cancel ACME 7":                 `did you mean "settlebatch runs cancel" or "settlebatch orders cancel"?`,
		"orders get ACME 7":             `did you mean "settlebatch orders show"?`,
		"keys add":                      `did you mean "settlebatch keys create"?`,
		"verify list":                   "unexpected argument list; see settlebatch verify --help",
		"orders cancel A 7 --version 3": "unknown flag --version",
	} {
		if status, got := inProcess(t, args); status != exitUsage || !strings.Contains(got, want) {
			t.Errorf("%q exits %d with %q, want %q", args, status, got, want)
		}
	}
}

func TestADryRunSaysWhichServiceItCouldNotReach(t *testing.T) {
	sh, _ := newBookShell(t)
	nowhere := testkit.UnusedAddr(t)
	sh.with("SETTLEBATCH_KAFKA_BROKERS="+nowhere).expect(0, "Kafka could not be read", "reconcile", "--dry-run")

	noBook := sh.with("SETTLEBATCH_DATABASE_URL=postgres://u:s3cret@" + nowhere + "/x")
	const day = "../../examples/finance-day/"
	noBook.expect(0, "the book could not be read",
		"import", day+"payments.csv", "--payer", "ACME", "--currency", "EUR", "--dry-run")
	noBook.expect(0, "nothing could be matched: SETTLEBATCH_DATABASE_URL",
		"bank", "status", day+"status.xml", "--dry-run")
	noBook.expect(0, "doesn't compare the file with the book",
		"participants", "load", day+"participants.csv", "--dry-run")
}
