package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"example.com/settlebatch/internal/notify/events"
	"example.com/settlebatch/internal/ops"
)

func (s *server) addEventRoutes() {
	addRoute(s, route{
		id:         "list-events",
		pattern:    "GET /v1/events",
		summary:    "Read what has happened, in order, after a cursor",
		moreErrors: []int{http.StatusGone},
	}, s.listEvents)
	addRoute(s, route{
		id:         "get-event",
		pattern:    "GET /v1/events/{id}",
		summary:    "Read one event",
		moreErrors: []int{http.StatusGone},
	}, s.getEvent)

	document := s.huma.OpenAPI()
	gone := document.Components.Schemas.Schema(reflect.TypeFor[GoneError](), true, "")
	for _, path := range []string{"/v1/events", "/v1/events/{id}"} {
		document.Paths[path].Get.Responses[strconv.Itoa(http.StatusGone)].Content[problemType].Schema = gone
	}
}

// BookEvent is events.Event. The OpenAPI document has given the name Event to a step in an order's history.
type BookEvent struct {
	ID        string    `json:"id" example:"ev-1798717386123-000000000042" doc:"Also the cursor to read on from."`
	Type      eventType `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      eventData `json:"data"`
}

func bookEvent(e events.Event) BookEvent {
	return BookEvent{ID: e.ID.String(), Type: eventType(e.Type), Timestamp: e.Timestamp, Data: eventData(e.Data)}
}

type eventType string

// Schema lists the types, but not as an enum: a generated client would then fail on a type that came later.
func (eventType) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type:        huma.TypeString,
		Description: "What happened, as noun.verb. More may be added, so pass over one that you don't know.",
		Extensions:  map[string]any{"x-extensible-enum": events.Types},
	}
}

type eventData json.RawMessage

func (d eventData) MarshalJSON() ([]byte, error) { return d, nil }

// Schema is that of any object, since the event's type says which it is. It adds each kind to the document.
func (eventData) Schema(registry huma.Registry) *huma.Schema {
	byNoun := map[string]*huma.Schema{}
	for noun, data := range map[string]any{
		"order":    events.OrderData{},
		"batch":    events.BatchData{},
		"run":      events.RunData{},
		"approval": events.ApprovalData{},
		"break":    events.BreakData{},
	} {
		byNoun[noun] = registry.Schema(reflect.TypeOf(data), true, "")
	}
	return &huma.Schema{
		Type:                 huma.TypeObject,
		AdditionalProperties: true,
		Description:          "OrderData for order.settled, BatchData for batch.published, and so on.",
		Extensions:           map[string]any{"x-schema-by-noun": byNoun},
	}
}

// EventPage is some events, the oldest first.
type EventPage struct {
	Events []BookEvent `json:"events" nullable:"false"`
	Next   string      `json:"next" doc:"Pass this as after. Even an empty page has it, since more may happen."`
	More   bool        `json:"more" doc:"There are more already, so ask again at once."`
}

// GoneError is the error for a cursor that can't be read on from.
type GoneError struct {
	ErrorModel
	Resume string `json:"resume" doc:"The cursor to go on from, once you have made up for the gap."`
}

type eventQuery struct {
	After  string   `query:"after" maxLength:"100" doc:"An event's id, or now. Leave it out to start at the first."`
	Cursor string   `query:"cursor" maxLength:"100" doc:"Another name for after."`
	Payer  string   `query:"payer" maxLength:"100" doc:"Only the events that concern no other payer."`
	Types  []string `query:"type,explode" maxItems:"100" doc:"Only these, such as order.settled or batch.*."`
	Limit  int      `query:"limit" default:"100" minimum:"1" maximum:"10000" doc:"The most events on the page."`
}

func (s *server) listEvents(ctx context.Context, caller ops.Caller, in *eventQuery) (EventPage, error) {
	if in.After != "" && in.Cursor != "" && in.After != in.Cursor {
		const reason = "can't be given together with after"
		return EventPage{}, &ops.FieldError{Kind: ops.Invalid, Field: "cursor", Reason: reason}
	}
	filter := ops.EventFilter{After: cmp.Or(in.After, in.Cursor), Payer: in.Payer, Limit: in.Limit}
	for _, types := range in.Types {
		filter.Types = append(filter.Types, strings.Split(types, ",")...)
	}
	found, err := s.ops.Events(ctx, caller, filter)
	if err != nil {
		return EventPage{}, withResume(err)
	}
	page := EventPage{Events: make([]BookEvent, len(found.Events)), Next: found.Next.String(), More: found.More}
	for i, event := range found.Events {
		page.Events[i] = bookEvent(event)
	}
	return page, nil
}

type eventPath struct {
	ID string `path:"id" maxLength:"100"`
}

func (s *server) getEvent(ctx context.Context, caller ops.Caller, in *eventPath) (BookEvent, error) {
	event, err := s.ops.Event(ctx, caller, in.ID)
	return bookEvent(event), withResume(err)
}

// withResume adds where to go on to an error about a cursor, and leaves any other as it is.
func withResume(err error) error {
	resume := ops.ResumeAfter(err)
	if resume == "" {
		return err
	}
	return &GoneError{ErrorModel: *problemFor(err), Resume: resume}
}
