package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/consumer"
	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/local"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/rail"
	"example.com/settlebatch/scheduler"
)

type devCmd struct {
	DataDir string `required:"" type:"path" placeholder:"DIR" help:"Folder for data, the env file and the batch files."`

	ServicesOnly bool `xor:"runs" help:"Start and migrate the services, but run neither serve nor consume."`
	Bank         bool `xor:"runs" help:"Also run a sandbox bank behind SFTP, and the gateway to it."`
	serveCmd
}

type devResult struct {
	Services   []string `json:"services"`
	EnvFile    string   `json:"env_file"`
	URL        string   `json:"url,omitempty"`
	ConsoleURL string   `json:"console_url,omitempty"`
	Out        string   `json:"out,omitempty"`
	// Bank is nil without --bank.
	Bank *devBankResult `json:"bank,omitempty"`
}

// devRun is one start of dev.
type devRun struct {
	*devCmd
	app    *app
	result devResult
	// env has the variables of the env file.
	env map[string]string
	// loops are serve, consume and perhaps the bank with its gateway. Each runs until its context ends.
	loops []func(context.Context) error
}

func (c *devCmd) Run(ctx context.Context, a *app) (err error) {
	stack, err := local.Start(ctx, c.DataDir, true, a.addresses())
	if err != nil {
		return err
	}
	envFile := filepath.Join(c.DataDir, "env")
	defer func() {
		a.close()
		err = errors.Join(err, removeIfThere(envFile), stack.Stop())
	}()
	// The file says "ready", so one from a run that was killed must go.
	if err := removeIfThere(envFile); err != nil {
		return err
	}
	a.useAddresses(stack.Addresses)

	d := devRun{devCmd: c, app: a, result: devResult{Services: stack.Descriptions, EnvFile: envFile}}
	if c.Bank && stack.Postgres == nil {
		if err := d.refuseBookInUse(ctx); err != nil {
			return err
		}
	}
	if err := d.prepareAll(ctx); err != nil {
		return err
	}
	if err := writeEnv(envFile, d.env); err != nil {
		return err
	}
	if err := a.print(d.result, d.result.describe); err != nil {
		return err
	}
	return d.runLoops(ctx)
}

func (d *devRun) prepareAll(ctx context.Context) error {
	steps := []func(context.Context) error{d.warnOfIdleBank, d.prepareBook, d.prepareLoops}
	switch {
	case d.Bank:
		steps = []func(context.Context) error{d.startBank, d.prepareBook, d.prepareLoops, d.prepareGateway}
	case d.ServicesOnly:
		steps = []func(context.Context) error{d.warnOfIdleBank, d.prepareBook}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *devRun) prepareBook(ctx context.Context) error {
	a := d.app
	_, err := (&migrateCmd{ignoreWeaker: true}).migrate(ctx, a)
	if errors.Is(err, scheduler.ErrOpenOrders) {
		return fmt.Errorf("%w; for that, first start dev with the settings that it had", err)
	}
	if _, unconfirmed := errors.AsType[*ops.UnconfirmedError](err); unconfirmed {
		return fmt.Errorf("%w\nFor that, first start dev with the settings that it had", err)
	}
	if err != nil {
		return err
	}
	key, err := d.apiKey(ctx)
	if err != nil {
		return err
	}
	d.env = map[string]string{
		"SETTLEBATCH_DATABASE_URL":  a.DatabaseURL,
		"SETTLEBATCH_KAFKA_BROKERS": a.KafkaBrokers,
		"SETTLEBATCH_REDIS_URL":     a.RedisURL,
		"SETTLEBATCH_API_KEY":       key,
	}
	if a.Config != "" {
		d.env["SETTLEBATCH_CONFIG"], err = filepath.Abs(a.Config)
	}
	return err
}

// apiKey is an admin key that is kept in the folder, so that it outlasts a restart.
func (d *devRun) apiKey(ctx context.Context) (string, error) {
	service, err := d.app.book(ctx)
	if err != nil {
		return "", err
	}
	path := filepath.Join(d.DataDir, "api-key")
	kept, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	_, err = service.Authenticate(ctx, string(kept))
	if ops.KindOf(err) != ops.UnknownKey {
		return string(kept), err
	}
	name := "dev-" + strings.ToLower(rand.Text()[:6])
	created, err := service.CreateKey(ctx, d.app.user, ops.NewKey{Name: name, Role: string(keys.Admin)})
	if err != nil {
		return "", err
	}
	return created.Secret, os.WriteFile(path, []byte(created.Secret), 0o600)
}

func (d *devRun) prepareLoops(ctx context.Context) error {
	a := d.app
	server, err := d.prepare(ctx, a)
	if err != nil {
		return err
	}
	address := server.listener.Addr().String()
	d.env["SETTLEBATCH_LISTEN"] = address
	d.result.URL = "http://" + address
	if a.config.API.TLS.CertFile != "" {
		d.result.URL = "https://" + address
	}

	token, err := a.connected.CreateSignInLink(ctx, a.user)
	if err != nil {
		return err
	}
	d.result.ConsoleURL = d.result.URL + "/sign-in/link?token=" + token

	d.result.Out = filepath.Join(d.DataDir, "out")
	consume := consumeCmd{Out: d.result.Out}
	consume.fileFlags = fileFlags{Group: consumer.DefaultGroup, Format: rail.Default}
	files, err := consume.prepare(ctx, a)
	if err != nil {
		return err
	}
	d.loops = append(d.loops, server.run, files.Run)
	return nil
}

// runLoops waits until ctx ends or a loop fails, even if there is no loop.
func (d *devRun) runLoops(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, loop := range d.loops {
		group.Go(func() error { return loop(ctx) })
	}
	<-ctx.Done()
	return group.Wait()
}

func (r devResult) describe(p *render.Page) {
	for _, line := range r.Services {
		p.Linef("%s", line)
	}
	files := r.Out
	if r.Bank != nil {
		p.Linef("The sandbox bank, behind SFTP at %s. The gateway's settings are in %s.",
			r.Bank.Address, r.Bank.Settings)
		files = r.Bank.Files
	}
	if r.URL != "" {
		p.Linef("The API is at %s, and batch files appear in %s.", r.URL, files)
		p.Linef("The console, signed in: %s", r.ConsoleURL)
	}
	p.Linef("Ready. For the addresses and an API key in another shell: set -a; . %s; set +a", shellWord(r.EnvFile))
	if r.Bank != nil {
		describeWalkThrough(p, r.URL)
	}
}
