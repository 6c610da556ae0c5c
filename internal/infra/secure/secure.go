// Package secure turns settings into TLS, SASL and signing keys. Its errors name files, never their content.
package secure

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// ReadSecret reads a small file, without the line break at its end.
func ReadSecret(path string) (string, error) {
	const limit = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(file, limit))
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	secret := strings.TrimRight(string(data), "\r\n")
	if secret == "" || len(data) == limit {
		return "", fmt.Errorf("%s is empty, or is 1 MiB or more", path)
	}
	return secret, nil
}

func readKey[K any](path, kind string, parse func([]byte) (any, error)) (key K, err error) {
	text, err := ReadSecret(path)
	if err != nil {
		return key, err
	}
	if block, _ := pem.Decode([]byte(text)); block != nil {
		parsed, err := parse(block.Bytes)
		if key, ok := parsed.(K); ok && err == nil {
			return key, nil
		}
	}
	return key, fmt.Errorf("%s is not an Ed25519 %s key in PEM", path, kind)
}

// SigningKey reads what `openssl genpkey -algorithm ed25519` writes. With no path there is no key.
func SigningKey(path string) (ed25519.PrivateKey, error) {
	if path == "" {
		return nil, nil
	}
	return readKey[ed25519.PrivateKey](path, "private", x509.ParsePKCS8PrivateKey)
}

// TrustedKeys reads what `openssl pkey -pubout` writes.
func TrustedKeys(paths []string) (keys []ed25519.PublicKey, err error) {
	for _, path := range paths {
		key, err := readKey[ed25519.PublicKey](path, "public", x509.ParsePKIXPublicKey)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}
