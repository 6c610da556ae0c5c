package console

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// reworded writes a link as [text](address), and what is for an engineer as {text}.
func reworded(message string) string {
	var text strings.Builder
	for _, part := range splitCommands(message) {
		switch {
		case part.URL != "":
			text.WriteString("[" + part.Text + "](" + part.URL + ")")
		case part.ForEngineers:
			text.WriteString("{" + part.Text + "}")
		default:
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

func TestMessageIsRewordedForAReaderWithNoShell(t *testing.T) {
	for _, c := range [][2]string{
		{"Run `settlebatch breaks list`.", "Open [the Breaks page](/breaks)."},
		{"it is open; see `settlebatch breaks show 7`", "it is open; see [the break's page](/breaks/7)"},
		{"Ask. `settlebatch batches show ID` has it.", "Ask. [The batch's page](/batches) has it."},
		{"see `settlebatch report --date 2026-12-28`", "see [that day's proof](/proof?date=2026-12-28)"},
		{"see `settlebatch batches show ../keys`", "see [the batch's page](/batches)"},
		{"Run `settlebatch verify`.", "Ask a platform engineer to run {settlebatch verify}."},
		{"see `settlebatch restore check`", "see {settlebatch restore check} (for a platform engineer)"},
		{
			"run `settlebatch approvals approve a1` there",
			"ask a platform engineer to run {settlebatch approvals approve a1} there",
		},
		{
			"If it is ours, resolve the break with --order and --as rejected. If not, resolve it --as not-ours.",
			"If it is ours, resolve the break as rejected, choosing the order. If not, resolve it as not ours.",
		},
		{"Nothing was done. Min_amount: is blank", "Nothing was done. Least amount: is blank"},
	} {
		if got := reworded(c[0]); got != c[1] {
			t.Errorf("%s\n got: %s\nwant: %s", c[0], got, c[1])
		}
	}
}

func TestUsersTextInAMessageStaysAsItIs(t *testing.T) {
	for _, message := range []string{
		"ana held it: " + strconv.Quote("\" Run `settlebatch breaks list` --as settled, new_id"),
		"ana paused it: “a” Run `settlebatch breaks list` “b”.",
		"order A/new_id and order old-new_id have the column `status`",
	} {
		if got := reworded(message); got != message {
			t.Errorf("%s\nbecame %s", message, got)
		}
	}
}

// onlyAtAShell has the folders and files whose flags belong to commands that no page does the job of.
var onlyAtAShell = []string{
	"consumer/", "internal/access/rights/", "internal/delivery/byhand/", "internal/delivery/outfile/",
	"internal/upkeep/", "internal/ops/consume", "internal/ops/deliver.go", "internal/ops/doctor",
	"internal/ops/prune.go",
}

func TestEveryCommandAndFlagInAMessageHasADecision(t *testing.T) {
	command := regexp.MustCompile("`settlebatch ([^`]+)`")
	found := 0
	for path, messages := range messagesInSource(t) {
		isForAShell := slices.ContainsFunc(onlyAtAShell, func(start string) bool {
			return strings.HasPrefix(path, start)
		})
		for _, message := range messages {
			for _, named := range command.FindAllStringSubmatch(message, -1) {
				found++
				_, _, hasPage := pageForCommand(named[1])
				isEngineers := slices.ContainsFunc(engineersCommands, func(name string) bool {
					return strings.HasPrefix(named[1]+" ", name+" ")
				})
				if !hasPage && !isEngineers {
					t.Errorf("%s names %s; add it to commandPages or engineersCommands", path, named[0])
				}
			}
			// A text that starts with a flag is a piece of a command or of a sentence.
			if text := reworded(message); strings.Contains(text, "{--") && !isForAShell && message[0] != '-' {
				t.Errorf("%s names a flag; add it to flagWordings: %s", path, text)
			}
		}
	}
	if found < 100 {
		t.Errorf("only %d commands were found, so the search is broken", found)
	}
}

// messagesInSource gives the texts of the code that is below the front ends, by file.
func messagesInSource(t *testing.T) map[string][]string {
	root := os.DirFS("../../..")
	skipped := []string{".git", "bench", "cmd", "examples", "internal/dev", "internal/web"}
	mayNameOne := regexp.MustCompile("`settlebatch |--[a-z]")
	messages := map[string][]string{}
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains(skipped, path) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, path)
		if err != nil || !strings.Contains(string(source), "settlebatch ") && !strings.Contains(string(source), "--") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		ast.Inspect(file, func(node ast.Node) bool {
			text, isText := joinedText(node)
			if isText && mayNameOne.MatchString(text) {
				messages[path] = append(messages[path], text)
			}
			return !isText
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return messages
}

// joinedText gives the value of a string, or of a sum of strings. What is not written out in it becomes X.
func joinedText(node ast.Node) (text string, isText bool) {
	switch node := node.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(node.Value)
		return text, err == nil && node.Kind == token.STRING
	case *ast.BinaryExpr:
		left, leftIsText := joinedText(node.X)
		right, rightIsText := joinedText(node.Y)
		return left + right, node.Op == token.ADD && (leftIsText || rightIsText)
	default:
		return "X", false
	}
}
