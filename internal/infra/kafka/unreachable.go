package kafka

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/IBM/sarama"
)

// IsUnreachable reports whether an error means that Kafka was silent or down, and not that a broker refused.
func IsUnreachable(err error) bool {
	_, lineFailed := errors.AsType[*net.OpError](err)
	return lineFailed || errors.Is(err, io.EOF) || errors.Is(err, sarama.ErrOutOfBrokers) ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
}
