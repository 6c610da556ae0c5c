package auditwords

import (
	"strings"

	"example.com/settlebatch/internal/access/approval"
	"example.com/settlebatch/internal/format/render"
)

var orderWords = map[string]words{
	"orders.import":  imported,
	"order.hold":     held,
	"order.release":  changedOrder("released", ""),
	"order.cancel":   changedOrder("cancelled", ""),
	"order.requeue":  changedOrder("requeued", ", to be paid again"),
	"order.close":    changedOrder("closed", ", so that it stays unpaid"),
	"order.replace":  replaced,
	"orders.hold":    changedSet("held"),
	"orders.release": changedSet("released"),
	"orders.cancel":  changedSet("cancelled"),
	"orders.requeue": changedSet("requeued"),
	"screening.pass": func(s *Sentence, e entry) {
		s.add("found nothing against ", render.Count(e.number("orders"), "order", "orders"), " in screening")
	},
}

func imported(s *Sentence, e entry) {
	s.add("imported ", e.subject())
	totals := e.totals("totals")
	if totals == "" {
		s.add(", which had no new order")
	} else {
		s.addIf(e.text("run") != "", " as ", run(e.text("run")))
		s.add(": ", totals)
	}
	s.addIf(e.number("held") > 0, ", ", render.Number(e.number("held")), " of them held")
	var leftOut []string
	if repeats := e.number("duplicates"); repeats > 0 {
		leftOut = append(leftOut, render.Count(repeats, "row", "rows")+" that the book had already")
	}
	if invalid := e.number("invalid"); invalid > 0 {
		leftOut = append(leftOut, render.Count(invalid, "invalid row", "invalid rows"))
	}
	s.addKnown(". That left out %s", listOf(leftOut).String())
}

func changedOrder(verb, consequence string) words {
	return func(s *Sentence, e entry) {
		s.add(verb, " ", e.subject())
		s.addKnown(", for %s", e.text("amount"))
		s.add(consequence)
	}
}

func held(s *Sentence, e entry) {
	changedOrder("held", "")(s, e)
	s.addIf(e.is("left_out_of_a_batch"), ", since a batch that was taken back had left it out")
}

func replaced(s *Sentence, e entry) {
	changedOrder("replaced", "")(s, e)
	payer, _, _ := strings.Cut(e.name(), "/")
	s.addIf(e.text("replaced_by") != "", ", with ", order(payer, e.text("replaced_by")))
}

func changedSet(verb string) words {
	return func(s *Sentence, e entry) {
		s.add(verb, " ", e.totals("totals"))
		s.addIf(strings.HasPrefix(e.Subject, "run:"), " of ", e.subject())
		s.addIf(len(e.texts("payers")) > 0, ", of ", payers(e.texts("payers")))
		var unchanged int64
		for verdict := range e.object("unchanged") {
			unchanged += e.object("unchanged").number(verdict)
		}
		s.addIf(unchanged > 0, ", and left ", render.Count(unchanged, "other order", "other orders"), " unchanged")
	}
}

var approvalWords = map[string]words{
	"approval.ask": func(s *Sentence, e entry) {
		s.add("asked, in ", request(e), ", for a second person's approval", askedFor(e))
	},
	"approval.give":     decided("approved"),
	"approval.decline":  decided("declined"),
	"approval.withdraw": decided("withdrew"),
}

func decided(verb string) words {
	return func(s *Sentence, e entry) {
		s.add(verb, " ", request(e), ", in which ", nameWithin(e.text("asked_by")), " asked for approval", askedFor(e))
	}
}

// request has no id in an entry of the first release.
func request(e entry) Part {
	id := e.text("approval")
	if id == "" {
		return Part{Text: "a request"}
	}
	return Thing{Type: Request, ID: id}.named("request " + id)
}

// askedFor says what a request would do, in words that follow "approval".
func askedFor(e entry) (s Sentence) {
	action, summary, terms := e.text("action"), e.text("summary"), e.text("terms")
	noun, verb, _ := strings.Cut(action, ".")
	switch {
	case noun == "order":
		s.add(" to ", verb, " ", e.subject())
		s.addKnown(" (%s)", terms)
	case noun == "orders":
		// The terms end with the set's digest, which tells a reader nothing.
		figures, _, _ := strings.Cut(terms, ", set ")
		s.add(" to ", verb, " ")
		s.addIf(strings.HasPrefix(e.Subject, "run:"), "orders of ")
		s.add(e.subject())
		s.addKnown(" (%s)", figures)
	case summary == "":
		s.add(" of ", approval.ActionInWords(action), ", about ", e.subject())
		s.addKnown(" (%s)", terms)
	case noun == "break" || strings.HasPrefix(e.Subject, "batch:"):
		s.add(" about ", e.subject(), ": ", strings.TrimSuffix(summary, "."))
	default:
		s.add(": ", strings.TrimSuffix(summary, "."))
	}
	return s
}
