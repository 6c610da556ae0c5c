package auditwords

import (
	"fmt"

	"example.com/settlebatch/internal/format/render"
)

var batchWords = map[string]words{
	"window.close": func(s *Sentence, e entry) {
		s.add("made a cutoff by hand")
		s.addKnown(" in schedule %s", e.text("schedule"))
		s.addKnown(", for the orders due by %s", e.time("cutoff"))
	},
	"pause.start":     did("paused", ""),
	"pause.repeat":    did("gave a further reason to keep", " paused"),
	"pause.resume":    did("resumed", ""),
	"reconcile.run":   reconciled,
	"batch.republish": did("sent", " to Kafka again"),
	"batch.deliver": func(s *Sentence, e entry) {
		s.add("delivered ", e.subject(), " by hand")
		s.addKnown(", in place of group %s", e.text("group"))
		s.addKnown(", to the folder %s", e.text("out"))
		s.addIf(e.is("skipped"), ", although the group had skipped it")
	},
	"batches.waive": func(s *Sentence, e entry) {
		s.add("decided that ", e.subject(), " need not confirm ", batches(e.texts("batches")...))
	},
	"payer.unblock": func(s *Sentence, e entry) {
		s.add("let group ", e.text("group"), " take the batches of ", e.subject(), " again")
		s.addIf(len(e.texts("batches")) > 0, ", after a conflict over ", batches(e.texts("batches")...))
	},
}

func reconciled(s *Sentence, e entry) {
	which := sentenceOf("the stuck batches")
	if ids := e.texts("batches"); len(ids) > 0 {
		which = batches(ids...)
	}
	if e.is("dry_run") {
		s.add("previewed a reconcile of ", which, ", which sent nothing")
		return
	}
	s.add("started a reconcile of ", which)
	s.addKnown(" older than %s", e.text("older_than"))
}

var upkeepWords = map[string]words{
	"batch.take_back": func(s *Sentence, e entry) {
		s.add("took ", e.subject(), " back into the book after a restore")
		s.addKnown(", voiding the unsent %s", listOf(e.texts("voided")).String())
		s.addKnown(", and holding the orders %s", listOf(e.texts("held")).String())
	},
	"batch.mark_delivered": func(s *Sentence, e entry) {
		s.add("recorded that group ", e.text("group"), " had delivered ", e.subject(), " before a restore")
	},
	"batch.dismiss": did("declared that the unknown", " is not this book's"),
	"batch.prune": func(s *Sentence, e entry) {
		s.add("pruned the contents of ", e.subject())
		s.addKnown(", and archived them in %s", e.text("archive"))
	},
	"clock.refuse": func(s *Sentence, e entry) {
		s.add("refused to make a cutoff")
		s.addKnown(", since the database's clock said %s", e.time("database_time"))
		s.addKnown(" and the server's %s", e.time("host_time"))
	},
	"clock.confirm": func(s *Sentence, e entry) {
		s.add("confirmed that the database's clock is right")
		s.addKnown(", at %s", e.time("true_time"))
	},
	"clock.rewind": func(s *Sentence, e entry) {
		changed := e.object("changed")
		s.add(fmt.Sprintf("put the book's time back to %s, which moved %s and %s", e.time("to"),
			render.Count(changed.number("orders_moved"), "order", "orders"),
			render.Count(changed.number("batches_moved"), "batch", "batches")))
	},
}
