package rights

import (
	"fmt"
	"strings"
)

// redisCommands are those that a consumer's scripts run, and those with which its client connects: to one server, to a
// database other than 0, or to a cluster.
const redisCommands = "+get +set +del +eval +evalsha +ping +select +cluster|slots +command"

// RedisKeys gives the patterns of the keys that the groups' consumers keep: claims on batches, and starting points.
func RedisKeys(groups []string) (patterns []string) {
	for _, group := range groups {
		patterns = append(patterns, "dedup:"+group+":*", "start:"+group+":*")
	}
	return patterns
}

// RedisCommands gives an ACL SETUSER for each role that uses Redis. Each leaves the user's passwords as they are.
func RedisCommands(roles Roles) string {
	var commands strings.Builder
	for _, role := range roles {
		if !role.Duties.HasAny(inboxWriters) {
			continue
		}
		fmt.Fprintf(&commands, "ACL SETUSER %s on resetkeys resetchannels", role.Name)
		for _, pattern := range RedisKeys(role.Groups) {
			commands.WriteString(" ~" + pattern)
		}
		commands.WriteString(" -@all " + redisCommands + "\n")
	}
	return commands.String()
}
