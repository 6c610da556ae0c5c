//go:build deploy

package deployment_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const deployFolder = "../../../deploy"

// The tests use the ports that the files name, so none of them is parallel.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == panicCommand {
		panic("as the test asked")
	}
	if imageFolder == "" {
		fmt.Fprintln(os.Stderr, "run these tests with .ci/deploy")
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// try runs a program, and gives what it printed. An error has what it wrote to stderr.
func try(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}

// output is try for a program that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	stdout, err := try(cmd)
	must(t, err)
	return stdout
}

func run(t *testing.T, args ...string) string {
	t.Helper()
	return output(t, exec.Command(args[0], args[1:]...))
}

// background runs a server until the test ends.
func background(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	logTo(t, cmd, args[0])
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // It reports that the end of the test killed it.
}

// logTo sends a program's output to a file, whose end is shown if the test fails. It returns the file's path.
func logTo(t *testing.T, cmd *exec.Cmd, name string) string {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	cmd.Stdout, cmd.Stderr = log, log
	t.Cleanup(func() {
		must(t, log.Close())
		if t.Failed() {
			t.Logf("the end of the log of %s:\n%s", name, run(t, "tail", "-c", "2000", log.Name()))
		}
	})
	return log.Name()
}

// openFolder is a temporary folder that other users may enter.
func openFolder(t *testing.T) string {
	t.Helper()
	path, err := os.MkdirTemp("", "deploy-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(path)) })
	must(t, os.Chmod(path, 0o755))
	return path
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

// writeFile also makes the file's folder.
func writeFile(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), mode))
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

// instructions are the commands with this beginning that a file's comments tell its reader to run.
func instructions(t *testing.T, file, beginning string) (commands [][]string) {
	t.Helper()
	for line := range strings.Lines(readFile(t, deployFolder, file)) {
		comment, isComment := strings.CutPrefix(line, "#")
		if isComment && strings.HasPrefix(strings.TrimSpace(comment), beginning) {
			commands = append(commands, strings.Fields(comment))
		}
	}
	if len(commands) == 0 {
		t.Fatalf("no comment in %s starts with %q", file, beginning)
	}
	return commands
}
