package crashtest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// runSize gives nearly every run orders of several payers, whose closes commit at different moments.
const runSize = 20

// paymentRun is a bulk that the treasurer has sent.
type paymentRun struct {
	*world
	id     string
	orders []order
	// numbers has the number of each order, by its id.
	numbers map[string]int
	// cancelled and held have the ids of the orders of which an answer has said so.
	cancelled, held map[string]bool
	// filesBefore counts the files from before it was sent.
	filesBefore int
}

// withRun sends a run, and works on it. Only afterwards do its orders count as accepted, which keeps the other
// operator away from them. The checker then requires each to be in a file, unless an answer said that it was cancelled.
func (t *treasurer) withRun(ctx context.Context, r *rand.Rand, hold bool, work func(*paymentRun) error) error {
	run := &paymentRun{world: t.world, numbers: map[string]int{}, cancelled: map[string]bool{}, held: map[string]bool{}}
	run.filesBefore = int(t.gateway.files.Load())
	for len(run.orders) < runSize {
		n, orders := t.clients.newOrders(1)
		if isBanked(orders[0].Payer) {
			t.clients.record(n, 1, refused) // It is never sent.
			continue
		}
		run.orders = append(run.orders, orders[0])
		run.numbers[orders[0].ID] = n
	}
	body := map[string]any{"orders": run.orders, "hold": hold}
	answer := t.clients.exchange(ctx, r, t.apiKey, "/v1/orders/bulk", body, true)
	var stored struct{ Run string }
	if err := json.Unmarshal(answer.body, &stored); err != nil || stored.Run == "" {
		return fmt.Errorf("the bulk with order %s was answered %d, with no run", run.orders[0].ID, answer.status)
	}
	run.id = stored.Run
	defer run.handOver()
	return work(run)
}

func (run *paymentRun) handOver() {
	for id, n := range run.numbers {
		if run.cancelled[id] {
			run.operator.noteCancelled(n)
		} else {
			run.clients.record(n, 1, accepted)
		}
	}
}

// place is where the book has an order. BatchID is empty if it is in no batch.
type place struct{ Status, BatchID string }

// places reads all of the run's orders in one statement, so at one moment.
func (run *paymentRun) places(ctx context.Context) (map[string]place, error) {
	var payers, ids []string
	for _, o := range run.orders {
		payers = append(payers, o.Payer)
		ids = append(ids, o.ID)
	}
	type row struct{ ID, Status, BatchID string }
	rows, err := query(ctx, run.world, pgx.RowToStructByPos[row], `
		select o.id, o.status, coalesce(o.batch_id, '') from unnest($1::text[], $2::text[]) k (payer, id),
		lateral (select * from settlement.orders where (payer, id) = (k.payer, k.id) offset 0) o`, payers, ids)
	places := map[string]place{}
	for _, o := range rows {
		places[o.ID] = place{Status: o.Status, BatchID: o.BatchID}
	}
	return places, err
}

// runAnswer is what the API says of a change to a run.
type runAnswer struct {
	Done   bool
	Groups []struct {
		Outcome string
		BatchID string `json:"batch_id"`
		IDs     []string
	}
}

// withdrawnAs has the status that an action gives an order. A release has none.
var withdrawnAs = map[string]string{"cancel": "CANCELLED", "hold": "HELD"}

// ask sends one request, whose answer may be lost.
func (run *paymentRun) ask(ctx context.Context, r *rand.Rand, action string, partial bool) response {
	body := map[string]any{"reason": "the crash test", "partial": partial}
	return run.clients.exchange(ctx, r, run.operator.key, "/v1/runs/"+run.id+"/"+action, body, false)
}

// change asks until it has a definite answer, and checks that. After each answer that was lost, an all-or-nothing
// change must have been made to all orders or to none.
func (run *paymentRun) change(ctx context.Context, r *rand.Rand, action string, partial bool) error {
	for ctx.Err() == nil {
		reply := run.ask(ctx, r, action, partial)
		if reply.status != noStatus {
			return run.checkAnswer(ctx, action, partial, reply)
		}
		if !partial {
			if err := run.checkLostAnswer(ctx, action); err != nil {
				return err
			}
		}
		sleep(ctx, 200*time.Millisecond)
	}
	return ctx.Err()
}

