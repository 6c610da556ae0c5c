package ops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/redis/go-redis/v9"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/delivery/gateway"
	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/scheduler"
)

// OpenBank reads the keys of one of the settings' banks. It connects to nothing.
func OpenBank(file *config.Config, name string, secret gateway.Secret) (*gateway.Bank, error) {
	settings, isKnown := file.Banks[name]
	if !isKnown {
		known := cmp.Or(strings.Join(slices.Sorted(maps.Keys(file.Banks)), ", "), "none")
		return nil, withKind(Invalid, fmt.Errorf("banks has no entry named %.40q; it has %s", name, known))
	}
	bank, err := gateway.Open(settings, secret)
	if err != nil {
		return nil, withKind(Invalid, err)
	}
	return bank, nil
}

// Carrying says whose files a gateway carries.
type Carrying struct {
	Bank  *gateway.Bank
	Redis redis.UniversalClient
	// Metrics and Observe are optional. See consumer.Config.
	Metrics prometheus.Registerer
	Observe func(consumer.Event)
}

// Gateway returns a gateway that uploads each of a bank's batches once, and reads that bank's files into the book.
func (s *Service) Gateway(ctx context.Context, caller Caller, c Carrying) (*gateway.Gateway, error) {
	if err := caller.Check(keys.Manage); err != nil {
		return nil, err
	}
	if err := s.logMissingRights(ctx, rights.Gateway); err != nil {
		return nil, err
	}
	settings, err := s.book.Settings(ctx)
	if err != nil {
		return nil, err
	}
	cfg, err := s.consumerConfig(settings)
	if err != nil {
		return nil, err
	}
	cfg.Source = settings.Source
	cfg.Redis = c.Redis
	cfg.Metrics = c.Metrics
	cfg.Observe = c.Observe
	read := func(ctx context.Context, name string, content []byte) error {
		return s.readFetchedFile(ctx, c.Bank.Settings, name, content)
	}
	return gateway.New(ctx, gateway.Config{Bank: c.Bank, Consumer: cfg, Read: read})
}

// readFetchedFile does what `bank status` or `bank statement` would, whichever fits.
func (s *Service) readFetchedFile(ctx context.Context, bank gateway.Settings, name string, content []byte) error {
	files, err := s.parseFetchedFile(bank, name, content)
	if err != nil {
		return gateway.Unreadable(err)
	}
	caller := Caller{name: "gateway:" + bank.Name, role: keys.Operator}
	_, err = s.ReadBankFiles(ctx, caller, BankFiles{Files: files})
	return err
}

func (s *Service) parseFetchedFile(bank gateway.Settings, name string, content []byte) ([]bankfile.File, error) {
	var reading BankReading
	if bank.Map != "" {
		reading.Map = []string{bank.Map}
	}
	saving, options, err := reading.options(s.file.Bank.Maps)
	if err != nil {
		return nil, err
	}
	letters := []rune(name)
	in, err := Upload(string(letters[max(len(letters)-MaxFileNameLength, 0):]), content, saving)
	if err != nil {
		return nil, err
	}
	return bankfile.ReadEither(in, options)
}

// registerGateways tells the book of the settings' banks, so that an upload is late even if its gateway has never run.
func (s *Service) registerGateways(ctx context.Context) error {
	if len(s.file.Banks) == 0 {
		return nil
	}
	schedules, _, err := scheduler.Load(ctx, s.pool)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.file.Banks)) {
		if err := store.RegisterGateway(ctx, s.pool, s.file.Banks[name].Registration()); err != nil {
			return err
		}
		s.warnIfUnused(ctx, s.file.Banks[name], schedules)
	}
	return nil
}

// warnIfUnused catches a paying_group that is misspelt or left out. It is no error, since a gateway may only fetch.
func (s *Service) warnIfUnused(ctx context.Context, bank gateway.Settings, schedules []*scheduler.Schedule) {
	paysThroughIt := func(schedule *scheduler.Schedule) bool { return schedule.Definition().PayingGroup == bank.Group }
	if !slices.ContainsFunc(schedules, paysThroughIt) {
		s.log.WarnContext(ctx, "no schedule has this bank's group as its paying_group, so it gets no new batch",
			"bank", bank.Name, "group", bank.Group)
	}
}

// RetireGateway ends a gateway's alarms, and frees it from its keep_dir. A gateway that runs again takes up whichever
// folder its settings then name.
func (s *Service) RetireGateway(ctx context.Context, caller Caller, bank, reason string) error {
	if err := caller.Check(keys.Manage); err != nil {
		return err
	}
	reason, err := CheckReason(reason)
	if err != nil {
		return err
	}
	return s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) error {
		record.audit("gateway.retire", "bank:"+bank, nil)
		return store.RetireGateway(ctx, tx, bank)
	})
}

// maxGatewayRows bounds each list of GatewayWork.
const maxGatewayRows = 10_000

// GatewayWork is what the gateways have yet to do, and what they can't do without a person.
type GatewayWork struct {
	Uploads []store.DueUpload   `json:"uploads"`
	Files   []store.GatewayFile `json:"files"`
	// FrozenPayers may have batches that the book doesn't know. No fetched file is read until there is none.
	FrozenPayers int `json:"frozen_payers"`
}

// NeedsPerson reports whether an upload is in doubt or late, a file is unreadable, or a payer is frozen.
func (w GatewayWork) NeedsPerson() bool {
	return w.FrozenPayers > 0 ||
		slices.ContainsFunc(w.Uploads, func(u store.DueUpload) bool { return u.Late || u.Doubt != "" }) ||
		slices.ContainsFunc(w.Files, func(f store.GatewayFile) bool { return f.State == store.FileUnreadable })
}

// GatewayWork lists the batches that their banks are not known to have, and the files that are not yet read.
func (s *Service) GatewayWork(ctx context.Context, caller Caller) (work GatewayWork, err error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return work, err
	}
	if work.Uploads, err = store.ListDueUploads(ctx, s.pool, maxGatewayRows); err != nil {
		return work, err
	}
	if work.FrozenPayers, err = store.CountFrozenPayers(ctx, s.pool); err != nil {
		return work, err
	}
	work.Files, err = store.ListOpenFiles(ctx, s.pool, maxGatewayRows)
	return work, err
}
