package crashtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	clientCount    = 4
	requestTimeout = 5 * time.Second

	// noStatus stands for the HTTP status of a request that got no definite answer.
	noStatus = 0
)

// answer is what a client was told about an order.
type answer byte

const (
	// unanswered was given up on, so it may be paid once or not at all.
	unanswered answer = iota
	accepted
	refused
	// cancelled was accepted, and then the operator was told that it is cancelled.
	cancelled
)

// clients send orders to either serve, and repeat a request until they have a definite answer.
type clients struct {
	*world
	http *http.Client
	// wanted is how many orders should have been accepted by now. Past it they only trickle.
	wanted, acceptedCount atomic.Int64
	finishing, done       atomic.Bool

	mu sync.Mutex
	// answers is indexed by the order's number.
	answers []answer
	// acceptances has the number of each accepted order, in the order of the answers.
	acceptances []int

	// steady is shared by whoever relies on the book's knowing every accepted order. A restore takes it.
	steady sync.RWMutex
}

func newClients(w *world) *clients {
	transport := &http.Transport{MaxIdleConnsPerHost: clientCount}
	return &clients{world: w, http: &http.Client{Timeout: requestTimeout, Transport: transport}}
}

// finish has the clients stop once the wanted number of orders has been accepted.
func (c *clients) finish() { c.finishing.Store(true) }

func (c *clients) wantMore() bool { return c.acceptedCount.Load() < c.wanted.Load() }

func (c *clients) run(ctx context.Context) {
	var running sync.WaitGroup
	for n := range clientCount {
		running.Go(func() { c.runOne(ctx, rand.New(rand.NewPCG(^c.Seed, uint64(n)))) })
	}
	running.Wait()
	c.http.CloseIdleConnections()
	c.done.Store(true)
}

func (c *clients) runOne(ctx context.Context, r *rand.Rand) {
	for ctx.Err() == nil {
		if c.finishing.Load() && !c.wantMore() {
			return
		}
		c.takeTurn(ctx, r)
		sleep(ctx, time.Duration(r.IntN(100))*time.Millisecond)
	}
}

// takeTurn sends one request of new orders. Of 50 turns, one has an invalid order, one gives up at the
// first failure, and five go on to repeat an earlier order.
func (c *clients) takeTurn(ctx context.Context, r *rand.Rand) {
	size := c.requestSize(r)
	first, orders := c.newOrders(size)
	dice := r.IntN(50)
	invalid := dice == 0
	insist := dice != 1
	alsoRepeat := dice >= 45

	if invalid {
		orders[size-1].Amount = "0"
	}
	status := c.send(ctx, r, orders, insist)
	stored := status == http.StatusOK || status == http.StatusCreated
	switch {
	case status == noStatus:
		// The orders stay unanswered.
	case invalid && status == http.StatusUnprocessableEntity:
		c.record(first, size, refused)
	case !invalid && stored:
		c.record(first, size, accepted)
		c.acceptedCount.Add(int64(size))
	default:
		c.report.Findings.add(Misbehaved, "order %s was answered %d", orders[0].ID, status)
	}
	if alsoRepeat {
		changed := dice%2 == 0
		c.repeat(ctx, r, r.IntN(first+1), changed)
	}
}

// requestSize makes three requests in four bulk ones, for as long as more orders are wanted.
func (c *clients) requestSize(r *rand.Rand) int {
	if !c.wantMore() {
		return 1
	}
	if r.IntN(4) == 0 {
		return 1
	}
	ordersPerFault := c.Orders / c.Faults
	largest := min(1000, 2+ordersPerFault/8)
	return 1 + r.IntN(largest)
}

