package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"example.com/settlebatch/internal/format/duration"
	"example.com/settlebatch/internal/notify/endpoints"
	"example.com/settlebatch/internal/ops"
)

func (s *server) addWebhookRoutes() {
	addRoute(s, route{
		id:         "add-webhook",
		pattern:    "POST /v1/webhooks",
		summary:    "Add an endpoint that gets events by webhook, and get its secret",
		moreErrors: []int{http.StatusGone},
	}, s.addWebhook)
	addRoute(s, route{
		id:      "list-webhooks",
		pattern: "GET /v1/webhooks",
		summary: "List the endpoints, in order of name",
	}, s.listWebhooks)
	addRoute(s, route{
		id:      "get-webhook",
		pattern: "GET /v1/webhooks/{id}",
		summary: "Look up an endpoint, and how far it has come",
	}, s.getWebhook)
	addRoute(s, route{
		id:      "list-webhook-attempts",
		pattern: "GET /v1/webhooks/{id}/attempts",
		summary: "List what was sent to an endpoint and how it answered, the newest first",
	}, s.listWebhookAttempts)
	s.addWebhookChangeRoutes()
}

func (s *server) addWebhookChangeRoutes() {
	addRoute(s, route{
		id:      "update-webhook",
		pattern: "POST /v1/webhooks/{id}/update",
		summary: "Change an endpoint's URL, payers or types",
	}, s.updateWebhook)
	addRoute(s, route{
		id:      "rotate-webhook-secret",
		pattern: "POST /v1/webhooks/{id}/rotate",
		summary: "Give an endpoint another secret, and sign with both for a time",
	}, s.rotateWebhookSecret)
	addRoute(s, route{
		id:         "replay-webhook",
		pattern:    "POST /v1/webhooks/{id}/replay",
		summary:    "Send an endpoint one event again, or all from an event or a time on",
		moreErrors: []int{http.StatusGone},
	}, s.replayWebhook)
	addRoute(s, route{
		id:      "disable-webhook",
		pattern: "POST /v1/webhooks/{id}/disable",
		summary: "Stop sending to an endpoint, which keeps its position",
	}, s.disableWebhook)
	addRoute(s, route{
		id:      "enable-webhook",
		pattern: "POST /v1/webhooks/{id}/enable",
		summary: "Go on at once from an endpoint's position",
	}, s.enableWebhook)
	addRoute(s, route{
		id:      "remove-webhook",
		pattern: "POST /v1/webhooks/{id}/remove",
		summary: "Delete an endpoint, with its secrets and its attempts",
	}, s.removeWebhook)
}

// WebhookPath names an endpoint.
type WebhookPath struct {
	ID string `path:"id" example:"shop" doc:"The endpoint's name."`
}

// NewWebhook is an endpoint that is to be added.
type NewWebhook struct {
	Name   string   `json:"name" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$" doc:"A repeat with it adds nothing."`
	URL    string   `json:"url" maxLength:"2000" example:"http://127.0.0.1:9000/events" doc:"https beyond loopback."`
	Payers []string `json:"payers,omitempty" maxItems:"1000" doc:"Without it, all that the key may act for."`
	Types  []string `json:"types,omitempty" maxItems:"100" doc:"Such as order.settled or batch.*. Without it, all."`
	From   string   `json:"from,omitempty" default:"now" doc:"now, first, or the id of the event to start after."`
	OptionalExplanation
}

// AddedWebhook is an endpoint, with its secret if this request has added it.
type AddedWebhook ops.WebhookSecret

func (a AddedWebhook) storedAny() bool { return a.Secret != "" }

type addWebhookRequest struct{ Body NewWebhook }

func (s *server) addWebhook(ctx context.Context, caller ops.Caller, in *addWebhookRequest) (AddedWebhook, error) {
	b := in.Body
	added, err := s.ops.AddEndpoint(ctx, caller, ops.NewEndpoint{
		Name: b.Name, URL: b.URL, Payers: b.Payers, Types: b.Types, From: b.From, Reason: b.Reason,
	})
	return AddedWebhook(added), err
}

func (s *server) listWebhooks(ctx context.Context, caller ops.Caller, in *Paging) (ops.WebhookEndpointPage, error) {
	return s.ops.Endpoints(ctx, caller, ops.Paging(*in))
}

func (s *server) getWebhook(ctx context.Context, caller ops.Caller, in *WebhookPath) (ops.WebhookEndpoint, error) {
	return s.ops.Endpoint(ctx, caller, in.ID)
}

