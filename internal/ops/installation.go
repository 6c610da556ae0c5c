package ops

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/format/duration"
	"example.com/settlebatch/internal/intake/participants"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/internal/upkeep/doctor"
	"example.com/settlebatch/internal/upkeep/reconfigure"
	"example.com/settlebatch/scheduler"
	"example.com/settlebatch/settlement/book"
)

// The operations here say how the book and this process are set up.

// Build is what Go stamped into the binary.
type Build struct {
	Version string `json:"version" doc:"The checkout's tag, or its commit."`
	Go      string `json:"go"`
}

// ThisBuild gives the version of the running program.
func ThisBuild() (Build, error) {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return Build{}, errors.New("this binary has no build information")
	}
	return Build{Version: build.Main.Version, Go: build.GoVersion}, nil
}

// BookSettings are the settings that the book keeps, but for those that Controls gives. None is a secret.
type BookSettings struct {
	book.Settings
	Bank      store.BankSettings `json:"bank"`
	Schedules []ScheduleSettings `json:"schedules"`
}

// ScheduleSettings is a schedule, with its duration written as the settings file has it.
type ScheduleSettings struct {
	scheduler.Definition
	LateLimit string `json:"late_limit" example:"1h"`
}

// BookSettings gives the settings that are in force, whatever this process's file says.
func (s *Service) BookSettings(ctx context.Context, caller Caller) (BookSettings, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return BookSettings{}, err
	}
	state, err := reconfigure.ReadState(ctx, s.pool)
	settings := BookSettings{Settings: state.Settings, Bank: state.Bank}
	for _, schedule := range state.Schedules {
		written := ScheduleSettings{Definition: schedule, LateLimit: duration.Format(schedule.LateLimit)}
		settings.Schedules = append(settings.Schedules, written)
	}
	return settings, err
}

// ClockState is what the book makes of the database's clock.
type ClockState struct {
	Host     time.Time `json:"host"`
	Database time.Time `json:"database"`
	Believed time.Time `json:"believed" doc:"The time that the book goes by."`
	Doubted  bool      `json:"doubted" doc:"The database's time can't be real, so no window closes."`

	BookAheadSeconds int64 `json:"book_ahead_seconds" doc:"How far the book's latest time is in the future."`
}

// Clock reads the database's clock, and looks for times in the book that are ahead of it.
func (s *Service) Clock(ctx context.Context, caller Caller) (ClockState, error) {
	if err := caller.CheckForAll(keys.Inspect); err != nil {
		return ClockState{}, err
	}
	clock, err := store.ReadClock(ctx, s.pool)
	if err != nil {
		return ClockState{}, err
	}
	ahead, err := store.BookAheadBy(ctx, s.pool, clock.Believed)
	return ClockState{
		Host:             clock.Host.UTC(),
		Database:         clock.Database.UTC(),
		Believed:         clock.Believed.UTC(),
		Doubted:          clock.Doubted(),
		BookAheadSeconds: int64(ahead.Seconds()),
	}, err
}

// Diagnosis is what doctor's checks found.
type Diagnosis struct {
	OK     bool          `json:"ok" doc:"No check failed. Some may have warned."`
	Checks doctor.Checks `json:"checks"`
}

// DiagnoseOwnServers makes Diagnose's checks of PostgreSQL and Kafka, over this service's own connections. Its
// findings name hosts and database roles, so it is for admins.
func (s *Service) DiagnoseOwnServers(ctx context.Context, caller Caller) (Diagnosis, error) {
	if err := caller.CheckForAll(keys.Administer); err != nil {
		return Diagnosis{}, err
	}
	own := Installation{
		File:    s.file,
		Cluster: s.cluster,
		Connect: func(ctx context.Context) (*Service, error) { return s, s.Ready(ctx) },
	}
	var checks doctor.Checks
	settings := own.checkPostgres(ctx, &checks)
	own.checkKafka(ctx, &checks, settings)
	return Diagnosis{OK: !checks.Failed(), Checks: checks}, nil
}

// KeyPage is a page of keys. The book has no key's secret.
type KeyPage struct {
	Keys []keys.Key `json:"keys"`
	Next string     `json:"next,omitempty"`
}

// KeyPage is Keys for an admin, a page at a time.
func (s *Service) KeyPage(ctx context.Context, caller Caller, paging Paging) (page KeyPage, err error) {
	if err := caller.CheckForAll(keys.Administer); err != nil {
		return page, err
	}
	pager, err := newPager(paging, "keys")
	if err != nil {
		return page, err
	}
	all, err := keys.List(ctx, s.pool)
	page.Keys, page.Next = cutPage(pager, all, func(key keys.Key) string { return key.Name })
	return page, err
}

// ParticipantPage is a page of the directory.
type ParticipantPage struct {
	Participants []participants.Participant `json:"participants"`
	Next         string                     `json:"next,omitempty"`
}

// ParticipantPage lists those of the caller's payers that are in the directory, in order of code.
func (s *Service) ParticipantPage(ctx context.Context, caller Caller, paging Paging) (page ParticipantPage, err error) {
	if err := caller.Check(keys.Inspect); err != nil {
		return page, err
	}
	list := cursor.For[string]("participants")
	after, err := startOfPage(list, paging)
	if err != nil {
		return page, err
	}
	page.Participants, err = store.PageOfParticipants(ctx, s.pool, caller.payers, after, paging.Limit+1)
	if len(page.Participants) > paging.Limit {
		page.Participants = page.Participants[:paging.Limit]
		page.Next = list.After(page.Participants[paging.Limit-1].Code)
	}
	return page, err
}
