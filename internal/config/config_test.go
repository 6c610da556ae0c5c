package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/notify/endpoints"
	"example.com/settlebatch/scheduler"
)

const everySetting = `# Every setting, none at its default.
source: bank.br-1
schedules:
  - name: str
    timezone: America/Sao_Paulo
    calendar: br   # any letter case
    holidays: &closed [2026-12-31, "2027-01-25"]
    cutoffs: ["30 7 * * *", "0 10,14,17 * * *"]
    late_limit: 15m
  - name: 007
    timezone: UTC
    holidays: *closed
    cutoffs:
      - 0 9 * * *
batch: {max_orders: 100000, max_bytes: 16384, max_total: 90071992547409931.10}
kafka:
  topic: out
  receipts_topic: back
  dead_letter_topic: dead
  events_topic: news
  partitions: 3
  replication_factor: 2
  publish_timeout: 1500ms
reconcile:
  every: 1s
  stuck_after: 2s
  receipt_timeout: 3s
  max_backoff: 4s
  max_resends: 6
  required_groups: [ledger, files]
api:
  max_body_bytes: 2048
  max_bulk_orders: 7
  requests_per_second: 8
consumer:
  max_attempts: 9
  backoff: 10ms
  lease: 11s
  done_ttl: 12h
events: {enabled: false}
webhooks: {timeout: 14s, max_attempts: 15, backoff: 16s, max_backoff: 17s, allow_http: true, ca_file: ca.pem}
shutdown_timeout: 13s
`

func load(t *testing.T, content string) (Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func checkLoads(t *testing.T, content string, want Config) {
	t.Helper()
	got, err := load(t, content)
	got.lines = nil
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%.40q: %v\n got %+v\nwant %+v", content, err, got, want)
	}
}

func TestNoFileGivesTheDefaults(t *testing.T) {
	want := Config{
		Source: "default",
		Batch:  Batch{MaxOrders: 5000, MaxBytes: 900000},
		Kafka: Kafka{
			Topic:           "settlement.batches",
			ReceiptsTopic:   "settlement.receipts",
			DeadLetterTopic: "settlement.batches.DLT",
			Partitions:      12,
			PublishTimeout:  10 * time.Second,
		},
		Reconcile: Reconcile{
			Every:          5 * time.Second,
			StuckAfter:     10 * time.Second,
			ReceiptTimeout: 5 * time.Minute,
			MaxBackoff:     10 * time.Minute,
			MaxResends:     10,
			RequiredGroups: []string{"settlement-files"},
		},
		API: API{MaxBodyBytes: 16777216, MaxBulkOrders: 10000, RequestsPerSecond: 50000},
		Consumer: Consumer{
			MaxAttempts:    5,
			Backoff:        time.Second,
			Lease:          10 * time.Second,
			DoneTTL:        24 * time.Hour,
			SessionTimeout: 10 * time.Second,
		},
		OIDC:   OIDC{RolesClaim: "groups"},
		Events: Events{Enabled: true},
		Webhooks: Webhooks{endpoints.Settings{
			Timeout: 15 * time.Second, MaxAttempts: 1000, Backoff: time.Second, MaxBackoff: 5 * time.Minute,
		}},
		ShutdownTimeout: 20 * time.Second,
	}
	if got, err := Load(""); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v\n got %+v\nwant %+v", err, got, want)
	}
}

func TestFileThatSetsNothingGivesTheDefaults(t *testing.T) {
	for _, content := range []string{
		"", "\n", "\uFEFF", "# nothing\n", "---\n", "{}", "kafka:\n  # topic: x\nbatch:\n",
		"%YAML 1.2\n---\nsource: default\n...\n", `batch: {max_total: ""}`,
	} {
		checkLoads(t, content, defaults())
	}
}

