//go:build crashpoints

package rolling

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/crashtest"
	"example.com/settlebatch/internal/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// site is a book of today's, and the first release's binary.
type site struct {
	*booktest.Fixture
	t      *testing.T
	binary string
}

const firstRelease = "8c8e468"

// The parts share one build of the release.
func TestFirstRelease(t *testing.T) {
	if err := exec.Command("git", "cat-file", "-e", firstRelease).Run(); err != nil {
		t.Skipf("skipped: this checkout's history lacks %s: %v", firstRelease, err)
	}
	binary := filepath.Join(t.TempDir(), "settlebatch")
	if err := crashtest.BuildCommit(t.Context(), "../../..", firstRelease, binary); err != nil {
		t.Fatal(err)
	}
	for name, part := range map[string]func(*testing.T, string){
		"beside long ids and metadata":                 besideLongIDsAndMetadata,
		"on a book with rails":                         onABookWithRails,
		"gets round no control":                        getsRoundNoControl,
		"sees a key that may cancel as a submitter":    seesAKeyThatMayCancelAsASubmitter,
		"gives events":                                 givesEvents,
		"makes no batch of what is paused":             makesNoBatchOfWhatIsPaused,
		"beside actions on many orders":                besideActionsOnManyOrders,
		"cannot weaken a control or change an account": cannotWeakenAControlOrChangeAnAccount,
		"shares requests for approval":                 sharesRequestsForApproval,
		"shares sessions":                              sharesSessions,
		"works with the rights that it had":            worksWithTheRightsThatItHad,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			part(t, binary)
		})
	}
}

func (s site) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), s.binary, args...)
	cmd.Dir = s.t.TempDir()
	cmd.Env = append(os.Environ(),
		"SETTLEBATCH_DATABASE_URL="+s.URL,
		"SETTLEBATCH_REDIS_URL="+testkit.Redis(s.t),
		"SETTLEBATCH_KAFKA_BROKERS="+strings.Join(s.Cluster().Brokers, ","))
	return cmd
}

func (s site) succeeds(args ...string) {
	s.t.Helper()
	if out, err := s.command(args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %v\n%s", args, err, out)
	}
}

func (s site) isRefusedAClose(words string) {
	s.t.Helper()
	out, err := s.command("close", "--reason", "testing").CombinedOutput()
	if err == nil || !strings.Contains(string(out), words) {
		s.t.Fatalf("got %v, and want a refusal that says %q:\n%s", err, words, out)
	}
}
