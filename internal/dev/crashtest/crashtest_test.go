//go:build crashpoints

package crashtest

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const firstRelease = "8c8e468"

func run(t *testing.T, cfg Config) *Report {
	t.Parallel()
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	cfg.Seed = 1
	cfg.Brokers = 1
	cfg.Root = root
	cfg.Dir = t.TempDir()
	cfg.Progress = t.Output()
	report, err := Run(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(report.Findings.String())
	return report
}

func TestPromiseHoldsThroughEachKindOfFault(t *testing.T) {
	cfg := Config{Orders: 20_000, Patience: 2 * time.Minute, UpgradeFrom: firstRelease}
	if err := exec.Command("git", "cat-file", "-e", firstRelease).Run(); err != nil {
		t.Logf("the run has no upgrade, as this checkout's history lacks %s: %v", firstRelease, err)
		cfg.UpgradeFrom = ""
	}
	report := run(t, cfg)
	t.Log(report.Work)
	// A few of the accepted orders are cancelled.
	if report.Findings.String() != "" || report.Orders+report.Work["cancel done"] < 20_000 {
		t.Fatalf("%d orders, with findings", report.Orders)
	}
	for _, work := range []string{"cancel done", "release done", "requeue done", "batches taken back"} {
		if report.Work[work] == 0 {
			t.Errorf("the run has nothing under %q", work)
		}
	}
}

func TestCheckerSeesEachSabotage(t *testing.T) {
	for sabotage, c := range map[string]struct {
		only   string
		faults int
		want   Kind
	}{
		"dedup-first":     {"SIGKILL at claimed", 4, Lost},
		"no-inbox":        {"SIGKILL at effect-finished", 4, Doubled},
		"publish-first":   {"rollback at batch-written", 4, InventedBatch},
		"no-guard":        {"serve before take-back", 1, Doubled},
		"pause-ignored":   {"pause during a close", 1, BatchedAnyway},
		"cancel-unlocked": {"cancel during a close", 8, PaidAnyway},
	} {
		t.Run(sabotage, func(t *testing.T) {
			report := run(t, Config{
				Sabotage: sabotage,
				Only:     c.only,
				Faults:   c.faults,
				Orders:   500,
				Patience: 15 * time.Second,
			})
			if report.Findings.Count(c.want) == 0 {
				t.Fatalf("no %s", c.want)
			}
		})
	}
}
