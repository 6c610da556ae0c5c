package main

import (
	"debug/buildinfo"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
)

// againstSuffix ends the name of a trial that the binary of --against runs.
const againstSuffix = "/against"

// findBinary gives a program's absolute path. It fails unless the program is a Go binary.
func findBinary(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	if _, err := buildinfo.ReadFile(path); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// withOtherBinary gives one run's trials, with a twin beside each compared one that uses the other binary.
// The twin goes first in every second run, so that neither binary always follows the other.
func withOtherBinary(chosen []trial, binary string, run int) []trial {
	var all []trial
	for _, t := range chosen {
		if binary == "" || !t.compared {
			all = append(all, t)
			continue
		}
		twin := t
		twin.name += againstSuffix
		twin.otherBinary = binary
		if run%2 == 0 {
			all = append(all, twin, t)
		} else {
			all = append(all, t, twin)
		}
	}
	return all
}

// asFast is the least ratio of two rates that counts as a tie on a noisy machine.
const asFast = 0.9

// againstGoals has a row of the report for each compared trial and its twin. A ratio below 1 means that this checkout
// is slower.
func againstGoals(chosen []trial) []goal {
	var rows []goal
	for _, t := range chosen {
		if t.compared {
			rows = append(rows, goal{
				work:    "`" + t.name + "`",
				ours:    t.name + " orders/s",
				beside:  "the other binary",
				theirs:  t.name + againstSuffix + " orders/s",
				atLeast: asFast,
			})
		}
	}
	return rows
}

// describeBuilds names the other binary, and warns if it was compiled differently from ours, as when GOFLAGS
// turns inlining off. The ratio would then compare more than their code.
func describeBuilds(w io.Writer, ownBinary, otherBinary string) error {
	own, err := compiledWith(ownBinary)
	if err != nil {
		return err
	}
	other, err := compiledWith(otherBinary)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "The other binary is %s.\n", otherBinary)
	if own != other {
		fmt.Fprintf(w, "**The comparison is not fair:** it was built with `%s`, and ours with `%s`.\n", other, own)
	}
	fmt.Fprintln(w)
	return nil
}

// compiledWith gives a binary's Go version, and those of its build settings that change its speed.
func compiledWith(binary string) (string, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", err
	}
	parts := []string{info.GoVersion}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "-gcflags", "-race", "-cover", "-tags", "GOARCH", "GOAMD64", "GOEXPERIMENT":
			parts = append(parts, setting.Key+"="+setting.Value)
		}
	}
	return strings.Join(parts, " "), nil
}
