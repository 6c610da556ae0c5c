//go:build examples

package examples

import (
	"bytes"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/settlement"
)

func TestExamples(t *testing.T) {
	w := newWorld(t)
	commands := map[string][]string{
		"go":     {w.program("go-consumer")},
		"python": {"python-consumer/.venv/bin/python", "python-consumer/consumer.py"},
		"java":   {"java", "-XX:TieredStopAtLevel=1", "-jar", "java-consumer/target/ledger.jar"},
	}
	for name, command := range commands {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := w.newSite(t, name, "")
			s.survivesACrashBeforeItsReceipt(command)
			s.dropsACopyAndRefusesAnInvalidBatch()
			s.blocksAPayerAfterAConflict()
		})
	}
	t.Run("shop", func(t *testing.T) {
		t.Parallel()
		w.newMarket(t).keepsItsLedgerThroughKills()
	})
	t.Run("debezium", func(t *testing.T) {
		t.Parallel()
		s := w.newSite(t, "debezium", "delivery: debezium")
		s.deliversAcrossARestartOfDebezium()
		s.debeziumSentWhatWeWouldSend()
	})
}

// survivesACrashBeforeItsReceipt leaves the consumer running.
func (s *site) survivesACrashBeforeItsReceipt(command []string) {
	s.run(s.env, s.program("go-submit"))
	s.pay(50, "A", "B", "C")

	// A topic that refuses every message keeps the consumer between its effect and its acknowledgment.
	refusing := s.name + ".refusing"
	s.must(s.createRefusingTopic(refusing))
	kill := s.start([]string{"RECEIPTS_TOPIC=" + refusing}, command...)
	s.await("exists (table ledger)")
	kill()
	if s.isTrue("exists (table settlement.receipts)") {
		s.Fatal("it was killed too late")
	}
	s.flushRedis()
	s.start(nil, command...)
	s.await(allConsumed)
}

func (s *site) dropsACopyAndRefusesAnInvalidBatch() {
	s.flushRedis()
	s.send("A", "A-9", []byte("{"))
	s.settlebatch("reconcile", "--batch", "A-1")
	s.pay(5, "A")
	s.await(allConsumed)
	s.expectLedgerEqualsBook()
	letters := s.deadLetters()
	if len(letters) != 1 || !bytes.Contains(letters[0].Value, []byte(`"invalid_batch"`)) {
		s.Fatalf("the dead letters are %v", letters)
	}
}

// blocksAPayerAfterAConflict sends what a restored book would: order 2 is in the first X-1, and again in X-2.
func (s *site) blocksAPayerAfterAConflict() {
	lettersBefore := len(s.deadLetters())
	s.sendBatchOfX(1, "1", "2")
	s.sendBatchOfX(1, "1")
	s.sendBatchOfX(2, "2")
	s.until("two more dead letters", func() bool { return len(s.deadLetters()) == lettersBefore+2 })
	if !s.isTrue("count(*) = 2 from ledger where batch_id like 'X-%' and attempt = 2") {
		s.Fatal("a batch was posted after its payer's conflict")
	}
	s.settlebatch("dead-letters", "release", "X", "--group", s.name, "--reason", "test")
	s.sendBatchOfX(2, "2")
	s.await("exists (select from ledger where batch_id = 'X-2')")
}

func (s *site) sendBatchOfX(sequence int64, orderIDs ...string) {
	batch := settlement.Batch{
		Source:   "default",
		ID:       settlement.BatchID("X", sequence),
		Payer:    "X",
		Sequence: sequence,
		Window:   settlement.Window{Schedule: "rare", Cutoff: time.Unix(1, 0), BusinessDate: "1970-01-01", Part: 1},
	}
	amount := settlement.Money{Minor: 100, Currency: "BRL"}
	for _, id := range orderIDs {
		batch.Orders = append(batch.Orders, settlement.Line{ID: id, Attempt: 2, Payee: "Y", Amount: amount})
	}
	s.send(batch.Payer, batch.ID, batch.Encode())
}

// send puts a message on the topic without the book knowing of it.
func (s *site) send(payer, batchID string, value []byte) {
	producer := kafka.NewProducer(s.cluster)
	defer producer.Close()
	digest := settlement.Digest(value)
	message := kafka.BatchMessage(s.name, settlement.BatchSchema, "default", payer, batchID, digest, value)
	s.must(producer.Send(s.Context(), message))
}

func (s *site) deadLetters() []kafka.Record { return s.records(s.name + ".DLT") }

func (s *site) flushRedis() {
	cache, err := consumer.NewRedis(s.redis.Addr, nil)
	s.must(err)
	defer func() { s.must(cache.Close()) }()
	s.must(cache.FlushAll(s.Context()).Err())
}

// createRefusingTopic creates a topic for which every message is too large.
func (s *site) createRefusingTopic(name string) error {
	detail := &sarama.TopicDetail{
		NumPartitions:     1,
		ReplicationFactor: 1,
		ConfigEntries:     map[string]*string{"max.message.bytes": new("20")},
	}
	return s.cluster.With(s.Context(), func(client *kafka.Client) error {
		admin, err := sarama.NewClusterAdminFromClient(client)
		if err != nil {
			return err
		}
		const validateOnly = false
		return admin.CreateTopic(name, detail, validateOnly)
	})
}
