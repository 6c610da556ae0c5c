package settlement

import (
	"math"
	"strconv"
	"time"
)

// headerReserveBytes is more than the fields before "orders" can take.
const headerReserveBytes = 3072

// Encoder builds a batch message line by line, so that a window of any size can
// be split as it is read. The zero value is an empty batch.
//
// It writes JSON itself because the bytes are the batch's identity: they must
// not change with a library's idea of escaping.
type Encoder struct {
	lines  []byte
	count  int
	total  Money
	digits int
}

// Add appends a line, unless the message would pass maxBytes or its total would
// pass maxTotalMinor. An empty batch takes any line. All lines must be in one currency,
// and one with other decimals than the first is left for the next batch.
func (e *Encoder) Add(line Line, maxBytes int, maxTotalMinor int64) (added bool) {
	before := len(e.lines)
	first := e.count == 0
	switch {
	case first:
		e.total = line.Amount
		e.total.Minor = 0
		e.digits = line.Amount.Digits()
	case line.Amount.storedDigits != e.total.storedDigits, line.Amount.hasStoredDigits != e.total.hasStoredDigits:
		return false
	default:
		e.lines = append(e.lines, ',')
	}
	e.lines = appendLine(e.lines, line, e.digits)

	tooLong := len(e.lines)+headerReserveBytes > maxBytes
	tooMuchMoney := line.Amount.Minor > maxTotalMinor-e.total.Minor
	if !first && (tooLong || tooMuchMoney) {
		e.lines = e.lines[:before]
		return false
	}
	e.count++
	e.total.Minor += line.Amount.Minor
	return true
}

// Count is the number of lines added.
func (e *Encoder) Count() int { return e.count }

// Total is the sum of the lines added.
func (e *Encoder) Total() Money { return e.total }

// Finish returns the message and empties the encoder. It takes the count, total
// and orders from the lines added, and all else from head.
func (e *Encoder) Finish(head Batch) []byte {
	out := make([]byte, 0, len(e.lines)+512)
	out = append(out, `{"schema":"`+BatchSchema+`"`...)
	out = appendField(out, "source", head.Source)
	out = appendField(out, "id", head.ID)
	out = appendField(out, "payer", head.Payer)
	out = appendPayerDetails(out, head.PayerDetails)
	out = appendNumberField(out, "sequence", head.Sequence)
	out = appendWindow(out, head.Window)
	out = appendField(out, "paying_group", head.PayingGroup)
	out = appendRail(out, head.Rail)
	out = appendField(out, "currency", e.total.Currency)
	out = appendNumberField(out, "count", int64(e.count))
	out = appendField(out, "total", e.total.Decimal())
	out = append(out, `,"orders":[`...)
	out = append(out, e.lines...)
	out = append(out, "]}"...)

	// The next batch uses the same buffer.
	*e = Encoder{lines: e.lines[:0]}
	return out
}

// Encode returns the batch's message, with the count and total of its Orders. If their decimals differ, all are
// written with the most. It panics if an amount then has more than eighteen digits.
func (b Batch) Encode() []byte {
	digits := 0
	for _, line := range b.Orders {
		digits = max(digits, line.Amount.Digits())
	}
	var e Encoder
	for _, line := range b.Orders {
		amount, fits := line.Amount.WithDigits(digits)
		if !fits {
			panic("settlement: an amount of batch " + b.ID + " is too large for the decimals of the others")
		}
		line.Amount = amount
		e.Add(line, math.MaxInt, math.MaxInt64)
	}
	return e.Finish(b)
}

// appendPayerDetails leaves out details that are all empty.
func appendPayerDetails(dst []byte, details Party) []byte {
	if details == (Party{}) {
		return dst
	}
	dst = append(dst, `,"payer_details":{"name":`...)
	dst = appendString(dst, details.Name)
	dst = appendField(dst, "account", details.Account)
	dst = appendField(dst, "agent", details.Agent)
	dst = appendField(dst, "street", details.Street)
	dst = appendField(dst, "postcode", details.Postcode)
	dst = appendField(dst, "town", details.Town)
	dst = appendField(dst, "country", details.Country)
	dst = appendField(dst, "company_id", details.CompanyID)
	return append(dst, '}')
}

