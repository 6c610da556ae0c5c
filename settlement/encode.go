package settlement

import (
	"math"
	"strconv"
	"time"
)

// headerReserveBytes is more than the fields before "orders" can take.
const headerReserveBytes = 2048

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
// pass maxTotalMinor. An empty batch takes any line. All lines must be in one currency.
func (e *Encoder) Add(line Line, maxBytes int, maxTotalMinor int64) (added bool) {
	before := len(e.lines)
	if e.count == 0 {
		e.total, e.digits = Money{Currency: line.Amount.Currency}, line.Amount.Digits()
	} else {
		e.lines = append(e.lines, ',')
	}
	e.lines = appendLine(e.lines, line, e.digits)
	if e.count > 0 && (len(e.lines)+headerReserveBytes > maxBytes || line.Amount.Minor > maxTotalMinor-e.total.Minor) {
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
	if details := head.PayerDetails; details != (Party{}) {
		out = appendString(append(out, `,"payer_details":{"name":`...), details.Name)
		out = append(appendField(appendField(out, "account", details.Account), "agent", details.Agent), '}')
	}
	out = strconv.AppendInt(append(out, `,"sequence":`...), head.Sequence, 10)
	out = appendString(append(out, `,"window":{"schedule":`...), head.Window.Schedule)
	out = appendField(out, "cutoff", head.Window.Cutoff.UTC().Format(time.RFC3339Nano))
	out = appendField(out, "business_date", head.Window.BusinessDate)
	out = strconv.AppendInt(append(out, `,"part":`...), int64(head.Window.Part), 10)
	out = strconv.AppendBool(append(out, `,"last":`...), head.Window.Last)
	out = appendField(append(out, '}'), "currency", e.total.Currency)
	out = strconv.AppendInt(append(out, `,"count":`...), int64(e.count), 10)
	out = appendField(out, "total", e.total.Decimal())
	out = append(append(out, `,"orders":[`...), e.lines...)
	*e = Encoder{lines: e.lines[:0]}
	return append(out, "]}"...)
}

// Encode returns the batch's message, with the count and total of its Orders.
func (b Batch) Encode() []byte {
	var e Encoder
	for _, line := range b.Orders {
		e.Add(line, math.MaxInt, math.MaxInt64)
	}
	return e.Finish(b)
}

func appendLine(dst []byte, l Line, digits int) []byte {
	dst = appendString(append(dst, `{"id":`...), l.ID)
	if l.Attempt > 1 {
		dst = strconv.AppendInt(append(dst, `,"attempt":`...), int64(l.Attempt), 10)
	}
	dst = appendField(dst, "payee", l.Payee)
	dst = append(appendDecimal(append(dst, `,"amount":"`...), l.Amount.Minor, digits), '"')
	dst = appendField(dst, "reference", l.Reference)
	dst = appendField(dst, "type", l.Type)
	dst = appendField(dst, "payee_account", l.PayeeAccount)
	dst = appendField(dst, "payee_agent", l.PayeeAgent)
	dst = appendField(dst, "settle_on", l.SettleOn)
	return append(dst, '}')
}

// appendField leaves out a field whose value is empty.
func appendField(dst []byte, name, value string) []byte {
	if value == "" {
		return dst
	}
	dst = append(append(append(dst, `,"`...), name...), `":`...)
	return appendString(dst, value)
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
	return append(append(dst, s[start:]...), '"')
}
