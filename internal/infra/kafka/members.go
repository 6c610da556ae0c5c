package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/IBM/sarama"
)

// CountMembers says how many consumers a group has. One that was killed counts until its session times out.
func (c Cluster) CountMembers(ctx context.Context, group string) (members int, err error) {
	err = c.With(ctx, func(client *Client) error {
		admin, err := sarama.NewClusterAdminFromClient(client)
		if err != nil {
			return err
		}
		descriptions, err := admin.DescribeConsumerGroups([]string{group})
		if err != nil {
			return err
		}
		for _, description := range descriptions {
			if !isAny(description.Err, sarama.ErrNoError, sarama.ErrGroupIDNotFound) {
				return description.Err
			}
			members += len(description.Members)
		}
		return nil
	})
	if err != nil && !errors.Is(err, sarama.ErrGroupIDNotFound) {
		return 0, fmt.Errorf("list the members of group %s: %w", group, NeedsRight(err, "Describe", "group "+group))
	}
	return members, nil
}
