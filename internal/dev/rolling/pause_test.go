//go:build crashpoints

package rolling

import (
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
)

func makesNoBatchOfWhatIsPaused(t *testing.T, binary string) {
	s := site{Fixture: booktest.New(t), t: t, binary: binary}
	service, sam := ops.New(s.Pool, ops.Config{}), ops.ShellUser("sam", nil)
	s.Submit(booktest.Order("A", "a", 100), booktest.Order("B", "b", 100))

	for _, c := range []struct {
		change ops.PauseChange
		want   string
	}{
		{ops.PauseChange{All: true, Reason: "why"}, "a null, b null"},
		{ops.PauseChange{Schedule: "default", Reason: "why"}, "a null, b null"},
		{ops.PauseChange{Payer: "A", Reason: "why"}, "a null, b B-1"},
	} {
		_, err := service.Pause(t.Context(), sam, c.change)
		s.Must(err)
		s.isRefusedAClose("a pause keeps the orders of payer A")
		s.Expect(c.want, whereOrdersAre)
		_, err = service.Resume(t.Context(), sam, c.change)
		s.Must(err)
	}
	if sent := len(s.Records(s.Settings.Topic)); sent != 1 {
		t.Errorf("the topic has %d batches; want only B's", sent)
	}
	s.succeeds("close", "--reason", "testing")
	s.Expect("a A-1, b B-1", whereOrdersAre)
}
