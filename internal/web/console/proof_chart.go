package console

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/settlebatch/internal/report/proof"
	"example.com/settlebatch/settlement"
)

// A chart is drawn twice, and the stylesheet shows one: with a column for each day on a wide screen, and with a row for
// each day on a narrow one, where columns would be too thin to read or to touch. Lengths are percentages, so the bars
// stretch and the text doesn't. Floats only place the bars; every amount that is written is the proof's own.

// proofChartSeries are a day's bars.
var proofChartSeries = []proof.Figure{proof.Received, proof.Settled, proof.Rejected}

const (
	// proofChartRowPixels is the height of a day on a narrow screen.
	proofChartRowPixels = 28
	// proofChartLabelEvery keeps the dates under the columns apart.
	proofChartLabelEvery = 3
	// proofChartThinnest is the length of a bar that would otherwise be too short to see, as a share of the axis.
	proofChartThinnest = 0.008
)

type proofChartPage struct {
	Scope  proofScope
	Days   int
	Series []proof.Figure
	Charts []proofChart
}

type proofChart struct {
	Currency   string
	Ticks      []proofChartTick
	Days       []proofChartDay
	RowsHeight int
}

// proofChartTick is a line across the chart. X is its place among rows, and Y among columns.
type proofChartTick struct {
	Label, X, Y string
	IsZero      bool
}

type proofChartDay struct {
	proof.ReportFigures
	Date, Label, URL string
	// Summary is the link's name.
	Summary string
	// Start, Middle and Size are its place on the axis of days.
	Start, Middle, Size string
	HasColumnLabel      bool
	Bars                []proofChartBar
}

type proofChartBar struct {
	Series proof.Figure
	// Offset and Thickness are on the axis of days. Left is where it starts in a row, and Top in a column.
	Offset, Thickness, Left, Top, Length string
}

func (v visit) proofChart() error {
	payer, err := v.proofPayer()
	if err != nil {
		return v.askForProofAgain(err)
	}
	scope := proofScope{Payer: payer}
	days, err := v.ops.ProofTrend(v.Context(), v.caller, scope.payers()...)
	if err != nil {
		return v.askForProofAgain(err)
	}
	scope.From, scope.To = days[0].BusinessDate, days[len(days)-1].BusinessDate
	currencies := map[string]bool{}
	for _, day := range days {
		for _, total := range day.Totals {
			currencies[total.Currency] = true
		}
	}
	data := proofChartPage{Scope: scope, Days: proof.TrendDays, Series: proofChartSeries}
	for _, currency := range slices.Sorted(maps.Keys(currencies)) {
		chart, err := drawProofChart(currency, scope.Payer, days)
		if err != nil {
			return err
		}
		data.Charts = append(data.Charts, chart)
	}
	return v.show("proof-chart.html", fmt.Sprintf("The last %d days", proof.TrendDays), data)
}

func drawProofChart(currency, payer string, days []proof.TrendDay) (proofChart, error) {
	chart := proofChart{Currency: currency, RowsHeight: len(days) * proofChartRowPixels}
	var amounts [][]float64
	for _, day := range days {
		shown, err := newProofChartDay(day, currency, payer)
		if err != nil {
			return chart, err
		}
		var ofDay []float64
		for _, series := range proofChartSeries {
			amount, err := strconv.ParseFloat(shown.Get(series).Amount, 64)
			if err != nil {
				return chart, err
			}
			ofDay = append(ofDay, amount)
		}
		chart.Days, amounts = append(chart.Days, shown), append(amounts, ofDay)
	}
	axis := newProofChartAxis(slices.Concat(amounts...))
	chart.Ticks = axis.ticks()
	for i := range chart.Days {
		chart.Days[i].place(i, len(days), amounts[i], axis)
	}
	return chart, nil
}

func newProofChartDay(day proof.TrendDay, currency, payer string) (proofChartDay, error) {
	date, err := time.Parse(time.DateOnly, day.BusinessDate)
	shown := proofChartDay{
		ReportFigures: day.TotalIn(currency),
		Date:          day.BusinessDate,
		Label:         date.Format("2 Jan"),
		URL:           link("/proof", "date", day.BusinessDate, "payer", payer),
	}
	var amounts []string
	for _, series := range proofChartSeries {
		amounts = append(amounts, string(series)+" "+settlement.FormatAmount(shown.Get(series).Amount, currency))
	}
	shown.Summary = shown.Label + ": " + strings.Join(amounts, ", ")
	return shown, err
}

// place puts the day at its position among so many, and draws a bar for each amount that isn't zero.
func (d *proofChartDay) place(position, days int, amounts []float64, axis proofChartAxis) {
	size := 1 / float64(days)
	start := float64(position) * size
	d.Start, d.Middle, d.Size = proofChartShare(start), proofChartShare(start+size/2), proofChartShare(size)
	d.HasColumnLabel = (days-1-position)%proofChartLabelEvery == 0
	// The room of one more bar is left between days.
	thickness := size / float64(len(amounts)+1)
	for i, amount := range amounts {
		if amount == 0 {
			continue
		}
		length := max(math.Abs(axis.share(amount)-axis.share(0)), proofChartThinnest)
		low := axis.share(0)
		if amount < 0 {
			low -= length
		}
		d.Bars = append(d.Bars, proofChartBar{
			Series:    proofChartSeries[i],
			Offset:    proofChartShare(start + thickness*(float64(i)+0.5)),
			Thickness: proofChartShare(thickness),
			Left:      proofChartShare(low),
			Top:       proofChartShare(1 - low - length),
			Length:    proofChartShare(length),
		})
	}
}

func proofChartShare(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

// proofChartAxis runs from one multiple of a round step to another, and has zero on it.
type proofChartAxis struct {
	step        float64
	first, last int
}

func newProofChartAxis(amounts []float64) proofChartAxis {
	const mostSteps = 4
	low, high := min(0, slices.Min(amounts)), max(0, slices.Max(amounts))
	if low == high {
		return proofChartAxis{step: 1, last: 1}
	}
	least := (high - low) / mostSteps
	power := math.Pow(10, math.Floor(math.Log10(least)))
	step := 10 * power
	for _, factor := range []float64{5, 2, 1} {
		if factor*power >= least {
			step = factor * power
		}
	}
	return proofChartAxis{step: step, first: int(math.Floor(low / step)), last: int(math.Ceil(high / step))}
}

// share is 0 at the axis's low end, and 1 at its high end.
func (a proofChartAxis) share(amount float64) float64 {
	return (amount/a.step - float64(a.first)) / float64(a.last-a.first)
}

func (a proofChartAxis) ticks() (ticks []proofChartTick) {
	for n := a.first; n <= a.last; n++ {
		amount := float64(n) * a.step
		ticks = append(ticks, proofChartTick{
			Label:  proofChartLabel(amount),
			X:      proofChartShare(a.share(amount)),
			Y:      proofChartShare(1 - a.share(amount)),
			IsZero: n == 0,
		})
	}
	return ticks
}

// proofChartLabel writes a round amount in few letters, such as 1.5m.
func proofChartLabel(amount float64) string {
	units := []string{"", "k", "m", "bn", "tn"}
	for len(units) > 1 && math.Abs(amount) >= 1000 {
		amount, units = amount/1000, units[1:]
	}
	return fmt.Sprintf("%.6g%s", amount, units[0])
}
