package ops

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/cursor"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/notify/endpoints"
	"example.com/settlebatch/internal/notify/events"
)

// This file reads the endpoints that get events by webhook. webhooks_change.go sets them, and webhooks_position.go
// says which events they get next. The alert webhook is in jobs.go.

// The states of an endpoint.
const (
	EndpointActive   = "active"
	EndpointFailing  = "failing"
	EndpointDisabled = "disabled"
)

// WebhookEndpoint is an endpoint as an admin sees it.
type WebhookEndpoint struct {
	Name      string    `json:"name" doc:"It is the endpoint's id in a path."`
	URL       string    `json:"url" doc:"With xxxxx in place of a password."`
	Payers    []string  `json:"payers" nullable:"false" doc:"Empty for all."`
	Types     []string  `json:"types" nullable:"false" doc:"Empty for all."`
	CreatedAt time.Time `json:"created_at"`
	State     string    `json:"state" enum:"active,failing,disabled"`
	Position  string    `json:"position" doc:"The last event that it has had or doesn't want, or 0."`
	Behind    int64     `json:"behind" doc:"How many events come after its position, wanted or not."`
	Resend    []string  `json:"resend,omitempty" doc:"Single events that wait to be sent again."`

	Failure      *WebhookFailure `json:"failure,omitempty"`
	DisabledAt   time.Time       `json:"disabled_at,omitzero"`
	DisabledFor  endpoints.Cause `json:"disabled_for,omitempty" enum:"person,failures,gone,gap"`
	OverlapUntil time.Time       `json:"overlap_until,omitzero" doc:"Until then an earlier secret signs too."`

	// Version is for IfUnchanged.
	Version string `json:"-"`
}

// WebhookFailure describes the attempts that have failed in a row.
type WebhookFailure struct {
	Event         string    `json:"event" doc:"The event that the endpoint has yet to take."`
	Attempts      int       `json:"attempts"`
	Since         time.Time `json:"since"`
	Last          string    `json:"last" doc:"How the last attempt failed."`
	NextAttemptAt time.Time `json:"next_attempt_at,omitzero"`
}

func describeEndpoint(ctx context.Context, db postgres.DB, e endpoints.Endpoint) (WebhookEndpoint, error) {
	behind, err := events.Behind(ctx, db, e.Position)
	if err != nil {
		return WebhookEndpoint{}, err
	}
	described := WebhookEndpoint{
		Name:         e.Name,
		URL:          endpoints.WithoutPassword(e.URL),
		Payers:       append([]string{}, e.Payers...),
		Types:        append([]string{}, e.Types...),
		CreatedAt:    e.CreatedAt.UTC(),
		State:        EndpointActive,
		Position:     e.Position.String(),
		Behind:       behind,
		Resend:       e.ResendIDs(),
		DisabledAt:   utcOrZero(e.DisabledAt),
		DisabledFor:  e.DisabledFor,
		OverlapUntil: utcOrZero(e.OverlapUntil),
		Version:      e.Version(),
	}
	if t := e.Trouble; t.Failures > 0 {
		described.State = EndpointFailing
		described.Failure = &WebhookFailure{
			Event: t.Event.String(), Attempts: t.Failures, Since: utcOrZero(t.Since), Last: t.Last,
		}
		if !e.Disabled() {
			described.Failure.NextAttemptAt = utcOrZero(t.RetryAt)
		}
	}
	if e.Disabled() {
		described.State = EndpointDisabled
	}
	return described, nil
}

func utcOrZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}

// coversEndpoint reports whether the caller may act for every payer whose events the endpoint gets.
func (c Caller) coversEndpoint(e endpoints.Endpoint) bool {
	if len(e.Payers) == 0 {
		return len(c.payers) == 0
	}
	return !slices.ContainsFunc(e.Payers, func(payer string) bool { return !c.covers(payer) })
}

