//go:build long

package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/store/locks"
	"example.com/settlebatch/scheduler"
)

// cancelRace has `runs cancel` race a close, on runs of the payers A and B.
type cancelRace struct {
	*booktest.Fixture
	*shell
	t         *testing.T
	scheduler *scheduler.Scheduler
	runs      int
	// inBatch has what the answers have said: the batch of each order that was not cancelled.
	inBatch map[string]string
}

func newCancelRace(t *testing.T) *cancelRace {
	sh, f := newBookShell(t)
	return &cancelRace{Fixture: f, shell: sh, t: t, scheduler: f.Scheduler(), inBatch: map[string]string{}}
}

// cancelAnswer is what a program reads from the command.
type cancelAnswer struct {
	Done   bool
	Groups []struct {
		Outcome string
		BatchID string `json:"batch_id"`
		IDs     []string
	}
}

// importRun gives the id of a new run, whose orders' ids start with its number in the test.
func (r *cancelRace) importRun(orders int) string {
	r.runs++
	var file strings.Builder
	file.WriteString("id,payer,payee,amount,currency\n")
	for i := range orders {
		fmt.Fprintf(&file, "%d-%d,%c,Supplier %d,%d.25,BRL\n", r.runs, i, 'A'+i%2, i, i+1)
	}
	var imported struct{ Run string }
	r.Must(json.Unmarshal([]byte(r.expect(0, "", "import", r.file("run.csv", file.String()), "--json")), &imported))
	return imported.Run
}

// startCancel returns a function that waits for the command, and gives its answer.
func (r *cancelRace) startCancel(run string, flags ...string) func() cancelAnswer {
	var out bytes.Buffer
	cmd := r.command(r.t.Context(), append([]string{"runs", "cancel", run, "--reason=wrong file", "--json"}, flags...))
	cmd.Stdout, cmd.Stderr = &out, r.t.Output()
	r.Must(cmd.Start())
	return func() (answer cancelAnswer) {
		err := cmd.Wait()
		r.Must(json.Unmarshal(out.Bytes(), &answer))
		if status := cmd.ProcessState.ExitCode(); answer.Done && status != 0 || !answer.Done && status != 1 {
			r.t.Fatalf("done is %t, and the command ended with %v", answer.Done, err)
		}
		return answer
	}
}

func (r *cancelRace) startClose() (wait func()) {
	var closing errgroup.Group
	closing.Go(func() error {
		_, err := r.scheduler.CloseNow(r.t.Context(), "", "tester", "racing")
		return err
	})
	return func() { r.Must(closing.Wait()) }
}

// lockPayers keeps both racers from some payers, until its transaction ends.
func (r *cancelRace) lockPayers(payers ...string) pgx.Tx {
	tx := r.Begin(pgx.ReadCommitted)
	for _, payer := range payers {
		r.Must(locks.Batching(payer).Take(r.t.Context(), tx))
	}
	return tx
}

func (r *cancelRace) awaitWaiting(count, event string) {
	r.t.Helper()
	r.Await(count,
		"select count(*) from pg_stat_activity where datname = current_database() and wait_event = $1", event)
}

// check compares the latest run with the answer about it, after a last close. It gives the answer's counts.
func (r *cancelRace) check(answer cancelAnswer) string {
	r.t.Helper()
	r.startClose()()
	counts := map[string]int{}
	cancelled := []string{}
	for _, group := range answer.Groups {
		counts[group.Outcome] += len(group.IDs)
		for _, id := range group.IDs {
			if group.Outcome == "changed" {
				cancelled = append(cancelled, id)
			} else {
				r.inBatch[id] = group.BatchID // It is empty for one that a refused command left to the close.
			}
		}
	}
	r.Expect("true", `
		select array(
			select id from settlement.order_records where withdrawn = 'CANCELLED' and id like $1 order by id)
		     = array(select id collate "C" from unnest($2::text[]) id order by 1)`, fmt.Sprint(r.runs, "-%"), cancelled)
	return fmt.Sprintf("%d changed, %d changeable, %d batched",
		counts["changed"], counts["changeable"], counts["batched"])
}

