package bank_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/format/bankfile"
)

// These files are made up at random, so they contradict one another as no bank's would. internal/dev/simulation has
// the same test with the files of a truthful bank.
func TestSameFilesGiveSameStatesAndBreaksInAnyOrder(t *testing.T) {
	t.Parallel()
	const seeds, arrangements, filesPerSeed = 24, 3, 6
	// Each arrangement has a book, and each seed a payer in it.
	var books []*booktest.Fixture
	for range arrangements {
		f := booktest.New(t, withoutKafka)
		for seed := range seeds {
			code := fmt.Sprint("P", seed)
			f.Submit(booktest.Order(code, "x", 100), booktest.Order(code, "y", 200), booktest.Order(code, "z", 400))
		}
		f.CloseAndDeliver()
		books = append(books, f)
	}

	for seed := range seeds {
		maker := fileMaker{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), payer: fmt.Sprint("P", seed)}
		var files []string
		for range filesPerSeed {
			files = append(files, maker.file())
		}
		var first string
		for i, f := range books {
			arranged := files
			if i > 0 {
				arranged = append([]string{files[maker.IntN(len(files))]}, files...)
				maker.Shuffle(len(arranged), func(a, b int) { arranged[a], arranged[b] = arranged[b], arranged[a] })
			}
			for _, content := range arranged {
				_, err := f.TryReading(bank.Reading{Files: []bankfile.File{f.BankFile(content)}, Payer: maker.payer})
				f.Must(err)
			}
			got := f.Text(selectStatesAndBreaks, maker.payer)
			if i == 0 {
				first = got
			} else if got != first {
				t.Errorf("seed %d: these files\n%s\n\ngive\n%s\n\nbut these\n%s\n\ngive\n%s",
					seed, strings.Join(files, "\n\n"), first, strings.Join(arranged, "\n\n"), got)
			}
		}
	}
}

const selectStatesAndBreaks = `
	select string_agg(line, e'\n' order by line) from (
		select concat_ws(' ', id, status, reason) as line from settlement.orders where payer = $1
		union all
		select concat_ws(' ', kind, batch_id, order_id, amount, summary) from settlement.breaks
		where payer = $1 and resolved_at is null) lines`

// fileMaker makes up files about a payer's first batch, which has the orders x, y and z of 1.00, 2.00 and 4.00.
type fileMaker struct {
	*rand.Rand
	payer string
}

func (m fileMaker) oneOf(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m fileMaker) file() string {
	header, row := "batch_id,order_id,status,reason", m.statusRow
	if m.IntN(5) < 3 {
		header, row = "account,date,batch_id,order_id,amount,type,bank_ref", m.entryRow
	}
	rows := []string{header}
	for range 1 + m.IntN(3) {
		rows = append(rows, row())
	}
	return strings.Join(rows, "\n")
}

func (m fileMaker) statusRow() string {
	answer := m.oneOf("ACSC,", "ACSC,", "RJCT,AC04", "RJCT,AC01", "RJCT,DU01", "ACCP,")
	return fmt.Sprintf("%s-1,%s,%s", m.payer, m.oneOf("", "x", "y", "z"), answer)
}

func (m fileMaker) entryRow() string {
	order, amount, _ := strings.Cut(m.oneOf("x 1.00", "x 1.00", "y 2.00", "y 2.50", " 7.00", " 6.00", " 1.00"), " ")
	batch := m.payer + "-1"
	if order != "" {
		batch = m.oneOf(batch, batch, "")
	}
	kind := m.oneOf("", "", "", "return", "reversal")
	if kind == "" {
		amount = "-" + amount
	}
	date, bankRef := m.oneOf("2026-03-02", "2026-03-03"), m.oneOf("R1", "R2", "")
	return strings.Join([]string{"ACCOUNT" + m.payer, date, batch, order, amount, kind, bankRef}, ",")
}
