//go:build long

package main

import (
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
)

// Each test here has Ana try one way to get her own held order paid, and ends by closing the window. The other ways
// are tried where their rigs are: a key beside a sign-in in internal/web/console, and the first release's SubmitTx and
// serve in internal/dev/rolling.

const guardedSettings = `
four_eyes: {enabled: true, release_above: "50000"}
controls:
  hold_above: {EUR: "1000"}
  daily_total: {EUR: "1500"}
  duplicates_within: 30d
`

// lonePayer is a book in which Ana has imported the order BIG, which a control has held.
type lonePayer struct {
	*booktest.Fixture
	t *testing.T
	// anaAgain has another key of hers, and nobody has no key.
	ana, anaAgain, ben, nobody *shell
	anasSecret, run            string
}

func newLonePayer(t *testing.T) lonePayer {
	sh, f := newBookShell(t)
	f.AtNoon()
	sh.expect(0, "", "migrate", "--config", sh.file("settings.yaml", guardedSettings))
	keyOf := func(name, owner string) string {
		secret := sh.expect(0, "", "keys", "create", "--name", name, "--role", "admin", "--owner", owner)
		return strings.TrimSpace(secret)
	}
	l := lonePayer{Fixture: f, t: t, nobody: sh, anasSecret: keyOf("ana", "ana@example.com")}
	l.ana = sh.with("SETTLEBATCH_API_KEY=" + l.anasSecret)
	l.anaAgain = sh.with("SETTLEBATCH_API_KEY=" + keyOf("script", "Ana@Example.com"))
	l.ben = sh.with("SETTLEBATCH_API_KEY=" + keyOf("ben", "ben@example.com"))
	l.run = l.send(l.ana, "BIG,2000.00,Invoice 1")
	return l
}

// send imports rows of an id, an amount and a reference, and returns their run.
func (l lonePayer) send(as *shell, rows ...string) string {
	l.t.Helper()
	content := "id,amount,reference,payee,payee_account\n"
	for _, row := range rows {
		content += row + ",Noord,NL91ABNA0417164300\n"
	}
	var answer struct{ Run string }
	out := as.expect(0, "", "import", as.file("in.csv", content), "--payer", "A", "--currency", "EUR", "--json")
	l.Must(json.Unmarshal([]byte(out), &answer))
	return answer.Run
}

// ask gives a command that must wait for a second person, and returns the id of its request.
func (l lonePayer) ask(as *shell, args ...string) string {
	l.t.Helper()
	return regexp.MustCompile(`ap-\w+`).FindString(as.expect(3, "WAITING", append(args, "--json")...))
}

// expectPaid closes the window, and compares the ids of all the orders that are in batches.
func (l lonePayer) expectPaid(ids string) {
	l.t.Helper()
	l.CloseOffline()
	l.Expect(ids, "select id from settlement.orders where batch_id is not null order by id")
}

func TestLongOnePersonCannotApproveTheirOwnRequest(t *testing.T) {
	l := newLonePayer(t)
	for _, release := range [][]string{
		{"runs", "release", l.run, "--reason", "mine"},
		{"orders", "release", "A", "BIG", "--reason", "mine"},
		{"orders", "bulk", "release", "--payer", "A", "--reason", "mine"},
	} {
		request := l.ask(l.ana, release...)
		l.ask(l.ana, release...)
		l.ask(l.anaAgain, release...)
		l.ana.expect(1, "another person", "approvals", "approve", request)
		l.anaAgain.expect(1, "another person", "approvals", "approve", request)
		l.nobody.expect(1, "SETTLEBATCH_API_KEY", "approvals", "approve", request)
		l.nobody.expect(1, "SETTLEBATCH_API_KEY", release...)
		l.ana.expect(0, "", "approvals", "withdraw", request)
	}
	// She sent the order, so she can't approve somebody else's request either.
	bens := l.ask(l.ben, "runs", "release", l.run, "--reason", "looks right")
	l.ana.expect(1, "sent", "approvals", "approve", bens)
	l.expectPaid("")

	l.ben.expect(0, "", "approvals", "approve", l.ask(l.ana, "runs", "release", l.run, "--reason", "mine"))
	l.expectPaid("BIG")
}

func TestLongOnePersonCannotReleaseWhatTheySentWithNoKey(t *testing.T) {
	l := newLonePayer(t)
	run := l.send(l.nobody, "NAMELESS,1200.00,Invoice 2")
	request := l.ask(l.ana, "runs", "release", run, "--reason", "not mine, as far as the book knows")
	l.anaAgain.expect(1, "another person", "approvals", "approve", request)
	l.expectPaid("")
}

