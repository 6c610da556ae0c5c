package deadletters

import "example.com/settlebatch/consumer"

var causes = map[string]string{
	"": "The consumer gave it up. Its letter, which says why, has not been read from Kafka.",

	consumer.ErrorTypeInvalidBatch:      "The message is not a valid batch, or its count or total is wrong.",
	consumer.ErrorTypeDigestMismatch:    "The message was changed or damaged on its way.",
	consumer.ErrorTypeBadSignature:      "The message is not signed with a key that the consumer trusts.",
	consumer.ErrorTypeKeyMismatch:       "The message was sent under another payer's name.",
	consumer.ErrorTypeWrongSource:       "The message comes from another book than the one that the consumer serves.",
	consumer.ErrorTypeConflict:          "The consumer got two different versions of this batch, and took the first.",
	consumer.ErrorTypePayerHeld:         "The consumer had blocked this payer, after getting two versions of a batch.",
	consumer.ErrorTypePermanent:         "The consumer could not process it, and trying again would not have helped.",
	consumer.ErrorTypeAttemptsExhausted: "The consumer tried to process it, and failed each time.",
}

// Cause says in a plain sentence or two why the consumer gave the message up.
func (l Letter) Cause() string {
	if cause, known := causes[l.ErrorType]; known {
		return cause
	}
	return "The consumer gave it up, for a reason of its own."
}
