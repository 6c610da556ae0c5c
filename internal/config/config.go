// Package config reads the YAML settings file. It is strict: whatever it does not understand is
// an error that names the file, the line and the cause.
//
// To add a setting, give it a field and a default in this file, and a line in settings.go. The types of value
// that a setting can have are in setters.go.
package config

import (
	"fmt"
	"io"
	"os"
	"time"

	"example.com/settlebatch/internal/delivery/gateway"
	"example.com/settlebatch/internal/infra/secure"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

const (
	maxFileBytes     = 1 << 20
	deadLetterSuffix = ".DLT"
)

// Config is every setting, with defaults filled in.
type Config struct {
	// Source names this book in every message and receipt.
	Source string
	// Schedules is nil when the file has none, and the book then keeps those it has.
	Schedules []scheduler.Definition
	// Delivery is hook, poll or debezium. Empty means hook.
	Delivery  string
	Batch     Batch
	Kafka     Kafka
	Reconcile Reconcile
	Bank      Bank
	// Banks are those that a gateway carries files to, by name.
	Banks     map[string]gateway.Settings
	API       API
	Consumer  Consumer
	RedisTLS  secure.TLS
	Signing   Signing
	FourEyes  FourEyes
	Controls  Controls
	OIDC      OIDC
	Retention Retention
	Events    Events
	Webhooks  Webhooks
	// ShutdownTimeout is how long work in flight may take once the process is told to stop.
	ShutdownTimeout time.Duration

	// lines has the line number of each setting that the file states, by its path.
	lines map[string]int
}

// States reports whether the file has a setting, such as batch.max_total, even with an empty value.
func (c Config) States(setting string) bool {
	_, stated := c.lines[setting]
	return stated
}

// WasRead is false for the defaults, when no file was named.
func (c Config) WasRead() bool { return c.lines != nil }

// Batch limits one batch. A window that exceeds a limit becomes several batches.
type Batch struct {
	MaxOrders int
	MaxBytes  int
	// MaxTotal is a positive decimal in major units of any currency, or "" for no limit.
	MaxTotal string
}

// Kafka names the topics, and says how they are created and written to.
type Kafka struct {
	Topic           string
	ReceiptsTopic   string
	DeadLetterTopic string
	// EventsTopic also gets every event. It is empty for none.
	EventsTopic string
	Partitions  int
	// ReplicationFactor 0 means three, or the number of brokers if that is lower.
	ReplicationFactor int
	PublishTimeout    time.Duration
	TLS               secure.TLS
	SASL              secure.SASL
}

// Reconcile says when a batch counts as stuck, and how often it is sent again.
type Reconcile struct {
	Every          time.Duration
	StuckAfter     time.Duration
	ReceiptTimeout time.Duration
	MaxBackoff     time.Duration
	MaxResends     int
	// RequiredGroups are the consumer groups that must confirm a batch. Empty means none.
	RequiredGroups []string
}

// API limits HTTP requests.
type API struct {
	MaxBodyBytes  int64
	MaxBulkOrders int
	// RequestsPerSecond applies to each key.
	RequestsPerSecond int
	TLS               secure.TLS
}

// Consumer sets a consumer's retries and the life of its keys in Redis.
type Consumer struct {
	MaxAttempts int
	Backoff     time.Duration
	Lease       time.Duration
	DoneTTL     time.Duration
	// SessionTimeout is how long Kafka waits for a silent member before it moves its partitions.
	SessionTimeout      time.Duration
	MessageInDeadLetter bool
}

// Signing names PEM files: the publisher's private key, and the public keys that a consumer accepts.
type Signing struct {
	KeyFile         string
	TrustedKeyFiles []string
}

// FourEyes says which actions need a second person's approval. See book.Settings.
type FourEyes struct {
	Enabled      bool
	ReleaseAbove string
	// ReleaseAboveByCurrency is nil unless the file gives amounts by currency. ReleaseAbove is then the lowest of them.
	ReleaseAboveByCurrency store.Limits
}

// Retention says how long finished batches are kept before they are archived. It is off while Keep is zero.
type Retention struct {
	Keep       time.Duration
	ArchiveDir string
}

func defaults() Config {
	const topic = "settlement.batches"
	return Config{
		Source: "default",
		Batch:  Batch{MaxOrders: 5000, MaxBytes: 900_000},
		Kafka: Kafka{
			Topic:           topic,
			ReceiptsTopic:   "settlement.receipts",
			DeadLetterTopic: topic + deadLetterSuffix,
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
		API: API{
			MaxBodyBytes:      16 << 20,
			MaxBulkOrders:     10_000,
			RequestsPerSecond: 50_000,
		},
		Consumer: Consumer{
			MaxAttempts:    5,
			Backoff:        time.Second,
			Lease:          10 * time.Second,
			DoneTTL:        24 * time.Hour,
			SessionTimeout: 10 * time.Second,
		},
		OIDC:            defaultOIDC(),
		Events:          defaultEvents(),
		Webhooks:        defaultWebhooks(),
		ShutdownTimeout: 20 * time.Second,
	}
}

// Load reads the file at path over the defaults. An empty path gives the defaults.
func Load(path string) (Config, error) {
	config := defaults()
	if path == "" {
		return config, nil
	}
	content, err := readFile(path)
	if err != nil {
		return Config{}, fmt.Errorf("read configuration: %w", err)
	}
	root, err := parseDocument(path, content)
	if err != nil {
		return Config{}, err
	}
	read := config.settings()
	if err := read(root); err != nil {
		return Config{}, err
	}
	if err := config.completeBanks(root); err != nil {
		return Config{}, err
	}
	config.lines = root.document.lines
	return config, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // Closing a file that was only read can lose nothing.
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	return content, nil
}