// checkFiles has a consumer write the files. They must have each order that was not cancelled, once, and no other.
func (r *cancelRace) checkFiles() {
	folder := r.t.TempDir()
	r.start("consume", "--out", folder, "--group", r.Settings.RequiredGroups[0], "--from", "earliest")
	missing := maps.Clone(r.inBatch)
	for _, batch := range r.Batches() {
		rows, err := csv.NewReader(strings.NewReader(r.awaitFile(filepath.Join(folder, batch.ID+".csv")))).ReadAll()
		r.Must(err)
		idColumn := slices.Index(rows[0], "order_id")
		for _, row := range rows[1:] {
			id := row[idColumn]
			if said, isExpected := missing[id]; !isExpected || said != "" && said != batch.ID {
				r.t.Fatalf("the file of %s has order %s, against the answer or for the second time", batch.ID, id)
			}
			delete(missing, id)
		}
	}
	if len(missing) > 0 {
		r.t.Fatalf("%d orders are neither cancelled nor in a file", len(missing))
	}
}

func TestLongRunOf100000IsCancelledInOneStepWhileACloseWantsIt(t *testing.T) {
	r := newCancelRace(t)
	run := r.importRun(100_000)

	began := time.Now()
	gate := r.lockPayers("A", "B")
	awaitCancel := r.startCancel(run, "--partial")
	r.awaitWaiting("1", "advisory")
	r.Must(gate.Rollback(t.Context()))
	r.awaitWaiting("0", "advisory")
	r.Await("2", `
		select count(*) from pg_locks
		where locktype = 'advisory' and mode = 'ExclusiveLock' and classid = x'53420003'::int
		  and database = (select oid from pg_database where datname = current_database())`)
	awaitClose := r.startClose()
	answer := awaitCancel()
	t.Logf("the command took %s", time.Since(began).Round(10*time.Millisecond))
	awaitClose()

	if got := r.check(answer); got != "100000 changed, 0 changeable, 0 batched" {
		t.Errorf("the answer has %s", got)
	}
	r.Expect("0", "select count(*) from settlement.batch_records")
	r.Expect("run:"+run+" 100000",
		"select subject, detail ->> 'orders' from settlement.audit where action = 'orders.cancel'")
}

func TestLongEachOrderOfARunIsInAFileOrCancelledAsTheAnswerSaid(t *testing.T) {
	r := newCancelRace(t)
	// Each round holds the racers up at one point, so that its outcome is sure to occur.
	cancelComesFirst := func() (pgx.Tx, func()) {
		gate := r.lockPayers("A", "B")
		return gate, func() {}
	}
	closeHasBothInHand := func() (pgx.Tx, func()) {
		gate := r.Begin(pgx.ReadCommitted)
		_, err := gate.Exec(t.Context(), "lock settlement.batch_states in share mode")
		r.Must(err)
		awaitClose := r.startClose()
		r.awaitWaiting("2", "relation")
		return gate, awaitClose
	}
	closeHasTakenOne := func() (pgx.Tx, func()) {
		gate := r.lockPayers("B")
		awaitClose := r.startClose()
		r.Await("0", "select count(*) from settlement.orders where payer = 'A' and status = 'PENDING'")
		return gate, awaitClose
	}
	for _, round := range []struct {
		holdUp     func() (gate pgx.Tx, awaitClose func())
		flag, want string
	}{
		{cancelComesFirst, "--partial=false", "40 changed, 0 changeable, 0 batched"},
		{closeHasBothInHand, "--partial", "0 changed, 0 changeable, 40 batched"},
		{closeHasTakenOne, "--partial", "20 changed, 0 changeable, 20 batched"},
		{closeHasTakenOne, "--partial=false", "0 changed, 20 changeable, 20 batched"},
	} {
		run := r.importRun(40)
		gate, awaitClose := round.holdUp()
		awaitCancel := r.startCancel(run, round.flag)
		r.awaitWaiting("1", "advisory")
		r.Must(gate.Rollback(t.Context()))
		answer := awaitCancel()
		awaitClose()
		if got := r.check(answer); got != round.want {
			t.Errorf("round %d has %s; want %s", r.runs, got, round.want)
		}
	}
	// In these, nothing holds the two commands up.
	for range 3 {
		awaitCancel := r.startCancel(r.importRun(40), "--partial")
		r.expect(0, "", "close", "--reason=racing")
		t.Logf("round %d has %s", r.runs, r.check(awaitCancel()))
	}
	r.checkFiles()
}
