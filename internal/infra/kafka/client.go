// Package kafka wraps sarama with the settings that don't lose messages, and
// with calls that end when their context does.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

// The default topics.
const (
	BatchesTopic     = "settlement.batches"
	ReceiptsTopic    = "settlement.receipts"
	DeadLetterSuffix = ".DLT"
)

// MaxValueBytes is the largest value that a producer tries to send.
const MaxValueBytes = 64 << 20

// EnvelopeBytes is room for a message's key and headers, on top of its value.
const EnvelopeBytes = 16 << 10

// Cluster says how to reach Kafka.
type Cluster struct {
	Brokers []string
	// Configure may add TLS, SASL or tuning. The settings that keep messages
	// from being lost are applied after it.
	Configure func(*sarama.Config)
}

func (c Cluster) String() string { return strings.Join(c.Brokers, ",") }

// ParseBrokers splits a comma-separated list of host:port addresses.
func ParseBrokers(list string) ([]string, error) {
	var brokers []string
	for address := range strings.SplitSeq(list, ",") {
		address = strings.TrimSpace(address)
		if !isHostPort(address) {
			return nil, fmt.Errorf("broker %d is not host:port, as in localhost:9092", len(brokers)+1)
		}
		brokers = append(brokers, address)
	}
	return brokers, nil
}

func isHostPort(address string) bool {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return false
	}
	if host == "" || strings.ContainsAny(host, "/@ ") {
		return false
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number != 0
}

func (c Cluster) config() *sarama.Config {
	cfg := sarama.NewConfig()
	cfg.ClientID = "settlebatch"
	cfg.Version = sarama.V2_8_0_0
	cfg.Net.DialTimeout = 5 * time.Second
	cfg.Net.ReadTimeout = 30 * time.Second
	cfg.Net.WriteTimeout = 30 * time.Second
	cfg.Metadata.Full = false
	cfg.Metadata.Retry.Max = 2
	cfg.Metadata.Retry.Backoff = 100 * time.Millisecond
	cfg.Producer.Retry.Max = 20
	cfg.Producer.Retry.Backoff = 100 * time.Millisecond
	cfg.Producer.Timeout = 8 * time.Second
	cfg.Consumer.Group.Session.Timeout = 10 * time.Second
	cfg.Consumer.Group.Heartbeat.Interval = time.Second
	cfg.Consumer.Group.Rebalance.Timeout = 25 * time.Second
	cfg.Consumer.Retry.Backoff = 500 * time.Millisecond
	// A message can be a megabyte, and the buffer is per partition.
	cfg.ChannelBufferSize = 4
	if c.Configure != nil {
		c.Configure(cfg)
	}

	cfg.Metadata.AllowAutoTopicCreation = false
	cfg.Net.MaxOpenRequests = 1
	cfg.Producer.Idempotent = true
	cfg.Producer.RequiredAcks = sarama.WaitForAll
	cfg.Producer.Return.Successes = true
	cfg.Producer.Return.Errors = true
	// Java's hashing, so that every producer puts a payer on the same partition.
	cfg.Producer.Partitioner = sarama.NewMurmur2Partitioner
	// The topic's own limit decides, and the broker's refusal names it.
	cfg.Producer.MaxMessageBytes = MaxValueBytes + EnvelopeBytes
	cfg.Consumer.Return.Errors = true
	cfg.Consumer.IsolationLevel = sarama.ReadCommitted
	cfg.Consumer.Offsets.Initial = sarama.OffsetOldest
	// With a limit, sarama skips a record that reaches it.
	cfg.Consumer.Fetch.Max = 0
	return cfg
}

// Client is a sarama client whose connections can be cut at once.
type Client struct {
	sarama.Client
	dialer *dialer
}

// Connect reaches the cluster, or gives up when ctx ends.
func (c Cluster) Connect(ctx context.Context) (*Client, error) {
	if len(c.Brokers) == 0 {
		return nil, errors.New("no Kafka broker is configured")
	}
	cfg := c.config()
	d := newDialer(cfg)
	// A proxy is the only way to give sarama a dialer.
	cfg.Net.Proxy.Enable = true
	cfg.Net.Proxy.Dialer = d
	defer context.AfterFunc(ctx, d.cut)()

	client, err := sarama.NewClient(c.Brokers, cfg)
	if err != nil {
		d.cut()
		return nil, fmt.Errorf("connect to Kafka at %s: %w", c, orExpired(ctx, err))
	}
	return &Client{Client: client, dialer: d}, nil
}

// Cut closes the client's connections and refuses new ones, which ends every
// call in progress. Closing a client that waits on a silent broker would
// otherwise take minutes.
func (c *Client) Cut() { c.dialer.cut() }

// Discard cuts the client and frees it.
func (c *Client) Discard() {
	c.Cut()
	_ = c.Close() // All that it can report is that the client or a connection is closed already.
}

// With runs fn on a client of its own, which is cut when ctx ends.
func (c Cluster) With(ctx context.Context, fn func(*Client) error) error {
	client, err := c.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Discard()
	defer context.AfterFunc(ctx, client.Cut)()
	return orExpired(ctx, fn(client))
}

// orExpired names the real cause of an error that came from cutting a client.
func orExpired(ctx context.Context, err error) error {
	expired := ctx.Err() != nil
	if err != nil && expired && !errors.Is(err, ctx.Err()) {
		return fmt.Errorf("no answer from Kafka: %w", ctx.Err())
	}
	return err
}

// dialer makes connections that all close when cut is called.
type dialer struct {
	dial func(ctx context.Context, network, address string) (net.Conn, error)
	life context.Context
	cut  context.CancelFunc
}

type contextDialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

func newDialer(cfg *sarama.Config) *dialer {
	direct := &net.Dialer{Timeout: cfg.Net.DialTimeout, KeepAlive: cfg.Net.KeepAlive, LocalAddr: cfg.Net.LocalAddr}
	d := &dialer{dial: direct.DialContext}
	if proxy := cfg.Net.Proxy.Dialer; cfg.Net.Proxy.Enable && proxy != nil {
		d.dial = func(_ context.Context, network, address string) (net.Conn, error) {
			return proxy.Dial(network, address)
		}
		if cancellable, ok := proxy.(contextDialer); ok {
			d.dial = cancellable.DialContext
		}
	}
	d.life, d.cut = context.WithCancel(context.Background())
	return d
}

func (d *dialer) Dial(network, address string) (net.Conn, error) {
	raw, err := d.dial(d.life, network, address)
	if err != nil {
		return nil, err
	}
	closeOnce := sync.OnceValue(raw.Close)
	forget := context.AfterFunc(d.life, func() { _ = closeOnce() })
	return &conn{Conn: raw, close: closeOnce, forget: forget}, nil
}

type conn struct {
	net.Conn
	close  func() error
	forget func() bool
}

func (c *conn) Close() error {
	c.forget()
	return c.close()
}
