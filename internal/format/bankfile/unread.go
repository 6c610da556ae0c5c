package bankfile

import (
	"fmt"
	"regexp"

	"example.com/settlebatch/internal/format/table"
)

// unreadFormats are the banks' formats that are text, and so could be mistaken for a table with no header.
var unreadFormats = []struct {
	name  string
	start *regexp.Regexp
}{
	{"MT940 or a similar SWIFT message", regexp.MustCompile(`(?ms)(^|\{4:):20:.*^:25:`)},
	{"BAI2", regexp.MustCompile(`^01,[^,]*,[^,]*,\d{6},\d{4},`)},
	{"an ACH file", regexp.MustCompile(`^101[ \d]\d{9}.{10}\d{6}.{5}094101`)},
}

// refuseUnreadFormat gives nil unless the file starts as one of them does.
func refuseUnreadFormat(in *table.Input) error {
	head, err := in.Head()
	if err != nil {
		return err
	}
	for _, format := range unreadFormats {
		if format.start.MatchString(head) {
			return fmt.Errorf("%s is %s, which settlebatch doesn't read; ask the bank for ISO 20022 XML or for CSV",
				in.Name, format.name)
		}
	}
	return nil
}