// repeat sends an accepted order again, as it was or with another amount.
func (c *clients) repeat(ctx context.Context, r *rand.Rand, n int, changed bool) {
	if !c.steady.TryRLock() {
		return // New orders go on during a restore.
	}
	defer c.steady.RUnlock()
	if c.answerTo(n) != accepted {
		return
	}
	o := orderNumbered(c.Seed, n)
	want := http.StatusOK
	if changed {
		o.Amount = "9" + o.Amount
		want = http.StatusConflict
	}
	status := c.send(ctx, r, []order{o}, true)
	if status != want && status != noStatus {
		c.report.Findings.add(Misbehaved, "the repeat of order %s was answered %d, not %d", o.ID, status, want)
	}
}

// newOrders takes the next numbers, and gives the first of them and their orders.
func (c *clients) newOrders(size int) (first int, orders []order) {
	c.mu.Lock()
	first = len(c.answers)
	c.answers = append(c.answers, make([]answer, size)...)
	c.mu.Unlock()
	for n := range size {
		orders = append(orders, orderNumbered(c.Seed, first+n))
	}
	return first, orders
}

func (c *clients) record(first, size int, told answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for n := range size {
		c.answers[first+n] = told
		if told == accepted {
			c.acceptances = append(c.acceptances, first+n)
		}
	}
}

func (c *clients) answerTo(n int) answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answers[n]
}

// acceptedAfter gives the numbers of all accepted orders but the first so many. The caller must not change them.
func (c *clients) acceptedAfter(count int) []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.acceptances[count:]
}

// lastAccepted gives the numbers of the latest orders to be accepted.
func (c *clients) lastAccepted(count int) []int {
	all := c.acceptedAfter(0)
	return all[max(0, len(all)-count):]
}

// sendAgain sends accepted orders again, as the runbook for a restore asks. It leaves out those that were cancelled.
func (c *clients) sendAgain(ctx context.Context, r *rand.Rand, numbers []int) {
	for some := range slices.Chunk(numbers, 1000) {
		var orders []order
		for _, n := range some {
			if c.answerTo(n) == accepted {
				orders = append(orders, orderNumbered(c.Seed, n))
			}
		}
		if len(orders) == 0 {
			continue
		}
		status := c.send(ctx, r, orders, true)
		if status != http.StatusOK && status != http.StatusCreated && ctx.Err() == nil {
			c.report.Findings.add(Misbehaved, "order %s was sent again, and answered %d", orders[0].ID, status)
		}
	}
}

// send returns the answer's status, or noStatus. With insist, it tries until it has a definite answer.
func (c *clients) send(ctx context.Context, r *rand.Rand, orders []order, insist bool) int {
	path := "/v1/orders"
	var body any = orders[0]
	if len(orders) > 1 {
		path = "/v1/orders/bulk"
		body = map[string]any{"orders": orders}
	}
	return c.request(ctx, r, c.apiKey, path, body, insist)
}

// request posts to either serve, as send does.
func (c *clients) request(ctx context.Context, r *rand.Rand, key, path string, body any, insist bool) int {
	return c.exchange(ctx, r, key, path, body, insist).status
}

// response is a definite answer, or else has noStatus.
type response struct {
	status int
	body   []byte
}

// exchange is request for a caller that reads the answer.
func (c *clients) exchange(ctx context.Context, r *rand.Rand, key, path string, body any, insist bool) response {
	for ctx.Err() == nil {
		url := "http://" + pick(r, c.serves).listen + path
		reply, err := c.post(ctx, key, url, body)
		if err == nil && reply.status != http.StatusServiceUnavailable {
			return reply
		}
		if !insist {
			break
		}
		sleep(ctx, 50*time.Millisecond)
	}
	return response{status: noStatus}
}

func (c *clients) post(ctx context.Context, key, url string, body any) (response, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return response{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(encoded))
	if err != nil {
		return response{}, err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	reply, err := c.http.Do(request)
	if err != nil {
		return response{}, err
	}
	content, err := io.ReadAll(reply.Body)
	return response{status: reply.StatusCode, body: content}, errors.Join(err, reply.Body.Close())
}
