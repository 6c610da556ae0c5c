package main

import (
	"errors"
	"strings"
)

// seenVersion is the value of --if-version.
type seenVersion string

// UnmarshalText refuses an empty value, so that an unset variable in a script doesn't turn the check off.
func (v *seenVersion) UnmarshalText(text []byte) error {
	*v = seenVersion(strings.TrimSpace(string(text)))
	if *v == "" {
		return errors.New("is empty; give the version that `show` printed, or leave the flag out")
	}
	return nil
}

// orderVersionFlag is part of each command that changes one order.
type orderVersionFlag struct {
	IfVersion seenVersion `placeholder:"VERSION" help:"Refuse if the order has changed since it had this version."`
}
