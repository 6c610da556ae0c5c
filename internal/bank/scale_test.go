package bank_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

// largeFile is a table in which every line is about batch A-1. In a row, "#" stands for the line's number.
type largeFile struct{ name, header, row string }

const (
	largeReport    = "batch_id,order_id,status,reason"
	largeStatement = "date,batch_id,order_id,amount,type,bank_ref"
)

var largeFiles = []largeFile{
	{"a status for each order", largeReport, "A-1,o#,ACSC,"},
	{"the batch's status, repeated", largeReport, "A-1,,RJCT,reason #"},
	{"statuses of unknown orders", largeReport, "A-1,other#,RJCT,AC01"},
	{"a debit for each order", largeStatement, "2026-03-02,A-1,o#,-1.00,,R#"},
	{"debits by id alone", largeStatement, "2026-03-02,,o#,-1.00,,"},
	{"debits of one order", largeStatement, "2026-03-02,A-1,o0,-1.00,,R#"},
	{"debits of the wrong amount", largeStatement, "2026-03-02,A-1,o#,-1.50,,R#"},
	{"lump sums of the wrong amount", largeStatement, "2026-03-02,A-1,,-#.01,,R#"},
	{"returns that name only the batch", largeStatement, "2026-03-02,A-1,,#.01,return,R#"},
}

func (l largeFile) with(lines int) string {
	rows := []string{l.header}
	for i := range lines {
		rows = append(rows, strings.ReplaceAll(l.row, "#", fmt.Sprint(i)))
	}
	return strings.Join(rows, "\n")
}

// BenchmarkReadingAFileAboutOneBatch shows that the time grows with the lines. The batch has as many orders as the
// file has lines. Run it with -benchtime=1x.
func BenchmarkReadingAFileAboutOneBatch(b *testing.B) {
	for _, file := range largeFiles {
		for _, lines := range []int{5000, 50_000} {
			b.Run(fmt.Sprintf("%s/%d", file.name, lines), func(b *testing.B) {
				content := file.with(lines)
				for b.Loop() {
					b.StopTimer()
					f := bookWithOneBatch(b, lines)
					b.StartTimer()
					f.ReadFromBank(content)
				}
			})
		}
	}
}

func bookWithOneBatch(b *testing.B, size int) *booktest.Fixture {
	f := booktest.New(b, withoutKafka, func(s *book.Settings) { s.MaxBatchOrders, s.MaxBatchBytes = size, 50<<20 })
	orders := make([]settlement.Order, size)
	for i := range orders {
		orders[i] = booktest.Order("A", fmt.Sprint("o", i), 100)
	}
	for some := range slices.Chunk(orders, 5000) {
		f.Submit(some...)
	}
	f.CloseAndDeliver()
	f.Expect(fmt.Sprint(size), "select order_count from settlement.batches")
	return f
}
