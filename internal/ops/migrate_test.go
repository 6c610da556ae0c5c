package ops_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/scheduler"
)

const (
	settingsAndSchedules = `
		select settings, (select json_agg(definition order by position) from settlement.schedules) as schedules
		from settlement.settings`
	fourEyesOff  = "four_eyes: {enabled: false}\n"
	nightlyToo   = "schedules: [{name: default, timezone: UTC, cutoffs: ['0 0 29 2 *']}, " + nightly + "]\n"
	nightlyAlone = "schedules: [" + nightly + "]\n"
	nightly      = "{name: nightly, timezone: UTC, cutoffs: ['0 1 29 2 *']}"
)

func (r *rig) migrate(service *ops.Service) error {
	_, err := service.Migrate(r.ctx, r.shell, ops.Migration{})
	return err
}

func (r *rig) migrateWithoutTopics(service *ops.Service) error {
	_, err := service.Migrate(r.ctx, r.shell, ops.Migration{SkipTopics: true})
	return err
}

func (r *rig) serve(service *ops.Service) error {
	_, err := service.PrepareToServe(r.ctx, r.shell, ops.Serving{Metrics: prometheus.NewRegistry()})
	return err
}

// waysToConfigure are the operations that store a file's settings and schedules.
var waysToConfigure = map[string]func(*rig, *ops.Service) error{
	"migrate":                (*rig).migrate,
	"migrate without topics": (*rig).migrateWithoutTopics,
	"serve":                  (*rig).serve,
}

func kafkaIsDown(t *testing.T) func() (kafka.Cluster, error) {
	return func() (kafka.Cluster, error) { return kafka.Cluster{Brokers: []string{testkit.UnusedAddr(t)}}, nil }
}

// expectRefusalToChangeNothing needs a book with four eyes, and an attempt that would turn them off.
func (r *rig) expectRefusalToChangeNothing(cause string, attempt func() error) {
	r.t.Helper()
	before := r.Text(settingsAndSchedules)
	if err := attempt(); err == nil || !strings.Contains(err.Error(), cause) {
		r.t.Fatalf("got %v; want a refusal with %q", err, cause)
	}
	r.Expect(before, settingsAndSchedules)
	r.Expect("", "select action from settlement.audit where action like '%.change'")
}

func TestChangeOfSchedulesOrSettingsIsAuditedOnce(t *testing.T) {
	for name, configure := range waysToConfigure {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			for range 2 {
				r.Must(configure(r, r.serviceWith("four_eyes: {enabled: true}\n"+nightlyToo)))
			}
			r.Expect("sam schedules.change, sam settings.change",
				"select actor, action from settlement.audit order by id")
			r.Expect("null nightly", `
				select detail #>> '{before,1,name}' as before, detail #>> '{after,1,name}' as after
				from settlement.audit where action = 'schedules.change'`)
		})
	}
}

func TestRefusedSchedulesChangeNoSettingAndRefusedSettingsNoSchedule(t *testing.T) {
	for name, configure := range waysToConfigure {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fourEyes)
			r.Submit(booktest.Order("A", "1", 100))
			r.expectRefusalToChangeNothing("has open orders", func() error {
				return configure(r, r.serviceWith(fourEyesOff+nightlyAlone))
			})
			topicsClash := "kafka: {receipts_topic: " + r.Settings.Topic + "}"
			r.expectRefusalToChangeNothing("must differ", func() error {
				return configure(r, r.serviceWith(fourEyesOff+nightlyToo+topicsClash))
			})
		})
	}
}

func TestMigrateChangesNoSettingWhileKafkaIsDown(t *testing.T) {
	r := newRig(t, fourEyes)
	service := ops.New(r.Pool, ops.Config{File: r.settingsFile(fourEyesOff + nightlyToo), Cluster: kafkaIsDown(t)})
	r.expectRefusalToChangeNothing("no setting was changed", func() error { return r.migrate(service) })
}

func TestRefusedMigrateCreatesNoTopic(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("A", "1", 100))
	newTopic := "kafka: {receipts_topic: " + testkit.Name(t, "receipts") + "}\n"
	if err := r.migrate(r.serviceWith(newTopic + nightlyAlone)); !errors.Is(err, scheduler.ErrOpenOrders) {
		t.Fatalf("got %v", err)
	}
	migrated, err := r.serviceWith(newTopic).Migrate(r.ctx, r.shell, ops.Migration{})
	if err != nil || len(migrated.TopicsCreated) != 1 {
		t.Fatalf("the next migrate created %v, %v", migrated.TopicsCreated, err)
	}
}

func TestNewBookGetsItsSettingsWhileKafkaIsDown(t *testing.T) {
	t.Parallel()
	pool := testkit.Pool(t, testkit.EmptyDatabase(t))
	service := ops.New(pool, ops.Config{Cluster: kafkaIsDown(t)})
	user := ops.ShellUser("sam", nil)
	if _, err := service.Migrate(t.Context(), user, ops.Migration{}); err == nil {
		t.Fatal("migrate said nothing of the topics")
	}
	if _, err := service.SubmitOrders(t.Context(), user, booktest.Order("A", "1", 100)); err != nil {
		t.Fatal(err)
	}
}
