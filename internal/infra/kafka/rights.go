package kafka

import (
	"errors"
	"fmt"
	"math"

	"github.com/IBM/sarama"
)

// NeedsRight names the ACL that a request needs, if err is a broker's refusal of it. Kafka's own words name neither the
// operation nor the resource. resource is like "topic settlement.batches". Any other error comes back as it is.
func NeedsRight(err error, operation, resource string) error {
	// A user that may write no topic at all is refused a producer's id, which is a right on the cluster.
	isRefusal := errors.Is(err, sarama.ErrTopicAuthorizationFailed) ||
		errors.Is(err, sarama.ErrGroupAuthorizationFailed) || errors.Is(err, sarama.ErrClusterAuthorizationFailed)
	if _, isNamed := errors.AsType[*rightError](err); isNamed || !isRefusal {
		return err
	}
	return &rightError{error: err, right: operation + " on " + resource}
}

type rightError struct {
	error
	right string
}

func (e *rightError) Error() string {
	return fmt.Sprintf("the Kafka user needs %s; see `settlebatch roles print kafka` (%v)", e.right, e.error)
}

func (e *rightError) Unwrap() error { return e.error }

// Partitions is sarama's, and says which right it needs.
func (c *Client) Partitions(topic string) ([]int32, error) {
	partitions, err := c.Client.Partitions(topic)
	return partitions, NeedsRight(err, "Describe", "topic "+topic)
}

// AllowedOnTopic lists the operations that the user may do on a topic, as kafka-acls spells them.
func (c *Client) AllowedOnTopic(topic string) ([]string, error) {
	broker := c.LeastLoadedBroker()
	if broker == nil {
		return nil, sarama.ErrOutOfBrokers
	}
	request := sarama.NewMetadataRequest(c.Config().Version, []string{topic})
	request.IncludeTopicAuthorizedOperations = true
	response, err := broker.GetMetadata(request)
	if err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 {
		return nil, fmt.Errorf("the broker told of %d topics", len(response.Topics))
	}
	return operationsIn(response.Topics[0].TopicAuthorizedOperations, response.Topics[0].Err)
}

// AllowedOnGroup is AllowedOnTopic for a consumer group.
func (c *Client) AllowedOnGroup(group string) ([]string, error) {
	coordinator, err := c.Coordinator(group)
	if errors.Is(err, sarama.ErrGroupAuthorizationFailed) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// This version is the first to have the operations. It describes a group that doesn't exist yet, too.
	const version = 3
	response, err := coordinator.DescribeGroups(
		&sarama.DescribeGroupsRequest{Version: version, Groups: []string{group}, IncludeAuthorizedOperations: true})
	if err != nil {
		return nil, err
	}
	if len(response.Groups) != 1 {
		return nil, fmt.Errorf("the broker told of %d groups", len(response.Groups))
	}
	return operationsIn(response.Groups[0].AuthorizedOperations, response.Groups[0].Err)
}

// operationsIn reads a broker's answer, which has a bit for each operation.
func operationsIn(bits int32, answer sarama.KError) (operations []string, err error) {
	const notTold = math.MinInt32
	switch {
	case isAny(answer, sarama.ErrTopicAuthorizationFailed, sarama.ErrGroupAuthorizationFailed):
		return nil, nil
	case !errors.Is(answer, sarama.ErrNoError):
		return nil, answer
	case bits == notTold:
		return nil, errors.New("the broker doesn't say what its users may do")
	}
	for operation := sarama.AclOperationRead; operation <= sarama.AclOperationIdempotentWrite; operation++ {
		if bits&(1<<operation) != 0 {
			operations = append(operations, operation.String())
		}
	}
	return operations, nil
}