func TestLongOnePersonCannotMakeAKeyOverHTTP(t *testing.T) {
	l := newLonePayer(t)
	address := l.nobody.freeAddress()
	l.nobody.start("serve", "--listen", address)
	post := func(path, body string) int {
		request, err := http.NewRequestWithContext(t.Context(), "POST", "http://"+address+path, strings.NewReader(body))
		l.Must(err)
		request.Header.Set("Authorization", "Bearer "+l.anasSecret)
		request.Header.Set("Content-Type", "application/json")
		answer, err := http.DefaultClient.Do(request)
		if err != nil {
			return 0
		}
		l.Must(answer.Body.Close())
		return answer.StatusCode
	}
	testkit.Eventually(t, "serve to record the request", func() bool {
		return post("/v1/runs/"+l.run+"/release", `{"reason": "mine"}`) == http.StatusConflict
	})
	for path, want := range map[string]int{
		"/v1/keys":        http.StatusMethodNotAllowed, // Keys can only be listed.
		"/v1/keys/create": http.StatusNotFound,
	} {
		if status := post(path, `{"name": "eve", "role": "operator"}`); status != want {
			t.Errorf("POST %s gives %d", path, status)
		}
	}
	l.postFormsAsAna("http://"+address, "name=eve&role=operator&owner=eve", "/keys", "/keys/create", "/keys/set-owner")
	l.Expect("ana, ben, script", "select name from settlement.api_keys order by name")
	l.expectPaid("")
}

// postFormsAsAna signs in to the console, where she may see the keys, and expects each path to have no form.
func (l lonePayer) postFormsAsAna(site, form string, paths ...string) {
	jar, err := cookiejar.New(nil)
	l.Must(err)
	send := func(method, path, body string) (status int, endsAt string) {
		request, err := http.NewRequestWithContext(l.t.Context(), method, site+path, strings.NewReader(body))
		l.Must(err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		answer, err := (&http.Client{Jar: jar}).Do(request)
		l.Must(err)
		l.Must(answer.Body.Close())
		return answer.StatusCode, answer.Request.URL.Path
	}
	send("POST", "/sign-in", "key="+l.anasSecret)
	if status, page := send("GET", "/keys", ""); status != http.StatusOK || page != "/keys" {
		l.t.Fatalf("her page of keys is %s, with the status %d", page, status)
	}
	for _, path := range paths {
		status, _ := send("POST", path, form)
		if status != http.StatusNotFound && status != http.StatusMethodNotAllowed {
			l.t.Errorf("POST %s gives %d", path, status)
		}
	}
}

func TestLongOnePersonCannotWeakenAControl(t *testing.T) {
	l := newLonePayer(t)
	for _, weaker := range []string{
		"controls: off",
		"controls: {hold_above: {EUR: 9000}, daily_total: {EUR: 9000}}",
		"controls: {payers: {A: off}}",
		"four_eyes: {enabled: false}",
	} {
		migrate := []string{"migrate", "--config", l.ana.file("weaker.yaml", weaker), "--confirm", "--reason", "mine"}
		request := l.ask(l.ana, migrate...)
		l.ask(l.anaAgain, migrate...)
		l.anaAgain.expect(1, "another person", "approvals", "approve", request)
		l.nobody.expect(1, "SETTLEBATCH_API_KEY", migrate...)
	}
	l.ask(l.ana, "runs", "release", l.run, "--reason", "mine")
	l.ana.expect(0, "", "runs", "cancel", l.run, "--reason", "to send it again")
	l.send(l.ana, "AGAIN,2000.00,Invoice 1")
	l.expectPaid("")
}

func TestLongOnePersonCannotCancelAndSubmitAgain(t *testing.T) {
	l := newLonePayer(t)
	l.ana.expect(0, "", "runs", "cancel", l.run, "--reason", "to send it again")
	l.send(l.ana, "BIG,2000.00,Invoice 1")
	again := l.send(l.anaAgain, "AGAIN,2000.00,Invoice 1")
	l.expectPaid("")

	// In parts, only what the day's limit allows is paid.
	l.ana.expect(0, "", "runs", "cancel", again, "--reason", "to split it")
	l.send(l.ana, "PART1,1000.00,Invoice 1a", "PART2,1000.00,Invoice 1b")
	l.ana.expect(0, "", "orders", "cancel", "A", "PART2", "--reason", "to send it again")
	l.send(l.ana, "PART3,1000.00,Invoice 1b")
	l.expectPaid("PART1")

	// A duplicate stays one, however often it is cancelled.
	l.ana.expect(0, "", "orders", "cancel", "A", "PART3", "--reason", "to make room")
	l.send(l.ana, "SMALL,10.00,Invoice 3")
	for _, id := range []string{"COPY1", "COPY2"} {
		l.ana.expect(0, "", "runs", "cancel", l.send(l.ana, id+",10.00,Invoice 3"), "--reason", "to send it again")
	}
	l.send(l.ana, "COPY3,10.00,invoice 3")
	l.expectPaid("PART1, SMALL")
}
