package console

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/notify/endpoints"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/ops"
)

// This file shows the endpoints. webhooks_change.go has their forms.

var webhookRoutes = []route{
	{"GET /webhooks", keys.Administer, visit.webhooks},
	{"POST /webhooks", keys.Administer, visit.addWebhook},
	{"GET /webhooks/{name}", keys.Administer, visit.webhook},
	{"GET /webhooks/{name}/attempts", keys.Administer, visit.webhookAttempts},
	{"GET /webhooks/{name}/secret", keys.Administer, visit.webhookSecret},
	{"POST /webhooks/{name}/update", keys.Administer, webhookForm(visit.updateWebhook)},
	{"POST /webhooks/{name}/rotate", keys.Administer, webhookForm(visit.rotateWebhook)},
	{"POST /webhooks/{name}/disable", keys.Administer, webhookForm(visit.disableWebhook)},
	{"POST /webhooks/{name}/enable", keys.Administer, webhookForm(visit.enableWebhook)},
	{"POST /webhooks/{name}/replay", keys.Administer, webhookForm(visit.replayWebhook)},
	{"POST /webhooks/{name}/remove", keys.Administer, webhookForm(visit.removeWebhook)},
}

// latestWebhookAttempts is how many an endpoint's own page shows.
const latestWebhookAttempts = 10

func webhookURL(name string) string { return "/webhooks/" + url.PathEscape(name) }

// webhookRow is an endpoint as the pages show it.
type webhookRow struct{ ops.WebhookEndpoint }

// Page is the address of the endpoint's page.
func (e webhookRow) Page() string { return webhookURL(e.Name) }

// Origin leaves out any token in the endpoint's address.
func (e webhookRow) Origin() string { return endpoints.Origin(e.URL) }

// Mark goes with the endpoint's State.
func (e webhookRow) Mark() mark {
	switch {
	case e.State == ops.EndpointActive:
		return mark{"✓", "good"}
	case e.DisabledFor == endpoints.ByPerson:
		return mark{"‖", "warn"}
	default:
		return mark{"✕", "bad"}
	}
}

var whyWebhookIsDisabled = map[endpoints.Cause]string{
	endpoints.ByPerson:    "a person disabled it",
	endpoints.ForFailures: "it failed too many times in a row",
	endpoints.ForGone:     "it answered that it wants no more events",
	endpoints.ForGap:      "the book no longer has the events that it should get next",
}

// Health says in a sentence how the endpoint is doing.
func (e webhookRow) Health() string {
	switch e.State {
	case ops.EndpointDisabled:
		return "Nothing is sent to it, because " + whyWebhookIsDisabled[e.DisabledFor] + "."
	case ops.EndpointFailing:
		times := render.Count(e.Failure.Attempts, "time", "times")
		return fmt.Sprintf("Sending its next event has failed %s: %s.", times, webhookFailureInWords(e.Failure.Last))
	default:
		return "Events are sent to it as they happen."
	}
}

// webhookFailureInWords says what an HTTP status means, to someone who doesn't know them by heart.
func webhookFailureInWords(failure string) string {
	answer, _ := strings.CutPrefix(failure, "it answered ")
	status, err := strconv.Atoi(answer)
	switch {
	case err != nil:
		return failure
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return failure + ", so it may have the wrong secret"
	case status == http.StatusNotFound:
		return failure + ", so its address may be wrong"
	case status == http.StatusTooManyRequests:
		return failure + ", which means that it is too busy"
	case status >= http.StatusInternalServerError:
		return failure + ", which means a fault on its side"
	default:
		return failure + ", which is a refusal"
	}
}

// Backlog says "up to" of an endpoint that wants only some events, since the others are counted too.
func (e webhookRow) Backlog() string {
	waiting := e.Behind + int64(len(e.Resend))
	switch {
	case waiting == 0:
		return "No event waits"
	case e.Behind > 0 && len(e.Payers)+len(e.Types) > 0:
		return "Up to " + render.Count(waiting, "event waits", "events wait")
	default:
		return render.Count(waiting, "event waits", "events wait")
	}
}

// webhookFields fill in the fields for an endpoint's payers and types.
type webhookFields struct {
	Payers, Types string
	AllTypes      []events.Type
}

type webhooksPage struct {
	Endpoints []webhookRow
	Next      string
	Fields    webhookFields
}

func (v visit) webhooks() error {
	found, err := v.ops.Endpoints(v.Context(), v.caller, v.paging())
	if err != nil {
		return err
	}
	data := webhooksPage{Next: found.Next, Fields: v.typedWebhookFields()}
	for _, e := range found.Endpoints {
		data.Endpoints = append(data.Endpoints, webhookRow{e})
	}
	return v.show("webhooks.html", "Webhooks", data)
}

func (v visit) typedWebhookFields() webhookFields {
	return webhookFields{Payers: v.PostFormValue("payers"), Types: v.PostFormValue("types"), AllTypes: events.Types}
}

type webhookPage struct {
	Endpoint webhookRow
	Attempts ops.WebhookAttemptPage
	Fields   webhookFields
	// Refused names the form that is shown again, with what was typed, such as "update".
	Refused string
	typed   url.Values
}

// Why says why an attempt failed.
func (webhookPage) Why(attempt endpoints.WebhookAttempt) string {
	return webhookFailureInWords(attempt.Failure)
}

// Typed gives what was put in a field of one of the page's forms.
func (p webhookPage) Typed(form, field string) string {
	if form != p.Refused {
		return ""
	}
	return p.typed.Get(field)
}

func (v visit) webhook() error { return v.showWebhook("") }

func (v visit) showWebhook(refusedForm string) error {
	e, err := v.ops.Endpoint(v.Context(), v.caller, v.PathValue("name"))
	if err != nil {
		return err
	}
	data := webhookPage{Endpoint: webhookRow{e}, Fields: v.typedWebhookFields(), Refused: refusedForm}
	data.typed = v.PostForm
	if refusedForm != "update" {
		data.Fields.Payers, data.Fields.Types = strings.Join(e.Payers, ", "), strings.Join(e.Types, ", ")
	}
	latest := ops.Paging{Limit: latestWebhookAttempts}
	if data.Attempts, err = v.ops.EndpointAttempts(v.Context(), v.caller, e.Name, false, latest); err != nil {
		return err
	}
	return v.show("webhook.html", "Endpoint "+e.Name, data)
}

func (v visit) webhookAttempts() error {
	e, err := v.ops.Endpoint(v.Context(), v.caller, v.PathValue("name"))
	if err != nil {
		return err
	}
	attempts, err := v.ops.EndpointAttempts(v.Context(), v.caller, e.Name, v.Form.Has("failed"), v.paging())
	if err != nil {
		return err
	}
	data := webhookPage{Endpoint: webhookRow{e}, Attempts: attempts}
	return v.show("webhook-attempts.html", "Attempts to send to "+e.Name, data)
}
