package crashtest

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

// people are all who work on the book while the faults strike.
type people struct {
	clients   *clients
	gateway   *gateway
	operator  *operator
	treasurer *treasurer
	clerk     *clerk
	// deskWorkers counts the operator, the treasurer and the clerk, for as long as they work.
	deskWorkers atomic.Int32
	// lastBackup belongs to the fault that is working on PostgreSQL.
	lastBackup backup

	counting sync.Mutex
}

func (w *world) hirePeople(ctx context.Context) (err error) {
	w.report.Work = map[string]int{}
	w.people = &people{clients: newClients(w), gateway: newGateway(w)}
	w.deskWorkers.Store(3)
	key, err := w.createKey(ctx, "operator", "operator")
	if err != nil {
		return err
	}
	w.operator = &operator{world: w, key: key}
	w.treasurer = &treasurer{world: w}
	w.clerk, err = newClerk(ctx, w)
	return err
}

// untilFaultsEnd repeats a person's turn, with pauses. No turn runs during a restore.
func (w *world) untilFaultsEnd(ctx context.Context, takeTurn func(context.Context, *rand.Rand) error) {
	defer w.deskWorkers.Add(-1)
	r := rand.New(rand.NewPCG(w.Seed, ^uint64(0)))
	for ctx.Err() == nil && !w.clients.finishing.Load() {
		w.clients.steady.RLock()
		err := takeTurn(ctx, r)
		w.clients.steady.RUnlock()
		if err != nil && ctx.Err() == nil {
			w.report.Findings.add(Misbehaved, "%v", err)
		}
		sleep(ctx, time.Duration(500+r.IntN(1500))*time.Millisecond)
	}
}

// count adds to the report's record of the work that was done.
func (w *world) count(work string, n int) {
	w.counting.Lock()
	defer w.counting.Unlock()
	w.report.Work[work] += n
}
