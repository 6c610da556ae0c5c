package config

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// value is what the file says for one setting. Settings are read from the syntax tree because
// decoding into structs would lose the line of a value, and would round 1.5 to fit an integer.
type value struct {
	document *document
	node     ast.Node // nil when the setting has no value
	path     string   // such as schedules[0].cutoffs[1]
	line     int
}

func (v value) errorf(format string, args ...any) error {
	if v.path == "" {
		return v.document.errorf(v.line, format, args...)
	}
	return v.document.errorf(v.line, "%s: %w", v.path, fmt.Errorf(format, args...))
}

// at gives the place of a setting below v, for an error. If the file lacks that setting, the line is v's own.
func (v value) at(name string) value {
	v.path = strings.TrimPrefix(v.path+"."+name, ".")
	if line, read := v.document.lines[v.path]; read {
		v.line = line
	}
	return v
}

// eachItem calls set for each item of a list, which may have up to limit items.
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

// eachEntry calls set for each of up to limit entries whose names the user chooses.
func (v value) eachEntry(limit int, names format, set func(name string, entry value) error) error {
	mapping, ok := v.node.(*ast.MappingNode)
	if !ok {
		return v.errorf(`must hold entries written as "name: value"`)
	}
	if len(mapping.Values) > limit {
		return v.errorf("has %d entries; the limit is %d", len(mapping.Values), limit)
	}
	for _, entry := range mapping.Values {
		key := entry.Key.GetToken()
		v.line = key.Position.Line
		// YAML also allows an alias, a tag or "<<" as a key.
		_, isScalar := entry.Key.(ast.ScalarNode)
		isPlain := isScalar && !entry.Key.IsMergeKey() && key.Indicator != token.NodePropertyIndicator
		if !isPlain || !names.matches(key.Value) {
			return v.errorf("%.80q must be %s", key.Value, names.words)
		}
		child, err := v.document.value(v.at(key.Value).path, v.line, entry.Value)
		if err != nil {
			return err
		}
		if err := set(key.Value, child); err != nil {
			return err
		}
	}
	return nil
}

// isMapping reports whether the value holds entries written as "name: value".
func (v value) isMapping() bool {
	_, ok := v.node.(*ast.MappingNode)
	return ok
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
