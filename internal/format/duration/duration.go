// Package duration reads and writes a length of time as people give it in a flag, a setting or a query.
package duration

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/xhit/go-str2duration/v2"
)

// Day is always 24 hours, whatever the clocks do.
const Day = 24 * time.Hour

// Parse reads all that time.ParseDuration does, and also days and weeks, as in 30d, 1d12h or 2w.
func Parse(text string) (time.Duration, error) {
	length, err := str2duration.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a duration such as 500ms, 30s, 5m, 12h or 30d", text)
	}
	return length, nil
}

// Format writes a length exactly, in a form that Parse reads. It writes 30d, where the library would write 4w2d.
func Format(length time.Duration) string {
	if length < Day {
		return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(length.String())
	}
	days := fmt.Sprintf("%dd", length/Day)
	if length%Day == 0 {
		return days
	}
	return days + Format(length%Day)
}

// Flags makes a command line read each time.Duration with Parse.
func Flags() kong.Option {
	decode := func(ctx *kong.DecodeContext, target reflect.Value) error {
		var text string
		if err := ctx.Scan.PopValueInto("duration", &text); err != nil {
			return err
		}
		length, err := Parse(text)
		if err != nil {
			return err
		}
		target.SetInt(int64(length))
		return nil
	}
	return kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(decode))
}
