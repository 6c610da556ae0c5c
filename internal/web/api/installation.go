package api

import (
	"context"

	"example.com/settlebatch/internal/ops"
)

// addInstallationRoutes adds the routes that say how the book and this replica are set up.
func (s *server) addInstallationRoutes() {
	addRoute(s, route{
		id:        "list-cutoffs",
		pattern:   "GET /v1/schedule",
		summary:   "Show the next cutoffs",
		timeLimit: readTimeLimit,
	}, s.listCutoffs)
	addRoute(s, route{
		id:        "get-settings",
		pattern:   "GET /v1/settings",
		summary:   "Show the settings and schedules that the book keeps",
		timeLimit: readTimeLimit,
	}, s.getSettings)
	addRoute(s, route{
		id:      "get-version",
		pattern: "GET /v1/version",
		summary: "Show this replica's version",
	}, getVersion)
	addRoute(s, route{
		id:        "get-clock",
		pattern:   "GET /v1/clock",
		summary:   "Show whether the book believes the database's clock, and whether it is ahead",
		timeLimit: readTimeLimit,
	}, s.getClock)
	addRoute(s, route{
		id:        "diagnose",
		pattern:   "GET /v1/doctor",
		summary:   "Check PostgreSQL and Kafka, and their settings that the promise rests on",
		timeLimit: readTimeLimit,
		heavy:     true,
	}, s.diagnose)
	addRoute(s, route{
		id:        "list-keys",
		pattern:   "GET /v1/keys",
		summary:   "List the keys by name, without their secrets",
		timeLimit: readTimeLimit,
	}, s.listKeys)
	addRoute(s, route{
		id:        "list-participants",
		pattern:   "GET /v1/participants",
		summary:   "List the directory of who may pay",
		timeLimit: readTimeLimit,
	}, s.listParticipants)
}

type cutoffQuery struct {
	From     string `query:"from" doc:"Start after this RFC 3339 time, or on this date in each schedule's zone."`
	Count    int    `query:"count" default:"10" minimum:"1" maximum:"1000"`
	Schedule string `query:"schedule" doc:"Only this schedule."`
}

type cutoffList struct {
	Cutoffs []ops.Cutoff `json:"cutoffs"`
}

func (s *server) listCutoffs(ctx context.Context, caller ops.Caller, in *cutoffQuery) (cutoffList, error) {
	schedules, now, err := s.ops.Schedules(ctx, caller)
	if err != nil {
		return cutoffList{}, err
	}
	cutoffs, err := ops.CutoffQuery(*in).Cutoffs(schedules, now)
	return cutoffList{Cutoffs: cutoffs}, err
}

func (s *server) getSettings(ctx context.Context, caller ops.Caller, _ *struct{}) (ops.BookSettings, error) {
	return s.ops.BookSettings(ctx, caller)
}

func getVersion(context.Context, ops.Caller, *struct{}) (ops.Build, error) { return ops.ThisBuild() }

func (s *server) getClock(ctx context.Context, caller ops.Caller, _ *struct{}) (ops.ClockState, error) {
	return s.ops.Clock(ctx, caller)
}

func (s *server) diagnose(ctx context.Context, caller ops.Caller, _ *struct{}) (ops.Diagnosis, error) {
	return s.ops.DiagnoseOwnServers(ctx, caller)
}

func (s *server) listKeys(ctx context.Context, caller ops.Caller, in *Paging) (ops.KeyPage, error) {
	return s.ops.KeyPage(ctx, caller, ops.Paging(*in))
}

func (s *server) listParticipants(ctx context.Context, caller ops.Caller, in *Paging) (ops.ParticipantPage, error) {
	return s.ops.ParticipantPage(ctx, caller, ops.Paging(*in))
}
