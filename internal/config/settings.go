package config

import (
	"slices"
	"time"

	"example.com/settlebatch/internal/format/duration"
	"example.com/settlebatch/internal/infra/kafka"
	"example.com/settlebatch/internal/infra/secure"
	"example.com/settlebatch/internal/store"
)

const day = duration.Day

var (
	sourceName   = newFormat(`^[A-Za-z0-9._-]{1,64}$`, "1 to 64 of A-Z a-z 0-9 . _ -")
	deliveryMode = newFormat(`^(hook|poll|debezium)$`, "hook, poll or debezium")
	kafkaName    = format{matches: kafka.IsName, words: kafka.NameRule}
	mechanism    = newFormat(`^(PLAIN|SCRAM-SHA-(256|512))$`, "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
	webAddress   = newFormat(`^https?://\S+$`, "a URL such as https://example.com/path")
	decimal      = newFormat(`^[0-9]{1,18}(\.[0-9]{1,8})?$`, "a decimal such as 1000000.00")
)

// settings lists the top level of the file. Each section's own list follows, with the range of each setting.
func (c *Config) settings() setter {
	return section(fields{
		"source":           matching(&c.Source, sourceName),
		"schedules":        schedules(&c.Schedules),
		"delivery":         matching(&c.Delivery, deliveryMode),
		"batch":            c.Batch.settings(),
		"kafka":            c.Kafka.settings(),
		"reconcile":        c.Reconcile.settings(),
		"bank":             c.Bank.settings(),
		"banks":            named(&c.Banks, maxBanks, bankName, bankSettings),
		"api":              c.API.settings(),
		"consumer":         c.Consumer.settings(),
		"redis":            section(fields{"tls": tlsSettings(&c.RedisTLS)}),
		"signing":          c.Signing.settings(),
		"four_eyes":        c.FourEyes.settings(),
		"controls":         c.Controls.settings(),
		"oidc":             c.OIDC.settings(),
		"retention":        c.Retention.settings(),
		"events":           c.Events.settings(),
		"webhooks":         c.Webhooks.settings(),
		"shutdown_timeout": timeSpan(&c.ShutdownTimeout, time.Millisecond, time.Hour),
	})
}

func (b *Batch) settings() setter {
	return section(fields{
		"max_orders": integer(&b.MaxOrders, 1, 100_000),
		"max_bytes":  integer(&b.MaxBytes, 16<<10, 64<<20),
		"max_total":  optionalAmount(&b.MaxTotal),
	})
}

func (k *Kafka) settings() setter {
	read := section(fields{
		"topic":              matching(&k.Topic, kafkaName),
		"receipts_topic":     matching(&k.ReceiptsTopic, kafkaName),
		"dead_letter_topic":  matching(&k.DeadLetterTopic, kafkaName),
		"events_topic":       matching(&k.EventsTopic, kafkaName),
		"partitions":         integer(&k.Partitions, 1, 10_000),
		"replication_factor": integer(&k.ReplicationFactor, 0, 32),
		"publish_timeout":    timeSpan(&k.PublishTimeout, time.Millisecond, 10*time.Minute),
		"tls":                tlsSettings(&k.TLS),
		"sasl": section(fields{
			"mechanism": matching(&k.SASL.Mechanism, mechanism),
			"username":  text(&k.SASL.Username),
		}),
	})
	return func(v value) error {
		k.DeadLetterTopic = "" // Its default follows the topic, which is yet to be read.
		if err := read(v); err != nil {
			return err
		}
		if k.DeadLetterTopic == "" {
			k.DeadLetterTopic = k.Topic + deadLetterSuffix
		}
		return k.checkTopics(v)
	}
}

// checkTopics checks the names together, once the defaults are filled in.
func (k *Kafka) checkTopics(v value) error {
	topics := []string{k.Topic, k.ReceiptsTopic, k.DeadLetterTopic}
	if k.EventsTopic != "" {
		topics = append(topics, k.EventsTopic)
	}
	for i, topic := range topics {
		switch {
		case topic == "." || topic == "..":
			return v.errorf("Kafka allows no topic named %q", topic)
		case !kafkaName.matches(topic):
			// The names in the file have already matched, so this is the one that we made.
			return v.errorf("topic is too long to take the suffix %s; set dead_letter_topic", deadLetterSuffix)
		case slices.Contains(topics[:i], topic):
			return v.errorf("the topics must differ, but two are %q", topic)
		}
	}
	return nil
}

func (r *Reconcile) settings() setter {
	return section(fields{
		"every":           timeSpan(&r.Every, time.Millisecond, day),
		"stuck_after":     timeSpan(&r.StuckAfter, time.Millisecond, 7*day),
		"receipt_timeout": timeSpan(&r.ReceiptTimeout, time.Millisecond, 7*day),
		"max_backoff":     timeSpan(&r.MaxBackoff, time.Millisecond, 7*day),
		"max_resends":     integer(&r.MaxResends, 1, 10_000),
		"required_groups": groups(&r.RequiredGroups),
	})
}

func (a *API) settings() setter {
	return section(fields{
		"max_body_bytes":      integer(&a.MaxBodyBytes, 1<<10, 256<<20),
		"max_bulk_orders":     integer(&a.MaxBulkOrders, 1, 10_000),
		"requests_per_second": integer(&a.RequestsPerSecond, 1, 10_000_000),
		"tls":                 tlsSettings(&a.TLS),
	})
}

func (c *Consumer) settings() setter {
	return section(fields{
		"max_attempts":           integer(&c.MaxAttempts, 1, 1000),
		"backoff":                timeSpan(&c.Backoff, time.Millisecond, time.Hour),
		"lease":                  timeSpan(&c.Lease, 100*time.Millisecond, time.Hour),
		"done_ttl":               timeSpan(&c.DoneTTL, time.Second, 365*day),
		"session_timeout":        timeSpan(&c.SessionTimeout, time.Second, 5*time.Minute),
		"message_in_dead_letter": boolean(&c.MessageInDeadLetter),
	})
}

func (s *Signing) settings() setter {
	return section(fields{
		"key_file":          text(&s.KeyFile),
		"trusted_key_files": texts(&s.TrustedKeyFiles),
	})
}

func (f *FourEyes) settings() setter {
	return section(fields{
		"enabled":       boolean(&f.Enabled),
		"release_above": f.releaseAbove,
	})
}

// releaseAbove reads one amount for any currency, or amounts by currency.
func (f *FourEyes) releaseAbove(v value) (err error) {
	if !v.isMapping() {
		return optionalAmount(&f.ReleaseAbove)(v)
	}
	if f.ReleaseAboveByCurrency, err = readByCurrency(v, readAmount); err != nil {
		return err
	}
	f.ReleaseAbove = store.ReleaseThresholds(f.ReleaseAboveByCurrency).Lowest()
	return nil
}

func (r *Retention) settings() setter {
	read := section(fields{
		"keep":        timeSpan(&r.Keep, day, 36_500*day),
		"archive_dir": text(&r.ArchiveDir),
	})
	return requiring(read, "keep and archive_dir", func() bool {
		return r.Keep > 0 && r.ArchiveDir != ""
	})
}

func tlsSettings(t *secure.TLS) setter {
	return section(fields{
		"enabled":   boolean(&t.Enabled),
		"ca_file":   text(&t.CAFile),
		"cert_file": text(&t.CertFile),
		"key_file":  text(&t.KeyFile),
	})
}

// groups reads a list of distinct consumer groups, which replaces the default list.
func groups(target *[]string) setter {
	return func(v value) error {
		*target = []string{}
		return v.eachItem(store.MaxRequiredGroups, func(item value) error {
			var group string
			read := matching(&group, kafkaName)
			if err := read(item); err != nil {
				return err
			}
			if slices.Contains(*target, group) {
				return item.errorf("group %q is listed twice", group)
			}
			*target = append(*target, group)
			return nil
		})
	}
}
