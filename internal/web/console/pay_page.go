package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"example.com/settlebatch/internal/format/orderfile"
	"example.com/settlebatch/internal/intake/importer"
	"example.com/settlebatch/internal/ops"
)

const (
	payMaxCutoffs = 20
	payMaxPayers  = 10
	// payMaxInvalid keeps the form at the end of the page within reach.
	payMaxInvalid = 25
)

// payPage is a draft, as its page shows it.
type payPage struct {
	Draft payDraft
	// Question is nil if there is none.
	Question *fileQuestion
	// Sources has the fields that are read, and Answers what has been chosen about the file.
	Sources []paySource
	Answers []payAnswer
	Form    payForm

	InvalidRows []importer.InvalidRow
	Timing      ops.ListTiming
	// Payers and Timing.Cutoffs are cut, and these count what is left out.
	Payers                  []string
	MorePayers, MoreCutoffs int
}

// paySource says where a field comes from: a column, a value that was given for the whole list, or both.
type paySource struct{ Field, Label, Column, Given string }

type payAnswer struct {
	Topic       orderfile.Topic
	Name, Words string
}

// payForm is the form for the columns.
type payForm struct {
	Fields map[string]payField
	// Optional and Details are the fields that the template doesn't place by name.
	Optional, Details []payField
	// Missing says in words what is still needed.
	Missing []string
	// Schedules is empty if the book has only one. KnownPayers are suggestions.
	Schedules, KnownPayers []string
}

// payField is a list of columns to choose a field's from.
type payField struct {
	Field, Label string
	Options      []payOption
}

type payOption struct {
	Value, Text string
	Selected    bool
}

var payFieldLabels = map[string]string{
	"id": "Id", "payer": "Payer", "payee": "Payee", "amount": "Amount", "currency": "Currency",
	"reference": "Reference", "type": "Type", "payee_account": "Payee's account", "payee_agent": "Payee's bank",
	"settle_on": "Settlement date", "schedule": "Schedule", "payee_street": "Payee's street",
	"payee_postcode": "Payee's postcode", "payee_town": "Payee's town", "payee_country": "Payee's country",
	"creditor_reference": "Creditor reference", "purpose": "Purpose code",
	"payee_account_type": "Type of the payee's account", "metadata": "Metadata",
}

var payWhenMissing = map[string]string{
	"id":       "An id for each order: choose its column, or give the list a name to number the rows by.",
	"payer":    "Who pays: choose the column, or give one payer for the whole list.",
	"payee":    "Who is paid: choose the column.",
	"amount":   "How much is paid: choose the column.",
	"currency": "The currency: choose its column, or give one for the whole list.",
	"schedule": "The schedule that pays the list, since the book has several.",
}

var payAnswerWords = map[string]string{
	".": "a point", ",": "a comma", "dmy": "the day first", "mdy": "the month first", "ymd": "the year first",
}

func (v visit) showPayDraft(draft payDraft) error {
	data := payPage{Draft: draft, Answers: payAnswersOf(draft.Options)}
	if draft.Question != nil {
		question := fileQuestionOf(*draft.Question)
		data.Question = &question
	}
	var err error
	if data.Form, err = v.payFormOf(draft); err != nil {
		return err
	}
	if draft.Preview == nil {
		return v.show("pay-unread.html", "Pay a list", data)
	}
	data.Sources = paySourcesOf(draft)
	data.InvalidRows = firstOf(draft.Preview.InvalidRows, payMaxInvalid)
	data.Payers = firstOf(draft.Preview.Payers, payMaxPayers)
	data.MorePayers = len(draft.Preview.Payers) - len(data.Payers)
	if data.Timing, err = v.ops.TimeList(v.Context(), v.caller, *draft.Preview); err != nil {
		return err
	}
	data.MoreCutoffs = max(len(data.Timing.Cutoffs)-payMaxCutoffs, 0)
	data.Timing.Cutoffs = firstOf(data.Timing.Cutoffs, payMaxCutoffs)
	return v.show("pay-preview.html", "Pay a list", data)
}

