package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"example.com/settlebatch/internal/access/idp"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/web/api"
	"example.com/settlebatch/internal/web/console"
)

type serveCmd struct {
	Listen string `env:"SETTLEBATCH_LISTEN" default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Address for HTTP."`
}

func (c *serveCmd) Run(ctx context.Context, a *app) error {
	s, err := c.prepare(ctx, a)
	if err != nil {
		return err
	}
	a.limitShutdown(ctx)
	return s.run(ctx)
}

// server is serve with its address bound, and ready to run.
type server struct {
	jobs ops.Jobs
	// provider is nil unless people sign in through one.
	provider        *idp.Provider
	listener        net.Listener
	http            *http.Server
	shutdownTimeout time.Duration
	log             *slog.Logger
}

func (c *serveCmd) prepare(ctx context.Context, a *app) (*server, error) {
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		return nil, usagef("SETTLEBATCH_LISTEN: %q is not host:port, as in 127.0.0.1:8080", c.Listen)
	}
	service, err := a.book(ctx)
	if err != nil {
		return nil, err
	}
	listener, err := c.listen(ctx, a)
	if err != nil {
		return nil, err
	}
	provider, providerErr := a.identityProvider()
	webhook, webhookErr := webhookFromEnv()
	if err := errors.Join(providerErr, webhookErr); err != nil {
		return nil, err
	}

	// This stores the file's settings, so whatever can refuse the start belongs above it.
	jobs, err := service.PrepareToServe(ctx, a.user, ops.Serving{Webhook: webhook, Metrics: a.metrics})
	if err != nil {
		return nil, err
	}
	return &server{
		jobs:            jobs,
		provider:        provider,
		listener:        listener,
		http:            newHTTPServer(a, service, provider),
		shutdownTimeout: a.config.ShutdownTimeout,
		log:             a.log,
	}, nil
}

func (c *serveCmd) listen(ctx context.Context, a *app) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return nil, fmt.Errorf("SETTLEBATCH_LISTEN: %w", err)
	}
	a.onClose(func() { _ = listener.Close() }) // The server closes it first, if it gets to run.

	certificates, err := a.certificates.Watch("api.tls", a.config.API.TLS)
	switch {
	case err != nil:
		return nil, usagef("api.tls: %w", err)
	case certificates == nil:
		return listener, nil
	case certificates.Config().Certificates == nil:
		return nil, usagef("api.tls: needs cert_file and key_file")
	default:
		return certificates.Listener(listener), nil
	}
}

func newHTTPServer(a *app, service *ops.Service, provider *idp.Provider) *http.Server {
	pages := console.Routes(service, console.Config{Provider: provider, Logger: a.log})
	limits := a.config.API
	handler := api.New(service, api.Config{
		MaxBodyBytes:      limits.MaxBodyBytes,
		MaxBulkOrders:     limits.MaxBulkOrders,
		RequestsPerSecond: limits.RequestsPerSecond,
		Metrics:           a.metrics,
		Pages:             pages,
		Logger:            a.log,
	})
	return &http.Server{
		Handler:           handler,
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(a.log.Handler(), slog.LevelWarn),
	}
}

// run serves until ctx ends. Requests in hand are then answered; a close in hand is rolled back, for another replica
// or the next start to finish.
func (s *server) run(ctx context.Context) error {
	var jobs sync.WaitGroup
	defer jobs.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	jobs.Go(func() { s.jobs.Run(ctx) })
	if s.provider != nil {
		jobs.Go(func() { s.provider.LogRisks(ctx, s.log) })
	}

	served := make(chan error, 1)
	go func() { served <- s.http.Serve(s.listener) }()
	s.log.Info("serving", "address", s.listener.Addr().String())
	select {
	case err := <-served:
		return fmt.Errorf("serve HTTP: %w", err)
	case <-ctx.Done():
		return s.shutDown(ctx)
	}
}

func (s *server) shutDown(ctx context.Context) error {
	s.log.Info("stopping")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.shutdownTimeout/2)
	defer cancel()
	err := s.http.Shutdown(grace)
	if errors.Is(err, context.DeadlineExceeded) {
		s.log.Warn("requests were cut off at shutdown; their senders can safely repeat them")
		return s.http.Close()
	}
	if err != nil {
		return fmt.Errorf("stop the HTTP server: %w", err)
	}
	return nil
}
