package config

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-yaml/ast"

	"example.com/settlebatch/internal/format/duration"
)

// setter checks a value and stores it. Each function in this file makes the setter for one type of value.
type setter func(value) error

// fields are the settings of one section, by name.
type fields map[string]setter

// format is a pattern, and the words that describe it in an error.
type format struct {
	matches func(text string) bool
	words   string
}

// newFormat compiles the pattern at its first use. To compile them all would take a third of every command's start.
func newFormat(pattern, words string) format {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return format{matches: func(text string) bool { return compiled().MatchString(text) }, words: words}
}

// section reads a group of settings, and refuses any name that is not among the known ones.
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

// named reads up to limit entries whose names the user chooses. setterOf makes the setter for one entry's value.
func named[T any](target *map[string]T, limit int, names format, setterOf func(*T) setter) setter {
	return func(v value) error {
		if v.node == nil {
			return nil
		}
		*target = map[string]T{}
		return v.eachEntry(limit, names, func(name string, entry value) error {
			var item T
			if err := setterOf(&item)(entry); err != nil {
				return err
			}
			(*target)[name] = item
			return nil
		})
	}
}

// requiring is for a section that is of no use without certain settings. If the file has the section, complete
// must be true once it has been read.
func requiring(read setter, names string, complete func() bool) setter {
	return func(v value) error {
		if err := read(v); err != nil {
			return err
		}
		if v.node != nil && !complete() {
			return v.errorf("needs %s", names)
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
		if !want.matches(written) {
			return v.errorf("%.80q must be %s", written, want.words)
		}
		*target = written
		return nil
	}
}

// optionalAmount reads an amount above zero, or "" for none. It keeps the digits as they were written, so that an
// amount never passes through a float.
func optionalAmount(target *string) setter {
	return func(v value) error {
		written, err := v.scalar()
		if err != nil {
			return err
		}
		if written == "" {
			*target = ""
			return nil
		}
		readDecimal := matching(target, decimal)
		if err := readDecimal(v); err != nil {
			return err
		}
		isZero := strings.Trim(written, "0.") == ""
		if isZero {
			return v.errorf(`must be above zero; write "" for none`)
		}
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
		*target, err = strconv.ParseBool(written)
		if err != nil {
			return v.errorf("%.40q must be true or false", written)
		}
		return nil
	}
}

func timeSpan(target *time.Duration, lowest, highest time.Duration) setter {
	return func(v value) error {
		written, err := v.scalar()
		if err != nil {
			return err
		}
		length, err := duration.Parse(written)
		if err != nil {
			return v.errorf("%w", err)
		}
		if length < lowest || length > highest {
			return v.errorf("%.40s must be from %s to %s", written, duration.Format(lowest), duration.Format(highest))
		}
		*target = length
		return nil
	}
}