// appendRail leaves out a rail that is empty.
func appendRail(dst []byte, rail Rail) []byte {
	if rail == (Rail{}) {
		return dst
	}
	dst = append(dst, `,"rail":{"format":`...)
	dst = appendString(dst, rail.Format)
	dst = appendField(dst, "execution_date", rail.ExecutionDate)
	dst = appendFlag(dst, "single_booking", rail.SingleBooking)
	if ach := rail.ACH; ach != (ACHFile{}) {
		dst = append(dst, `,"ach":{"destination":`...)
		dst = appendString(dst, ach.Destination)
		dst = appendField(dst, "destination_name", ach.DestinationName)
		dst = appendField(dst, "origin", ach.Origin)
		dst = appendField(dst, "created", ach.Created)
		dst = appendField(dst, "id_modifier", ach.IDModifier)
		dst = appendNumberField(dst, "first_trace", int64(ach.FirstTrace))
		dst = appendField(dst, "sec_code", ach.SECCode)
		dst = appendField(dst, "description", ach.Description)
		dst = appendFlag(dst, "offset", ach.Offset)
		dst = append(dst, '}')
	}
	return append(dst, '}')
}

func appendWindow(dst []byte, window Window) []byte {
	dst = append(dst, `,"window":{"schedule":`...)
	dst = appendString(dst, window.Schedule)
	dst = appendField(dst, "cutoff", window.Cutoff.UTC().Format(time.RFC3339Nano))
	dst = appendField(dst, "business_date", window.BusinessDate)
	dst = appendNumberField(dst, "part", int64(window.Part))
	dst = appendName(dst, "last")
	dst = strconv.AppendBool(dst, window.Last)
	return append(dst, '}')
}

func appendLine(dst []byte, line Line, digits int) []byte {
	dst = append(dst, `{"id":`...)
	shortID := ShortID(line.ID)
	dst = appendString(dst, shortID)
	if shortID != line.ID {
		dst = appendField(dst, "full_id", line.ID)
	}
	if line.Attempt > 1 {
		dst = appendNumberField(dst, "attempt", int64(line.Attempt))
	}
	dst = appendField(dst, "payee", line.Payee)
	dst = append(dst, `,"amount":"`...)
	dst = appendDecimal(dst, line.Amount.Minor, digits)
	dst = append(dst, '"')
	dst = appendField(dst, "reference", line.Reference)
	dst = appendField(dst, "type", line.Type)
	dst = appendField(dst, "payee_account", line.PayeeAccount)
	dst = appendField(dst, "payee_agent", line.PayeeAgent)
	dst = appendField(dst, "settle_on", line.SettleOn)
	dst = appendField(dst, "payee_street", line.PayeeStreet)
	dst = appendField(dst, "payee_postcode", line.PayeePostcode)
	dst = appendField(dst, "payee_town", line.PayeeTown)
	dst = appendField(dst, "payee_country", line.PayeeCountry)
	dst = appendField(dst, "creditor_reference", line.CreditorReference)
	dst = appendField(dst, "purpose", line.Purpose)
	dst = appendField(dst, "payee_account_type", line.PayeeAccountType)
	return append(dst, '}')
}

// appendFlag leaves out a field that is false.
func appendFlag(dst []byte, name string, value bool) []byte {
	if !value {
		return dst
	}
	return append(appendName(dst, name), "true"...)
}

// appendField leaves out a field whose value is empty.
func appendField(dst []byte, name, value string) []byte {
	if value == "" {
		return dst
	}
	dst = appendName(dst, name)
	return appendString(dst, value)
}

func appendNumberField(dst []byte, name string, value int64) []byte {
	dst = appendName(dst, name)
	return strconv.AppendInt(dst, value, 10)
}

// appendName starts a field that follows another.
func appendName(dst []byte, name string) []byte {
	dst = append(dst, `,"`...)
	dst = append(dst, name...)
	return append(dst, `":`...)
}

// appendString escapes only what JSON requires.
func appendString(dst []byte, s string) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = append(dst, s[start:i]...)
		start = i + 1
		if c < ' ' {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&0xF])
		} else {
			dst = append(dst, '\\', c)
		}
	}
	dst = append(dst, s[start:]...)
	return append(dst, '"')
}
