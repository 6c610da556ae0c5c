//go:build crashpoints

package rolling

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/crashtest"
	"example.com/settlebatch/internal/dev/local"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// controlledSite also has a service that links the first release's book.SubmitTx.
type controlledSite struct {
	site
	submitter string
}

func TestFirstReleaseGetsRoundNoControl(t *testing.T) {
	if err := exec.Command("git", "cat-file", "-e", firstRelease).Run(); err != nil {
		t.Skipf("skipped: this checkout's history lacks %s: %v", firstRelease, err)
	}
	binary := filepath.Join(t.TempDir(), "settlebatch")
	if err := crashtest.BuildCommit(t.Context(), "../../..", firstRelease, binary); err != nil {
		t.Fatal(err)
	}
	submitter := buildSubmitter(t, binary+"-source")
	for name, test := range map[string]func(controlledSite){
		"its import is judged, and its cancel is followed":         importUnderControls,
		"its serve is judged":                                      serveUnderControls,
		"its SubmitTx races ours, from before the controls are on": raceUnderControls,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := controlledSite{site{Fixture: booktest.New(t), t: t, binary: binary}, submitter}
			s.AtNoon()
			test(s)
		})
	}
}

func buildSubmitter(t *testing.T, source string) string {
	if err := os.CopyFS(filepath.Join(source, "submitter"), os.DirFS("testdata/submitter")); err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(t.TempDir(), "submitter")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary, "./submitter")
	build.Dir = source
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

func euroToAna(payer, id string) settlement.Order {
	return settlement.Order{Payer: payer, ID: id, Payee: "Ana", Amount: settlement.Money{Minor: 100, Currency: "EUR"}}
}

// heldOrders gives each reason as its bit.
const heldOrders = `
	select id, held_for, duplicate_of from settlement.order_records where ` + store.Held + ` order by id`

func importUnderControls(s controlledSite) {
	s.SetControls(store.Controls{ControlRules: store.ControlRules{
		DailyTotal: store.Limits{"EUR": "302"}, DuplicatesWithin: time.Hour, ChangedAccounts: true,
	}})
	s.Submit(euroToAna("A", "ours"))
	// So many rows go in by COPY, and the second time by INSERT.
	rows := "id,payer,payee,amount,currency,reference,payee_account\ncopy,A,ANA,1.00,EUR,,\nmoved,A,Ana,1.00,EUR,,777\n"
	for i := range 300 {
		rows += fmt.Sprintf("%d,A,Ben,1.00,EUR,%[1]d,555\n", i)
	}
	file := filepath.Join(s.t.TempDir(), "orders.csv")
	s.Must(os.WriteFile(file, []byte(rows), 0o600))
	s.succeeds("import", file)
	s.succeeds("import", file)
	s.Expect("299 4 null, copy 8 ours, moved 32 null", heldOrders)

	s.succeeds("orders", "cancel", "A", "299", "--reason", "testing")
	s.succeeds("orders", "cancel", "A", "0", "--reason", "testing")
	again := euroToAna("A", "fits")
	again.Payee, again.PayeeAccount, again.Reference = "Ben", "555", "0"
	above := again
	above.ID, above.Reference = "over", "1"
	s.Submit(again, above)
	s.Expect("copy 8 ours, moved 32 null, over 12 1", heldOrders)
}

func serveUnderControls(s controlledSite) {
	s.SetControls(store.Controls{ControlRules: store.ControlRules{HoldAbove: store.Limits{"EUR": "5"}}})
	out, err := s.command("keys", "create", "--name", "erp", "--role", "submitter", "--json").Output()
	s.Must(err)
	var created struct{ Key string }
	s.Must(json.Unmarshal(out, &created))
	port, err := local.FreePorts(1)
	s.Must(err)
	addr := fmt.Sprint("127.0.0.1:", port)
	serve := s.command("serve", "--listen", addr)
	serve.Stderr = s.t.Output()
	s.Must(serve.Start())
	s.t.Cleanup(func() { _ = serve.Wait() }) // The end of the test's context has killed it.

	for id, amount := range map[string]string{"small": "5.00", "large": "5.01"} {
		body := fmt.Sprintf(`{"id": %q, "payer": "A", "payee": "Ana", "amount": %q, "currency": "EUR"}`, id, amount)
		testkit.Eventually(s.t, "serve to accept an order", func() bool {
			request, err := http.NewRequestWithContext(s.t.Context(), "POST", "http://"+addr+"/v1/orders",
				strings.NewReader(body))
			s.Must(err)
			request.Header.Set("Authorization", "Bearer "+created.Key)
			answer, err := http.DefaultClient.Do(request)
			return err == nil && answer.Body.Close() == nil && answer.StatusCode < 300
		})
	}
	s.Expect("large 2 null", heldOrders)
}

func raceUnderControls(s controlledSite) {
	const each = 10
	var all errgroup.Group
	var starts []func() error
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable} {
		args := []string{s.URL, string(level), "A"}
		for i := range each {
			args = append(args, fmt.Sprint(level, i))
		}
		service := exec.CommandContext(s.t.Context(), s.submitter, args...)
		service.Stderr = s.t.Output()
		input, err := service.StdinPipe()
		s.Must(err)
		output, err := service.StdoutPipe()
		s.Must(err)
		s.Must(service.Start())
		_, err = bufio.NewReader(output).ReadString('\n')
		s.Must(err)
		starts = append(starts, input.Close)
		all.Go(service.Wait)
	}
	s.SetControls(store.Controls{ControlRules: store.ControlRules{
		DailyTotal: store.Limits{"EUR": "20"}, DuplicatesWithin: time.Hour,
	}})
	for _, start := range starts {
		all.Go(start)
	}
	for i := range 2 * each {
		all.Go(func() error {
			_, err := s.Book.Submit(s.t.Context(), euroToAna("A", fmt.Sprint("ours", i)))
			return err
		})
	}
	s.Must(all.Wait())
	s.Expect("8 19, 12 30, null 1", "select held_for, count(*) from settlement.order_records group by 1 order by 1")
}
