package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/settlebatch/internal/infra/secure"
)

// testCertificate is its own authority, and serves both ends of a connection.
type testCertificate struct {
	// These are in PEM.
	certificate, key string
	pair             tls.Certificate
}

func newTestCertificate(t *testing.T, expiry time.Time, ip string) testCertificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: rand.Text()},
		NotBefore:             expiry.Add(-24 * time.Hour),
		NotAfter:              expiry,
		IPAddresses:           []net.IP{net.ParseIP(ip)},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	signed, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	c := testCertificate{
		certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		key:         string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	}
	c.pair, err = tls.X509KeyPair([]byte(c.certificate), []byte(c.key))
	if err := errors.Join(signErr, keyErr, err); err != nil {
		t.Fatal(err)
	}
	return c
}

// config shows the certificate, and accepts no other.
func (c testCertificate) config() *tls.Config {
	pool := x509.NewCertPool()
	pool.AddCert(c.pair.Leaf)
	return &tls.Config{
		Certificates: []tls.Certificate{c.pair},
		RootCAs:      pool,
		ClientCAs:    pool,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}
}

// mountedSecret is a folder as Kubernetes keeps it. Each file is a link through ..data, which is swapped.
type mountedSecret struct {
	t     *testing.T
	dir   string
	files secure.TLS
}

func mountSecret(t *testing.T, c testCertificate) mountedSecret {
	m := mountedSecret{t: t, dir: t.TempDir()}
	link := func(name string) string {
		path := filepath.Join(m.dir, name)
		if err := os.Symlink("..data/"+name, path); err != nil {
			t.Fatal(err)
		}
		return path
	}
	m.files = secure.TLS{CAFile: link("ca.crt"), CertFile: link("tls.crt"), KeyFile: link("tls.key")}
	m.swap(c.certificate, c.certificate, c.key)
	return m
}

func (m mountedSecret) swap(authorities, certificate, key string) {
	version := m.t.TempDir()
	err := errors.Join(
		os.WriteFile(filepath.Join(version, "ca.crt"), []byte(authorities), 0o600),
		os.WriteFile(filepath.Join(version, "tls.crt"), []byte(certificate), 0o600),
		os.WriteFile(filepath.Join(version, "tls.key"), []byte(key), 0o600),
		os.Symlink(version, filepath.Join(m.dir, "..next")),
		os.Rename(filepath.Join(m.dir, "..next"), filepath.Join(m.dir, "..data")),
	)
	if err != nil {
		m.t.Fatal(err)
	}
}

// tlsPeers is the TLS of the servers that we connect to.
type tlsPeers struct {
	current atomic.Pointer[tls.Config]
	// open has the connections that front has accepted.
	open sync.Map
}

// renew gives the servers another certificate, and drops the connections of their fronts.
func (p *tlsPeers) renew(c testCertificate) {
	p.current.Store(c.config())
	for conn := range p.open.Range {
		_ = conn.(net.Conn).Close()
	}
}

func (p *tlsPeers) config() *tls.Config {
	return &tls.Config{
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return p.current.Load(), nil },
	}
}

// front puts TLS before a server that has none, and returns its own address.
func (p *tlsPeers) front(t *testing.T, server string) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			p.open.Store(conn, true)
			go passOn(tls.Server(conn, p.config()), server)
		}
	}()
	return listener.Addr().String()
}

// passOn leaves any failure for the client to notice.
func passOn(client *tls.Conn, address string) {
	defer client.Close() //nolint:errcheck // See above.
	if client.Handshake() != nil {
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

// keptLog is a log that a test may read while it is written.
type keptLog struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (l *keptLog) Write(line []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(line)
}

func (l *keptLog) has(text string) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return strings.Contains(l.text.String(), text)
}
