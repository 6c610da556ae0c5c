package bank_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/infra/postgres"
	"example.com/settlebatch/internal/store"
)

func (r rig) preview(resolution bank.Resolution) (preview bank.Preview, err error) {
	ctx := r.t.Context()
	err = postgres.InTx(ctx, r.Pool, func(tx pgx.Tx) error {
		preview, err = bank.PreviewResolution(ctx, tx, resolution)
		return err
	})
	return preview, err
}

// describeOptions tries each option of a break, and marks those that let an order go or have to wait.
func (r rig) describeOptions(id int64) string {
	c, err := bank.OpenCase(r.t.Context(), r.Pool, id)
	r.Must(err)
	described := []string{c.Kind}
	for _, option := range c.Options {
		resolution := bank.Resolution{IDs: []int64{id}, As: option.As}
		text := fmt.Sprintf("[%s", option.As.Words())
		if option.About != nil {
			resolution.BatchID, resolution.OrderID = option.About.BatchID, option.About.OrderID
			text += " " + option.About.BatchID
		}
		preview, err := r.preview(resolution)
		if (err != nil) != (option.Undelivered != "") {
			r.t.Errorf("break %d, %+v: got %v", id, option, err)
		}
		if err != nil {
			text += " not yet"
		}
		for _, sent := range preview.LetGo {
			text += " frees " + sent.OrderID
		}
		described = append(described, text+"]")
	}
	return strings.Join(described, " ")
}

func TestEachResolutionThatIsOfferedFitsAndDoesOnlyWhatItsPreviewShowed(t *testing.T) {
	r := newRig(t)
	r.Submit(booktest.Order("a", "twin", 800), booktest.Order("b", "twin", 800), booktest.Order("b", "early", 900))
	r.CloseOffline()
	r.read(
		"amount,reference\n-0.90,x",
		"amount,reference\n2.00,y",
		"batch_id,order_id,status\nA-1,z,ACSC", "batch_id,order_id,status\nA-1,z,RJCT",
		"batch_id,order_id,status\nB-1,early,RJCT",
		"amount,reference\n-8.00,twin",
		"amount,reference\n-0.05,nothing of ours",
	)
	for i, want := range []string{
		"amount_differs [settled] [not ours] [accepted] []",
		"unmatched [rejected frees y] [not ours] [accepted] []",
		"contradiction [settled] [rejected frees z] [accepted] []",
		"early_rejection [settled] [rejected not yet] [accepted] []",
		"ambiguous [settled A-2] [settled B-1] [not ours] [accepted] []",
		"unmatched [not ours] []",
	} {
		if got := r.describeOptions(int64(i + 1)); got != want {
			t.Errorf("break %d:\n got %s\nwant %s", i+1, got, want)
		}
	}
	r.Expect("0", "select count(*) from settlement.resolutions")

	// The break's own version doesn't cover an order that only the person has named.
	assignment := bank.Resolution{IDs: []int64{6}, OrderID: "early"}
	preview, err := r.preview(assignment)
	r.Must(err)
	assignment.Foreseen, err = preview.Version()
	r.Must(err)
	r.resolve(4, store.AsSettled)
	if err := r.tryResolve(6, assignment); !errors.Is(err, bank.ErrStale) {
		t.Fatalf("a resolution that would no longer settle its order: got %v", err)
	}
}
