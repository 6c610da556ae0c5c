package api

import (
	"context"

	"example.com/settlebatch/internal/ops"
)

func (s *server) addControlRoutes() {
	addRoute(s, route{
		id:      "get-controls",
		pattern: "GET /v1/controls",
		summary: "Which orders intake holds, and which releases need a second person",
	}, s.getControls)
}

type controlsQuery struct {
	Payer string `query:"payer" doc:"Only the rules that apply to this payer."`
}

func (s *server) getControls(ctx context.Context, caller ops.Caller, in *controlsQuery) (ops.ControlsInForce, error) {
	return s.ops.Controls(ctx, caller, in.Payer)
}
