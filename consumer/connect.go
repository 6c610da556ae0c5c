package consumer

import (
	"crypto/tls"

	"github.com/redis/go-redis/v9"

	"example.com/settlebatch/internal/infra/redisconn"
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
	return redisconn.New(url, redisconn.Transport{TLS: tlsConfig})
}
