package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"
)

// value is what the file says for one setting. Settings are read from the syntax tree because
// decoding into structs would lose the line of a value, and would round 1.5 to fit an integer.
type value struct {
	document *document
	node     ast.Node // nil when the setting has no value
	path     string   // such as schedules[0].cutoffs[1]
	line     int
}

// setter checks a value and stores it.
type setter func(value) error

// fields are the settings of one section, by name.
type fields map[string]setter

// format is a pattern, and the words that describe it in an error.
type format struct {
	pattern *regexp.Regexp
	words   string
}

func (v value) errorf(format string, args ...any) error {
	if v.path == "" {
		return v.document.errorf(v.line, format, args...)
	}
	return v.document.errorf(v.line, "%s: %w", v.path, fmt.Errorf(format, args...))
}

// at places an error on a setting below v, or on v's own line if the file lacks that setting.
func (v value) at(name string) value {
	v.path = strings.TrimPrefix(v.path+"."+name, ".")
	if line, read := v.document.lines[v.path]; read {
		v.line = line
	}
	return v
}

func (v value) eachItem(limit int, set setter) error {
	list, ok := v.node.(*ast.SequenceNode)
	if !ok {
		return v.errorf("must be a list, such as [a, b], or [] for none")
	}
	if len(list.Values) > limit {
		return v.errorf("has %d entries; the limit is %d", len(list.Values), limit)
	}
	for i, node := range list.Values {
		item, err := v.document.value(fmt.Sprintf("%s[%d]", v.path, i), node.GetToken().Position.Line, node)
		if err != nil {
			return err
		}
		if err := set(item); err != nil {
			return err
		}
	}
	return nil
}

// scalar returns the value as it was written, whatever type YAML would give it.
func (v value) scalar() (string, error) {
	switch node := v.node.(type) {
	case nil:
		return "", v.errorf("has no value; give one, or leave the setting out")
	case *ast.LiteralNode:
		return strings.TrimSpace(node.Value.Value), nil
	case ast.ScalarNode:
		return node.GetToken().Value, nil
	default:
		return "", v.errorf("must be a single value, not a list or a section")
	}
}

func section(known fields) setter {
	return func(v value) error {
		if v.node == nil {
			return nil
		}
		names := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
		mapping, ok := v.node.(*ast.MappingNode)
		if !ok {
			return v.errorf(`must hold settings written as "name: value"; those here are %s`, names)
		}
		for _, entry := range mapping.Values {
			key := entry.Key.GetToken()
			set, ok := known[key.Value]
			if !ok {
				v.line = key.Position.Line
				return v.errorf("unknown setting %.64q; those here are %s", key.Value, names)
			}
			child, err := v.document.value(v.at(key.Value).path, key.Position.Line, entry.Value)
			if err != nil {
				return err
			}
			if err := set(child); err != nil {
				return err
			}
		}
		return nil
	}
}

func text(target *string) setter {
	return func(v value) (err error) {
		*target, err = v.scalar()
		return err
	}
}

func texts(target *[]string) setter {
	return func(v value) error {
		return v.eachItem(maxTokens, func(item value) error {
			written, err := item.scalar()
			*target = append(*target, written)
			return err
		})
	}
}

func matching(target *string, want format) setter {
	return func(v value) error {
		written, err := v.scalar()
		if err != nil {
			return err
		}
		if !want.pattern.MatchString(written) {
			return v.errorf("%.80q must be %s", written, want.words)
		}
		*target = written
		return nil
	}
}

func integer[T int | int64](target *T, lowest, highest T) setter {
	return func(v value) error {
		written, err := v.scalar()
		if err != nil {
			return err
		}
		number, err := strconv.ParseInt(written, 10, 64)
		if errors.Is(err, strconv.ErrSyntax) {
			return v.errorf("%.40q is not a whole number in plain digits", written)
		}
		if err != nil || number < int64(lowest) || number > int64(highest) {
			return v.errorf("%.40s must be from %d to %d", written, lowest, highest)
		}
		*target = T(number)
		return nil
	}
}

func boolean(target *bool) setter {
	return func(v value) error {
		written, err := v.scalar()
		if err != nil {
			return err
		}
		if *target, err = strconv.ParseBool(written); err != nil {
			return v.errorf("%.40q must be true or false", written)
		}
		return nil
	}
}

func duration(target *time.Duration, lowest, highest time.Duration) setter {
	return func(v value) error {
		written, err := v.scalar()
		if err != nil {
			return err
		}
		length, err := time.ParseDuration(written)
		if err != nil {
			return v.errorf("%.40q is not a duration such as 500ms, 30s, 5m or 24h", written)
		}
		if length < lowest || length > highest {
			return v.errorf("%.40s must be from %s to %s", written, shortDuration(lowest), shortDuration(highest))
		}
		*target = length
		return nil
	}
}

// shortDuration writes 1h where Duration.String writes 1h0m0s.
func shortDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
