package api

import (
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// Each budget lets this many lines into the log at once, and then this many a second.
const (
	logBurst          = 100
	logLinesPerSecond = 10
)

// requestLog writes one line for each request that was refused or failed. It has the route's pattern, and never the
// path, the query or the problem's text, since those may hold accounts and payees.
//
// Each key has a budget for its refusals and one for its failures, and so have all requests without a key together.
// So a flood from one client neither fills the disk nor hides another's errors.
type requestLog struct {
	log *slog.Logger
	// budgets maps a budgetName to its *logBudget.
	budgets sync.Map
}

type budgetName struct {
	caller string
	level  slog.Level
}

type logBudget struct {
	lines *rate.Limiter
	// unlogged counts the requests since the last line.
	unlogged atomic.Int64
}

func (l *requestLog) note(r *http.Request, answer *responseWriter, took time.Duration) {
	var cause error
	if answer.problem != nil {
		cause = answer.problem.cause
	}
	level, message := slog.LevelInfo, "a request was refused"
	switch {
	case answer.problem == nil && answer.status >= http.StatusInternalServerError:
		return // A page logs its own failure, since it has the cause.
	case cause != nil && r.Context().Err() != nil:
		message = "a request was given up by its sender"
	case cause != nil:
		level, message = slog.LevelError, "a request failed"
	case answer.status < http.StatusBadRequest:
		return
	}

	budget := l.budget(budgetName{caller: answer.caller, level: level})
	if !budget.lines.Allow() {
		budget.unlogged.Add(1)
		return
	}
	facts := []any{"route", r.Pattern, "status", answer.status, "took", took.Round(time.Millisecond)}
	if answer.problem != nil {
		facts = append(facts, "code", string(answer.problem.Code))
	}
	if answer.caller != "" {
		facts = append(facts, "caller", answer.caller)
	}
	if cause != nil {
		facts = append(facts, "error", cause)
	}
	if unlogged := budget.unlogged.Swap(0); unlogged > 0 {
		facts = append(facts, "unlogged_before", unlogged)
	}
	l.log.Log(r.Context(), level, message, facts...)
}

func (l *requestLog) budget(name budgetName) *logBudget {
	budget, known := l.budgets.Load(name)
	if !known {
		budget, _ = l.budgets.LoadOrStore(name, &logBudget{lines: rate.NewLimiter(logLinesPerSecond, logBurst)})
	}
	return budget.(*logBudget)
}
