//go:build crashpoints

package rolling

import (
	"bufio"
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

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/local"
	"example.com/settlebatch/internal/dev/testkit"
	"example.com/settlebatch/internal/ops"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// controlledSite also has a service that links the first release's book.SubmitTx.
type controlledSite struct {
	site
	submitter string
}

func getsRoundNoControl(t *testing.T, binary string) {
	submitter := buildSubmitter(t, binary+"-source", "submitter")
	for name, test := range map[string]func(controlledSite){
		"its import is judged, and its cancel is followed":           importUnderControls,
		"its serve is judged":                                        serveUnderControls,
		"its SubmitTx races ours, from before the controls are on":   raceUnderControls,
		"one person gets nothing paid by its SubmitTx and its serve": onePersonUnderControls,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := controlledSite{site{Fixture: booktest.New(t), t: t, binary: binary}, submitter}
			s.AtNoon()
			test(s)
		})
	}
}

// buildSubmitter copies the program into a folder of the release's source, which no other test may use.
func buildSubmitter(t *testing.T, source, folder string) string {
	if err := os.CopyFS(filepath.Join(source, folder), os.DirFS("testdata/submitter")); err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(t.TempDir(), "submitter")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary, "./"+folder)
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
	key, address := s.newKey("erp", ""), s.serve()
	for id, amount := range map[string]string{"small": "5.00", "large": "5.01"} {
		body := fmt.Sprintf(`{"id": %q, "payer": "A", "payee": "Ana", "amount": %q, "currency": "EUR"}`, id, amount)
		if status := s.post(address+"/v1/orders", key, body); status != http.StatusCreated {
			s.t.Fatalf("order %s gives %d", id, status)
		}
	}
	s.Expect("large 2 null", heldOrders)
}

// newKey makes an admin's key, and returns its secret.
func (s controlledSite) newKey(name, owner string) string {
	_, secret, err := keys.Create(s.t.Context(), s.Pool, keys.Key{Name: name, Role: keys.Admin})
	s.Must(err)
	if owner != "" {
		service := ops.New(s.Pool, ops.Config{Logger: s.Log})
		defer service.Close()
		_, err = service.SetKeyOwner(s.t.Context(), ops.ShellUser("sam", nil), name, owner)
		s.Must(err)
	}
	return secret
}

// serve starts the released serve, and returns its address once it answers.
func (s controlledSite) serve() string {
	port, err := local.FreePorts(1)
	s.Must(err)
	address := fmt.Sprint("127.0.0.1:", port)
	serve := s.command("serve", "--listen", address)
	serve.Stderr = s.t.Output()
	s.Must(serve.Start())
	s.t.Cleanup(func() { _ = serve.Wait() }) // The end of the test's context has killed it.
	testkit.Eventually(s.t, "serve to answer", func() bool { return s.post(address+"/v1/orders", "", "") != 0 })
	return address
}

// post returns the answer's status, or 0 if there is none.
func (s controlledSite) post(url, key, body string) int {
	request, err := http.NewRequestWithContext(s.t.Context(), "POST", "http://"+url, strings.NewReader(body))
	s.Must(err)
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	s.Must(answer.Body.Close())
	return answer.StatusCode
}

// onePersonUnderControls has orders on both sides of release_above, and two keys that the release takes for two people.
func onePersonUnderControls(s controlledSite) {
	settings := s.Settings
	settings.FourEyes, settings.ReleaseAbove = true, "5"
	s.Must(s.Book.Configure(s.t.Context(), settings))
	s.SetControls(store.Controls{ControlRules: store.ControlRules{HoldAbove: store.Limits{"EUR": "0.50"}}})
	anasKeys := []string{s.newKey("ana", "ana@example.com"), s.newKey("script", "ana@example.com")}
	address := s.serve()

	s.Must(exec.CommandContext(s.t.Context(), s.submitter, s.URL, string(pgx.ReadCommitted), "A", "linked").Run())
	s.post(address+"/v1/orders", anasKeys[0],
		`{"id": "posted", "payer": "A", "payee": "Ana", "amount": "9.00", "currency": "EUR"}`)
	for _, id := range []string{"linked", "posted"} {
		for _, key := range anasKeys {
			status := s.post(address+"/v1/orders/A/"+id+"/release", key, `{"reason": "mine"}`)
			if status < http.StatusConflict {
				s.t.Errorf("the release of %s gives %d", id, status)
			}
		}
	}
	s.succeeds("close", "--reason", "testing")
	s.Expect("linked HELD, posted HELD", "select id, status from settlement.orders order by id")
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
