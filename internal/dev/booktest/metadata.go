package booktest

import "example.com/settlebatch/settlement"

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
