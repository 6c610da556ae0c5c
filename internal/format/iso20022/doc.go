// Package iso20022 writes batches as the messages that banks take, and reads payment initiations,
// status reports, returns and statements. It reads by element name, whatever the namespace or version.
package iso20022
