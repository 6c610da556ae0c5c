package consumer

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	redisTimeout = 500 * time.Millisecond
	// redisRest is how long Redis is left alone after it has failed.
	redisRest = 5 * time.Second
	// maxRedisCalls bounds the calls left behind by a client that never gives up.
	maxRedisCalls = 4 * maxSlots
)

type claimState int

const (
	claimUnknown claimState = iota // Redis didn't answer
	claimOurs                      // this delivery may go ahead
	claimTaken                     // another delivery is at work on the batch
	claimDone                      // the batch has taken effect
)

const (
	doneValue   = "done"
	claimPrefix = "claim:"
)

// claimScript returns the key's value rather than whether it set it, so a client that repeats it
// after a lost reply finds its own name, not what looks like a rival's.
var claimScript = redis.NewScript(`
	local value = redis.call('GET', KEYS[1])
	if value and value ~= ARGV[1] then return value end
	redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
	return ARGV[1]`)

var releaseScript = redis.NewScript(`
	if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
	return ''`)

// dedup is the Redis layer. Its failures are logged and not returned, because every command is
// safe to lose, to repeat or to land late: a claim expires, and "done" stays true.
type dedup struct {
	client         redis.UniversalClient
	prefix         string
	lease, doneTTL time.Duration
	log            *slog.Logger

	calls     chan struct{}             // has an element for each command that is under way
	restUntil atomic.Pointer[time.Time] // nil while Redis answers
}

func newDedup(cfg Config, log *slog.Logger) *dedup {
	return &dedup{
		client:  cfg.Redis,
		prefix:  "dedup:" + cfg.Group + ":",
		lease:   cfg.Lease,
		doneTTL: cfg.DoneTTL,
		log:     log,
		calls:   make(chan struct{}, maxRedisCalls),
	}
}

// claim takes or renews owner's claim on a batch, unless the batch is done or another has it.
func (r *dedup) claim(ctx context.Context, digest, owner string) claimState {
	keys := []string{r.prefix + digest}
	reply := r.ask(ctx, func(ctx context.Context) (string, error) {
		return claimScript.Run(ctx, r.client, keys, claimPrefix+owner, r.lease.Milliseconds()).Text()
	})
	switch reply {
	case noReply:
		return claimUnknown
	case claimPrefix + owner:
		return claimOurs
	case doneValue:
		return claimDone
	default:
		return claimTaken
	}
}

func (r *dedup) release(ctx context.Context, digest, owner string) {
	// At shutdown too, or the next consumer would wait out the lease.
	r.ask(context.WithoutCancel(ctx), func(ctx context.Context) (string, error) {
		return releaseScript.Run(ctx, r.client, []string{r.prefix + digest}, claimPrefix+owner).Text()
	})
}

func (r *dedup) markDone(ctx context.Context, digest string) (marked bool) {
	reply := r.ask(ctx, func(ctx context.Context) (string, error) {
		return r.client.Set(ctx, r.prefix+digest, doneValue, r.doneTTL).Result()
	})
	return reply != noReply
}

// noReply is what ask returns if there is no Redis, or it fails or is being left alone.
const noReply = ""

// ask runs a command behind a circuit breaker: after a failure, Redis is left alone for redisRest.
func (r *dedup) ask(ctx context.Context, command func(context.Context) (string, error)) string {
	if r.client == nil {
		return noReply
	}
	restUntil := r.restUntil.Load()
	probing := restUntil != nil
	if probing {
		if time.Now().Before(*restUntil) {
			return noReply
		}
		// The rest is over. The caller that extends it probes Redis, while the others keep away.
		extended := r.restUntil.CompareAndSwap(restUntil, endOfRest())
		if !extended {
			return noReply
		}
	}
	reply, err := r.withTimeout(ctx, command)
	if err != nil {
		if ctx.Err() != nil {
			return noReply // The caller gave up, which says nothing about Redis.
		}
		earlierRest := r.restUntil.Swap(endOfRest())
		// Of the calls that fail together, only the first logs it.
		if earlierRest == nil || probing {
			r.logFailure(ctx, err)
		}
		return noReply
	}
	if probing {
		r.restUntil.Store(nil)
		r.log.InfoContext(ctx, "Redis answers again")
	}
	return reply
}

func (r *dedup) logFailure(ctx context.Context, err error) {
	// Inside a script, Redis has other words for a refusal.
	if redis.IsPermissionError(err) || strings.Contains(err.Error(), "user executing the script can't") {
		r.log.WarnContext(ctx, "the Redis user lacks a right; the inbox answers alone until it has it",
			"needs", "GET, SET, DEL, EVAL and EVALSHA on "+r.prefix+"*", "error", err)
		return
	}
	r.log.WarnContext(ctx, "Redis failed; the inbox answers alone for now", "retry_in", redisRest, "error", err)
}

func endOfRest() *time.Time { return new(time.Now().Add(redisRest)) }

// withTimeout gives up after redisTimeout even on a client that ignores its context.
func (r *dedup) withTimeout(ctx context.Context, command func(context.Context) (string, error)) (string, error) {
	select {
	case r.calls <- struct{}{}:
	default:
		return "", fmt.Errorf("%d earlier commands are still unanswered", maxRedisCalls)
	}
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	var value string
	answered := make(chan error, 1)
	go func() {
		var err error
		value, err = command(ctx)
		<-r.calls
		answered <- err
	}()
	select {
	case err := <-answered:
		return value, err
	case <-ctx.Done():
		return "", fmt.Errorf("no answer within %s", redisTimeout)
	}
}
