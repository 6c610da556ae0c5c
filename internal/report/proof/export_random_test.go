package proof_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/internal/upkeep/retention"
	"example.com/settlebatch/settlement"
	"example.com/settlebatch/settlement/book"
)

var exportSeeds = flag.Uint64("export-seeds", 1, "how many random histories to export")

// stepForExport adds to step the histories that matter to an export, and makes more orders come to an end.
func (d days) stepForExport(random *rand.Rand, orders *[]settlement.Order) {
	id := fmt.Sprint(len(*orders))
	kind := random.IntN(12)
	if len(*orders) == 0 || kind > 5 {
		d.step(random, orders)
		return
	}
	o := pick(random, *orders...)
	switch kind {
	case 0:
		// With fewer digits, a statement's 297.217 could also mean 297217.
		held := booktest.Order(o.Payer, id, 1e6+random.Int64N(1e6))
		held.Amount.Currency = "KWD"
		_, err := d.Book.TrySubmit(d.t.Context(), book.Origin{Hold: true}, held)
		d.Must(err)
		*orders = append(*orders, held)
	case 1:
		old := booktest.Order(o.Payer, id, 1+random.Int64N(1e6))
		d.SubmitAsOfOld(old, "ISK", pick(random, 0, 2))
		old.Amount.Currency = "ISK"
		*orders = append(*orders, old)
	case 2:
		_, err := d.Book.Replace(d.t.Context(), book.Replacement{
			Payer: o.Payer, ID: o.ID, Actor: "tester", Reason: "test",
			Correction: book.Correction{NewID: fmt.Sprint("corrected-", random.Int())},
		})
		_, isRefused := errors.AsType[*book.RefusedError](err)
		if _, isTooFine := errors.AsType[*settlement.FieldError](err); !isRefused && !isTooFine {
			d.Must(err)
		}
	case 3:
		d.CloseAndDeliver()
		d.bankReports(d.batchOf(o), "", pick(random, "ACSC", "ACSC", "RJCT"))
	case 4:
		d.bankBooks(o, "debit", random.Int())
	case 5:
		dated := booktest.Order(o.Payer, id, 1+random.Int64N(1e6))
		dated.SettleOn = d.dateOf(-1 - random.IntN(2))
		d.Submit(dated)
		*orders = append(*orders, dated)
	}
}

// standings gives each attempt's status and batch, as the public view has them now.
func (d days) standings() map[string]string {
	all := map[string]string{}
	const query = `
		select coalesce(string_agg(concat(payer, '/', id, '/', attempt, '=', status, ' ', batch_id), ';'), '')
		from settlement.orders`
	for pair := range strings.SplitSeq(d.Text(query), ";") {
		key, standing, _ := strings.Cut(pair, "=")
		all[key] = standing
	}
	return all
}

// pastDay is what was seen at the end of a day, before all that came later.
type pastDay struct {
	lines     []proof.ReportLine
	figures   []proof.ReportFigures
	standings map[string]string
}

func TestExportAndListsOfRandomDaysAddUpToTheirProofs(t *testing.T) {
	const dayCount, stepsPerDay = 3, 25
	for seed := range *exportSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			d, random := newDays(t), rand.New(rand.NewPCG(seed, 14))
			var orders []settlement.Order
			var seen []pastDay
			for day := range dayCount {
				if day > 0 {
					d.PassDay()
				}
				for range stepsPerDay {
					d.stepForExport(random, &orders)
				}
				today := d.report(0)
				seen = append(seen, pastDay{lines: today.Lines, figures: today.Figures, standings: d.standings()})
			}
			check := func(first, last int) {
				from, to := d.dateOf(dayCount-1-first), d.dateOf(dayCount-1-last)
				d.expectRangeIsItsDays(from, to, seen[first:last+1])
				d.expectFiguresAreTheirOrders(random, d.rangeOf(from, to), seen[first:last+1])
			}
			for first := range dayCount {
				for last := first; last < dayCount; last++ {
					check(first, last)
				}
			}
			_, err := retention.Policy{ArchiveDir: t.TempDir(), Actor: "test"}.Prune(t.Context(), d.Pool)
			d.Must(err)
			check(0, 1)
			check(1, dayCount-1)
		})
	}
}

// columnSums adds up amounts by payer, currency and column, with none of the proof's own code.
type columnSums map[string]*big.Rat

func (s columnSums) add(payer, currency, column, amount string) {
	value, _ := new(big.Rat).SetString(cmp.Or(amount, "0"))
	key := payer + " " + currency + " " + column
	if s[key] != nil {
		value.Add(value, s[key])
	}
	s[key] = value
	if value.Sign() == 0 {
		delete(s, key)
	}
}

func (s columnSums) addLines(lines []proof.ReportLine, withOpening, withClosing bool) {
	for _, l := range lines {
		s.add(l.Payer, l.Currency, "received", l.Received)
		s.add(l.Payer, l.Currency, "settled", l.Settled)
		s.add(l.Payer, l.Currency, "rejected", l.Rejected)
		s.add(l.Payer, l.Currency, "cancelled", l.Cancelled)
		if withOpening {
			s.add(l.Payer, l.Currency, "opening", l.Opening)
		}
		if withClosing {
			s.add(l.Payer, l.Currency, "closing", l.Closing)
		}
	}
}

func (d days) expectRangeIsItsDays(from, to string, seen []pastDay) {
	d.t.Helper()
	ofDays, ofRange, ofRows := columnSums{}, columnSums{}, columnSums{}
	for i, day := range seen {
		ofDays.addLines(day.lines, i == 0, i == len(seen)-1)
	}
	r := d.rangeOf(from, to)
	ofRange.addLines(r.Lines, true, true)
	d.expectText(ofRange, fmt.Sprint(ofDays))
	d.expectText(fmt.Sprint(r.Balanced, r.Final), fmt.Sprint(true, to != d.dateOf(0)))

	for _, row := range d.exportOf(from, to) {
		for _, column := range []string{"opening", "received", "settled", "rejected", "cancelled", "closing"} {
			ofRows.add(row["payer"], row["currency"], column, row[column])
		}
		key := row["payer"] + "/" + row["id"] + "/" + row["attempt"]
		d.expectText(key+" "+row["outcome"]+" "+row["batch_id"], key+" "+seen[len(seen)-1].standings[key])
	}
	d.expectText(ofRows, fmt.Sprint(ofDays))
}
