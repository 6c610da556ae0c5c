package ops_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/notify/eventtopic"
	"example.com/settlebatch/internal/ops"
)

func (r *rig) topicSender(cluster kafka.Cluster, topic string) *eventtopic.Sender {
	sender := &eventtopic.Sender{Pool: r.Pool, Cluster: cluster, Topic: topic, Source: "default"}
	r.t.Cleanup(sender.Close)
	return sender
}

// expectEventsOnTopic wants each of the book's events once, and each payer's in order on one partition.
func (r *rig) expectEventsOnTopic(topic string) {
	r.t.Helper()
	page, err := events.Read(r.ctx, r.Pool, events.Cursor{}, events.Filter{}, events.MaxPage)
	r.Must(err)
	want := map[string][]string{}
	for _, event := range page.Events {
		value, err := json.Marshal(event)
		r.Must(err)
		want[event.Payer] = append(want[event.Payer], string(value))
	}
	got, partitionOf := map[string][]string{}, map[string]int32{}
	r.Must(r.Cluster().Read(r.ctx, kafka.Reading{Topic: topic}, func(records []kafka.Record) error {
		for _, record := range records {
			if !strings.Contains(string(record.Value), `{"id":"`+record.Headers["ce_id"]+`"`) {
				return fmt.Errorf("the headers %v are not those of %.80s", record.Headers, record.Value)
			}
			payer := string(record.Key)
			if earlier, seen := partitionOf[payer]; seen && earlier != record.Partition {
				return fmt.Errorf("the events of %q are on two partitions", payer)
			}
			partitionOf[payer] = record.Partition
			got[payer] = append(got[payer], string(record.Value))
		}
		return nil
	}))
	if len(want["A"]) == 0 || !reflect.DeepEqual(got, want) {
		r.t.Fatalf("payer A has %d events on the topic, and %d in the book", len(got["A"]), len(want["A"]))
	}
}

func TestTopicGetsEveryEventInOrderFromTwoReplicasAfterAnOutage(t *testing.T) {
	r := newRig(t)
	topic := testkit.Name(t, "events")
	_, err := r.Cluster().EnsureTopics(r.ctx, kafka.Topic{Name: topic, Partitions: 3})
	r.Must(err)
	// These are more than one send can carry.
	orders := append(booktest.Orders("A", "a", 900), booktest.Orders("B", "b", 900)...)
	for i := range orders {
		orders[i].Metadata = booktest.Metadata("note", strings.Repeat("x", 400))
	}
	r.Submit(orders...)
	r.CloseOffline()
	r.Must(events.Number(r.ctx, r.Pool))

	down := kafka.Cluster{Brokers: []string{testkit.UnusedAddr(t)}}
	if err := r.topicSender(down, topic).CatchUp(r.ctx); err == nil {
		t.Fatal("a send to no broker succeeded")
	}
	var replicas errgroup.Group
	for range 2 {
		sender := r.topicSender(r.Cluster(), topic)
		replicas.Go(func() error { return sender.CatchUp(r.ctx) })
	}
	r.Must(replicas.Wait())
	r.expectEventsOnTopic(topic)
}

func TestMigrateMakesTheEventsTopicAndForgetsOneThatIsGivenUp(t *testing.T) {
	r := newRig(t)
	topic := testkit.Name(t, "events")
	expectKeptAfterMigrate := func(yaml string, want bool) {
		t.Helper()
		_, err := r.serviceWith(yaml).Migrate(r.ctx, r.shell, ops.Migration{})
		r.Must(err)
		r.Must(events.Number(r.ctx, r.Pool))
		if want {
			r.Must(r.topicSender(r.Cluster(), topic).CatchUp(r.ctx))
		}
		if _, kept, err := events.Position(r.ctx, r.Pool, "topic:"+topic); err != nil || kept != want {
			t.Fatalf("after %q, the topic has a position: %t, %v", yaml, kept, err)
		}
	}
	r.Submit(booktest.Order("A", "1", 100))
	expectKeptAfterMigrate("kafka: {events_topic: "+topic+"}", true)
	expectKeptAfterMigrate("", true)
	r.expectEventsOnTopic(topic)
	expectKeptAfterMigrate("shutdown_timeout: 5s", false)

	_, err := r.serviceWith("kafka: {events_topic: "+r.Settings.Topic+"}").Migrate(r.ctx, r.shell, ops.Migration{})
	r.expectKind(ops.Invalid, err)
}
