package auditwords

import (
	"fmt"
	"strings"

	"example.com/settlebatch/internal/format/render"
	"example.com/settlebatch/internal/store"
	"example.com/settlebatch/settlement"
)

var bankWords = map[string]words{
	"bank.status":    readBankFile("status report"),
	"bank.statement": readBankFile("statement"),
	"batch.answer": func(s *Sentence, e entry) {
		s.add("brought ", e.subject(), " up to date with the bank's answers: ",
			render.Count(e.number("settled"), "order", "orders"), " settled, ",
			render.Number(e.number("rejected")), " rejected and ",
			render.Number(e.number("open")), " unanswered")
	},
	"gateway.arrived": did("confirmed that the bank has", ", whose upload was in doubt"),
	"gateway.resend": func(s *Sentence, e entry) {
		s.add("decided that the bank lacks ", e.subject(), ", and let the gateway upload it once more")
		s.addKnown(", %s", termsOfUpload(e))
	},
	"gateway.by_hand": func(s *Sentence, e entry) {
		s.add("took ", e.subject(), " from the gateway, to carry it to the bank by hand")
		s.addKnown(", writing it %s", termsOfUpload(e))
	},
	"gateway.take":   did("took", " from the gateway, to download its file and give it to the bank"),
	"gateway.doubt":  did("put the upload of", " in doubt after a restore"),
	"gateway.retire": did("retired the gateway of", ""),
	"gateway.retry": func(s *Sentence, e entry) {
		s.add("had the gateway try ", e.subject(), " of bank ", e.text("bank"), " again")
	},
	"gateway.dismiss": func(s *Sentence, e entry) {
		s.add("decided that ", e.subject(), " of bank ", e.text("bank"), " need not be read")
		s.addKnown(". It had failed with: %s", strings.TrimSuffix(e.text("error"), "."))
	},
}

// termsOfUpload leaves out the first of the terms, which is the upload's version.
func termsOfUpload(e entry) string {
	_, terms, _ := strings.Cut(e.text("terms"), ", ")
	return terms
}

func readBankFile(what string) words {
	return func(s *Sentence, e entry) {
		s.add("read the bank's ", what, " ", Thing{Type: Subject, ID: e.Subject}.named(e.name()))
		if first := e.text("read_with"); first != "" {
			s.add(", together with ", Thing{Type: Subject, ID: "file:" + first}.named(first))
			return
		}
		var effects []string
		for _, outcome := range []string{"settled", "rejected"} {
			if totals := e.totals(outcome); totals != "" {
				effects = append(effects, outcome+" "+totals)
			}
		}
		if opened := e.number("breaks"); opened > 0 {
			effects = append(effects, "opened "+render.Count(opened, "break", "breaks"))
		}
		s.addIf(len(effects) == 0, ", which changed no order")
		s.addKnown(", which %s", listOf(effects).String())
	}
}

var breakWords = map[string]words{
	"break.resolve": resolved,
	"gaps.accept": func(s *Sentence, e entry) {
		var gaps []string
		for _, gap := range e.objects("gaps") {
			gaps = append(gaps, fmt.Sprintf("payer %s closed with %s but opened with %s", gap.text("payer"),
				settlement.FormatAmount(gap.text("closing"), gap.text("currency")),
				settlement.FormatAmount(gap.text("opening"), gap.text("currency"))))
		}
		s.add("accepted ", render.Count(len(gaps), "gap", "gaps"), " between two days' proofs: ", listOf(gaps))
	},
}

var decisionWords = map[store.Decision]string{
	store.OnlyAReason: "with only a reason, which changes no order",
	store.AsSettled:   "as settled: the bank has paid",
	store.AsRejected:  "as rejected: the bank has not paid",
	store.AsAssigned:  "by assigning the bank's entry",
	store.AsNotOurs:   "as not ours: it is about none of our orders",
	store.AsAccepted:  "as accepted: the book is right as it is",
}

func resolved(s *Sentence, e entry) {
	s.add("resolved ", e.subject(), aboutBreak(e), " ")
	decision := store.Decision(e.text("as"))
	batchID, orderID := e.text("batch_id"), e.text("order_id")
	if decision == store.OnlyAReason && (batchID != "" || orderID != "") {
		decision = store.AsAssigned
	}
	if inWords, isKnown := decisionWords[decision]; isKnown {
		s.add(inWords)
	} else {
		s.add("as ", decision.Words())
	}
	s.addIf(batchID != "", ", for ", batches(batchID))
	s.addKnown(", for order %s", orderID)
	s.addIf(e.is("corrects"), ". That takes the place of an earlier resolution")
}

// aboutBreak gives " (amount differs, EUR 5.00, order P3)", or as much of that as the entry has.
func aboutBreak(e entry) (s Sentence) {
	if e.text("kind") == "" {
		return nil
	}
	s.add(" (", strings.ReplaceAll(e.text("kind"), "_", " "))
	if amount := e.text("amount"); amount != "" {
		s.add(", ", settlement.FormatAmount(amount, e.text("currency")))
	}
	if id := e.text("about_order"); id != "" && e.text("payer") != "" {
		s.add(", ", order(e.text("payer"), id))
	} else if id := e.text("about_batch"); id != "" {
		s.add(", ", batches(id))
	}
	s.add(")")
	return s
}
