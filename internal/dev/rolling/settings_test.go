//go:build crashpoints

package rolling

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/settlebatch/internal/config"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/ops"
)

func cannotWeakenAControlOrChangeAnAccount(t *testing.T, binary string) {
	s := site{Fixture: booktest.New(t), t: t, binary: binary}
	write := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		s.Must(os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	isRefused := func(words string, args ...string) {
		t.Helper()
		if out, err := s.command(args...).CombinedOutput(); err == nil || !strings.Contains(string(out), words) {
			t.Fatalf("%v: got %v, and want a refusal that says %q:\n%s", args, err, words, out)
		}
	}
	file, err := config.Load(write("strict.yaml",
		"four_eyes: {enabled: true, release_above: {EUR: 50, other: 20}}\ncontrols: {hold_above: {BRL: 1}}"))
	s.Must(err)
	service := ops.New(s.Pool, ops.Config{File: &file, Logger: s.Log})
	defer service.Close()
	_, err = service.Migrate(t.Context(), ops.ShellUser("sam", nil), ops.Migration{SkipTopics: true})
	s.Must(err)

	for _, weaker := range []string{"four_eyes: {enabled: false}", "four_eyes: {release_above: 21}"} {
		isRefused("takes two people", "migrate", "--config", write("weaker.yaml", weaker))
		isRefused("takes two people", "serve", "--listen", "127.0.0.1:0", "--config", write("weaker.yaml", weaker))
	}
	s.succeeds("migrate", "--config", write("other.yaml", "batch: {max_orders: 7}"))
	s.Expect("true 7 20.00 50.00", `
		select settings -> 'four_eyes' as four_eyes, settings -> 'max_batch_orders' as orders,
		       settings ->> 'release_above' as lowest, settlement.release_above('EUR')::text as eur
		from settlement.settings`)
	s.Submit(booktest.Order("A", "1", 101))
	s.Expect("HELD", "select status from settlement.orders")

	s.succeeds("participants", "load", write("first.csv", "code,name,account\nA,Acme,111\n"))
	s.succeeds("participants", "load", write("renamed.csv", "code,name,account\nA,Acme Ltd,111\n"))
	isRefused("takes two people", "participants", "load", write("moved.csv", "code,account\nB,222\nA,999\n"))
	isRefused("takes two people", "participants", "load", write("shared.csv", "code,account\nB,111\n"))
	s.Expect("A Acme Ltd 111", "select code, name, account from settlement.participants")
}
