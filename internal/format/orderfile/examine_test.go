package orderfile_test

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/filetest"
	"example.com/settlebatch/internal/format/orderfile"
)

// whatIsAsked writes all that Examine found in one line.
func whatIsAsked(e orderfile.Examined) string {
	switch {
	case e.Question != nil:
		asked := string(e.Question.Topic)
		for _, choice := range e.Question.Choices[:min(len(e.Question.Choices), 2)] {
			asked += fmt.Sprintf(" %s%q", choice.Value, choice.Shows)
		}
		for _, sample := range e.Question.Samples {
			asked += fmt.Sprint(" ", sample)
		}
		return asked
	case e.Fault != nil:
		return e.Fault.Error()
	case e.File == nil:
		return fmt.Sprint("missing ", e.Outline.Missing, " among ", e.Outline.Columns)
	}
	return fmt.Sprint("read, but for ", e.Outline.Unread())
}

func TestExamineOffersTheChoicesWhereOpenWouldNameAFlag(t *testing.T) {
	twoSheets := filetest.Workbook{Sheet: filetest.Sheet("id|payee|amount\nA|Ann|1")}.Parts()
	twoSheets["xl/workbook.xml"] = `<workbook><sheets>
		<sheet name="May" r:id="1"/><sheet name="June" r:id="4"/></sheets></workbook>`
	twoSheets["xl/_rels/workbook.xml.rels"] = `<Relationships>
		<Relationship Id="1" Type="worksheet" Target="sheet.xml"/>
		<Relationship Id="4" Type="worksheet" Target="june.xml"/></Relationships>`
	twoSheets["xl/june.xml"] = "<worksheet>" + filetest.Sheet("Who|Sum\nBob|2") + "</worksheet>"

	for _, c := range []struct {
		name, content string
		columns       map[string]string
		want          string
	}{
		{"a clear file", "id,payee,amount,IBAN\nA,Ann,1.50,X", nil, "read, but for [IBAN]"},
		{"amounts", "id;payee;amount\nA;Ann;7\nB;Bob;1.234\nC;Cy;1.234\nD;Di;2.500", nil,
			"decimal .[] ,[] {3 1.234 [1.234 1234]} {5 2.500 [2.500 2500]}"},
		{"dates", "id,payee,amount,settle_on\nA,Ann,1,01/02/2031", nil,
			"date_order dmy[] mdy[] {2 01/02/2031 [2031-02-01 2031-01-02]}"},
		{"an encoding", "id,payee,amount\nA,Ib\xe1\xf1ez,1", nil,
			`encoding windows-1252["Ibáñez"] windows-1250["Ibáńez"]`},
		{"an encoding, before a column that is missing", "payee,amount\nIb\xe1\xf1ez,1", nil,
			`encoding windows-1252["Ibáñez"] windows-1250["Ibáńez"]`},
		{"a rare delimiter", "id~payee~amount\nA~Ann, Ltd~1", nil,
			`delimiter ~["id │ payee │ amount" "A │ Ann, Ltd │ 1"]`},
		{"a sheet with other headings", filetest.Zip(t, zip.Store, twoSheets), nil,
			`sheet May["id │ payee │ amount" "A │ Ann │ 1"] June["Who │ Sum" "Bob │ 2"]`},
		{"unknown headings", "Printed 10:30:00\nNo;Who;Sum\n;Ann;1\n2;Bob;2", nil,
			"missing [id payee amount] among [{No 2} {Who Ann} {Sum 1}]"},
		{"two columns for a field", "id,payee,supplier,amount\nA,Ann,Bob,1", nil,
			"missing [] among [{id A} {payee Ann} {supplier Bob} {amount 1}]"},
		{"no headings", "A,Ann,1.50\nB,Bob,2.50", map[string]string{"id": "A", "payee": "Ann", "amount": "1.50"},
			`list, row 1: the amounts have the heading "1.50", so this row may be a payment`},
		{"a zero byte", "id,payee,amount\nA,An\x00n,10", nil, "list, row 2: column 2 is not UTF-8 text, and no common"},
		{"no table", "%PDF-1.7", nil, "list is a PDF"},
	} {
		options := orderfile.Options{Payer: "P", Currency: "EUR", Map: c.columns}
		if got := whatIsAsked(orderfile.Examine("list", []byte(c.content), options)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}
