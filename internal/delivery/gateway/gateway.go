package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"unicode"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/loop"
	"example.com/settlebatch/internal/infra/sftpconn"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// Config sets up a Gateway.
type Config struct {
	Bank *Bank
	// Consumer has the services and the book's source and topics. Its DB must be the book's. New fills in the group.
	Consumer consumer.Config
	// Read takes in one of the bank's files as evidence. See Unreadable.
	Read func(ctx context.Context, name string, content []byte) error
}

// Gateway carries one bank's files. Several may run at once, if they share the bank's keep_dir.
type Gateway struct {
	*Bank
	pool          *pgxpool.Pool
	cluster       kafka.Cluster
	source        string
	receiptsTopic string
	read          func(ctx context.Context, name string, content []byte) error
	log           *slog.Logger
	keep          keepDir
	consumer      *consumer.Consumer
	// stop ends Run with an error.
	stop context.CancelCauseFunc

	line line
	// catchingUp guards caughtUpIn, the incarnation of the database in which the receipts were last read.
	catchingUp sync.Mutex
	caughtUpIn string
	// failedUploads is by batch id, and only the one worker uses it.
	failedUploads map[string]*backoff
	// sightings is by the bank's name for a file, and only the poll uses it.
	sightings map[string]sighting
}

// New records the gateway in the book, and binds it to its keep_dir. It doesn't connect to the bank.
func New(ctx context.Context, cfg Config) (*Gateway, error) {
	c := cfg.Consumer
	log := cmp.Or(c.Logger, slog.Default()).With("bank", cfg.Bank.Name)
	g := &Gateway{
		Bank:          cfg.Bank,
		pool:          c.DB,
		cluster:       kafka.Cluster{Brokers: c.Brokers, Configure: c.Kafka},
		source:        c.Source,
		receiptsTopic: c.ReceiptsTopic,
		read:          cfg.Read,
		log:           log,
		keep:          keepDir(cfg.Bank.KeepDir),
		line:          line{turn: make(chan struct{}, 1)},
		failedUploads: map[string]*backoff{},
	}
	c.Group = g.Group
	// History is left out by its paying group, which holds whatever becomes of the offsets.
	c.From = consumer.Earliest
	c.Takes = func(batch settlement.Batch) bool { return batch.PayingGroup == g.Group }
	c.Selection = "gateway"
	c.Logger = slog.New(withoutRepeats(log.Handler()))
	// One worker, since there is one connection. Banks limit how many a customer may have.
	var err error
	if g.consumer, err = consumer.NewJobs(c, 1, g.handle); err != nil {
		return nil, err
	}
	if err := g.refuseFolderGroup(ctx); err != nil {
		return nil, err
	}
	if _, err := g.checkFolder(ctx); err != nil {
		return nil, err
	}
	return g, store.RegisterGateway(ctx, g.pool, g.Registration())
}

// refuseFolderGroup keeps a gateway from sharing a group's partitions with consumers that take other batches.
func (g *Gateway) refuseFolderGroup(ctx context.Context) error {
	hasFolder, err := store.HasFolder(ctx, g.pool, g.source, g.Group)
	if err == nil && hasFolder {
		return fmt.Errorf("group %s writes files to a folder; give bank %s a group of its own, and make that "+
			"the schedule's paying_group", g.Group, g.Name)
	}
	return err
}

// Run carries files until ctx ends, and then returns nil. It waits out outages, the bank's too. It returns an error
// if the bank's host key is not pinned, and for whatever ends a consumer's Run.
func (g *Gateway) Run(ctx context.Context) error {
	ctx, g.stop = context.WithCancelCause(ctx)
	readPause := min(g.PollEvery, readEvery)
	var polling sync.WaitGroup
	polling.Go(func() { loop.Every(ctx, g.log, "the poll of the bank", g.PollEvery, g.poll) })
	polling.Go(func() { loop.Every(ctx, g.log, "reading the bank's files", readPause, g.readFetched) })
	polling.Go(func() { loop.Every(ctx, g.log, "hanging up", idleLimit, g.line.hangUpIfIdle) })
	polling.Go(func() { loop.Every(ctx, g.log, "the sign of life", store.GatewaySignEvery, g.noteRunning) })
	err := g.consumer.Run(ctx)
	g.stop(nil)
	polling.Wait()
	g.line.hangUpAtEnd()
	if changed, ok := errors.AsType[*sftpconn.HostKeyError](context.Cause(ctx)); ok {
		return fmt.Errorf("%w. %s", changed, HostKeyAdvice(g.Name))
	}
	return err
}

func (g *Gateway) noteRunning(ctx context.Context) error {
	return store.NoteGatewayRunning(ctx, g.pool, g.Group)
}

// HostKeyAdvice says what to do about a host key that is not pinned.
func HostKeyAdvice(bank string) string {
	return "Ask the bank by telephone whether that key is its own. Only if it is, add it to banks." + bank +
		".host_keys, and start the gateway."
}

// noteOutcome keeps the alarm for a task up to date, and passes the task's error on.
func (g *Gateway) noteOutcome(ctx context.Context, task store.Task, failure error) error {
	switch {
	case failure == nil:
		return store.ClearTroubles(ctx, g.pool, g.Group, task)
	case ctx.Err() != nil, errors.Is(failure, errNoLine), errors.Is(failure, store.ErrUploadChanged):
		return failure // The task itself is not at fault.
	default:
		return errors.Join(failure, store.NoteTrouble(ctx, g.pool, g.Group, task, printable(failure.Error())))
	}
}

// printable makes a text with a bank's words in it fit to be stored and shown.
func printable(text string) string {
	const maxLength = 1000
	letters := []rune(text)
	if len(letters) > maxLength {
		letters = append(letters[:maxLength], '…')
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, string(letters))
}
