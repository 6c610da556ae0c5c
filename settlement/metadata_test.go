package settlement_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"example.com/settlebatch/settlement"
)

func TestMetadataIsTheSameHoweverItsJSONIsSpelled(t *testing.T) {
	// Checksums of this spelling are stored.
	const canonical = `{"A":"<ü>","a":" 1\u000a\"2\"\\ ","empty":""}`
	values := map[string]string{"a": " 1\n\"2\"\\ ", "empty": "", "A": "<ü>"}
	want, err := settlement.NewMetadata(values)
	if err != nil || want.String() != canonical || !maps.Equal(want.Map(), values) {
		t.Fatal(want, err)
	}
	var got settlement.Metadata
	err = json.Unmarshal([]byte(`{ "empty": "", "a": " 1\n\"2\"\\ ", "\u0041": "<\u00fc>" }`), &got)
	if err != nil || got != want {
		t.Error(got, err)
	}
	for _, none := range []string{"null", "{}"} {
		if err := json.Unmarshal([]byte(none), &got); err != nil || got != (settlement.Metadata{}) {
			t.Error(none, got, err)
		}
	}
}

func TestMetadataIsTakenUpToItsLimits(t *testing.T) {
	object := func(keys, keyLength, valueLength int) string {
		members := make([]string, keys)
		for i := range members {
			members[i] = fmt.Sprintf(`"%0*d":"%s"`, keyLength, i, strings.Repeat("ü", valueLength))
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	for given, want := range map[string]string{
		object(50, 40, 500): "",
		object(64, 64, 436): "",
		object(1, 1, 1000):  "",
		object(65, 2, 1):    "has 65 keys; the limit is 64",
		object(1, 65, 1):    "has a key of 65 characters",
		object(1, 1, 1001):  `has 1001 characters in the value of "0"; the limit is 1000`,
		object(64, 64, 437): "has 32064 characters in all; the limit is 32000",
		`{"":"a"}`:          "has an empty key",
		`{"a\n":"b"}`:       "control character or invalid UTF-8 in the key",
		`{"a":"\u0000"}`:    `control character or invalid UTF-8 in the value of "a"`,
		`{"a":1}`:           `must have text as the value of "a"`,
		`{"a":null}`:        `must have text as the value of "a"`,
		`{"a":{"b":"c"}}`:   `must have text as the value of "a"`,
		`{"a":"1","a":"2"}`: "with each key once",
		`{"a":"\ud800"}`:    "must be a JSON object",
		`["a"]`:             "must be a JSON object",
	} {
		var m settlement.Metadata
		err := m.UnmarshalJSON([]byte(given))
		refusal, refused := errors.AsType[*settlement.FieldError](err)
		isAsWanted := refused && refusal.Field == "metadata" && strings.Contains(refusal.Reason, want)
		if (want == "" && err != nil) || (want != "" && !isAsWanted) {
			t.Errorf("%.60s gives %v, want %q", given, err, want)
		}
	}
}

func TestOnlyAnIDOfOver35CharactersHasAShortForm(t *testing.T) {
	for id, want := range map[string]string{
		"E1":                                   "E1",
		strings.Repeat("ü", 35):                strings.Repeat("ü", 35),
		"0b7e6f0e-5a52-4c0e-9d7b-3f6f1c2a9e41": "SB896B3DE65E830A318C57B19E",
	} {
		if got := settlement.ShortID(id); got != want {
			t.Errorf("%s goes as %s, want %s", id, got, want)
		}
	}
}
