package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/user"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/infra/requestid"
	"example.com/settlebatch/internal/infra/secure"
	"example.com/settlebatch/internal/ops"
)

type globals struct {
	DatabaseURL  string     `env:"SETTLEBATCH_DATABASE_URL" placeholder:"URL" help:"PostgreSQL address."`
	KafkaBrokers string     `env:"SETTLEBATCH_KAFKA_BROKERS" placeholder:"HOST:PORT,…" help:"Kafka brokers."`
	RedisURL     string     `env:"SETTLEBATCH_REDIS_URL" placeholder:"URL" help:"Redis address."`
	Config       string     `env:"SETTLEBATCH_CONFIG" placeholder:"FILE" help:"YAML file of settings."`
	LogLevel     slog.Level `env:"SETTLEBATCH_LOG_LEVEL" default:"info" help:"debug, info, warn or error."`
	JSON         bool       `help:"Print results, and logs, as JSON."`
}

// app is what the commands share: settings, output, and connections made on first use.
type app struct {
	globals
	config config.Config
	// user is whoever runs the command.
	user    ops.Caller
	stdout  io.Writer
	stderr  io.Writer
	log     *slog.Logger
	metrics *prometheus.Registry
	// certificates has the files of each tls setting that the command has used, and reloads them.
	certificates *secure.Watcher

	// connected is nil until a command needs PostgreSQL.
	connected *ops.Service
	cleanups  []func()
}

func newApp(g globals, stdout, stderr io.Writer) (*app, error) {
	settings, err := config.Load(g.Config)
	if err != nil {
		return nil, usageError{err}
	}
	g.DatabaseURL, err = secretOrFlag("DATABASE_URL", g.DatabaseURL)
	if err != nil {
		return nil, err
	}
	g.RedisURL, err = secretOrFlag("REDIS_URL", g.RedisURL)
	if err != nil {
		return nil, err
	}
	a := &app{
		globals: g,
		config:  settings,
		user:    ops.ShellUser(actor(), func() (string, error) { return secret("API_KEY") }),
		stdout:  stdout,
		stderr:  stderr,
		log:     newLogger(stderr, g.LogLevel, g.JSON),
		metrics: newRegistry(),
	}
	a.certificates = secure.NewWatcher(a.log, secure.ReloadEvery)
	a.metrics.MustRegister(a.certificates)
	a.onClose(a.certificates.Close)
	return a, nil
}

func newLogger(w io.Writer, level slog.Level, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if asJSON {
		return slog.New(requestid.Logged(slog.NewJSONHandler(w, options)))
	}
	return slog.New(requestid.Logged(slog.NewTextHandler(w, options)))
}

// actor names whoever runs the command, for the audit record.
func actor() string {
	name := fmt.Sprintf("uid %d", os.Getuid())
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	if sudoer := os.Getenv("SUDO_USER"); sudoer != "" {
		name = sudoer + " as " + name
	}
	if host, err := os.Hostname(); err == nil {
		name += "@" + host
	}
	return name
}

func (a *app) onClose(cleanup func()) { a.cleanups = append(a.cleanups, cleanup) }

func (a *app) close() {
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
	a.cleanups = nil
	a.connected = nil
}

// limitShutdown ends the process if a silent server keeps it from stopping in time. That is as safe as any crash.
func (a *app) limitShutdown(ctx context.Context) {
	limit := a.config.ShutdownTimeout
	context.AfterFunc(ctx, func() {
		time.Sleep(limit)
		a.log.Error("stopped without waiting for work in hand; the next start takes it up", "after", limit)
		os.Exit(exitFailed)
	})
}
