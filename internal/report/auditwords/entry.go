package auditwords

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/settlement"
)

// entry is an Entry whose detail has been read.
type entry struct {
	Entry
	detail
}

// detail is a JSON object. Each method gives a zero value for a key that is missing or of another type.
type detail map[string]any

func (d detail) text(key string) string {
	switch value := d[key].(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	default:
		return ""
	}
}

func (d detail) number(key string) int64 {
	number, _ := d[key].(json.Number)
	whole, _ := number.Int64() // It is 0 for anything but a whole number.
	return whole
}

func (d detail) is(key string) bool { return d[key] == true }

func (d detail) object(key string) detail {
	object, _ := d[key].(map[string]any)
	return object
}

func (d detail) texts(key string) (texts []string) {
	items, _ := d[key].([]any)
	for _, item := range items {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}

func (d detail) objects(key string) (objects []detail) {
	items, _ := d[key].([]any)
	for _, item := range items {
		if object, isObject := item.(map[string]any); isObject {
			objects = append(objects, object)
		}
	}
	return objects
}

// totals reads a list of totals by currency, and gives "3 orders for EUR 10.00 and USD 5.00", or "" if it is empty.
func (d detail) totals(key string) string {
	var orders int64
	var amounts []string
	for _, total := range d.objects(key) {
		orders += total.number("orders")
		amounts = append(amounts, settlement.FormatAmount(total.text("total"), total.text("currency")))
	}
	if len(amounts) == 0 {
		return ""
	}
	return render.Count(orders, "order", "orders") + " for " + listOf(amounts).String()
}

func (e entry) time(key string) string {
	at, err := time.Parse(time.RFC3339, e.text(key))
	if err != nil {
		return ""
	}
	return at.In(e.Zone).Format("2 Jan 2006 15:04 MST")
}

// name is the subject without its kind.
func (e entry) name() string {
	_, name, _ := strings.Cut(e.Subject, ":")
	return name
}

// subject says in words what the entry is about.
func (e entry) subject() Sentence {
	itself := Thing{Type: Subject, ID: e.Subject}
	switch kind, name, _ := strings.Cut(e.Subject, ":"); kind {
	case "order":
		payer, id, _ := strings.Cut(name, "/")
		return sentenceOf(order(payer, id), " of payer ", payer)
	case "batch":
		return batches(name)
	case "run":
		return sentenceOf(run(name))
	case "break":
		return listOfThings(Break, "break", "breaks", strings.Fields(name))
	case "orders":
		return sentenceOf(itself.named("a set of orders"))
	case "pause":
		if name == "all" {
			return sentenceOf(itself.named("all payments"))
		}
		return sentenceOf(itself.named("the payments of " + strings.Replace(name, "/", " ", 1)))
	case "file", "key":
		return sentenceOf(itself.named("the " + kind + " " + name))
	case "role":
		return sentenceOf(itself.named("the database role " + name))
	case "webhook":
		return sentenceOf(itself.named("the webhook endpoint " + name))
	default:
		return sentenceOf(itself.named(strings.Replace(e.Subject, ":", " ", 1)))
	}
}
