package table

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func hasName(cells []string) bool { return slices.Contains(cells, "name") }

func save(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// read gives the header and the records below it, or the first error.
func read(path string, o Options) (got string, err error) {
	in, err := OpenInput(path, o)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	table, err := in.Table(hasName)
	if err != nil {
		return "", err
	}
	for record, err := range table.Records() {
		if err != nil {
			return "", err
		}
		if record.Number >= table.Header.Number {
			got += fmt.Sprintf("%d%q", record.Number, record.Cells)
		}
	}
	return got, nil
}

func TestRecordsAreNumberedAsInASpreadsheet(t *testing.T) {
	const content = "Title, with a comma\n\nname;n\n\"two\nlines\";1\n\n;\né;2"
	const want = `3["name" "n"]4["two\nlines" "1"]7["é" "2"]`
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		if got, err := read(save(t, strings.ReplaceAll(content, "\n", ending)), Options{}); got != want {
			t.Errorf("with %q got %s, %v", ending, got, err)
		}
	}
}

func TestTextFormulaGivesItsTextBareOrInQuotes(t *testing.T) {
	const row = `="007";"=""008""";"a;=""b""";=1`
	// So many rows put an = at the end of some buffer.
	const rows = 5000
	got, err := read(save(t, "name;a;b;c\n"+strings.Repeat(row+"\n", rows)), Options{})
	if found := strings.Count(got, `["007" "008" "a;=\"b\"" "=1"]`); err != nil || found != rows {
		t.Errorf("%d rows are right in %.100s, %v", found, got, err)
	}
}

func TestEncodingComesFromTheMarkOrTheOption(t *testing.T) {
	for content, o := range map[string]Options{
		"\uFEFFname\né": {Encoding: "windows-1252"},
		"name\n\xe9":    {Encoding: "latin1"},
		"\xff\xfen\x00a\x00m\x00e\x00\n\x00\xe9\x00": {},
		"\x00n\x00a\x00m\x00e\x00\n\x00\xe9":         {Encoding: "utf-16be"},
	} {
		if got, err := read(save(t, content), o); got != `1["name"]2["é"]` {
			t.Errorf("%q gives %s, %v", content, got, err)
		}
	}
}

func TestUnreadableFileIsRefusedWithThePlaceAndCause(t *testing.T) {
	for _, c := range []struct{ content, encoding, want string }{
		{"", "", "t.csv is empty"},
		{"\n\n", "", "t.csv has no text"},
		{"name,n\n\na,\xa35\n", "", "t.csv, row 3: column 2 is not UTF-8 text; pass --encoding"},
		{"n\x00a\x00m\x00e\x00", "", "t.csv, row 1: column 1 is not UTF-8 text; pass --encoding"},
		{"name\n\xa3\n", "utf-8", "t.csv, row 2: column 1 is not utf-8 text; pass another --encoding"},
		{"name\n\"a\nb\"\n5\" pipe\n", "", "t.csv, row 3: has a stray or unclosed quote"},
		{"name\n\"" + strings.Repeat("a\n", MaxRowBytes), "", "t.csv, row 2: is longer than the limit of 1024 KiB"},
		{strings.Repeat("a", 2*MaxRowBytes), "", "t.csv, row 1: is longer than the limit"},
		{"name\n" + strings.Repeat("a", MaxCellBytes+1), "",
			"t.csv, row 2: column 1 is longer than the limit of 64 KiB"},
		{"name,n\n" + strings.Repeat(",", MaxColumns), "", "t.csv, row 2: has 1025 columns; the limit is 1024"},
		{strings.Repeat("title\n", MaxTitleRows+1) + "name\n", "", "t.csv: found no header in the first 101 rows"},
		{"PK\x03\x04", "", "t.csv is a damaged workbook"},
		{"%PDF-1.7", "", "t.csv is a PDF"},
	} {
		_, err := read(save(t, c.content), Options{Encoding: c.encoding})
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.30q gives %v, want %s", c.content, err, c.want)
		}
	}
}

func TestOversizedFileIsRefusedUnread(t *testing.T) {
	path := save(t, "name\n")
	if err := os.Truncate(path, MaxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	_, err := read(path, Options{})
	if err == nil || !strings.Contains(err.Error(), "larger than the limit of 1024 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestFileThatChangesBetweenPassesIsRefused(t *testing.T) {
	path := save(t, "name\na\n")
	in, err := OpenInput(path, Options{})
	if err != nil {
		t.Fatal(err)
	}
	table, err := in.Table(hasName)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("name\na\nb\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var last error
	for _, err := range table.Records() {
		last = err
	}
	if err := errors.Join(last, in.Close()); err == nil || !strings.HasPrefix(err.Error(), "t.csv changed") {
		t.Errorf("got %v", err)
	}
}

func TestPipeIsReadLikeAFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs /dev/fd")
	}
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	_, err = w.WriteString("name;n\na;1\n")
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	got, err := read(fmt.Sprintf("/dev/fd/%d", r.Fd()), Options{})
	if err := errors.Join(err, r.Close()); err != nil || got != `1["name" "n"]2["a" "1"]` {
		t.Errorf("got %s, %v", got, err)
	}
}
