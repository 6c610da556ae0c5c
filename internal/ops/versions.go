package ops

import (
	"errors"
	"strings"

	"example.com/settlebatch/internal/bank"
	"example.com/settlebatch/settlement/book"
)

// IsStale reports whether an action was refused because its order or break is no longer at the version that it carried.
// Such an error is of the kind Refused.
func IsStale(err error) bool { return errors.Is(err, book.ErrStale) || errors.Is(err, bank.ErrStale) }

// checkVersion lets a version be given in any letter case. An empty one asks for no check, but one that is only space
// is a mistake.
func checkVersion(text string) (string, error) {
	version := strings.ToLower(strings.TrimSpace(text))
	if version == "" && text != "" {
		return "", invalid("version", "is blank; give the one that you saw, or leave it out")
	}
	return version, nil
}

// checkBreakVersions pairs each break with the version in the same place. There may be no versions at all.
func checkBreakVersions(ids []int64, texts []string) (map[int64]string, error) {
	if len(texts) > 0 && len(texts) != len(ids) {
		return nil, invalid("version", "must be given once for each break, in the same order, or not at all")
	}
	versions := map[int64]string{}
	for i, text := range texts {
		version, err := checkVersion(text)
		if err != nil {
			return nil, err
		}
		if version != "" {
			versions[ids[i]] = version
		}
	}
	return versions, nil
}
