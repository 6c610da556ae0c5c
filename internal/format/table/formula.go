package table

import (
	"bytes"
	"strings"

	"golang.org/x/text/transform"
)

// Exports write ="007" to keep a spreadsheet from dropping leading zeros. Some put that in quotes, as CSV demands of a
// cell with quotes in it, and others write it bare.

// isTextFormula matches a cell that was in quotes.
func isTextFormula(cell string) bool {
	return strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) && strings.Count(cell, `"`) == 2
}

// bareFormulas drops the = of each bare one, which leaves an ordinary cell in quotes.
type bareFormulas struct {
	separator byte
	inQuotes  bool
	// inCell is false where a cell starts.
	inCell bool
}

func (f *bareFormulas) Reset() { *f = bareFormulas{separator: f.separator} }

func (f *bareFormulas) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for ; read < len(src); read++ {
		c := src[read]
		if c == '=' && !f.inCell {
			if read+1 == len(src) && !atEOF {
				return written, read, transform.ErrShortSrc
			}
			if bytes.HasPrefix(src[read:], []byte(`="`)) {
				continue
			}
		}
		if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		dst[written] = c
		written++
		if c == '"' {
			f.inQuotes = !f.inQuotes
		}
		endsCell := c == f.separator || c == '\n' || c == '\r'
		f.inCell = f.inQuotes || !endsCell
	}
	return written, read, nil
}
