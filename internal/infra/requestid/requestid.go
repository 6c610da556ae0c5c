// Package requestid names a request, and puts that name in each line that is logged with the request's context.
package requestid

import (
	"context"
	"crypto/rand"
	"log/slog"
	"regexp"
)

// Pattern is what every id looks like. It takes a UUID, and the ids that the usual proxies make.
const Pattern = `^[A-Za-z0-9._:=+/-]{1,128}$`

var wellFormed = regexp.MustCompile(Pattern)

// OwnOrNew returns the caller's own id if that is well formed, and otherwise a random one.
func OwnOrNew(own string) string {
	if wellFormed.MatchString(own) {
		return own
	}
	return rand.Text()
}

type contextKey struct{}

// With returns a context that has the id.
func With(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, contextKey{}, id)
}

// Of gives the id that a context has, or "".
func Of(ctx context.Context) string {
	id, _ := ctx.Value(contextKey{}).(string)
	return id
}

// Logged returns a handler that adds request_id to each line whose context has one, and passes it on.
func Logged(next slog.Handler) slog.Handler { return handler{next} }

type handler struct{ slog.Handler }

func (h handler) Handle(ctx context.Context, line slog.Record) error {
	if id := Of(ctx); id != "" {
		line = line.Clone()
		line.AddAttrs(slog.String("request_id", id))
	}
	return h.Handler.Handle(ctx, line)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs)}
}

func (h handler) WithGroup(name string) slog.Handler { return handler{h.Handler.WithGroup(name)} }
