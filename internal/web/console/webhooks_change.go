package console

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"path"
	"strings"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

// webhookList reads payers or types, parted by commas. A space parts nothing: "ACME Ltd" is a slip, not two payers.
func (v visit) webhookList(field string) (items []string) {
	isSeparator := func(r rune) bool { return r == ',' || r == ';' }
	for item := range strings.FieldsFuncSeq(v.PostFormValue(field), isSeparator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (v visit) addWebhook() error {
	added, err := v.ops.AddEndpoint(v.Context(), v.caller, ops.NewEndpoint{
		Name:   v.PostFormValue("name"),
		URL:    v.PostFormValue("url"),
		Payers: v.webhookList("payers"),
		Types:  v.webhookList("types"),
		From:   v.PostFormValue("from"),
		Reason: v.PostFormValue("reason"),
	})
	if err != nil {
		return v.showAgain(inWebhookFormsWords(err), visit.webhooks)
	}
	if added.Secret == "" {
		const text = "Nothing was done: this endpoint has been added already. If you lack its secret, rotate it."
		return v.withNotice(http.StatusConflict, text).webhooks()
	}
	return v.goToWebhookSecret(added, "Added the endpoint "+added.Name+".")
}

// webhookFieldWords has the fields whose names in package ops are not those on the forms.
var webhookFieldWords = map[string]string{
	"url":   "the address",
	"name":  "the name",
	"event": "the event’s id",
}

func inWebhookFormsWords(err error) error {
	if field, ok := errors.AsType[*ops.FieldError](err); ok && webhookFieldWords[field.Field] != "" {
		return refuse(http.StatusUnprocessableEntity, webhookFieldWords[field.Field]+" "+field.Reason)
	}
	return err
}

// goToWebhookSecret leads to a page that shows the secret once. A page that answered the form itself would be stored,
// and shown again on Back and Reload.
func (v visit) goToWebhookSecret(made ops.WebhookSecret, text string) error {
	id := rand.Text()
	if err := v.keep("secret/"+id, keptWebhookSecret{Name: made.Name, Secret: made.Secret}); err != nil {
		return err
	}
	return v.done(link(webhookURL(made.Name)+"/secret", "id", id), text)
}

type keptWebhookSecret struct{ Name, Secret string }

type webhookSecretPage struct {
	Endpoint webhookRow
	// Secret is empty if it has been shown.
	Secret string
}

func (v visit) webhookSecret() error {
	e, err := v.ops.Endpoint(v.Context(), v.caller, v.PathValue("name"))
	if err != nil {
		return err
	}
	item := "secret/" + v.FormValue("id")
	var kept keptWebhookSecret
	if err := v.kept(item, &kept); err != nil && !errors.Is(err, keys.ErrNoItem) {
		return err
	}
	data := webhookSecretPage{Endpoint: webhookRow{e}}
	if kept.Name == e.Name {
		if err := v.items.Drop(v.Context(), item); err != nil {
			return err
		}
		data.Secret = kept.Secret
	}
	return v.show("webhook-secret.html", "The secret of "+e.Name, data)
}

// webhookChange carries out one of the forms on an endpoint's page. Its context has the version that the page showed.
type webhookChange func(v visit, ctx context.Context, name, reason string) error

const staleWebhook = "Nothing was done: this endpoint has changed since you opened its page. " +
	"Here it is as it stands. Check it, and decide again."

func webhookForm(change webhookChange) handler {
	return func(v visit) error {
		version, err := v.seenVersion()
		if err != nil {
			return err
		}
		err = change(v, ops.IfUnchanged(v.Context(), version), v.PathValue("name"), v.PostFormValue("reason"))
		if err == nil {
			return nil
		}
		// This comes before any other refusal, whose page would give what was typed the current version.
		current, missing := v.ops.Endpoint(v.Context(), v.caller, v.PathValue("name"))
		kind := ops.KindOf(err)
		switch {
		case ops.KindOf(missing) == ops.NotFound:
			const text = "Nothing was done: that endpoint has been removed since you opened its page."
			return v.withNotice(http.StatusNotFound, text).webhooks()
		case missing == nil && current.Version != version && kind != ops.Failed:
			return v.withNotice(http.StatusConflict, staleWebhook).webhook()
		case kind == ops.NotFound || kind == ops.Gone:
			err = refuse(http.StatusUnprocessableEntity, err.Error()) // It is about an event.
		}
		form := path.Base(v.URL.Path)
		return v.showAgain(inWebhookFormsWords(err), func(v visit) error { return v.showWebhook(form) })
	}
}

func (v visit) updateWebhook(ctx context.Context, name, reason string) error {
	payers, types := v.webhookList("payers"), v.webhookList("types")
	update := ops.EndpointUpdate{Payers: &payers, Types: &types, Reason: reason}
	// The page can't fill the address in, since it doesn't know a password in it.
	if address := strings.TrimSpace(v.PostFormValue("url")); address != "" {
		update.URL = &address
	}
	e, err := v.ops.UpdateEndpoint(ctx, v.caller, name, update)
	if err != nil {
		return err
	}
	if e.Version == v.PostFormValue("version") {
		return v.done(webhookURL(e.Name), "The endpoint is set like that already.")
	}
	return v.done(webhookURL(e.Name), "Changed the endpoint. That applies from its next event on.")
}

func (v visit) rotateWebhook(ctx context.Context, name, reason string) error {
	overlap, err := time.ParseDuration(v.PostFormValue("overlap"))
	if err != nil {
		return refuse(http.StatusUnprocessableEntity, "Choose for how long the old secret is to sign too.")
	}
	rotated, err := v.ops.RotateEndpointSecret(ctx, v.caller, name, overlap, reason)
	if err != nil {
		return err
	}
	return v.goToWebhookSecret(rotated, "The endpoint has another secret.")
}

func (v visit) disableWebhook(ctx context.Context, name, reason string) error {
	e, err := v.ops.DisableEndpoint(ctx, v.caller, name, reason)
	if err != nil {
		return err
	}
	return v.done(webhookURL(e.Name), "Disabled the endpoint. Its events wait until it is enabled.")
}

func (v visit) enableWebhook(ctx context.Context, name, reason string) error {
	how := ops.Enabling{Skip: v.PostFormValue("skip"), AcceptGap: v.PostForm.Has("accept_gap"), Reason: reason}
	e, err := v.ops.EnableEndpoint(ctx, v.caller, name, how)
	if err != nil {
		return err
	}
	if how.Skip != "" {
		return v.done(webhookURL(e.Name), "Gave up event "+how.Skip+". Sending goes on with the next.")
	}
	return v.done(webhookURL(e.Name), "Sending goes on at once. Reload this page to see how the endpoint answers.")
}

func (v visit) replayWebhook(ctx context.Context, name, reason string) error {
	replay, err := v.chosenReplay()
	if err != nil {
		return err
	}
	replay.Reason = reason
	e, err := v.ops.ReplayToEndpoint(ctx, v.caller, name, replay)
	if err != nil {
		return err
	}
	text := "The replay is set. " + webhookRow{e}.Backlog() + " to be sent."
	if e.State == ops.EndpointDisabled {
		text += " Enable the endpoint to send them."
	}
	return v.done(webhookURL(e.Name), text)
}

func (v visit) chosenReplay() (ops.WebhookReplay, error) {
	event, day := strings.TrimSpace(v.PostFormValue("event")), strings.TrimSpace(v.PostFormValue("since"))
	switch which := v.PostFormValue("which"); {
	case which == "all":
		return ops.WebhookReplay{From: "first"}, nil
	case which == "event" && event != "":
		return ops.WebhookReplay{Event: event}, nil
	case which == "since" && day != "":
		date, err := lookup.ParseDate(day)
		if err != nil {
			return ops.WebhookReplay{}, refuse(http.StatusUnprocessableEntity, err.Error())
		}
		zone, err := v.ops.Zone(v.Context(), v.caller)
		if err != nil {
			return ops.WebhookReplay{}, err
		}
		midnight, err := time.ParseInLocation(time.DateOnly, date, zone)
		return ops.WebhookReplay{Since: midnight}, err
	default:
		const text = "Choose which events to send again, and fill in the field under your choice."
		return ops.WebhookReplay{}, refuse(http.StatusUnprocessableEntity, text)
	}
}

func (v visit) removeWebhook(ctx context.Context, name, reason string) error {
	removed, err := v.ops.RemoveEndpoint(ctx, v.caller, name, reason)
	if err != nil {
		return err
	}
	return v.done("/webhooks", "Removed the endpoint "+removed.Name+".")
}