// endpointName lets a name be given in any letter case.
func endpointName(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// findEndpoint authorizes, and numbers the events that wait, so that they count even while no serve runs. An endpoint
// beyond the caller's payers is not found.
func (s *Service) findEndpoint(ctx context.Context, caller Caller, name string) (endpoints.Endpoint, error) {
	if err := caller.Check(keys.Administer); err != nil {
		return endpoints.Endpoint{}, err
	}
	if err := s.numberEvents(ctx); err != nil {
		return endpoints.Endpoint{}, err
	}
	e, err := endpoints.Find(ctx, s.pool, endpointName(name))
	if err == nil && !caller.coversEndpoint(e) {
		return endpoints.Endpoint{}, endpoints.NotFound(e.Name)
	}
	return e, err
}

// Endpoint looks up one endpoint.
func (s *Service) Endpoint(ctx context.Context, caller Caller, name string) (WebhookEndpoint, error) {
	e, err := s.findEndpoint(ctx, caller, name)
	if err != nil {
		return WebhookEndpoint{}, err
	}
	return describeEndpoint(ctx, s.pool, e)
}

// WebhookEndpointPage is endpoints in order of name.
type WebhookEndpointPage struct {
	Endpoints []WebhookEndpoint `json:"endpoints" nullable:"false"`
	Next      string            `json:"next,omitempty"`
}

// Endpoints lists those within the caller's payers.
func (s *Service) Endpoints(ctx context.Context, caller Caller, paging Paging) (WebhookEndpointPage, error) {
	if err := caller.Check(keys.Administer); err != nil {
		return WebhookEndpointPage{}, err
	}
	list := cursor.For[string]("endpoints")
	after, err := startOfPage(list, paging)
	if err != nil {
		return WebhookEndpointPage{}, err
	}
	all, err := endpoints.List(ctx, s.pool)
	if err != nil {
		return WebhookEndpointPage{}, err
	}
	if err := s.numberEvents(ctx); err != nil {
		return WebhookEndpointPage{}, err
	}
	isLeftOut := func(e endpoints.Endpoint) bool { return e.Name <= after || !caller.coversEndpoint(e) }
	all = slices.DeleteFunc(all, isLeftOut)
	page := WebhookEndpointPage{Endpoints: []WebhookEndpoint{}}
	if len(all) > paging.Limit {
		all = all[:paging.Limit]
		page.Next = list.After(all[len(all)-1].Name)
	}
	for _, e := range all {
		described, err := describeEndpoint(ctx, s.pool, e)
		if err != nil {
			return WebhookEndpointPage{}, err
		}
		page.Endpoints = append(page.Endpoints, described)
	}
	return page, nil
}

// WebhookAttemptPage is attempts, the newest first.
type WebhookAttemptPage struct {
	Attempts []endpoints.WebhookAttempt `json:"attempts" nullable:"false"`
	Next     string                     `json:"next,omitempty"`
}

// EndpointAttempts lists what has been sent to an endpoint, and how it answered.
func (s *Service) EndpointAttempts(
	ctx context.Context, caller Caller, name string, onlyFailed bool, paging Paging,
) (WebhookAttemptPage, error) {
	e, err := s.findEndpoint(ctx, caller, name)
	if err != nil {
		return WebhookAttemptPage{}, err
	}
	list := cursor.For[int64]("attempts", e.Name, onlyFailed)
	before, err := startOfPage(list, paging)
	if err != nil {
		return WebhookAttemptPage{}, err
	}
	query := endpoints.AttemptQuery{OnlyFailed: onlyFailed, Before: before, Limit: paging.Limit + 1}
	attempts, err := e.Attempts(ctx, s.pool, query)
	if err != nil || len(attempts) <= paging.Limit {
		return WebhookAttemptPage{Attempts: attempts}, err
	}
	attempts = attempts[:paging.Limit]
	return WebhookAttemptPage{Attempts: attempts, Next: list.After(attempts[len(attempts)-1].ID)}, nil
}

// runEndpoints is the job of serve that sends events to the endpoints.
func (s *Service) runEndpoints(ctx context.Context) {
	endpoints.NewSender(s.pool, s.file.Webhooks.Settings, s.log).Run(ctx)
}
