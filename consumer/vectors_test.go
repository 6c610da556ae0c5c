package consumer

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"testing"

	"github.com/IBM/sarama"

	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/settlement"
)

// wireVectors are the examples that consumers in other languages test themselves against.
type wireVectors struct {
	Seed      []byte `json:"private_seed"`
	PublicKey []byte `json:"public_key"`
	Batches   []struct {
		Name, Key, Value, Total string
		Headers                 map[string]string
		Count                   int
		IDs                     []string
		Canonical               bool
		ErrorType               string `json:"error_type"`
	}
	Partitions map[string]int32 `json:"partitions_of_12"`
	Receipt    json.RawMessage
	DeadLetter json.RawMessage `json:"dead_letter"`
}

func readVectors(t *testing.T) (vectors wireVectors) {
	t.Helper()
	data, err := os.ReadFile("../docs/wire/vectors.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &vectors); err != nil {
		t.Fatal(err)
	}
	if len(vectors.Batches) == 0 {
		t.Fatal("the file has no batches")
	}
	return vectors
}

func TestWireVectorsAreTakenOrRefusedAsTheySay(t *testing.T) {
	vectors := readVectors(t)
	cfg := Config{Source: "default", TrustedKeys: []ed25519.PublicKey{vectors.PublicKey}}
	for _, v := range vectors.Batches {
		d := newDelivery([]byte(v.Value))
		d.key, d.headers = &v.Key, v.Headers
		batch, err := d.decodeAndVerify(cfg)
		d.Err = err
		if err != nil && d.errorType() != v.ErrorType {
			t.Errorf("%s is refused as %s (%v), want %q", v.Name, d.errorType(), err, v.ErrorType)
		}
		if err == nil && (len(batch.Orders) != v.Count || batch.Total.Decimal() != v.Total) {
			t.Errorf("%s is taken with %d orders and a total of %v", v.Name, len(batch.Orders), batch.Total)
		}
		for i, id := range v.IDs {
			if batch.Orders[i].ID != id {
				t.Errorf("%s has the id %s, want %s", v.Name, batch.Orders[i].ID, id)
			}
		}
		if !v.Canonical {
			continue
		}
		if string(batch.Encode()) != v.Value {
			t.Errorf("%s is written as %s", v.Name, batch.Encode())
		}
		signature := settlement.Sign(ed25519.NewKeyFromSeed(vectors.Seed), d.SHA256)
		if signature != v.Headers[kafka.HeaderSignature] {
			t.Errorf("%s is signed as %s", v.Name, signature)
		}
	}
}

func TestWireVectorsNameEachKeysPartition(t *testing.T) {
	for key, want := range readVectors(t).Partitions {
		message := &sarama.ProducerMessage{Key: sarama.StringEncoder(key)}
		got, err := sarama.NewMurmur2Partitioner("t").Partition(message, 12)
		if err != nil || got != want {
			t.Errorf("%s goes to %d, %v; want %d", key, got, err, want)
		}
	}
}

func TestWireVectorsReceiptAndDeadLetterAreWrittenAsTheyAreRead(t *testing.T) {
	vectors := readVectors(t)
	receipt, err := settlement.DecodeReceipt(vectors.Receipt)
	if err != nil {
		t.Fatal(err)
	}
	wantSameJSON(t, receipt.Encode(), vectors.Receipt)

	var letter DeadLetter
	if err := json.Unmarshal(vectors.DeadLetter, &letter); err != nil {
		t.Fatal(err)
	}
	written, err := json.Marshal(letter)
	if err != nil {
		t.Fatal(err)
	}
	wantSameJSON(t, written, vectors.DeadLetter)
}

func wantSameJSON(t *testing.T, got, want []byte) {
	t.Helper()
	var gotValue, wantValue any
	if err := errors.Join(json.Unmarshal(got, &gotValue), json.Unmarshal(want, &wantValue)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(gotValue, wantValue) {
		t.Errorf("got %s, want %s", got, want)
	}
}