type webhookAttemptFilter struct {
	WebhookPath
	Failed bool `query:"failed" doc:"Only the attempts that failed."`
	Paging
}

func (s *server) listWebhookAttempts(
	ctx context.Context, caller ops.Caller, in *webhookAttemptFilter,
) (ops.WebhookAttemptPage, error) {
	return s.ops.EndpointAttempts(ctx, caller, in.ID, in.Failed, ops.Paging(in.Paging))
}

type updateWebhookRequest struct {
	WebhookPath
	Body struct {
		URL    *string   `json:"url,omitempty" maxLength:"2000" example:"http://127.0.0.1:9000/events"`
		Payers *[]string `json:"payers,omitempty" maxItems:"1000" doc:"Empty for all that the key may act for."`
		Types  *[]string `json:"types,omitempty" maxItems:"100" doc:"Empty for all."`
		OptionalExplanation
	}
}

func (s *server) updateWebhook(
	ctx context.Context, caller ops.Caller, in *updateWebhookRequest,
) (ops.WebhookEndpoint, error) {
	b := in.Body
	update := ops.EndpointUpdate{URL: b.URL, Payers: b.Payers, Types: b.Types, Reason: b.Reason}
	return s.ops.UpdateEndpoint(ctx, caller, in.ID, update)
}

// WebhookRotation says how a secret is replaced.
type WebhookRotation struct {
	Overlap *string `json:"overlap,omitempty" example:"24h" doc:"How long the old secret signs too: 0s to 30d, or 24h."`
	OptionalExplanation
}

type rotateWebhookRequest struct {
	WebhookPath
	Body *WebhookRotation
}

func (s *server) rotateWebhookSecret(
	ctx context.Context, caller ops.Caller, in *rotateWebhookRequest,
) (rotated ops.WebhookSecret, err error) {
	b := cmp.Or(in.Body, &WebhookRotation{})
	overlap := endpoints.DefaultOverlap
	if b.Overlap != nil {
		if overlap, err = duration.Parse(*b.Overlap); err != nil {
			return rotated, &ops.FieldError{Kind: ops.Invalid, Field: "overlap", Reason: err.Error()}
		}
	}
	return s.ops.RotateEndpointSecret(ctx, caller, in.ID, overlap, b.Reason)
}

type replayWebhookRequest struct {
	WebhookPath
	Body struct {
		From  string    `json:"from,omitempty" doc:"first, or the id of the event to start after."`
		Since time.Time `json:"since,omitzero" doc:"Start with the first event of this time or later."`
		Event string    `json:"event,omitempty" doc:"The id of one event. Give exactly one of from, since and event."`
		OptionalExplanation
	}
}

func (s *server) replayWebhook(
	ctx context.Context, caller ops.Caller, in *replayWebhookRequest,
) (ops.WebhookEndpoint, error) {
	b := in.Body
	replay := ops.WebhookReplay{From: b.From, Since: b.Since, Event: b.Event, Reason: b.Reason}
	return s.ops.ReplayToEndpoint(ctx, caller, in.ID, replay)
}

// WebhookEnabling says how an endpoint goes on.
type WebhookEnabling struct {
	Skip      string `json:"skip,omitempty" doc:"Give up this event, which the endpoint fails on. It needs a reason."`
	AcceptGap bool   `json:"accept_gap,omitempty" doc:"Go on although the next events are lost. It needs a reason."`
	OptionalExplanation
}

type enableWebhookRequest struct {
	WebhookPath
	Body *WebhookEnabling
}

func (s *server) enableWebhook(
	ctx context.Context, caller ops.Caller, in *enableWebhookRequest,
) (ops.WebhookEndpoint, error) {
	b := cmp.Or(in.Body, &WebhookEnabling{})
	how := ops.Enabling{Skip: b.Skip, AcceptGap: b.AcceptGap, Reason: b.Reason}
	return s.ops.EnableEndpoint(ctx, caller, in.ID, how)
}

type explainedWebhookRequest struct {
	WebhookPath
	Body Explanation
}

func (s *server) disableWebhook(
	ctx context.Context, caller ops.Caller, in *explainedWebhookRequest,
) (ops.WebhookEndpoint, error) {
	return s.ops.DisableEndpoint(ctx, caller, in.ID, string(in.Body.Reason))
}

func (s *server) removeWebhook(
	ctx context.Context, caller ops.Caller, in *explainedWebhookRequest,
) (ops.RemovedWebhook, error) {
	return s.ops.RemoveEndpoint(ctx, caller, in.ID, string(in.Body.Reason))
}
