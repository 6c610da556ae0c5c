package api

import (
	"context"

	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/report/lookup"
)

func (s *server) addPauseRoutes() {
	addRoute(s, route{
		id:      "pause",
		pattern: "POST /v1/pause",
		summary: "Stop making batches of a payer, a schedule or everything",
	}, s.pause)
	addRoute(s, route{
		id:      "resume",
		pattern: "POST /v1/resume",
		summary: "Lift a pause",
	}, s.resume)
	addRoute(s, route{
		id:      "list-pauses",
		pattern: "GET /v1/pauses",
		summary: "List the pauses that are in force",
	}, s.listPauses)
}

// PauseTarget is what to pause or resume, and why.
type PauseTarget struct {
	Explanation
	Payer    string `json:"payer,omitempty" maxLength:"100" doc:"Give exactly one of payer, schedule and all."`
	Schedule string `json:"schedule,omitempty" maxLength:"100"`
	All      bool   `json:"all,omitempty"`
}

func (t PauseTarget) change() ops.PauseChange {
	return ops.PauseChange{Payer: t.Payer, Schedule: t.Schedule, All: t.All, Reason: string(t.Reason)}
}

type pauseRequest struct {
	Body struct {
		PauseTarget
		NewPayer bool `json:"new_payer,omitempty" doc:"Pause the payer although the book doesn't know it yet."`
	}
}

func (s *server) pause(ctx context.Context, caller ops.Caller, in *pauseRequest) (ops.Paused, error) {
	change := in.Body.change()
	change.NewPayer = in.Body.NewPayer
	return s.ops.Pause(ctx, caller, change)
}

type resumeRequest struct{ Body PauseTarget }

func (s *server) resume(ctx context.Context, caller ops.Caller, in *resumeRequest) (ops.Resumed, error) {
	return s.ops.Resume(ctx, caller, in.Body.change())
}

func (s *server) listPauses(ctx context.Context, caller ops.Caller, in *Paging) (lookup.PauseList, error) {
	return s.ops.Pauses(ctx, caller, ops.Paging(*in))
}