func TestEverySettingIsReadAsWrittenWhateverTheLineEndings(t *testing.T) {
	holidays := []string{"2026-12-31", "2027-01-25"}
	want := Config{
		Source: "bank.br-1",
		Schedules: []scheduler.Definition{
			{
				Name: "str", Timezone: "America/Sao_Paulo", Calendar: "BR", Holidays: holidays,
				Cutoffs: []string{"30 7 * * *", "0 10,14,17 * * *"}, LateLimit: 15 * time.Minute,
			},
			{Name: "007", Timezone: "UTC", Holidays: holidays, Cutoffs: []string{"0 9 * * *"}, LateLimit: time.Hour},
		},
		Batch: Batch{MaxOrders: 100000, MaxBytes: 16384, MaxTotal: "90071992547409931.10"},
		Kafka: Kafka{
			Topic:             "out",
			ReceiptsTopic:     "back",
			DeadLetterTopic:   "dead",
			EventsTopic:       "news",
			Partitions:        3,
			ReplicationFactor: 2,
			PublishTimeout:    1500 * time.Millisecond,
		},
		Reconcile: Reconcile{
			Every:          time.Second,
			StuckAfter:     2 * time.Second,
			ReceiptTimeout: 3 * time.Second,
			MaxBackoff:     4 * time.Second,
			MaxResends:     6,
			RequiredGroups: []string{"ledger", "files"},
		},
		API: API{MaxBodyBytes: 2048, MaxBulkOrders: 7, RequestsPerSecond: 8},
		Consumer: Consumer{
			MaxAttempts:    9,
			Backoff:        10 * time.Millisecond,
			Lease:          11 * time.Second,
			DoneTTL:        12 * time.Hour,
			SessionTimeout: 10 * time.Second,
		},
		OIDC: OIDC{RolesClaim: "groups"},
		Webhooks: Webhooks{endpoints.Settings{
			Timeout: 14 * time.Second, MaxAttempts: 15, Backoff: 16 * time.Second, MaxBackoff: 17 * time.Second,
			AllowHTTP: true, CAFile: "ca.pem",
		}},
		ShutdownTimeout: 13 * time.Second,
	}
	checkLoads(t, everySetting, want)
	checkLoads(t, "\uFEFF"+strings.ReplaceAll(everySetting, "\n", "\r\n"), want)
}

func TestDeadLetterTopicFollowsTheTopic(t *testing.T) {
	want := defaults()
	want.Kafka.Topic = "payments"
	want.Kafka.DeadLetterTopic = "payments.DLT"
	checkLoads(t, "kafka:\n  topic: payments", want)
}

func TestEmptyListOfRequiredGroupsMeansNone(t *testing.T) {
	want := defaults()
	want.Reconcile.RequiredGroups = []string{}
	checkLoads(t, "reconcile:\n  required_groups: []", want)
}

