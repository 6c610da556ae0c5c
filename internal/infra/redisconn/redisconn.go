// Package redisconn makes a client for one Redis server, a cluster or sentinels.
package redisconn

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"

	"github.com/redis/go-redis/v9"
)

// errAddress replaces the parser's error, which would quote the password.
var errAddress = errors.New("the Redis address must be a URL such as redis://:password@localhost:6379/0, " +
	"redis+cluster://… or redis+sentinel://…?master_name=…")

// noRetries is how go-redis is told not to repeat a command. Zero would mean its default of three.
const noRetries = -1

// Transport says how to reach each server. The zero value follows the address.
type Transport struct {
	TLS *tls.Config
	// Dial, if it is set, makes each connection, and has to do the handshake itself.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// New makes a client that honours deadlines and never repeats a command. consumer.NewRedis describes the address.
func New(url string, transport Transport) (redis.UniversalClient, error) {
	scheme, rest, _ := strings.Cut(url, "://")
	scheme, kind, _ := strings.Cut(scheme, "+")
	url = scheme + "://" + rest
	if transport.TLS == nil && scheme == "rediss" {
		// go-redis would check every node's certificate against the first node's name.
		transport.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	switch kind {
	case "":
		return newSingle(url, transport)
	case "cluster":
		return newCluster(url, transport)
	case "sentinel":
		return newSentinel(url, transport)
	default:
		return nil, errAddress
	}
}

func newSingle(url string, transport Transport) (redis.UniversalClient, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		return nil, errAddress
	}
	options.ContextTimeoutEnabled = true
	options.MaxRetries = noRetries
	options.DialerRetries = 1
	options.TLSConfig = transport.TLS
	options.Dialer = transport.Dial
	return redis.NewClient(options), nil
}

func newCluster(url string, transport Transport) (redis.UniversalClient, error) {
	options, err := redis.ParseClusterURL(url)
	if err != nil {
		return nil, errAddress
	}
	options.ContextTimeoutEnabled = true
	options.MaxRetries = noRetries
	options.TLSConfig = transport.TLS
	options.Dialer = transport.Dial
	return redis.NewClusterClient(options), nil
}

func newSentinel(url string, transport Transport) (redis.UniversalClient, error) {
	options, err := redis.ParseFailoverURL(url)
	if err != nil || options.MasterName == "" {
		return nil, errAddress
	}
	options.ContextTimeoutEnabled = true
	options.MaxRetries = noRetries
	options.TLSConfig = transport.TLS
	options.Dialer = transport.Dial
	return redis.NewFailoverClient(options), nil
}
