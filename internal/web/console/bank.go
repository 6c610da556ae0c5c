package console

import (
	"net/http"
	"strconv"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/format/tally"
	"example.com/settlebatch/internal/ops"
)

var bankRoutes = []route{
	{"GET /bank", keys.Inspect, visit.bankFiles},
	{"POST /bank", keys.Operate, visit.uploadBankFiles},
	{"GET /bank/uploads/{id}", keys.Operate, visit.previewBankFiles},
	{"POST /bank/uploads/{id}", keys.Operate, visit.readBankFiles},
	{"GET /bank/readings/{id}", keys.Inspect, visit.bankReading},
	{"GET /bank/files/{id}", keys.Inspect, visit.bankFile},
}

// bankResultWords has the name of each result, and what it means.
var bankResultWords = map[bank.EntryResult]bankResult{
	bank.Matched:   {mark{"✓", "good"}, "matched", "about an order or a batch of ours"},
	bank.Repeat:    {mark{"=", "wait"}, "repeat", "another file has shown it, so it counts once"},
	bank.NotOurs:   {mark{"–", "wait"}, "not ours", "other traffic on the account, such as fees"},
	bank.Broken:    {mark{"!", "bad"}, "break", "doesn’t agree with the book"},
	bank.NotBooked: {mark{"○", "wait"}, "not booked", "pending, or only for information"},
}

type bankResult struct {
	mark
	Name, Meaning string
}

// bankWords gives a page's templates the words that the bank's pages share.
type bankWords struct{}

// Result describes what became of a line.
func (bankWords) Result(result bank.EntryResult) bankResult { return bankResultWords[result] }

// Count gives "1 order" or "3 orders".
func (bankWords) Count(n int, one, many string) string { return render.Count(n, one, many) }

// bankChange is one kind of change to orders, such as "Settled: 3 orders, EUR 10.00".
type bankChange struct {
	Label, Orders string
	Totals        []tally.Total
}

// ChangeList always has the settled and the rejected orders, and the rarer changes where there are any.
func (bankWords) ChangeList(c bank.Changes) []bankChange {
	changes := []bankChange{newBankChange("Settled", c.Settled), newBankChange("Rejected", c.Rejected)}
	if len(c.Unanswered) > 0 {
		changes = append(changes, newBankChange("Outcome taken back", c.Unanswered))
	}
	if len(c.Held) > 0 {
		changes = append(changes, newBankChange("Next attempt held, since an earlier one may be paid", c.Held))
	}
	return changes
}

func newBankChange(label string, totals []tally.Total) bankChange {
	var orders int64
	for _, total := range totals {
		orders += total.Orders
	}
	return bankChange{Label: label, Orders: render.Count(orders, "order", "orders"), Totals: totals}
}

type bankFilesPage struct {
	bankWords
	ops.BankFilePage
}

func (v visit) bankFiles() error {
	found, err := v.ops.BankFilesRead(v.Context(), v.caller, v.paging())
	if err != nil {
		return err
	}
	return v.show("bank.html", "Bank files", bankFilesPage{BankFilePage: found})
}

// bankReport is what some files did, or would do.
type bankReport struct {
	bankWords
	bank.Report
	// IsTrial is true if the files have no pages yet, and their breaks no numbers.
	IsTrial bool
}

type bankReadingPage struct {
	Report bankReport
	// Open are the files' breaks that still are.
	Open ops.BreakQueue
}

// numberInPath reads the id of an address such as /breaks/7. what names the thing that it would be.
func (v visit) numberInPath(what string) (int64, error) {
	id, err := strconv.ParseInt(v.PathValue("id"), 10, 64)
	if err != nil {
		return 0, &message{status: http.StatusNotFound, title: "Not found", text: "There is no such " + what + "."}
	}
	return id, nil
}

func (v visit) bankReading() error {
	id, err := v.numberInPath("reading")
	if err != nil {
		return err
	}
	report, err := v.ops.BankReport(v.Context(), v.caller, id)
	if err != nil {
		return err
	}
	open, err := v.ops.BreakQueue(v.Context(), v.caller, ops.BreakQueueFilter{ReadingID: id}, ops.Paging{Limit: 1})
	if err != nil {
		return err
	}
	return v.show("bank-reading.html", "What matched", bankReadingPage{Report: bankReport{Report: report}, Open: open})
}

type bankFilePage struct {
	bankWords
	ops.BankLinePage
	// Only is empty unless the page shows the lines with that result alone.
	Only bank.EntryResult
}

func (v visit) bankFile() error {
	id, err := v.numberInPath("file")
	if err != nil {
		return err
	}
	only := bank.EntryResult(v.FormValue("result"))
	found, err := v.ops.BankFileLines(v.Context(), v.caller, id, only, v.paging())
	if err != nil {
		return err
	}
	return v.show("bank-file.html", "A file of the bank’s", bankFilePage{BankLinePage: found, Only: only})
}
