package ops

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"example.com/settlebatch/internal/access/rights"
	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/secure"
	"example.com/settlebatch/internal/upkeep/doctor"
	"example.com/settlebatch/migrations"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// serverCheckTimeout bounds the checks of each server.
const serverCheckTimeout = 15 * time.Second

const (
	fixThatSetting    = "Fix that setting."
	tablesAreUpToDate = "the tables are up to date"
)

// Installation is what Diagnose looks at. An error from one of its functions is a finding like any other.
type Installation struct {
	File    *config.Config
	Connect func(context.Context) (*Service, error)
	Cluster func() (kafka.Cluster, error)
	// Redis is nil if no address is set.
	Redis   func() (redis.UniversalClient, error)
	Webhook func() (Webhook, error)

	// As has duties to check the rights for, beside those that the database has on record for its role.
	As rights.Duties
	// Groups are a consumer's, and Banks a gateway's. They default as in `settlebatch roles`.
	Groups, Banks []string

	// role is found by checkPostgres.
	role rights.Role
}

// Diagnose checks the connections, and the settings that the promise rests on. It is no method of Service, because
// it goes on when PostgreSQL doesn't answer.
func Diagnose(ctx context.Context, in Installation) doctor.Checks {
	var checks doctor.Checks
	settings := in.checkPostgres(ctx, &checks)
	if in.isMeantFor(runsTheProgram) {
		in.checkKafka(ctx, &checks, settings)
	}
	if in.Redis != nil {
		in.checkRedis(ctx, &checks)
	}
	checks.Worked("key files are sound", checkKeyFiles(in.File), "Fix api.tls, signing or webhooks.ca_file.")

	_, err := in.Webhook()
	if err == nil {
		err = checkRetention(in.File.Retention)
	}
	checks.Worked("the webhook and retention are sound", err, fixThatSetting)
	return checks
}

// checkPostgres returns the book's settings, or the file's if those can't be read.
func (in *Installation) checkPostgres(ctx context.Context, checks *doctor.Checks) book.Settings {
	ctx, cancel := context.WithTimeout(ctx, serverCheckTimeout)
	defer cancel()
	s, err := in.Connect(ctx)
	checks.Worked("PostgreSQL answers", err, "Check SETTLEBATCH_DATABASE_URL.")
	if err != nil {
		return fileSettings(in.File)
	}
	checks.PostgreSQL(ctx, s.pool)
	in.checkRights(ctx, checks, s)
	if !in.isMeantFor(runsTheProgram) {
		return fileSettings(in.File)
	}
	if inboxOnly, err := s.inboxOnly(ctx); err == nil && inboxOnly {
		checks.Worked(tablesAreUpToDate, migrations.CheckInbox(ctx, s.pool), "Run `settlebatch migrate --inbox-only`.")
		return fileSettings(in.File)
	}
	behind := errors.Join(migrations.Check(ctx, s.pool), migrations.CheckInbox(ctx, s.pool))
	checks.Worked(tablesAreUpToDate, behind, "Run `settlebatch migrate`.")
	readsWholeBook := in.isMeantFor(rights.Serve | rights.Operate)
	if readsWholeBook {
		checks.Clock(ctx, s.pool)
		checks.SearchIndex(ctx, s.pool)
	}
	settings, err := s.consumerSettings(ctx)
	checks.Worked("the book's settings can be read", err, "Run `settlebatch migrate`.")
	if err != nil {
		return fileSettings(in.File)
	}
	if readsWholeBook {
		checks.GroupsElsewhere(ctx, s.pool)
	}
	return settings
}

func (in *Installation) checkKafka(ctx context.Context, checks *doctor.Checks, settings book.Settings) {
	cluster, err := in.Cluster()
	checks.Worked("Kafka is configured", err, fixThatSetting)
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, serverCheckTimeout)
	defer cancel()
	checks.Kafka(ctx, cluster, settings)
	if in.role.Duties != 0 {
		checks.RightsInKafka(ctx, cluster, in.role, in.topicsInUse(settings))
	}
}

func (in *Installation) checkRedis(ctx context.Context, checks *doctor.Checks) {
	client, err := in.Redis()
	checks.Worked("Redis is configured", err, fixThatSetting)
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, serverCheckTimeout)
	defer cancel()
	checks.Redis(ctx, client)
	if len(in.role.Groups) > 0 {
		checks.RightsInRedis(ctx, client, in.role.Groups)
	}
}

func checkKeyFiles(file *config.Config) error {
	_, tlsErr := file.API.TLS.Config()
	key, signErr := secure.SigningKey(file.Signing.KeyFile)
	trusted, trustErr := secure.TrustedKeys(file.Signing.TrustedKeyFiles)
	hasBoth := key != nil && trusted != nil
	if hasBoth && !settlement.SignedByAny(trusted, "", settlement.Sign(key, "")) {
		trustErr = errors.New("signing.key_file is none of the trusted keys, so every batch would be dead-lettered")
	}
	_, authoritiesErr := file.Webhooks.Authorities()
	return errors.Join(tlsErr, signErr, trustErr, authoritiesErr)
}
