package secure

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"sync/atomic"
	"time"
)

// dialTimeout bounds a connection together with its handshake.
const dialTimeout = 10 * time.Second

// Certificates is the newest good content of one tls setting's files. Each new connection uses it, and one that is
// open keeps what it began with. A Watcher makes it, and keeps it up to date.
type Certificates struct {
	setting string
	files   TLS
	log     *slog.Logger

	config atomic.Pointer[tls.Config]
	// failing is true while the files have something that can't be used.
	failing atomic.Bool
	// inUse is what config was made from. Only reload uses it.
	inUse pemFiles
}

// Config is for one connection. Don't keep or change it.
func (c *Certificates) Config() *tls.Config { return c.config.Load() }

// Listener serves TLS on inner.
func (c *Certificates) Listener(inner net.Listener) net.Listener {
	return tls.NewListener(inner, &tls.Config{
		MinVersion:         tls.VersionTLS12,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return c.Config(), nil },
	})
}

// DialContext makes a TLS connection, and checks the server's certificate against the address.
//
// Libraries are given this and not a tls.Config, whose authorities can't change. The usual way round that,
// InsecureSkipVerify with VerifyConnection, is not told the server's name when that is an IP address.
func (c *Certificates) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: c.Config()}
	return dialer.DialContext(ctx, network, address)
}

// Dial is DialContext for a library that has no context to give.
func (c *Certificates) Dial(network, address string) (net.Conn, error) {
	return c.DialContext(context.Background(), network, address)
}

// reload takes up the files if they have changed. It changes nothing unless all of them are good.
func (c *Certificates) reload() error {
	content, err := c.files.read()
	if err != nil || content == c.inUse {
		return err
	}
	config, err := c.files.parseReplacement(content)
	if err != nil {
		return err
	}
	c.inUse = content
	c.config.Store(config)
	c.log.Info("reloaded certificates", "setting", c.setting)
	return nil
}
