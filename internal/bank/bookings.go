package bank

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/settlebatch/internal/format/bankref"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

// The book stores no link from an order to the entries that paid it, since that follows from the evidence. To find
// them, this file reviews a batch with the evidence that the book had at some moment, and saves nothing.

// BatchBookings is how the bank booked a batch.
type BatchBookings struct {
	// Orders are by id. Of a pruned batch, only the charges and BookedAs are left, as they were last known.
	Orders map[string]Booking
	// Charges are those that are about no one order.
	Charges []Charge
}

// Booking is how the bank booked one attempt.
type Booking struct {
	// SentAs is our own reference for it in a SEPA or an ACH file, or else the short form of a long id.
	SentAs string
	// Debit took its money, and Credit gave it back. Where there are several, these are the latest.
	Debit, Credit BookedEntry
	Charges       []Charge
	// BookedAs is what was debited, if the account is in another currency.
	BookedAs string
}

// BookedEntry is empty if no statement or notification has shown it.
type BookedEntry struct {
	// Day is like 2026-12-28, or names both days that a table's date could mean.
	Day, BankRef string
}

// Charge is all that banks took in one currency, as a plain decimal.
type Charge struct{ Currency, Amount string }

// BookingReader tells how batches had been booked by one moment.
type BookingReader struct {
	tx         pgx.Tx
	moment     time.Time
	lastFileID int64
	rules      []store.TrafficRule
}

// NewBookingReader takes no lock, so tx must have one snapshot for all of its statements.
func NewBookingReader(ctx context.Context, tx pgx.Tx, moment time.Time) (*BookingReader, error) {
	lastFileID, err := store.LastBankFileBefore(ctx, tx, moment)
	if err != nil {
		return nil, err
	}
	settings, err := store.ReadBankSettings(ctx, tx)
	return &BookingReader{tx: tx, moment: moment, lastFileID: lastFileID, rules: settings.OtherTraffic}, err
}

// Read takes the id of a batch that the book has.
func (reader *BookingReader) Read(ctx context.Context, batchID string) (BatchBookings, error) {
	r := &review{
		batches:        &batches{tx: reader.tx, byID: map[string]*batch{}, byKey: map[string][]*batch{}},
		now:            reader.moment,
		rules:          reader.rules,
		statuses:       map[int64]*status{},
		entries:        map[int64]*entry{},
		firstNewID:     math.MaxInt64,
		decisions:      map[partID]store.Resolution{},
		touchedBatches: map[string]bool{batchID: true},
	}
	judged, err := r.loadTouchedBatches(ctx)
	if err != nil {
		return BatchBookings{}, err
	}
	if len(judged) == 0 {
		return reader.readPruned(ctx, batchID)
	}
	b := judged[0]
	reader.forgetWhatCameLater(r, b)
	r.placeEvidence()
	r.judgeBatch(b)
	return b.bookings(), nil
}

func (reader *BookingReader) forgetWhatCameLater(r *review, b *batch) {
	isLater := func(resolution store.Resolution) bool { return !resolution.At.Before(reader.moment) }
	maps.DeleteFunc(r.statuses, func(_ int64, s *status) bool { return s.fileID > reader.lastFileID })
	maps.DeleteFunc(r.entries, func(_ int64, e *entry) bool { return e.firstFileID() > reader.lastFileID })
	maps.DeleteFunc(r.decisions, func(_ partID, resolution store.Resolution) bool { return isLater(resolution) })
	for _, o := range b.orders {
		o.rulings = slices.DeleteFunc(o.rulings, isLater)
	}
}

func (b *batch) bookings() BatchBookings {
	all := BatchBookings{Orders: make(map[string]Booking, len(b.orders)), Charges: chargesOf(b.charges)}
	for index, o := range b.orders {
		booking := Booking{
			Debit:    latestEntry(o.debits),
			Credit:   latestEntry(o.credits),
			Charges:  chargesOf(o.allCharges()),
			BookedAs: o.bookedAs,
		}
		if b.Key != "" {
			booking.SentAs = bankref.Line(b.Key, index)
		} else if shortID := settlement.ShortID(o.ID); shortID != o.ID {
			booking.SentAs = shortID
		}
		all.Orders[o.ID] = booking
	}
	return all
}

func latestEntry(movements []money) (latest BookedEntry) {
	for _, m := range movements {
		if m.posting == nil {
			continue
		}
		if day := strings.Join(m.entry.Days, " or "); day >= latest.Day {
			latest = BookedEntry{Day: day, BankRef: m.entry.BankRef}
		}
	}
	return latest
}

func chargesOf(amounts []settlement.Money) (charges []Charge) {
	for _, sum := range sumByCurrency(amounts) {
		charges = append(charges, Charge{Currency: sum.Currency, Amount: sum.Decimal()})
	}
	return charges
}

func (reader *BookingReader) readPruned(ctx context.Context, batchID string) (BatchBookings, error) {
	notes, err := store.ListBankNotes(ctx, reader.tx, batchID)
	all := BatchBookings{Orders: map[string]Booking{}}
	for _, note := range notes {
		if note.OrderID == "" {
			all.Charges = chargesInNote(note)
		} else {
			all.Orders[note.OrderID] = Booking{Charges: chargesInNote(note), BookedAs: note.BookedAs}
		}
	}
	return all, err
}

// chargesInNote reads what addUp wrote.
func chargesInNote(note store.BankNote) (charges []Charge) {
	for text := range strings.SplitSeq(note.Charges, " and ") {
		if currency, amount, found := strings.Cut(text, " "); found {
			charges = append(charges, Charge{Currency: currency, Amount: strings.ReplaceAll(amount, ",", "")})
		}
	}
	return charges
}