func (run *paymentRun) checkLostAnswer(ctx context.Context, action string) error {
	run.count(runAnswerLost, 1)
	status := withdrawnAs[action]
	if action == "release" {
		if len(run.held) < runSize {
			return nil // A partial hold may have been repeated, and have caught other orders each time.
		}
		status = "HELD"
	}
	places, err := run.places(ctx)
	count := 0
	for _, at := range places {
		if at.Status == status {
			count++
		}
	}
	if count != 0 && count != runSize {
		run.report.Findings.add(FalseAnswer, "after a %s of run %s with no answer, %d of its %d orders are %s",
			action, run.id, count, runSize, status)
	}
	return err
}

// checkAnswer requires an answer to name each order once, and the book to have it where the answer says.
func (run *paymentRun) checkAnswer(ctx context.Context, action string, partial bool, reply response) error {
	var body struct {
		runAnswer
		// Refusal is the answer within a 409.
		Refusal runAnswer `json:"set"`
	}
	if err := json.Unmarshal(reply.body, &body); err != nil {
		return fmt.Errorf("the %s of run %s was answered %d: %w", action, run.id, reply.status, err)
	}
	answer := body.runAnswer
	if reply.status == http.StatusConflict {
		answer = body.Refusal
	}
	places, err := run.places(ctx)
	if err != nil {
		return err
	}
	untrue := func(format string, args ...any) {
		run.report.Findings.add(FalseAnswer, "the %s of run %s %s", action, run.id, fmt.Sprintf(format, args...))
	}
	var named []string
	batched := 0
	for _, group := range answer.Groups {
		named = append(named, group.IDs...)
		for _, id := range group.IDs {
			if group.Outcome == "batched" {
				batched++
			}
			if !run.believe(action, id, group.Outcome, group.BatchID, places[id]) {
				untrue("says %s %s of order %s, which is %v", group.Outcome, group.BatchID, id, places[id])
			}
		}
	}
	slices.Sort(named)
	if len(named) != runSize || len(slices.Compact(named)) != runSize {
		untrue("was answered %d, and names %d of %d orders", reply.status, len(named), runSize)
	}
	if wantDone := partial || batched == 0; answer.Done != wantDone || wantDone != (reply.status == http.StatusOK) {
		untrue("was answered %d and done=%t, with %d orders batched", reply.status, answer.Done, batched)
	}
	run.countAnswer(action, answer.Done, batched)
	return nil
}

// believe notes what an answer says of an order, and reports whether the book agrees.
func (run *paymentRun) believe(action, id, outcome, batchID string, at place) (agrees bool) {
	isAsAsked := outcome == "changed" || outcome == "already"
	switch {
	case action == "release":
		// A hold whose answer was lost may still arrive, so the book can't tell. The order must get into a file.
		return isAsAsked
	case outcome == "batched":
		return batchID != "" && at.BatchID == batchID
	case outcome == "changeable":
		return at.Status != withdrawnAs[action]
	case isAsAsked && action == "cancel":
		run.cancelled[id] = true
	case isAsAsked:
		run.held[id] = true
	}
	return isAsAsked && at.Status == withdrawnAs[action]
}

func (run *paymentRun) countAnswer(action string, done bool, batched int) {
	switch {
	case action == "release" && len(run.held) > 0:
		run.count(runReleased, 1)
	case action == "hold" && batched == 0:
		run.count(runHeld, 1)
	case action == "hold" && done && batched < runSize:
		run.count("runs held in part", 1)
	case action == "cancel" && batched == 0:
		run.count(runCancelled, 1)
	case action == "cancel" && !done:
		run.count(runCancelRefused, 1)
	case action == "cancel" && batched < runSize:
		run.count(runCancelledInPart, 1)
	}
}

// releaseLater requires that the held orders get into no file for some cutoffs, and then releases the run.
func (run *paymentRun) releaseLater(ctx context.Context, r *rand.Rand) error {
	if len(run.held) == 0 {
		return nil
	}
	sleep(ctx, 2*oneCutoff)
	if err := run.operator.requireInNoFile(run.filesBefore, slices.Collect(maps.Keys(run.held))...); err != nil {
		return err
	}
	return run.change(ctx, r, "release", false)
}
