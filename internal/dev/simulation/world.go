package simulation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/settlebatch/internal/dev/sandbank"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/publisher"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// group is the consumer group whose receipt makes a batch delivered.
const group = "bank"

// world is one book, its bank and the people who work on it.
type world struct {
	seed   uint64
	random *rand.Rand
	day    int
	// quiet is true in the run-out, when no new order comes and nothing new goes wrong.
	quiet bool

	pool      *pgxpool.Pool
	service   *ops.Service
	publisher *publisher.Publisher
	scheduler *scheduler.Scheduler
	bank      *sandbank.Bank

	payers []sandbank.Customer
	// lastInvoice numbers each payer's orders.
	lastInvoice map[string]int
	orders      []orderKey
	// shipments has every batch by its id, and underWay those that still lack their delivery or their receipt.
	shipments map[string]*shipment
	underWay  []*shipment
	// answers has the bank's files that have been read, by name.
	answers map[string]sandbank.File
	desk    desk

	report *Report
}

type orderKey struct{ Payer, ID string }

func newWorld(ctx context.Context, pool *pgxpool.Pool, seed uint64, stress int) (*world, error) {
	log := slog.New(slog.DiscardHandler)
	w := &world{
		seed:        seed,
		random:      rand.New(rand.NewPCG(seed, 1)),
		pool:        pool,
		service:     ops.New(pool, ops.Config{Logger: log}),
		bank:        sandbank.New(seed, time.Now().UTC()),
		lastInvoice: map[string]int{},
		shipments:   map[string]*shipment{},
		answers:     map[string]sandbank.File{},
		desk:        newDesk(),
		report:      newReport(),
	}
	w.bank.SetStress(stress)
	w.report.Books = 1
	if err := w.configure(ctx); err != nil {
		return nil, fmt.Errorf("configure the book: %w", err)
	}
	if err := w.openAccounts(ctx); err != nil {
		return nil, fmt.Errorf("open the accounts: %w", err)
	}
	var err error
	// With delivery by polling a close sends nothing, so the publisher needs no broker.
	w.publisher, err = publisher.New(ctx, pool, publisher.Config{Logger: log})
	if err != nil {
		return nil, err
	}
	w.scheduler = scheduler.New(pool, w.publisher, log)
	return w, nil
}

func (w *world) close() {
	w.publisher.Close()
	w.service.Close()
}

func (w *world) configure(ctx context.Context) error {
	settings := book.Settings{
		Source:          "simulation",
		MaxBatchOrders:  5000,
		MaxBatchBytes:   900_000,
		Topic:           "batches",
		ReceiptsTopic:   "receipts",
		DeadLetterTopic: "dead-letters",
		RequiredGroups:  []string{group},
		Delivery:        book.ByPolling,
	}
	// No scheduler runs, so the cutoff never falls. Each day's window is closed by hand.
	schedule := scheduler.Definition{Name: "default", Timezone: "UTC", Cutoffs: []string{"0 0 29 2 *"}}
	return errors.Join(
		book.New(w.pool).Configure(ctx, settings),
		scheduler.Record(ctx, w.pool, []scheduler.Definition{schedule}))
}

// openAccounts makes the payers known to the bank and to the book, and tells the book of their other traffic.
func (w *world) openAccounts(ctx context.Context) error {
	formats := []string{sandbank.Pain001, sandbank.Pain001, sandbank.Pacs008, sandbank.CSV}
	var directory []store.Participant
	rules := []store.TrafficRule{{Name: "the other system", Text: sandbank.OtherSystemWord}}
	for _, c := range []sandbank.Customer{
		{Code: "ACME", IBAN: "DE89370400440532013000"},
		{Code: "NORTH", IBAN: "NL91ABNA0417164300"},
		{Code: "SOUTH", IBAN: "CH9300762011623852957"},
	} {
		c.Format = oneOf(w, formats...)
		if err := w.bank.Open(c); err != nil {
			return err
		}
		w.payers = append(w.payers, c)
		party := settlement.Party{Name: c.Code + " Ltd", Account: c.IBAN, Agent: "SANDDEFFXXX"}
		directory = append(directory, store.Participant{Code: c.Code, Party: party})
		// Only an export gets these rules. Elsewhere the transaction codes must be enough.
		if w.bank.SendsExports(c.Code) {
			for _, words := range sandbank.ExportWords {
				rules = append(rules, store.TrafficRule{Name: c.Code + ": " + words, Account: c.IBAN, Text: words})
			}
		}
	}
	return errors.Join(
		store.SaveParticipants(ctx, w.pool, directory),
		store.SaveBankSettings(ctx, w.pool, store.BankSettings{OtherTraffic: rules}))
}

// chance is true in so many cases of a hundred.
func (w *world) chance(percent float64) bool { return w.random.Float64()*100 < percent }

// mishap is a chance that ends with the run-out.
func (w *world) mishap(percent float64) bool { return !w.quiet && w.chance(percent) }

func oneOf[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }
