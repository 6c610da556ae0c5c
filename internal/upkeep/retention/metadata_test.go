package retention_test

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/report/verify"
	"example.com/settlebatch/internal/upkeep/retention"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

func TestPruningMovesMetadataToTheArchiveAndARepeatIsStillCompared(t *testing.T) {
	t.Parallel()
	f, ctx := booktest.New(t, func(s *book.Settings) { s.Delivery = book.ByPolling }), t.Context()
	f.AtNoon()
	order := booktest.Order("A", booktest.LongID("1"), 100)
	order.Metadata = booktest.Metadata("cart", "17")
	first := f.Submit(order, booktest.Order("A", "plain", 1))[0]
	f.CloseAndDeliver()
	answer(f, "A-1,,ACSC")
	f.PassDay()

	for _, c := range []struct{ metadata, want string }{
		{`'{"cart": "18"}'`, "other metadata"}, {"null", "other metadata"}, {`'{"cart": "17"}'`, "[]"},
	} {
		f.Exec("update settlement.order_records set metadata = " + c.metadata + " where id <> 'plain'")
		verified, err := verify.Run(ctx, f.Pool)
		if err != nil || !strings.Contains(fmt.Sprint(verified.Differences), c.want) {
			t.Errorf("with %s, verify gives %v, %v", c.metadata, verified.Differences, err)
		}
	}

	policy := retention.Policy{ArchiveDir: t.TempDir(), Actor: "tester"}
	_, err := policy.Prune(ctx, f.Pool)
	f.Must(err)
	f.Expect("2 0", "select count(*), count(metadata) from settlement.order_records where withdrawn = 'PRUNED'")
	if got := archivedMetadata(f, policy.ArchiveDir); len(got) != 1 || got[order.ID] != order.Metadata {
		t.Errorf("the archive has %v", got)
	}

	if again := f.Submit(order)[0]; again.New || again.Order != first.Order {
		t.Error(again)
	}
	order.Metadata = booktest.Metadata("cart", "18")
	if _, err := f.Book.Submit(ctx, order); !strings.Contains(fmt.Sprint(err), "with another metadata") {
		t.Error(err)
	}
}

func archivedMetadata(f *booktest.Fixture, dir string) map[string]settlement.Metadata {
	paths, err := filepath.Glob(dir + "/*")
	f.Must(err)
	file, err := os.Open(paths[0])
	f.Must(err)
	unpacked, err := gzip.NewReader(file)
	f.Must(err)
	var archive struct {
		Metadata map[string]settlement.Metadata
	}
	f.Must(errors.Join(json.NewDecoder(unpacked).Decode(&archive), file.Close()))
	return archive.Metadata
}
