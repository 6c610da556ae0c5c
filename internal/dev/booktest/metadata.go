package booktest

import (
	"crypto/sha256"
	"fmt"

	"example.com/settlebatch/settlement"
)

// Metadata takes keys and values in turn. It panics if they break a limit.
func Metadata(keysAndValues ...string) settlement.Metadata {
	values := map[string]string{}
	for i := 0; i < len(keysAndValues); i += 2 {
		values[keysAndValues[i]] = keysAndValues[i+1]
	}
	metadata, err := settlement.NewMetadata(values)
	if err != nil {
		panic(err)
	}
	return metadata
}

// LongID is a UUID for a name, and so has one character more than a bank takes.
func LongID(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}
