package auditwords

import "strings"

var keyWords = map[string]words{
	"key.create": func(s *Sentence, e entry) {
		s.add("made ", e.subject(), ", with the role ", e.text("role"), " for ", payers(e.texts("payers")))
		s.addIf(e.is("may_cancel"), ", and the right to cancel its own orders")
		s.addKnown(". It belongs to %s", e.text("owner"))
		s.addIf(e.text("owner") == "", ". It has no owner")
		s.addKnown(", and expires on %s", e.time("expires_at"))
		s.addIf(e.time("expires_at") == "", ", and never expires")
	},
	"key.set_owner": func(s *Sentence, e entry) {
		s.add("made ", e.text("owner"), " the owner of ", e.subject())
	},
	"key.revoke": func(s *Sentence, e entry) {
		s.add("revoked ", e.subject())
		s.addIf(e.text("role") != "", ", which had the role ", e.text("role"), " for ", payers(e.texts("payers")))
		s.addKnown(" and belonged to %s", e.text("owner"))
	},
	"role.grant": func(s *Sentence, e entry) {
		s.add("gave ", e.subject(), " the rights to ", listOf(e.texts("duties")))
		s.addIf(len(e.texts("payers")) > 0, ", for ", payers(e.texts("payers")))
	},
	"role.revoke": did("took every right from", ""),
}

var sessionWords = map[string]words{
	"console.sign_in": func(s *Sentence, e entry) {
		s.add("signed in to the console")
		s.addKnown(", with the role %s", e.text("role"))
	},
	"console.sign_out": func(s *Sentence, _ entry) { s.add("signed out of the console") },
	"session.end": func(s *Sentence, e entry) {
		s.add("signed ", nameWithin(e.text("name")), " out of the console, by ending session ", e.name())
	},
}

var webhookWords = map[string]words{
	"webhook.add": func(s *Sentence, e entry) { s.add("added ", e.subject(), ", which gets ", endpointTerms(e)) },
	"webhook.update": func(s *Sentence, e entry) {
		s.add("changed ")
		s.addIf(e.is("url_changed"), "the address of ")
		s.add(e.subject(), ", so that it gets ", endpointTerms(e))
	},
	"webhook.remove": func(s *Sentence, e entry) { s.add("removed ", e.subject(), ", which got ", endpointTerms(e)) },
	"webhook.rotate": func(s *Sentence, e entry) {
		s.add("gave ", e.subject(), " another secret")
		if overlap := e.text("overlap"); overlap == "0s" {
			s.add(", and ended the old one at once")
		} else {
			s.addKnown(", and let the old one sign too for %s", overlap)
		}
	},
	"webhook.disable": did("disabled", ""),
	"webhook.enable":  did("enabled", ", to go on where it had stopped"),
	"webhook.skip": func(s *Sentence, e entry) {
		s.add("gave up sending event ", e.text("event"), " to ", e.subject())
		s.addKnown(". The last attempt had failed: %s", e.text("failure"))
	},
	"webhook.accept_gap": func(s *Sentence, e entry) {
		s.add("let ", e.subject(), " go on without the events that the book has lost, after ", e.text("resume"))
	},
	"webhook.replay": replayed,
}

func endpointTerms(e entry) string {
	events := "all events"
	if types := e.texts("types"); len(types) > 0 {
		events = "the events " + listOf(types).String()
	}
	return strings.Join([]string{events, "of", payers(e.texts("payers")), "at", e.text("origin")}, " ")
}

func replayed(s *Sentence, e entry) {
	which := "every event after " + e.text("position")
	switch {
	case e.text("event") != "":
		which = "event " + e.text("event")
	case e.text("position") == "" || e.text("position") == "0":
		which = "every event from the first"
	}
	s.add("had ", which, " sent again to ", e.subject())
}
