package ops

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/format/duration"
	"example.com/settlebatch/internal/notify/endpoints"
	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/ops/errcode"
	"example.com/settlebatch/settlement"
)

const (
	endpointNamePattern = `^[a-z0-9][a-z0-9._-]{0,63}$`
	// maxEndpointPayers is as many as a key may name.
	maxEndpointPayers = 1000
)

// NewEndpoint is an endpoint that is to be added.
type NewEndpoint struct {
	Name, URL string
	// Payers is empty for all that the caller may act for, and Types for all types.
	Payers, Types []string
	// From is now, first, or the id of the event after which to start. Empty means now.
	From   string
	Reason string
}

// WebhookSecret is an endpoint with a secret that has just been made, and can't be had again.
type WebhookSecret struct {
	WebhookEndpoint
	Secret string `json:"secret,omitempty" doc:"Shown only once. A request to add that is repeated gets none."`
}

// AddEndpoint adds an endpoint. Adding the same again changes nothing, and gives no secret.
func (s *Service) AddEndpoint(ctx context.Context, caller Caller, n NewEndpoint) (WebhookSecret, error) {
	if err := caller.Check(keys.Administer); err != nil {
		return WebhookSecret{}, err
	}
	wanted, err := s.checkNewEndpoint(caller, n)
	if err != nil {
		return WebhookSecret{}, err
	}
	reason, err := CheckOptionalReason(n.Reason)
	if err != nil {
		return WebhookSecret{}, err
	}
	if err := s.numberEvents(ctx); err != nil {
		return WebhookSecret{}, err
	}
	if wanted.Position, err = s.startingPoint(ctx, n.From); err != nil {
		return WebhookSecret{}, err
	}
	var added WebhookSecret
	err = s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) error {
		e, secret, err := endpoints.Add(ctx, tx, wanted)
		switch {
		case errors.Is(err, endpoints.ErrTooMany):
			return withKind(Refused, err)
		case err != nil:
			return err
		case !sameTerms(e, wanted):
			return refused("another endpoint has the name %s; choose another name, or update that one", e.Name)
		case secret != "":
			record.audit("webhook.add", endpointSubject(e), termsOf(e))
		}
		added.Secret = secret
		added.WebhookEndpoint, err = describeEndpoint(ctx, tx, e)
		return err
	})
	if err != nil {
		return WebhookSecret{}, err
	}
	return added, nil
}

func (s *Service) checkNewEndpoint(caller Caller, n NewEndpoint) (endpoints.Endpoint, error) {
	e := endpoints.Endpoint{Name: endpointName(n.Name)}
	if !regexp.MustCompile(endpointNamePattern).MatchString(e.Name) {
		return e, invalid("name", "must be 1 to 64 letters, digits and . _ -, and start with a letter or digit")
	}
	err := s.setTerms(caller, &e, EndpointUpdate{URL: &n.URL, Payers: &n.Payers, Types: &n.Types})
	return e, err
}

func endpointSubject(e endpoints.Endpoint) string { return "webhook:" + e.Name }

func sameTerms(a, b endpoints.Endpoint) bool {
	return a.URL == b.URL && slices.Equal(a.Payers, b.Payers) && slices.Equal(a.Types, b.Types)
}

// termsOf is for the audit record, which auditors read. So it has only the part of the URL that holds no token.
func termsOf(e endpoints.Endpoint) detail {
	return detail{"origin": endpoints.Origin(e.URL), "payers": e.Payers, "types": e.Types, "position": e.Position}
}

// EndpointUpdate has what is to change. What is nil stays as it is. An empty list means all, as in NewEndpoint.
type EndpointUpdate struct {
	URL           *string
	Payers, Types *[]string
	Reason        string
}

// setTerms checks what the update has, and puts it in the endpoint in its normal form.
func (s *Service) setTerms(caller Caller, e *endpoints.Endpoint, u EndpointUpdate) (err error) {
	if u.URL != nil {
		e.URL = strings.TrimSpace(*u.URL)
		if err := endpoints.CheckURL(e.URL, s.file.Webhooks.AllowHTTP); err != nil {
			return invalid("url", "%v", err)
		}
	}
	if u.Payers != nil {
		if e.Payers, err = endpointPayers(caller, *u.Payers); err != nil {
			return err
		}
	}
	if u.Types != nil {
		e.Types, err = endpointTypes(*u.Types)
	}
	return err
}

func endpointPayers(caller Caller, given []string) ([]string, error) {
	if len(given) > maxEndpointPayers {
		return nil, invalid("payers", "may name up to 1,000")
	}
	if len(given) == 0 {
		given = caller.payers
	}
	payers := []string{}
	for _, text := range given {
		payer, err := settlement.NormalizePayer(text)
		if err != nil {
			return nil, invalid("payers", "%v", err)
		}
		if !caller.covers(payer) {
			return nil, withCode(errcode.PayerForbidden, forbidden(notYourPayer, payer))
		}
		payers = append(payers, payer)
	}
	slices.Sort(payers)
	return slices.Compact(payers), nil
}

// endpointTypes keeps a pattern such as order.* as one, so that it also covers the types of a later release.
func endpointTypes(given []string) ([]string, error) {
	if _, err := events.ParseTypes(given); err != nil {
		return nil, invalid("types", "%v", err)
	}
	types := []string{}
	for _, text := range given {
		name := strings.ToLower(strings.TrimSpace(text))
		if !strings.Contains(name, ".") {
			name += ".*"
		}
		types = append(types, name)
	}
	slices.Sort(types)
	return slices.Compact(types), nil
}

// endpointChange changes a locked endpoint. If it records nothing for the audit, the endpoint is not saved.
type endpointChange func(pgx.Tx, *endpoints.Endpoint, *record) error

