package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type helpCmd struct {
	Command []string `arg:"" optional:"" help:"A command, such as: orders cancel."`
}

// withVersionFlag takes a first argument of --version for the command version. Anywhere else it stays an unknown
// flag: `orders cancel ACME 7 --version V` is a slip for --if-version, and must not exit 0.
func withVersionFlag(args []string) []string {
	if len(args) == 0 || args[0] != "--version" {
		return args
	}
	return slices.Concat([]string{"version"}, args[1:])
}

// usageFault explains arguments that kong refused, and points to the help of the command that they did name.
func usageFault(err error) error {
	refusal, ok := errors.AsType[*kong.ParseError](err)
	if !ok || refusal.Context == nil {
		return usagef("%w; see settlebatch --help", err)
	}
	reached := refusal.Context.Selected()
	if reached == nil {
		reached = refusal.Context.Model.Node
	}

	// kong suggests the commands that are spelled nearly alike. These are the slips that it misses.
	if stray := strayWord.FindStringSubmatch(err.Error()); stray != nil {
		if meant := commandsMeantBy(stray[1], reached); len(meant) > 0 {
			return usagef(`there is no command "%s %s"; did you mean "%s"?`,
				reached.FullPath(), stray[1], strings.Join(meant, `" or "`))
		}
	}
	return usagef("%w; see %s --help", err, reached.FullPath())
}

// strayWord finds the word that kong could not place, which it gives only in the error's text.
var strayWord = regexp.MustCompile(`^unexpected argument ([A-Za-z-]+)(,|$)`)

// ourWords has our word for one that other programs use.
var ourWords = map[string][]string{
	"ls":       {"list"},
	"get":      {"show"},
	"describe": {"show"},
	"create":   {"add"},
	"add":      {"create", "load"},
	"delete":   {"remove", "revoke", "cancel", "end"},
	"rm":       {"remove", "revoke", "cancel", "end"},
	"init":     {"migrate"},
	"start":    {"serve"},
	"submit":   {"import"},
	"payments": {"orders"},
	"proof":    {"report"},
}

// commandsMeantBy gives the commands below a node that a word could stand for: in another letter case, by another
// name, or with the name of their group left out.
func commandsMeantBy(word string, below *kong.Node) []string {
	word = strings.ToLower(word)
	names := append([]string{word}, ourWords[word]...)
	var children, grandchildren []string
	for _, child := range below.Children {
		if slices.Contains(names, child.Name) {
			children = append(children, child.FullPath())
		}
		for _, grandchild := range child.Children {
			if slices.Contains(names, grandchild.Name) {
				grandchildren = append(grandchildren, grandchild.FullPath())
			}
		}
	}
	if len(children) > 0 {
		return children
	}
	return grandchildren
}
