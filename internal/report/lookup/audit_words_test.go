package lookup_test

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/settlebatch/internal/report/auditwords"
	"example.com/settlebatch/settlement/book"
)

var (
	// actionLiteral is noun.verb between the quotes of Go or of SQL.
	actionLiteral = regexp.MustCompile(`["']([a-z_]+\.[a-z_]+)["']`)
	// actionConstant names an action that another file may record.
	actionConstant = regexp.MustCompile(`(Action|Pass) += "`)
)

// recordedActions reads the source. In a file that writes to the audit record, each text of the form noun.verb counts.
func recordedActions(t *testing.T) map[string]string {
	fileOf := map[string]string{}
	source := os.DirFS("../../..")
	err := fs.WalkDir(source, ".", func(path string, file fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if file.IsDir() && slices.Contains([]string{".git", "testdata", "dev", "bench"}, file.Name()) {
			return fs.SkipDir
		}
		isGo := strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go")
		if !isGo && !strings.HasSuffix(path, ".sql") {
			return nil
		}
		content, err := fs.ReadFile(source, path)
		for _, action := range actionsIn(string(content)) {
			fileOf[action] = path
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	// The book joins the two words of these as it runs.
	for _, verb := range []book.Action{book.Cancel, book.Hold, book.Release, book.Requeue} {
		fileOf["order."+string(verb)], fileOf["orders."+string(verb)] = "settlement/book", "settlement/book"
	}
	return fileOf
}

func actionsIn(source string) (actions []string) {
	signs := []string{".audit(", "store.AuditEntry{", "insert into settlement.audit ("}
	records := slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(source, sign) })
	for line := range strings.Lines(source) {
		// An action that the book joins, as in: Close Action = "close".
		if _, verb, isVerb := strings.Cut(line, ` Action = "`); isVerb && strings.HasPrefix(source, "package book\n") {
			actions = append(actions, "order."+strings.TrimRight(verb, "\"\n"))
		}
		isConstant := strings.Contains(line, `= "`) && actionConstant.MatchString(line)
		if strings.HasPrefix(strings.TrimSpace(line), "//") || !records && !isConstant {
			continue
		}
		for _, match := range actionLiteral.FindAllStringSubmatch(line, -1) {
			if !strings.HasPrefix(match[1], "kafka.") { // That is a setting.
				actions = append(actions, match[1])
			}
		}
	}
	return actions
}

func TestEveryActionHasWords(t *testing.T) {
	t.Parallel()
	recorded := recordedActions(t)
	var inWords []string
	for _, kind := range auditwords.Kinds {
		inWords = append(inWords, kind.Actions()...)
	}
	for action, file := range recorded {
		if !slices.Contains(inWords, action) {
			t.Errorf("%s records %s; give it words in internal/report/auditwords, and an example in testdata",
				file, action)
		}
	}
	for _, action := range inWords {
		if recorded[action] == "" {
			t.Errorf("%s has words, but this test doesn't find where it is recorded", action)
		}
		if !strings.Contains(exampleEntries(t), "\n"+action+" ") {
			t.Errorf("testdata/audit-sentences.txt has no example of %s", action)
		}
	}
}

func exampleEntries(t *testing.T) string {
	content, err := os.ReadFile("testdata/audit-sentences.txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestSentenceSaysWhatWasDecided(t *testing.T) {
	t.Parallel()
	for _, example := range strings.Split(strings.TrimSpace(exampleEntries(t)), "\n\n")[1:] {
		given, want, _ := strings.Cut(example, "\n")
		fields := strings.SplitN(given, " ", 3)
		entry := auditwords.Entry{
			Actor: "key:ana", Action: fields[0], Subject: fields[1], Detail: []byte(fields[2]),
			Zone: time.FixedZone("CET", 3600),
		}
		if got := auditwords.Describe(entry).String(); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", given, got, want)
		}
		// Another release may have stored anything.
		for _, detail := range []string{`{}`, `[]`, `{"before": 1, "after": [null], "totals": [1], "payers": {}}`} {
			entry.Detail = []byte(detail)
			if got := auditwords.Describe(entry).String(); strings.Contains(got, "%!") {
				t.Errorf("%s with %s reads %q", entry.Action, detail, got)
			}
		}
	}
}