// changeEndpoint makes a change, and gives the endpoint as it is afterwards. The caller must have been authorized.
func (s *Service) changeEndpoint(
	ctx context.Context, caller Caller, name, reason string, change endpointChange,
) (WebhookEndpoint, error) {
	reason, err := CheckOptionalReason(reason)
	if err != nil {
		return WebhookEndpoint{}, err
	}
	if err := s.numberEvents(ctx); err != nil {
		return WebhookEndpoint{}, err
	}
	var changed WebhookEndpoint
	err = s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) error {
		e, err := lockEndpoint(ctx, tx, caller, name)
		if err != nil {
			return err
		}
		if err := change(tx, &e, record); err != nil {
			return err
		}
		if len(record.entries) > 0 {
			if err := e.SaveChange(ctx, tx); err != nil {
				return err
			}
		}
		changed, err = describeEndpoint(ctx, tx, e)
		return err
	})
	if err != nil {
		return WebhookEndpoint{}, err
	}
	return changed, nil
}

func lockEndpoint(ctx context.Context, tx pgx.Tx, caller Caller, name string) (endpoints.Endpoint, error) {
	e, err := endpoints.Lock(ctx, tx, endpointName(name))
	if err != nil {
		return endpoints.Endpoint{}, err
	}
	if !caller.coversEndpoint(e) {
		return endpoints.Endpoint{}, endpoints.NotFound(e.Name)
	}
	return e, checkUnchanged(ctx, e.Version())
}

// UpdateEndpoint changes where an endpoint's events go, or which it gets from its position on.
func (s *Service) UpdateEndpoint(
	ctx context.Context, caller Caller, name string, u EndpointUpdate,
) (WebhookEndpoint, error) {
	if err := caller.Check(keys.Administer); err != nil {
		return WebhookEndpoint{}, err
	}
	if u.URL == nil && u.Payers == nil && u.Types == nil {
		return WebhookEndpoint{}, withKind(Invalid, errors.New("give a URL, payers or types to change"))
	}
	return s.changeEndpoint(ctx, caller, name, u.Reason, func(_ pgx.Tx, e *endpoints.Endpoint, record *record) error {
		before := *e
		if err := s.setTerms(caller, e, u); err != nil || sameTerms(*e, before) {
			return err
		}
		// The change may have mended what failed, so the next attempt is made at once.
		e.Trouble = endpoints.Trouble{}
		terms := termsOf(*e)
		terms["url_changed"] = e.URL != before.URL
		record.audit("webhook.update", endpointSubject(*e), terms)
		return nil
	})
}

// RotateEndpointSecret gives an endpoint another secret. The earlier ones sign too, until the overlap has passed.
func (s *Service) RotateEndpointSecret(
	ctx context.Context, caller Caller, name string, overlap time.Duration, reason string,
) (WebhookSecret, error) {
	if err := caller.Check(keys.Administer); err != nil {
		return WebhookSecret{}, err
	}
	if overlap < 0 || overlap > endpoints.MaxOverlap {
		return WebhookSecret{}, invalid("overlap", "must be from 0s to %s", duration.Format(endpoints.MaxOverlap))
	}
	var secret string
	rotate := func(tx pgx.Tx, e *endpoints.Endpoint, record *record) (err error) {
		secret, err = e.Rotate(ctx, tx, overlap)
		if errors.Is(err, endpoints.ErrTooManySecrets) {
			return withKind(Refused, err)
		}
		record.audit("webhook.rotate", endpointSubject(*e), detail{"overlap": duration.Format(overlap)})
		return err
	}
	rotated, err := s.changeEndpoint(ctx, caller, name, reason, rotate)
	if err != nil {
		return WebhookSecret{}, err
	}
	return WebhookSecret{WebhookEndpoint: rotated, Secret: secret}, nil
}

// DisableEndpoint stops the sending to an endpoint, which keeps its position. Disabling it again changes nothing.
func (s *Service) DisableEndpoint(ctx context.Context, caller Caller, name, reason string) (WebhookEndpoint, error) {
	if err := caller.Check(keys.Administer); err != nil {
		return WebhookEndpoint{}, err
	}
	if _, err := CheckReason(reason); err != nil {
		return WebhookEndpoint{}, err
	}
	return s.changeEndpoint(ctx, caller, name, reason, func(_ pgx.Tx, e *endpoints.Endpoint, record *record) error {
		if !e.Disabled() {
			e.Disable(endpoints.ByPerson)
			record.audit("webhook.disable", endpointSubject(*e), detail{"position": e.Position})
		}
		return nil
	})
}

// RemovedWebhook says where an endpoint stood when it was removed.
type RemovedWebhook struct {
	Name     string `json:"name"`
	Position string `json:"position" doc:"The last event that it had or didn't want, or 0."`
}

// RemoveEndpoint deletes an endpoint, with its secrets and its attempts.
func (s *Service) RemoveEndpoint(ctx context.Context, caller Caller, name, reason string) (RemovedWebhook, error) {
	if err := caller.Check(keys.Administer); err != nil {
		return RemovedWebhook{}, err
	}
	reason, err := CheckReason(reason)
	if err != nil {
		return RemovedWebhook{}, err
	}
	var removed RemovedWebhook
	err = s.commit(ctx, caller, reason, func(tx pgx.Tx, record *record) error {
		e, err := lockEndpoint(ctx, tx, caller, name)
		if err != nil {
			return err
		}
		removed = RemovedWebhook{Name: e.Name, Position: e.Position.String()}
		record.audit("webhook.remove", endpointSubject(e), termsOf(e))
		return e.Remove(ctx, tx)
	})
	return removed, err
}
