package kafka

import "github.com/IBM/sarama"

// The names of a batch message's headers: CloudEvents in binary mode, and the digest.
const (
	HeaderID        = "ce_id"
	HeaderSource    = "ce_source"
	HeaderSHA256    = "sha256"
	HeaderSignature = "signature"
)

// BatchMessage wraps a batch's stored bytes, which are in the format that schema names. Nothing in the
// message depends on when or by whom it is sent.
func BatchMessage(topic, schema, source, payer, batchID, digest string, value []byte) *sarama.ProducerMessage {
	return &sarama.ProducerMessage{
		Topic:   topic,
		Key:     sarama.StringEncoder(payer),
		Value:   sarama.ByteEncoder(value),
		Headers: append(CloudEventHeaders(schema, source, batchID), Header(HeaderSHA256, digest)),
	}
}

// CloudEventHeaders are the attributes of a message whose value is JSON.
func CloudEventHeaders(kind, source, id string) []sarama.RecordHeader {
	return []sarama.RecordHeader{
		Header("ce_specversion", "1.0"),
		Header("ce_type", kind),
		Header(HeaderSource, source),
		Header(HeaderID, id),
		Header("content-type", "application/json"),
	}
}

// Header makes a header from text.
func Header(name, value string) sarama.RecordHeader {
	return sarama.RecordHeader{Key: []byte(name), Value: []byte(value)}
}
