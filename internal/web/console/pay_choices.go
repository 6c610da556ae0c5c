package console

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/format/table"
)

// This file has the questions about how a file was saved, and their answers.

// fileQuestion is a doubt about a file, with each way to read it.
type fileQuestion struct {
	Topic      orderfile.Topic
	Title, Why string
	Choices    []table.Choice
}

// fileTopics has the words for each topic: its name, its question, and why it is asked.
var fileTopics = map[orderfile.Topic]struct{ name, title, why string }{
	orderfile.TopicSheet: {
		"Sheet", "Which sheet is the list?",
		"The workbook has several sheets, and only one is read. For another, upload the file again afterwards.",
	},
	orderfile.TopicEncoding: {
		"Character set", "Which spelling is right?",
		"The file doesn't say which character set it was saved in. Choose the one in which the names look right.",
	},
	orderfile.TopicDelimiter: {
		"Separator", "What separates the columns?",
		"The file has none of the usual separators. Choose the one that divides its rows rightly.",
	},
	orderfile.TopicDecimal: {
		"Decimal mark", "How are the amounts written?",
		"No amount in the file shows whether its mark is for thousands or for decimals.",
	},
	orderfile.TopicDateOrder: {
		"Order of dates", "How are the dates written?",
		"No date in the file shows which number is the day and which the month.",
	},
}

func fileQuestionOf(q orderfile.Question) fileQuestion {
	words := fileTopics[q.Topic]
	question := fileQuestion{Topic: q.Topic, Title: words.title, Why: words.why}
	for i, choice := range q.Choices {
		if q.Topic != orderfile.TopicSheet {
			choice.Meaning = withCapital(choice.Meaning)
		}
		for _, sample := range q.Samples {
			reading := payReadingInWords(q.Topic, sample.Readings[i])
			choice.Shows = append(choice.Shows, fmt.Sprintf("Row %d: “%s” is %s", sample.Row, sample.Cell, reading))
		}
		question.Choices = append(question.Choices, choice)
	}
	return question
}

// payReadingInWords takes a plain decimal or an ISO date. It must be clear to someone who uses the other convention.
func payReadingInWords(topic orderfile.Topic, reading string) string {
	if day, err := time.Parse(time.DateOnly, reading); err == nil && topic == orderfile.TopicDateOrder {
		return day.Format("2 January 2006")
	}
	if whole, fraction, hasFraction := strings.Cut(reading, "."); hasFraction {
		return fmt.Sprintf("%s and %s/1%s", whole, fraction, strings.Repeat("0", len(fraction)))
	}
	return reading
}

// payAnswer takes the answer to the draft's question. With none it takes back an earlier answer, so that the question
// is asked again.
func (v visit) payAnswer(draft payDraft) error {
	options := draft.Options
	topic := orderfile.Topic(v.PostFormValue("topic"))
	option := options.Option(topic)
	answer := v.PostFormValue("answer")
	isOffered := draft.Question != nil && draft.Question.Topic == topic &&
		slices.ContainsFunc(draft.Question.Choices, func(c table.Choice) bool { return c.Value == answer })
	switch {
	case isOffered:
		*option = answer
	case option == nil || answer != "":
		return v.showAgain(errPayChoice, func(v visit) error { return v.showPayDraft(draft) })
	case topic == orderfile.TopicDecimal || topic == orderfile.TopicDateOrder:
		*option = ""
	default:
		options = orderfile.Options{} // The columns will be others.
	}
	return v.readPayAgain(draft, options)
}

var errPayChoice = refuse(http.StatusUnprocessableEntity, "Choose one of the options that the page offers.")

// payNoColumn is the value of a list of columns for a field that is not read. A column's value is its place.
const payNoColumn = "none"

// payColumns takes the form that says where each field comes from.
func (v visit) payColumns(draft payDraft) error {
	options := draft.Options
	options.Payer = strings.ToUpper(strings.TrimSpace(v.PostFormValue("payer")))
	options.Currency = strings.ToUpper(strings.TrimSpace(v.PostFormValue("currency")))
	options.Schedule = v.PostFormValue("schedule")
	options.IDPrefix = strings.TrimSpace(v.PostFormValue("id_prefix"))
	options.Map = map[string]string{}
	for _, source := range draft.Outline.Sources {
		column, err := payChosenColumn(draft.Outline, source, v.PostFormValue("column_"+source.Field))
		if err != nil {
			return v.showAgain(err, func(v visit) error { return v.showPayDraft(draft) })
		}
		// A detail that was found by its heading is left out if it doesn't fit. One that is named makes rows invalid.
		_, wasNamed := draft.Options.Map[source.Field]
		isAsFound := source.IsDetail && !wasNamed && !source.InDoubt && column == source.Column
		if !isAsFound && (column == "" || !draft.Outline.IsXML) {
			options.Map[source.Field] = column
		}
	}
	if options.Map["id"] != "" {
		options.IDPrefix = ""
	}
	// These answers were about the values of the columns before.
	if options.Map["amount"] != draft.Outline.ColumnOf("amount") {
		options.Decimal = ""
	}
	if options.Map["settle_on"] != draft.Outline.ColumnOf("settle_on") {
		options.DateOrder = ""
	}
	return v.readPayAgain(draft, options)
}

// payChosenColumn gives a heading, or "" for a field that is not to be read.
func payChosenColumn(outline orderfile.Outline, source orderfile.Source, value string) (string, error) {
	if value == payNoColumn {
		return "", nil
	}
	columns := payColumnsFor(outline, source)
	place, err := strconv.Atoi(value)
	if err != nil || place < 0 || place >= len(columns) {
		return "", errPayChoice
	}
	return columns[place].Name, nil
}

// payColumnsFor gives the columns that a field could come from.
func payColumnsFor(outline orderfile.Outline, source orderfile.Source) []orderfile.Heading {
	if !outline.IsXML {
		return outline.Columns
	}
	if source.Column == "" {
		return []orderfile.Heading{{Name: "As the file has it"}}
	}
	return []orderfile.Heading{{Name: source.Column}}
}
