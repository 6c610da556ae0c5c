package consumer

import (
	"crypto/tls"
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

// NewRedis makes a client that honours deadlines and never repeats a command, unlike go-redis's
// default. It doesn't connect yet. The address is one of these, with rediss in place of redis for TLS:
//
//	redis://:password@host:6379/0
//	redis+cluster://:password@host1:6379?addr=host2:6379
//	redis+sentinel://:sentinel-password@host1:26379/0?addr=host2:26379&master_name=main&password=password
//
// If tlsConfig is not nil it turns TLS on, and can name an authority and a client certificate.
func NewRedis(url string, tlsConfig *tls.Config) (redis.UniversalClient, error) {
	// A parser's error would quote the password.
	invalid := errors.New("the Redis address must be a URL such as redis://:password@localhost:6379/0, redis+cluster://… or redis+sentinel://…?master_name=…")
	scheme, rest, _ := strings.Cut(url, "://")
	scheme, kind, _ := strings.Cut(scheme, "+")
	url = scheme + "://" + rest
	if tlsConfig == nil && scheme == "rediss" {
		// go-redis would check every node's certificate against the first node's name.
		tlsConfig = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	switch kind {
	case "":
		if o, err := redis.ParseURL(url); err == nil {
			o.ContextTimeoutEnabled, o.MaxRetries, o.DialerRetries, o.TLSConfig = true, -1, 1, tlsConfig
			return redis.NewClient(o), nil
		}
	case "cluster":
		if o, err := redis.ParseClusterURL(url); err == nil {
			o.ContextTimeoutEnabled, o.MaxRetries, o.TLSConfig = true, -1, tlsConfig
			return redis.NewClusterClient(o), nil
		}
	case "sentinel":
		if o, err := redis.ParseFailoverURL(url); err == nil && o.MasterName != "" {
			o.ContextTimeoutEnabled, o.MaxRetries, o.TLSConfig = true, -1, tlsConfig
			return redis.NewFailoverClient(o), nil
		}
	}
	return nil, invalid
}
