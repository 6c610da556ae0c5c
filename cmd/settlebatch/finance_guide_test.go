package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestFinanceGuideRunsAsWritten(t *testing.T) {
	sh, f := newBookShell(t)
	f.AtNoon()
	var month string
	f.Must(f.Pool.QueryRow(t.Context(), `
		select to_char(now() at time zone timezone, 'YYYY-MM') from settlement.schedules`).Scan(&month))
	text, err := os.ReadFile("../../docs/finance.md")
	f.Must(err)
	guide := strings.ReplaceAll(string(text), "--month 2026-12", "--month "+month)

	reader := newGuideReader(sh, "../../examples/finance-day")
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllStringSubmatch(guide, -1) {
		for line := range strings.SplitSeq(block[1], "\n") {
			reader.run(line)
			if strings.HasPrefix(line, "settlebatch close") {
				f.MarkDelivered("ACME-1") // as the consumer in `dev` does
			}
		}
	}
	t.Log(reader.printed)
	for _, start := range []string{"Stored 5 .*\n.*\n.*", "Released 4 .*", "settlebatch: can't .*", "PAYER .*\n.*"} {
		shown := regexp.MustCompile("(?m)^" + start).FindString(guide)
		if shown == "" || !strings.Contains(reader.printed, reader.withRealIDs(shown)) {
			t.Errorf("no command printed %q, which is\n%s", start, shown)
		}
	}
	f.Expect("P1 SETTLED, P2 REJECTED, P2 PENDING, P3 SETTLED, P4 CANCELLED, P5 HELD",
		"select id, status from settlement.orders order by id, attempt")
	lastAnswer := reader.answers[reader.withRealIDs("settlebatch audit --month "+month+" --subject R7GR81X1XM8")]
	for _, want := range []string{"orders.import", "checked against the invoices", "the freight is as quoted"} {
		if !strings.Contains(lastAnswer, want) {
			t.Errorf("the run's audit record lacks %q:\n%s", want, lastAnswer)
		}
	}

	export, err := excelize.OpenFile(filepath.Join(reader.dir, "orders.xlsx"))
	f.Must(err)
	defer func() { f.Must(export.Close()) }()
	rows, err := export.GetRows("orders")
	f.Must(err)
	got := columnsOf(rows, "id", "attempt", "run", "outcome", "received", "settled", "rejected", "cancelled", "closing")
	want := reader.withRealIDs(`
		P1 1 R7GR81X1XM8 SETTLED 1,250.00 1,250.00 - - -
		P2 1 R7GR81X1XM8 REJECTED 310.45 - 310.45 - -
		P2 2 R7GR81X1XM8 PENDING 310.45 - - - 310.45
		P3 1 R7GR81X1XM8 SETTLED 4,800.00 4,800.00 - - -
		P4 1 R7GR81X1XM8 CANCELLED 99.90 - - 99.90 -
		P5 1 R7GR81X1XM8 HELD 720.00 - - - 720.00`)
	if got != strings.TrimSpace(strings.ReplaceAll(want, "\t", "")) {
		t.Errorf("the export has\n%s", got)
	}
}

// columnsOf gives a line for each row below the header, with the cells of the named columns. An empty
// one is a dash.
func columnsOf(rows [][]string, names ...string) string {
	var lines []string
	for _, row := range rows[1:] {
		var cells []string
		for _, name := range names {
			cells = append(cells, cmp.Or(row[slices.Index(rows[0], name)], "-"))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// guideReader types a guide's lines into a shell, in a copy of its example's folder.
type guideReader struct {
	sh  *shell
	dir string
	// printed is the whole session, and answers has what each line printed.
	printed string
	answers map[string]string
}

func newGuideReader(sh *shell, example string) *guideReader {
	dir := sh.t.TempDir()
	self, err := os.Executable()
	err = errors.Join(err, os.CopyFS(dir, os.DirFS(example)), os.Symlink(self, filepath.Join(dir, "settlebatch")))
	if err != nil {
		sh.t.Fatal(err)
	}
	return &guideReader{sh: sh.with("PATH=" + dir + ":" + os.Getenv("PATH")), dir: dir, answers: map[string]string{}}
}

var (
	runID      = regexp.MustCompile(`\bR[0-9A-Z]{10}\b`)
	requestID  = regexp.MustCompile(`\bap-[0-9a-f]{12}\b`)
	assignment = regexp.MustCompile(`^(?:export )?(\w+)=(\$\w+|\$\(.*\))$`)
	exitNote   = regexp.MustCompile(`# exits (\d)$`)
)

// withRealIDs puts the first run and the first request that the reader was shown in place of the guide's.
func (g *guideReader) withRealIDs(text string) string {
	for _, id := range []*regexp.Regexp{runID, requestID} {
		text = id.ReplaceAllLiteralString(text, id.FindString(g.printed))
	}
	return text
}

// run expects the exit status that the line's comment gives, or else 0. An assignment lasts for the later lines.
func (g *guideReader) run(line string) {
	line = g.withRealIDs(line)
	script, variable := line, ""
	if parts := assignment.FindStringSubmatch(line); parts != nil {
		variable = parts[1]
		script = fmt.Sprintf(`%s && printf %%s "$%s"`, line, variable)
	}
	var out, errs strings.Builder
	cmd := exec.CommandContext(g.sh.t.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = g.dir, g.sh.env, &out, &errs
	err := cmd.Run()
	if variable != "" {
		g.sh = g.sh.with(variable + "=" + out.String())
		out.Reset()
	}
	g.answers[line] = out.String()
	g.printed += "\n$ " + line + "\n" + out.String() + errs.String()

	want := "0"
	if note := exitNote.FindStringSubmatch(line); note != nil {
		want = note[1]
	}
	if fmt.Sprint(cmd.ProcessState.ExitCode()) != want {
		g.sh.t.Fatalf("%s\nended with %v", g.printed, err)
	}
}
