package crashtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (w *world) releasedBinary() string { return filepath.Join(w.Dir, "settlebatch-released") }

// isUpgraded reports whether the book has today's schema.
func (w *world) isUpgraded() bool { return w.UpgradeFrom == "" || w.migrated.Load() }

// servesAreUpgraded reports whether every serve is today's.
func (w *world) servesAreUpgraded() bool {
	return w.UpgradeFrom == "" || int(w.servesReplaced.Load()) == len(w.serves)
}

// installed is the binary that commands run, and that the processes begin with.
func (w *world) installed() string {
	if w.isUpgraded() {
		return w.binary()
	}
	return w.releasedBinary()
}

// buildRelease compiles the commit to upgrade from, if there is one, from the checkout's history.
func (w *world) buildRelease(ctx context.Context) error {
	if w.UpgradeFrom == "" {
		return nil
	}
	return BuildCommit(ctx, w.Root, w.UpgradeFrom, w.releasedBinary())
}

// BuildCommit compiles settlebatch as it was at a commit of the checkout at root. It leaves the source beside binary.
func BuildCommit(ctx context.Context, root, commit, binary string) error {
	source := binary + "-source"
	if err := os.MkdirAll(source, 0o700); err != nil {
		return err
	}
	archive := source + ".tar"
	if err := runTool(ctx, root, "git", "archive", "--output", archive, "--end-of-options", commit); err != nil {
		return err
	}
	if err := runTool(ctx, source, "tar", "-xf", archive); err != nil {
		return err
	}
	return compile(ctx, source, binary)
}

// withUpgrade puts a rolling upgrade at the start of the plan. Faults of the machines are brought forward to come
// before each of its steps, so that they meet every mix of the two binaries.
func (w *world) withUpgrade(plan []fault) []fault {
	if w.UpgradeFrom == "" {
		return plan
	}
	steps := []fault{
		{name: "upgrade: migrate", part: partEverything, do: w.migrate},
		{name: "upgrade: a serve", part: partServe, do: w.replace(partServe, 0)},
		{name: "upgrade: a consume", part: partConsume, do: w.replace(partConsume, 0)},
		{name: "upgrade: a serve", part: partServe, do: w.replace(partServe, 1)},
		{name: "upgrade: a consume", part: partConsume, do: w.replace(partConsume, 1)},
		{name: "back up under load", part: partEverything, do: w.backUp},
	}
	machineFaults := w.machineFaults()
	isOfMachines := func(f fault) bool {
		return slices.ContainsFunc(machineFaults, func(m fault) bool { return m.name == f.name })
	}
	faultsPerStep := max(2, len(plan)/50)

	var upgrade []fault
	for _, step := range steps {
		for range faultsPerStep {
			if i := slices.IndexFunc(plan, isOfMachines); i >= 0 {
				upgrade = append(upgrade, plan[i])
				plan = slices.Delete(plan, i, i+1)
			}
		}
		upgrade = append(upgrade, step)
	}
	return append(upgrade, plan...)
}

// migrate upgrades the schema while the released processes go on with their work.
func (w *world) migrate(ctx context.Context, _ *rand.Rand) error {
	cmd := w.newCommand(ctx, "migrate")
	cmd.Path = w.binary()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(out)))
	}
	w.migrated.Store(true)
	return nil
}

// replace shuts a process down, so that it starts again as today's binary.
func (w *world) replace(part string, index int) harm {
	return func(ctx context.Context, _ *rand.Rand) error {
		p := w.processes(part)[index]
		p.change(func() { p.binary = w.binary() })
		err := w.terminate(ctx, p)
		if part == partServe {
			w.servesReplaced.Add(1)
		}
		return err
	}
}
