package secure

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
	"time"
)

// TLS names PEM files. Any of them turns TLS on.
type TLS struct {
	Enabled bool
	// CAFile replaces the system's authorities. A server asks its clients for a certificate from it.
	CAFile, CertFile, KeyFile string
}

// Config reads the files once. It is nil if TLS is off. A process that goes on running uses a Watcher instead.
func (t TLS) Config() (*tls.Config, error) {
	if t == (TLS{}) {
		return nil, nil
	}
	content, err := t.read()
	if err != nil {
		return nil, err
	}
	return t.parse(content)
}

// pemFiles is the content of the files. A text is empty if the settings name no such file.
type pemFiles struct{ authorities, certificate, key string }

func (t TLS) hasPair() bool { return t.CertFile != "" || t.KeyFile != "" }

// read opens each file by its name, so it follows a symbolic link to wherever that points now.
func (t TLS) read() (content pemFiles, err error) {
	if t.CAFile != "" {
		if content.authorities, err = ReadSecret(t.CAFile); err != nil {
			return pemFiles{}, err
		}
	}
	if t.hasPair() {
		var certificateErr, keyErr error
		content.certificate, certificateErr = ReadSecret(t.CertFile)
		content.key, keyErr = ReadSecret(t.KeyFile)
		if err := errors.Join(certificateErr, keyErr); err != nil {
			return pemFiles{}, fmt.Errorf("cert_file and key_file: %w", err)
		}
	}
	return content, nil
}

func (t TLS) parse(content pemFiles) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CAFile != "" {
		pool := x509.NewCertPool()
		found := pool.AppendCertsFromPEM([]byte(content.authorities))
		if !found {
			return nil, fmt.Errorf("%s has no certificate in PEM", t.CAFile)
		}
		config.RootCAs = pool
		config.ClientCAs = pool
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	if t.hasPair() {
		pair, err := tls.X509KeyPair([]byte(content.certificate), []byte(content.key))
		if err != nil {
			return nil, fmt.Errorf("cert_file and key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// parseReplacement is stricter than parse, since there are working files to stay with.
func (t TLS) parseReplacement(content pemFiles) (*tls.Config, error) {
	// The library would use the first certificates of a chain or a bundle, and pass over a broken one in silence.
	if hasBrokenBlock(content.authorities) {
		return nil, fmt.Errorf("%s is cut short or damaged", t.CAFile)
	}
	if hasBrokenBlock(content.certificate) {
		return nil, fmt.Errorf("%s is cut short or damaged", t.CertFile)
	}
	config, err := t.parse(content)
	if err != nil || !t.hasPair() {
		return config, err
	}
	leaf := config.Certificates[0].Leaf
	if now := time.Now(); now.Before(leaf.NotBefore) || now.After(leaf.NotAfter) {
		return nil, fmt.Errorf("%s is valid only from %s to %s",
			t.CertFile, leaf.NotBefore.Format(time.RFC3339), leaf.NotAfter.Format(time.RFC3339))
	}
	return config, nil
}

// hasBrokenBlock reports whether the text starts more PEM blocks than can be read.
func hasBrokenBlock(text string) bool {
	whole := 0
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		whole++
	}
	return whole < strings.Count(text, "-----BEGIN")
}