func payAnswersOf(options orderfile.Options) (answers []payAnswer) {
	for _, topic := range orderfile.Topics {
		answer := *options.Option(topic)
		if answer == "" {
			continue
		}
		if topic == orderfile.TopicDecimal || topic == orderfile.TopicDateOrder {
			answer = payAnswerWords[answer]
		}
		answers = append(answers, payAnswer{Topic: topic, Name: fileTopics[topic].name, Words: answer})
	}
	return answers
}

func paySourcesOf(draft payDraft) (sources []paySource) {
	o := draft.Options
	given := map[string]string{"id": o.IDPrefix, "payer": o.Payer, "currency": o.Currency, "schedule": o.Schedule}
	for _, mapped := range draft.Preview.Mapping {
		source := paySource{
			Field:  mapped.Field,
			Label:  cmp.Or(payFieldLabels[mapped.Field], mapped.Field),
			Column: draft.Outline.ColumnOf(mapped.Field),
			Given:  given[mapped.Field],
		}
		if source.Column == "" && source.Given == "" {
			source.Column = mapped.Column // It is an element of a pain.001, or one key of the metadata.
		}
		sources = append(sources, source)
	}
	return sources
}

func (v visit) payFormOf(draft payDraft) (payForm, error) {
	form := payForm{Fields: map[string]payField{}}
	for _, source := range draft.Outline.Sources {
		field := payFieldOf(draft.Outline, source)
		form.Fields[source.Field] = field
		if source.IsDetail {
			form.Details = append(form.Details, field)
		} else if payWhenMissing[source.Field] == "" {
			form.Optional = append(form.Optional, field)
		}
		if source.InDoubt && !source.IsDetail {
			form.Missing = append(form.Missing, field.Label+": several columns could be it. Choose one, "+
				"or rename one in the file if they have the same heading.")
		}
	}
	for _, field := range draft.Outline.Missing {
		form.Missing = append(form.Missing, payWhenMissing[field])
	}

	schedules, _, err := v.ops.Schedules(v.Context(), v.caller)
	if err != nil {
		return form, err
	}
	if len(schedules) > 1 {
		for _, schedule := range schedules {
			form.Schedules = append(form.Schedules, schedule.Definition().Name)
		}
	}
	active := ops.ParticipantFilter{Status: "active"}
	directory, err := v.ops.FindParticipants(v.Context(), v.caller, active, ops.Paging{Limit: pageRows})
	for _, participant := range directory.Participants {
		form.KnownPayers = append(form.KnownPayers, participant.Code)
	}
	return form, err
}

// payFieldOf selects only what the file's headings or an earlier choice say.
func payFieldOf(outline orderfile.Outline, source orderfile.Source) payField {
	const maxShown = 30
	field := payField{Field: source.Field, Label: payFieldLabels[source.Field]}
	needsColumn := slices.Contains([]string{"payee", "amount"}, source.Field)
	isOpen := source.Column == "" && (needsColumn || (source.InDoubt && !source.IsDetail))
	if isOpen {
		field.Options = append(field.Options, payOption{Text: "Choose…", Selected: true})
	}
	if !needsColumn {
		none := payOption{Value: payNoColumn, Text: "No column", Selected: source.Column == "" && !isOpen}
		field.Options = append(field.Options, none)
	}
	for place, column := range payColumnsFor(outline, source) {
		text := fmt.Sprintf("%.*s", 2*maxShown, column.Name)
		if column.Example != "" {
			text += fmt.Sprintf(" (%.*s)", maxShown, column.Example)
		}
		option := payOption{Value: strconv.Itoa(place), Text: text, Selected: column.Name == source.Column}
		field.Options = append(field.Options, option)
	}
	return field
}