func TestBadFileIsRefusedWithFileLineAndCause(t *testing.T) {
	const schedule = "schedules:\n  - name: str\n    timezone: UTC\n"
	const complete = schedule + "    cutoffs: ['@daily']\n"
	for _, c := range []struct{ content, want string }{
		{"source: a\nsorce: b", `line 2: unknown setting "sorce"; those here are api, bank, banks,`},
		{"# a\r\n# b\r\nbatch:\r\n  max_order: 1\r\n", `line 4: batch: unknown setting "max_order"`},
		{complete + "    zone: UTC", `line 5: schedules[0]: unknown setting "zone"`},
		{"source: a\nsource: b", `line 2: mapping key "source" already defined`},
		{"batch: {max_orders: 1, max_orders: 2}", `line 1: mapping key "max_orders" already defined`},
		{"source: a b", `line 1: source: "a b" must be 1 to 64 of`},
		{"source:", "line 1: source: has no value"},
		{"source: [a]", "line 1: source: must be a single value"},
		{"batch: 5", "line 1: batch: must hold settings"},
		{"just words", "line 1: must hold settings"},
		{"batch:\n  max_orders: 0", "line 2: batch.max_orders: 0 must be from 1 to 100000"},
		{"batch:\n  max_orders: 99999999999999999999", "line 2: batch.max_orders: 99999999999999999999 must be from"},
		{"batch:\n  max_orders: 1.5", `line 2: batch.max_orders: "1.5" is not a whole number`},
		{"batch:\n  max_bytes: 67108865", "line 2: batch.max_bytes: 67108865 must be from 16384 to 67108864"},
		{"batch:\n  max_total: 0.00", "line 2: batch.max_total: must be above zero"},
		{"batch:\n  max_total: -5", `line 2: batch.max_total: "-5" must be a decimal`},
		{"batch:\n  max_total: 1,000.00", `line 2: batch.max_total: "1,000.00" must be a decimal`},
		{"api:\n  max_bulk_orders: 10001", "line 2: api.max_bulk_orders: 10001 must be from 1 to 10000"},
		{"shutdown_timeout: 20", `line 1: shutdown_timeout: "20" is not a duration`},
		{"consumer:\n  lease: -1s", "line 2: consumer.lease: -1s must be from 100ms to 1h"},
		{
			"kafka:\n  topic: settlement.receipts",
			"line 1: kafka: the topics must differ",
		},
		{"kafka:\n  topic: ..", `line 1: kafka: Kafka allows no topic named ".."`},
		{"kafka:\n  topic: " + strings.Repeat("a", 249), "line 1: kafka: topic is too long"},
		{"reconcile:\n  required_groups:", "line 2: reconcile.required_groups: must be a list"},
		{
			"reconcile:\n  required_groups:\n  - a\n  - a",
			`line 4: reconcile.required_groups[1]: group "a" is listed twice`,
		},
		{"schedules: []", "line 1: schedules: list at least one"},
		{"schedules: [" + strings.Repeat("a,", 33) + "]", "line 1: schedules: has 33 entries; the limit is 32"},
		{"schedules:\n  - name: str\n    cutoffs: ['@daily']", "line 2: schedules[0].timezone: missing"},
		{
			schedule + "    cutoffs:\n    - 0 9 * * *\n    - 0 0 30 2 *",
			`line 6: schedules[0].cutoffs[1]: "0 0 30 2 *": never fires`,
		},
		{schedule + "    cutoffs: [TZ=]", `line 4: schedules[0].cutoffs[0]: "TZ=": a line can't name a zone`},
		{schedule + "    cutoffs: 0 9 * * *", "line 4: schedules[0].cutoffs: must be a list"},
		{complete + "    holidays: [31/12/2026]", `line 5: schedules[0].holidays[0]: "31/12/2026" is not a date`},
		{complete + "    calendar: US", `line 5: schedules[0].calendar: "US" is not one of`},
		{complete + "    late_limit: 0s", "line 5: schedules[0].late_limit: 0s must be from 1s to 31d"},
		{
			complete + strings.TrimPrefix(complete, "schedules:\n"),
			`line 5: schedules[1].name: there is already a schedule named "str"`,
		},
		{"source: a\n---\nsource: b", "line 3: a second YAML document"},
		{"source: a\n---\n---\nsource: b", "line 4: a second YAML document"},
		{"source: 'a", "line 1: could not find end character"},
		{"batch:\n\tmax_orders: 1", "line 2: "},
		{"source: !!binary YQ==", "line 1: source: tags"},
		{"source: &a x\nshutdown_timeout: &a 1s", "line 2: anchor &a is defined twice"},
		{"schedules: &a [*a]", "line 1: schedules[0]: must hold settings"},
		{"\xff\xfes\x00o\x00", "line 1: is not UTF-8"},
		{"source: " + strings.Repeat("[", 20_000), "line 1: is nested more than 16 deep"},
		{strings.Repeat("- ", 20_000), "line 1: is nested more than 16 deep"},
		{"source: " + strings.Repeat("a", 2000), "line 1: a name or value is longer than 1024 bytes"},
		{"source: [" + strings.Repeat("a,", 50_001) + "]", "line 1: the file has more than 100000"},
	} {
		_, err := load(t, c.content)
		if err == nil || !strings.Contains(err.Error(), "settings.yaml, "+c.want) {
			t.Errorf("%.60q:\n got %v\nwant %s", c.content, err, c.want)
		}
	}
}

func TestUnquotedCronLineThatYAMLMisreadsIsExplained(t *testing.T) {
	for _, line := range []string{"*/5 * * * *", "* * * * *", "@hourly"} {
		_, err := load(t, "schedules:\n- name: a\n  timezone: UTC\n  cutoffs:\n  - "+line+"\n")
		if err == nil || !strings.Contains(err.Error(), "line 5: ") || !strings.Contains(err.Error(), "needs quotes") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestFileMayHaveOneMiBAndNoMore(t *testing.T) {
	full := strings.Repeat("#", 1<<20)
	checkLoads(t, full, defaults())
	_, err := load(t, full+"#")
	if err == nil || !strings.Contains(err.Error(), "settings.yaml is larger than the limit of 1 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestMissingFileIsAnErrorNotTheDefaults(t *testing.T) {
	if _, err := Load(filepath.Join(t.TempDir(), "absent.yaml")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func FuzzAnyContentIsReadOrRefusedWithoutPanic(f *testing.F) {
	seeds := []string{everySetting, "? a\n: b", "source: |\n  a", "schedules:\n-\n- &x", "<<: *a", "{source}"}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		root, err := parseDocument("settings.yaml", content)
		if err == nil {
			config := defaults()
			err = config.settings()(root)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "settings.yaml") {
			t.Errorf("the error doesn't name the file: %v", err)
		}
	})
}
