package crashtest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// edit puts text into a file of the product. It goes just before another text, or in place of it. The file must have
// that other text once.
type edit struct{ file, before, replaces, text string }

// sabotages are applied to a copy of the source as it is compiled, so no build of the product has a switch for them.
var sabotages = map[string][]edit{
	// Redis says that a batch is done before its effect commits, so a crash in between loses it.
	"dedup-first": {{
		file:   "consumer/process.go",
		before: "crashpoint.Reach(crashpoint.Claimed)",
		text:   "c.dedup.markDone(ctx, d.SHA256)",
	}},

	// The inbox forgets each batch, so one that is delivered again is paid again.
	"no-inbox": {{
		file:   "consumer/inbox.go",
		before: "a, err := c.admit(ctx, tx, d)",
		text: `
			_ = exec(ctx, tx,
				"DELETE FROM settlement_consumer.inbox WHERE consumer_group = $1 AND source = $2 AND batch_id = $3",
				c.cfg.Group, d.Source, d.BatchID)`,
	}},

	// A batch is sent before it commits, so a rollback leaves Kafka with one that the book doesn't have.
	"publish-first": {
		{
			file:   "scheduler/close.go",
			before: "crashpoint.Reach(crashpoint.BatchWritten)",
			text:   "c.round.SendUncommitted(ctx, tx, payer)",
		},
		{
			file:   "publisher/guard.go",
			before: "// CheckTopic compares the end",
			text: `
				func (r *Round) SendUncommitted(ctx context.Context, tx *book.Tx, payer string) {
					out, _ := store.ReadUnpublished(ctx, tx, payer, 1<<62)
					for _, batch := range out.Batches { r.sendOne(ctx, batch) }
				}`,
		},
	},

	// The guard passes without reading the topic, so a restored book sends its own batches for orders that are paid.
	"no-guard": {{
		file:     "publisher/guard.go",
		replaces: "comparison.ReadTopics(ctx, p.topic)",
		text:     "p.cluster.TopicID(ctx, p.topic)",
	}},

	// A close that has begun ignores a pause, so its batch commits after the pause was answered.
	"pause-ignored": {{
		file:     "migrations/book/00028_pauses.sql",
		replaces: "if found then",
		text:     "if false then",
	}},

	// A cancel doesn't wait for the payer's close, so it succeeds for an order that an open transaction has batched.
	"cancel-unlocked": {{
		file:     "settlement/book/control.go",
		replaces: "locks.Batching(payer).Take(ctx, tx)",
		text:     `locks.Batching(payer + " sabotaged").Take(ctx, tx)`,
	}},
}

// binary is today's settlebatch.
func (w *world) binary() string { return filepath.Join(w.Dir, "settlebatch") }

// build compiles settlebatch with its crash points, and with the run's sabotage if it has one.
func (w *world) build(ctx context.Context) error {
	overlay, err := w.writeOverlay()
	if err != nil {
		return err
	}
	return compile(ctx, w.Root, w.binary(), "-overlay", overlay)
}

func compile(ctx context.Context, root, binary string, flags ...string) error {
	args := append([]string{"build", "-buildvcs=false", "-tags", "crashpoints", "-o", binary}, flags...)
	return runTool(ctx, root, "go", append(args, "./cmd/settlebatch")...)
}

// runTool runs a program in a folder, and shows its output only if it fails.
func runTool(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, out)
	}
	return nil
}

// writeOverlay writes the file that tells go build to use the sabotaged copies, and returns its path.
func (w *world) writeOverlay() (string, error) {
	edits, known := sabotages[w.Sabotage]
	if !known && w.Sabotage != "" {
		return "", fmt.Errorf("there is no sabotage named %q", w.Sabotage)
	}
	replace := map[string]string{}
	for i, e := range edits {
		original := filepath.Join(w.Root, e.file)
		edited := filepath.Join(w.Dir, "sabotage"+strconv.Itoa(i)+filepath.Ext(e.file))
		if err := e.apply(original, edited); err != nil {
			return "", fmt.Errorf("sabotage %s: %w", w.Sabotage, err)
		}
		replace[original] = edited
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(w.Dir, "overlay.json")
	return path, os.WriteFile(path, overlay, 0o600)
}

// apply writes a copy of the original file, with the edit made.
func (e edit) apply(original, edited string) error {
	source, err := os.ReadFile(original)
	if err != nil {
		return err
	}
	place := e.before + e.replaces
	if found := strings.Count(string(source), place); found != 1 {
		return fmt.Errorf("%s must have %q once, but has it %d times", e.file, place, found)
	}
	text := e.text
	if e.before != "" {
		text += "\n" + e.before
	}
	changed := strings.Replace(string(source), place, text, 1)
	return os.WriteFile(edited, []byte(changed), 0o600)
}
