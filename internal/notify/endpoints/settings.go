package endpoints

import (
	"crypto/x509"
	"fmt"
	"math/rand/v2"
	"time"

	"example.com/settlebatch/internal/infra/secure"
)

// maxRetryAfter is the longest wait that an endpoint can ask for.
const maxRetryAfter = time.Hour

// Settings are those under webhooks in the settings file.
type Settings struct {
	// Timeout bounds one attempt, from the look-up of the name to the end of the answer.
	Timeout time.Duration
	// MaxAttempts is how many may fail in a row before the endpoint is disabled.
	MaxAttempts int
	// Backoff is the wait after the first failure. It doubles with each, up to MaxBackoff.
	Backoff, MaxBackoff time.Duration
	// AllowHTTP lets events go unencrypted beyond loopback.
	AllowHTTP bool
	// CAFile has authorities in PEM that are trusted beside the system's.
	CAFile string
}

// DefaultSettings retry for about three days. The waits stay short, because all of an endpoint's events wait with the
// one that failed.
func DefaultSettings() Settings {
	return Settings{Timeout: 15 * time.Second, MaxAttempts: 1000, Backoff: time.Second, MaxBackoff: 5 * time.Minute}
}

// Authorities gives the system's and those of CAFile. With no CAFile it gives nil, which stands for the system's.
func (s Settings) Authorities() (*x509.CertPool, error) {
	if s.CAFile == "" {
		return nil, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("read the system's certificate authorities: %w", err)
	}
	private, err := secure.ReadSecret(s.CAFile)
	if err != nil {
		return nil, fmt.Errorf("webhooks.ca_file: %w", err)
	}
	if !roots.AppendCertsFromPEM([]byte(private)) {
		return nil, fmt.Errorf("webhooks.ca_file: %s has no certificate in PEM", s.CAFile)
	}
	return roots, nil
}

// Wait gives the time until the next attempt, after some failures in a row. asked is the answer's Retry-After, or 0.
func (s Settings) Wait(failures int, asked time.Duration) time.Duration {
	wait := s.Backoff
	for doubled := 1; doubled < failures && wait < s.MaxBackoff; doubled++ {
		wait *= 2
	}
	wait = min(wait, s.MaxBackoff)
	// Up to a quarter is taken off, so that endpoints that failed together don't all come back together.
	wait -= rand.N(wait/4 + 1)
	return max(wait, min(asked, maxRetryAfter))
}
