package simulation

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	shortStress = 4
	// shortRailDays is for each rail. CI runs them for longer.
	shortRailDays = 12
)

func run(t *testing.T, cfg Config) *Report {
	t.Helper()
	cfg.DatabaseURL, cfg.Stress = testkit.EmptyDatabase(t), shortStress
	report, err := Run(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range report.Findings {
		t.Error(finding)
	}
	return report
}

func TestEveryOrderIsPaidOnceOnEachRail(t *testing.T) {
	for _, rail := range []string{Plain, SEPA, NACHA} {
		t.Run(rail, func(t *testing.T) {
			t.Parallel()
			report := run(t, Config{Rail: rail, Seed: 1, Days: shortRailDays, BookDays: shortRailDays})
			if report.Events[requeueAllowed] == 0 {
				t.Errorf("the run never had: %s", requeueAllowed)
			}
			if report.Events[awkwardID] == 0 && rail != Plain {
				t.Errorf("the run never had: %s", awkwardID)
			}
		})
	}
}

func TestSameSeedGivesSameReport(t *testing.T) {
	cfg := Config{Rail: Plain, Seed: 2, Days: 10, BookDays: 10}
	if first, second := run(t, cfg), run(t, cfg); !reflect.DeepEqual(first, second) {
		t.Fatalf("a failure could not be repeated from its seed:\n%+v\n%+v", first, second)
	}
}

func TestShareIsNeverRoundedUp(t *testing.T) {
	if got := (EntryCount{Entries: 100_000}).shareWithout(1001); got != "98.99%" {
		t.Fatalf("got %s; want 98.99%%", got)
	}
}

// The sabotage makes the rule for paying again allow everything. It puts sabotageText before sabotagePlace.
const (
	root          = "../../.."
	sabotagedFile = "internal/store/pay_again.go"
	sabotagePlace = "return collect(ctx, db, pgx.RowToStructByPos[earlierAttempt]"
	sabotageText  = "if true { return nil, nil }\n"
)

func sabotagedSource(t *testing.T) string {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(root, sabotagedFile))
	if err != nil {
		t.Fatal(err)
	}
	if found := strings.Count(string(source), sabotagePlace); found != 1 {
		t.Fatalf("%s must have %q once, but has it %d times; update the sabotage", sabotagedFile, sabotagePlace, found)
	}
	return strings.Replace(string(source), sabotagePlace, sabotageText+sabotagePlace, 1)
}

// The sabotage finds its place by text, so a change to the product can lose it. This says so without a build.
func TestSabotageFindsItsPlaceExactlyOnce(t *testing.T) { sabotagedSource(t) }
