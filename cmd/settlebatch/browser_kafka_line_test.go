//go:build long

package main

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// kafkaLine stands between one serve and the broker that tests share. Each question to Kafka starts with a new
// connection to the address that serve was given, so the line decides whether that is answered.
type kafkaLine struct {
	address string
	state   atomic.Value
}

type kafkaLineState string

const (
	kafkaAnswers kafkaLineState = "answers"
	// kafkaIsSilent accepts connections and never answers, as a broker does that SIGSTOP has stopped.
	kafkaIsSilent kafkaLineState = "silent"
	kafkaIsDown   kafkaLineState = "down"
)

// serveThroughKafkaLine is serve, with a line that answers until it is told otherwise.
func (d *desk) serveThroughKafkaLine() *kafkaLine {
	listener, err := new(net.ListenConfig).Listen(d.t.Context(), "tcp", "127.0.0.1:0")
	d.Must(err)
	line := &kafkaLine{address: listener.Addr().String()}
	line.set(kafkaAnswers)
	broker := d.Cluster().Brokers[0]

	// The line outlasts serve, whose cleanup is registered later and so runs first.
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			running.Go(func() { line.carry(ctx, client, broker) })
		}
	})
	d.t.Cleanup(func() {
		cancel()
		_ = listener.Close()
		running.Wait()
	})
	d.serve("SETTLEBATCH_KAFKA_BROKERS=" + line.address)
	return line
}

func (l *kafkaLine) set(state kafkaLineState) { l.state.Store(state) }

// carry returns when either side hangs up, or ctx ends.
func (l *kafkaLine) carry(ctx context.Context, client net.Conn, broker string) {
	hangUp := func() { _ = client.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	switch l.state.Load() {
	case kafkaIsDown:
		return
	case kafkaIsSilent:
		_, _ = io.Copy(io.Discard, client)
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", broker)
	if err != nil {
		return
	}
	var replies sync.WaitGroup
	replies.Go(func() {
		_, _ = io.Copy(client, server)
		hangUp()
	})
	_, _ = io.Copy(server, client)
	_ = server.Close()
	replies.Wait()
}
