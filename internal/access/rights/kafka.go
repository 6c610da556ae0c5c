package rights

import (
	"fmt"
	"slices"
	"strings"
)

// Topics are the names from the settings.
type Topics struct {
	Batches, Receipts, DeadLetters string
	// Events is empty unless events go to Kafka.
	Events string
	// RequiredGroups are those whose receipts any batch waits for. Reconcile and the metrics read their offsets.
	RequiredGroups []string
}

// The kinds of resource in Kafka.
const (
	Topic   = "topic"
	Group   = "group"
	Cluster = "cluster"
)

// KafkaRight is one of Kafka's ACLs.
type KafkaRight struct {
	// Operation is spelled as kafka-acls has it.
	Operation string `json:"operation"`
	Kind      string `json:"kind"`
	// Name is empty for the cluster.
	Name string `json:"name"`
}

func (r KafkaRight) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s on %s %s", r.Operation, r.Kind, r.Name))
}

// KafkaRights lists what a role needs in Kafka, with those on one resource together.
//
// Every process may describe the topics' settings, so that doctor can check them. An idempotent producer needs no
// right on the cluster since Kafka 2.8.
func (r Role) KafkaRights(topics Topics) []KafkaRight {
	var rights []KafkaRight
	allow := func(duties Duties, operation, kind, name string) {
		right := KafkaRight{Operation: operation, Kind: kind, Name: name}
		if r.Duties.HasAny(duties) && !slices.Contains(rights, right) {
			rights = append(rights, right)
		}
	}
	allowTopic := func(name string, readers, writers Duties) {
		allow(readers, "Read", Topic, name)
		allow(writers, "Write", Topic, name)
		allow(Migrate, "Create", Topic, name)
		allow(Migrate|readers|writers, "Describe", Topic, name)
		allow(Migrate|readers|writers, "DescribeConfigs", Topic, name)
	}
	// The owner runs `restore`, which reads all three topics, and sends the batches that it takes back again.
	allowTopic(topics.Batches, Migrate|staff|inboxWriters, Migrate|staff)
	// A consumer reads its own receipts to find where its group began, if a restore has lost that.
	allowTopic(topics.Receipts, Migrate|staff|inboxWriters, inboxWriters)
	allowTopic(topics.DeadLetters, Migrate|staff, inboxWriters)
	if topics.Events != "" {
		allowTopic(topics.Events, 0, Serve)
	}
	for _, group := range sortedSet(slices.Concat(r.Groups, topics.RequiredGroups)) {
		if slices.Contains(r.Groups, group) {
			allow(inboxWriters, "Read", Group, group)
			allow(inboxWriters, "Describe", Group, group)
		}
		allow(Migrate|staff, "Describe", Group, group)
	}
	allow(Migrate, "DescribeConfigs", Cluster, "")
	return rights
}

// KafkaCommands gives a shell script that adds the roles' ACLs.
func KafkaCommands(roles Roles, topics Topics) string {
	var script strings.Builder
	script.WriteString(`# Set KAFKA_ACLS to kafka-acls with its --bootstrap-server and --command-config.
set -e
allow() { user=$1; shift; ${KAFKA_ACLS:?} --add --allow-principal "User:$user" "$@"; }
`)
	for _, role := range roles {
		rights := role.KafkaRights(topics)
		if len(rights) > 0 {
			fmt.Fprintf(&script, "\n# %s\n", role)
		}
		for _, ofResource := range runsOf(rights, func(r KafkaRight) string { return r.Kind + " " + r.Name }) {
			resource := strings.TrimSpace(ofResource[0].Kind + " " + ofResource[0].Name)
			fmt.Fprintf(&script, "allow %s --%s", role.Name, resource)
			for _, right := range ofResource {
				fmt.Fprintf(&script, " --operation %s", right.Operation)
			}
			script.WriteString("\n")
		}
	}
	return script.String()
}
