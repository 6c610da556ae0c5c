package locks

// EventsTopic is taken by the replica that is sending events to Kafka, so that the others don't send them too.
var EventsTopic = Key{Class: 0x53420034}
