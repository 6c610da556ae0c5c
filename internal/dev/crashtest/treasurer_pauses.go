package crashtest

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// pauseScope is a payer, a schedule or all, as the API takes it.
type pauseScope struct {
	Payer    string `json:"payer,omitempty"`
	Schedule string `json:"schedule,omitempty"`
	All      bool   `json:"all,omitempty"`
	// NewPayer is for the start of a run, when a payer may have no orders yet.
	NewPayer bool `json:"new_payer,omitempty"`
}

// args gives the arguments of the command pause or resume.
func (s pauseScope) args(command string) []string {
	args := []string{command, "--reason", "the crash test"}
	switch {
	case s.Payer != "" && command == "pause":
		return append(args, "--payer", s.Payer, "--new-payer")
	case s.Payer != "":
		return append(args, "--payer", s.Payer)
	case s.Schedule != "":
		return append(args, "--schedule", s.Schedule)
	default:
		return append(args, "--all")
	}
}

// acknowledgedPause is one that has been answered.
type acknowledgedPause struct {
	*world
	scope pauseScope
	// lastWindow is the newest from before the pause was asked for.
	lastWindow int64
	// sequences has that of each payer's last batch from before the pause was asked for.
	sequences map[string]int64
	answer    pauseAnswer
}

type pauseAnswer struct {
	AlreadyLeft struct {
		// Batches has those of the newest windows first.
		Batches []struct {
			ID     string
			Cutoff time.Time
		}
		More int
	} `json:"already_left"`
}

// pause goes through the API if every serve has that route. The caller must hold t.pausing.
func (t *treasurer) pause(ctx context.Context, r *rand.Rand, scope pauseScope) (*acknowledgedPause, error) {
	if !t.servesAreUpgraded() {
		return t.pauseByCommand(ctx, scope)
	}
	pause, err := t.beforePause(ctx, scope)
	if err != nil {
		return nil, err
	}
	body := struct {
		pauseScope
		Reason string `json:"reason"`
	}{scope, "the crash test"}
	reply := t.clients.exchange(ctx, r, t.operator.key, "/v1/pause", body, true)
	if reply.status != http.StatusOK {
		return nil, fmt.Errorf("the pause of %+v was answered %d", scope, reply.status)
	}
	return pause, json.Unmarshal(reply.body, &pause.answer)
}

func (t *treasurer) pauseByCommand(ctx context.Context, scope pauseScope) (*acknowledgedPause, error) {
	pause, err := t.beforePause(ctx, scope)
	if err != nil {
		return nil, err
	}
	return pause, t.insist(ctx, &pause.answer, scope.args("pause")...)
}

func (t *treasurer) beforePause(ctx context.Context, scope pauseScope) (*acknowledgedPause, error) {
	type last struct {
		Payer            string
		Sequence, Window int64
	}
	lasts, err := query(ctx, t.world, pgx.RowToStructByPos[last], `
		select payer, max(sequence), (select max(id) from settlement.windows) from settlement.batches group by payer`)
	pause := &acknowledgedPause{world: t.world, scope: scope, sequences: map[string]int64{}}
	for _, l := range lasts {
		pause.sequences[l.Payer] = l.Sequence
		pause.lastWindow = l.Window
	}
	return pause, err
}

// checkAndLift requires that the answer named every batch of the scope that has been made since the pause was asked
// for. Any other was committed after the answer.
//
// It resumes by the command. A request whose answer was lost could arrive late, and lift the next pause.
func (p *acknowledgedPause) checkAndLift(ctx context.Context) error {
	type batch struct {
		ID     string
		Cutoff time.Time
	}
	// The answer leaves out the batches that the bank has answered. The book has only one schedule.
	made, err := query(ctx, p.world, pgx.RowToStructByPos[batch], `
		select id, cutoff from settlement.batches
		where $1 in ('', payer) and answered_at is null and sequence > coalesce(($2::jsonb ->> payer)::bigint, 0)`,
		p.scope.Payer, p.sequences)
	if err != nil {
		return err
	}
	left := p.answer.AlreadyLeft
	var named []string
	for _, b := range left.Batches {
		named = append(named, b.ID)
	}
	for _, b := range made {
		beyondTheList := left.More > 0 && !b.Cutoff.After(left.Batches[len(left.Batches)-1].Cutoff)
		if !slices.Contains(named, b.ID) && !beyondTheList {
			p.report.Findings.add(BatchedAnyway, "%s was made after the pause of %+v had been answered", b.ID, p.scope)
		}
	}
	keptBack, err := p.hasKeptOrdersBack(ctx)
	if err != nil {
		return err
	}
	if keptBack {
		p.count(pauseKeptBack, 1)
	}
	p.count("pauses", 1)
	return p.insist(ctx, new(any), p.scope.args("resume")...)
}

// hasKeptOrdersBack reports whether a window has been closed since the pause without an order that was due in it.
func (p *acknowledgedPause) hasKeptOrdersBack(ctx context.Context) (bool, error) {
	windows, err := query(ctx, p.world, pgx.RowTo[int64], `
		select w.id from settlement.windows w, settlement.open_lanes() l
		where w.id > $1 and w.closed_at is not null and $2 in ('', l.payer) and l.first_ready_at < w.cutoff
		limit 1`, p.lastWindow, p.scope.Payer)
	return len(windows) > 0, err
}

// liftStrayPauses lifts those that a restore has brought back, or that a request which came late has made.
func (t *treasurer) liftStrayPauses(ctx context.Context) error {
	t.pausing.Lock()
	defer t.pausing.Unlock()
	scan := func(row pgx.CollectableRow) (s pauseScope, err error) {
		err = row.Scan(&s.Payer, &s.Schedule)
		return s, err
	}
	scopes, err := query(ctx, t.world, scan, "select payer, schedule from settlement.pauses where lifted_at is null")
	if err != nil {
		return err
	}
	for _, scope := range scopes {
		if err := t.insist(ctx, new(any), scope.args("resume")...); err != nil {
			return err
		}
		t.count("stray pauses lifted", 1)
	}
	return nil
}
