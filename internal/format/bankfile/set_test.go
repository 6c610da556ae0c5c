package bankfile_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"example.com/settlebatch/internal/format/bankfile"
	"example.com/settlebatch/internal/format/table"
)

// members gives each file's content by its path.
type members map[string]string

func (m members) zipped(t *testing.T) string {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range m {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(member, content); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

// save writes the files into a new folder, and gives the path of "day" in it.
func (m members) save(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range m {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(folder, "day")
}

// readBothWays reads the files as a ZIP archive and as a folder, each called "day".
func (m members) readBothWays(t *testing.T, o bankfile.Options, check func(*testing.T, []bankfile.File, error)) {
	inFolder := members{}
	for name, content := range m {
		inFolder["day/"+name] = content
	}
	for way, saved := range map[string]members{"ZIP": {"day": m.zipped(t)}, "folder": inFolder} {
		t.Run(way, func(t *testing.T) {
			files, err := bankfile.ReadPath(bankfile.Statement, saved.save(t), table.Options{}, o)
			check(t, files, err)
		})
	}
}

func (m members) expectRefusal(t *testing.T, want ...string) {
	m.readBothWays(t, bankfile.Options{}, func(t *testing.T, files []bankfile.File, err error) {
		for _, text := range want {
			if err == nil || files != nil || !strings.Contains(err.Error(), text) {
				t.Errorf("got %d files and %v, want the error %s", len(files), err, text)
			}
		}
	})
}

func TestSetGivesFilesOfBothKindsByNameAndNoClutter(t *testing.T) {
	day := members{
		"4.zip":            members{"inner.xml": pain002}.zipped(t),
		"3/export.csv":     "Text;Wert\nP3;-4,00",
		"2.csv":            "batch_id,order_id,status\nA-1,P4,paid",
		"1.xml":            camt052,
		".DS_Store":        "\x00\x01",
		"__MACOSX/._1.xml": "\x00\x05",
		"3/Thumbs.db":      "\xd0\xcf",
		"~$export.xlsx":    "lock",
	}
	day.readBothWays(t, mapped("EUR", "amount=Wert"), func(t *testing.T, files []bankfile.File, err error) {
		if err != nil {
			t.Fatal(err)
		}
		expect(t, files, camt052Says+"; A-1 P4 ACSC; EUR -4.00 P3; "+pain002Says)
		var names []string
		for _, file := range files {
			names = append(names, file.Name)
		}
		if !slices.Equal(names, []string{"day/1.xml", "day/2.csv", "day/3/export.csv", "day/4.zip/inner.xml"}) {
			t.Errorf("got the names %q", names)
		}
	})
}

func TestWorkbookIsATableAndNotASet(t *testing.T) {
	workbook := excelize.NewFile()
	for cell, value := range map[string]any{"A1": "Text", "B1": "Betrag (EUR)", "A2": "P1", "B2": -1250} {
		if err := workbook.SetCellValue("Sheet1", cell, value); err != nil {
			t.Fatal(err)
		}
	}
	saved, err := workbook.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{saved.String(), members{"a.xlsx": saved.String()}.zipped(t)} {
		expect(t, read(t, bankfile.Statement, file, bankfile.Options{}), "EUR -1250.00 P1")
	}
}

func TestOneUnreadableMemberRefusesTheWholeSet(t *testing.T) {
	for name, content := range (members{
		"cut.xml":   camt052[:300],
		"copy.pdf":  "%PDF-1.7",
		"empty.csv": "",
		"notes.txt": "Dear customer",
		"cut.zip":   members{"a.xml": camt052}.zipped(t)[:100],
	}) {
		t.Run(name, func(t *testing.T) {
			members{"a.xml": camt052, name: content}.expectRefusal(t, name, "Nothing of day was stored")
		})
	}
}

func TestMemberThatFailsItsChecksumIsRefused(t *testing.T) {
	damaged := strings.Replace(members{"a.xml": camt052}.zipped(t), "12.50", "13.50", 1)
	expectRefusal(t, bankfile.Statement, damaged, bankfile.Options{}, "file/a.xml: zip: checksum error")
}

func TestSetWithOnlyClutterIsRefused(t *testing.T) {
	members{".DS_Store": "x"}.expectRefusal(t, "day has no file in it")
}

func TestSetWithTooManyFilesIsRefused(t *testing.T) {
	many := members{}
	for i := range bankfile.MaxMembers + 1 {
		many[fmt.Sprint(i, ".xml")] = pain002
	}
	many.expectRefusal(t, "more than the limit of 1000 files")
}

func TestSetThatIsNestedTooDeeplyIsRefused(t *testing.T) {
	nested := pain002
	for range bankfile.MaxArchiveDepth + 1 {
		nested = members{"in": nested}.zipped(t)
	}
	expectRefusal(t, bankfile.StatusReport, nested, bankfile.Options{}, "nested deeper than the limit of 2")

	deep := members{strings.Repeat("day/", bankfile.MaxFolderDepth+1) + "a.xml": pain002}.save(t)
	_, err := bankfile.ReadPath(bankfile.StatusReport, deep, table.Options{}, bankfile.Options{})
	if err == nil || !strings.Contains(err.Error(), "nested deeper than the limit of 8") {
		t.Errorf("got %v", err)
	}
}

func TestMemberIsRefusedByItsHeaderBeforeItIsUnpacked(t *testing.T) {
	for want, header := range map[string]zip.FileHeader{
		"more than the limit of 512 MiB": {Name: "a.xml", UncompressedSize64: bankfile.MaxSetBytes + 1},
		"file/a.xml: it has a password":  {Name: "a.xml", Flags: 0x1},
	} {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		if _, err := archive.CreateRaw(&header); err != nil {
			t.Fatal(err)
		}
		if err := archive.Close(); err != nil {
			t.Fatal(err)
		}
		expectRefusal(t, bankfile.Statement, packed.String(), bankfile.Options{}, want)
	}
}

func TestTableOfEitherKindIsRefusedForItsOwnFault(t *testing.T) {
	_, err := bankfile.ReadEither(input(t, "batch_id,order_id,status\nA-1,P1,processed\n"), bankfile.Options{})
	if err == nil || !strings.HasPrefix(err.Error(), `file, row 2: status "processed"`) {
		t.Fatalf("got %v", err)
	}
}
