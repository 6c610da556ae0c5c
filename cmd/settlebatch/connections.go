package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/redis/go-redis/v9"

	"example.com/settlebatch/internal/access/idp"
	"example.com/settlebatch/internal/dev/local"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/redisconn"
	"example.com/settlebatch/internal/infra/secure"
	"example.com/settlebatch/internal/ops"
)

// database connects to PostgreSQL, whatever the state of its tables. From then on the user goes by their key's name.
func (a *app) database(ctx context.Context) (*ops.Service, error) {
	if a.connected != nil {
		return a.connected, nil
	}
	if a.DatabaseURL == "" {
		return nil, usagef("set SETTLEBATCH_DATABASE_URL to PostgreSQL's address; " +
			"`settlebatch dev` starts one for trying things out")
	}
	service, err := ops.Connect(ctx, a.DatabaseURL, a.opsConfig())
	if err != nil {
		return nil, fmt.Errorf("SETTLEBATCH_DATABASE_URL: %w", err)
	}
	a.onClose(service.Close)
	if a.user, err = service.CreditToKey(ctx, a.user); err != nil {
		return nil, err
	}
	a.connected = service
	return service, nil
}

func (a *app) opsConfig() ops.Config {
	return ops.Config{File: &a.config, Cluster: a.cluster, Logger: a.log}
}

// book connects to an order book whose tables are up to date.
func (a *app) book(ctx context.Context) (*ops.Service, error) {
	service, err := a.database(ctx)
	if err != nil {
		return nil, err
	}
	return service, service.CheckBook(ctx)
}

// bookWithKafka is book for a command that needs Kafka too. It refuses bad settings for Kafka before it connects.
func (a *app) bookWithKafka(ctx context.Context) (*ops.Service, error) {
	if _, err := a.cluster(); err != nil {
		return nil, err
	}
	return a.book(ctx)
}

// cluster says how to reach Kafka. It connects to nothing.
func (a *app) cluster() (kafka.Cluster, error) {
	if a.KafkaBrokers == "" {
		return kafka.Cluster{}, usagef("set SETTLEBATCH_KAFKA_BROKERS to the brokers' addresses, as in localhost:9092")
	}
	brokers, err := kafka.ParseBrokers(a.KafkaBrokers)
	if err != nil {
		return kafka.Cluster{}, usagef("SETTLEBATCH_KAFKA_BROKERS: %w", err)
	}
	password, err := secret("KAFKA_PASSWORD")
	if err != nil {
		return kafka.Cluster{}, err
	}
	certificates, err := a.certificates.Watch("kafka.tls", a.config.Kafka.TLS)
	if err != nil {
		return kafka.Cluster{}, usagef("kafka: %w", err)
	}
	// Processes that share a settings file may each have a user of their own.
	sasl := a.config.Kafka.SASL
	sasl.Username = cmp.Or(os.Getenv("SETTLEBATCH_KAFKA_USERNAME"), sasl.Username)
	configure, err := secure.Kafka(certificates, sasl, password)
	if err != nil {
		return kafka.Cluster{}, usagef("kafka: %w", err)
	}
	return kafka.Cluster{Brokers: brokers, Configure: configure}, nil
}

func (a *app) redis() (redis.UniversalClient, error) {
	if a.RedisURL == "" {
		return nil, usagef("set SETTLEBATCH_REDIS_URL to Redis's address, as in redis://localhost:6379")
	}
	certificates, err := a.certificates.Watch("redis.tls", a.config.RedisTLS)
	if err != nil {
		return nil, usagef("redis.tls: %w", err)
	}
	var transport redisconn.Transport
	if certificates != nil {
		transport = redisconn.Transport{TLS: certificates.Config(), Dial: certificates.DialContext}
	}
	client, err := redisconn.New(a.RedisURL, transport)
	if err != nil {
		return nil, usagef("SETTLEBATCH_REDIS_URL: %w", err)
	}
	redis.SetLogger(redisLog{a.log})
	a.onClose(func() { _ = client.Close() }) // Nothing is buffered in it.
	return client, nil
}

// identityProvider is nil unless the settings have one. It connects to nothing.
func (a *app) identityProvider() (*idp.Provider, error) {
	clientSecret, err := secret("OIDC_CLIENT_SECRET")
	if err != nil || a.config.OIDC.Issuer == "" {
		return nil, err
	}
	certificates, err := a.certificates.Watch("oidc.tls", a.config.OIDC.TLS)
	if err != nil {
		return nil, usagef("oidc.tls: %w", err)
	}
	return idp.New(a.config.OIDC.Client(), clientSecret, certificates), nil
}

// redisLog takes go-redis's own lines. The consumer reports the same failures as warnings.
type redisLog struct{ *slog.Logger }

func (l redisLog) Printf(ctx context.Context, format string, args ...any) {
	l.DebugContext(ctx, fmt.Sprintf(format, args...))
}

func (a *app) addresses() local.Addresses {
	return local.Addresses{DatabaseURL: a.DatabaseURL, KafkaBrokers: a.KafkaBrokers, RedisURL: a.RedisURL}
}

func (a *app) useAddresses(addresses local.Addresses) {
	a.DatabaseURL = addresses.DatabaseURL
	a.KafkaBrokers = addresses.KafkaBrokers
	a.RedisURL = addresses.RedisURL
}
