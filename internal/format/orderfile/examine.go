package orderfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/settlebatch/internal/format/table"
	"example.com/settlebatch/internal/format/xmlread"
)

// Topic is an option that a question is about.
type Topic string

// The topics.
const (
	TopicSheet     Topic = "sheet"
	TopicEncoding  Topic = "encoding"
	TopicDelimiter Topic = "delimiter"
	TopicDecimal   Topic = "decimal"
	TopicDateOrder Topic = "date_order"
)

// Topics has them in the order in which they come up.
var Topics = []Topic{TopicSheet, TopicEncoding, TopicDelimiter, TopicDecimal, TopicDateOrder}

// Option gives the field that has the answer on a topic, or nil if there is no such topic.
func (o *Options) Option(topic Topic) *string {
	return map[Topic]*string{
		TopicSheet:     &o.Sheet,
		TopicEncoding:  &o.Encoding,
		TopicDelimiter: &o.Delimiter,
		TopicDecimal:   &o.Decimal,
		TopicDateOrder: &o.DateOrder,
	}[topic]
}

// Question is a doubt that a person settles by choosing.
type Question struct {
	Topic   Topic
	Choices []table.Choice
	// Samples are set for a decimal mark and an order of dates. The other topics' choices each show their own.
	Samples []table.Sample
}

// Examined is how far a file can be read with some options.
type Examined struct {
	// File is nil if it can't be read yet. Then there is a Question or a Fault, or the outline NeedsColumns.
	File     *File
	Outline  Outline
	Question *Question
	Fault    error
}

// Examine is Open for a file in memory, and for a person who is there to be asked. Where Open would name a flag, it
// gives the choices. Unlike Open, it never picks one of several sheets by itself.
func Examine(name string, content []byte, options Options) Examined {
	open := func(saving table.Options) (*table.Input, error) { return table.InputOf(name, content, saving) }
	in, err := open(options.Options)
	if err != nil {
		return Examined{Fault: asUsage(err)}
	}
	if options.Sheet == "" {
		sheets, err := in.SheetChoices()
		if err != nil {
			return Examined{Fault: err}
		}
		if len(sheets) > 1 {
			return Examined{Question: &Question{Topic: TopicSheet, Choices: sheets}}
		}
	}
	file, err := OpenWith(options, open)
	if err == nil {
		return file.examined()
	}
	if options.Encoding == "" && (errors.Is(err, table.ErrEncoding) || errors.Is(err, xmlread.ErrNotUTF8)) {
		return askForEncoding(content, err)
	}

	examined := Examined{Outline: options.outlineOf(in)}
	if options.Encoding == "" && examined.Outline.notText {
		return askForEncoding(content, table.ErrEncoding)
	}
	doubt, isAmbiguous := errors.AsType[*table.AmbiguityError](err)
	delimiters := options.betterDelimiters(in, examined.Outline, open)
	switch {
	case isAmbiguous && doubt.Field == fieldNames[fieldAmount]:
		examined.Question = &Question{Topic: TopicDecimal, Choices: doubt.Choices, Samples: doubt.Samples}
	case isAmbiguous:
		examined.Question = &Question{Topic: TopicDateOrder, Choices: doubt.Choices, Samples: doubt.Samples}
	case len(delimiters) > 0:
		return Examined{Question: &Question{Topic: TopicDelimiter, Choices: delimiters}}
	case !examined.Outline.NeedsColumns():
		examined.Fault = err
	}
	return examined
}

// examined refuses a file whose first payment was taken for its header, since that one would be left out in silence.
func (f *File) examined() Examined {
	if f.table == nil {
		return Examined{File: f, Outline: f.outline()}
	}
	if heading := f.cell(f.table.Header, fieldAmount); isNumber(heading) {
		const advice = "put a row of headings above the first payment"
		fault := fmt.Errorf("the amounts have the heading %.40q, so this row may be a payment; %s", heading, advice)
		return Examined{Outline: f.outline(), Fault: f.at(f.table.Header.Number, fault)}
	}
	return Examined{File: f, Outline: f.outline()}
}

// askForEncoding takes the error that has shown that the file is not in UTF-8.
func askForEncoding(content []byte, notUTF8 error) Examined {
	choices, err := table.EncodingChoices(content)
	if err != nil {
		return Examined{Fault: err}
	}
	if len(choices) == 0 {
		const advice = "and no common encoding fits the file; save it as XLSX, or as CSV in UTF-8"
		cause, _, _ := strings.Cut(notUTF8.Error(), "; pass --encoding")
		return Examined{Fault: fmt.Errorf("%s, %s", cause, advice)}
	}
	return Examined{Question: &Question{Topic: TopicEncoding, Choices: choices}}
}

// betterDelimiters gives the rare delimiters that make more of a file in which the usual ones find no header.
func (o Options) betterDelimiters(
	in *table.Input, usual Outline, open func(table.Options) (*table.Input, error),
) []table.Choice {
	if o.Delimiter != "" || usual.HeaderIsKnown || usual.HeaderRow == 0 {
		return nil
	}
	return slices.DeleteFunc(in.DelimiterChoices(), func(choice table.Choice) bool {
		saving := o.Options
		saving.Delimiter = choice.Value
		divided, err := open(saving)
		if err != nil {
			return true
		}
		rare := o.outlineOf(divided)
		isOnlyWayToDivide := len(usual.Columns) == 1 && len(rare.Columns) > 1
		return !rare.HeaderIsKnown && !isOnlyWayToDivide
	})
}
