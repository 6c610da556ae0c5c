//go:build long

package main

import (
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const (
	deskWidth    = 1200
	phoneWidth   = 360
	screenHeight = 700
	// mostTabStops passes the menu and a page's forms, and spares the rest of a long list.
	mostTabStops = 40
)

//go:embed testdata/faults.js
var faultsScript string

// axeScript is what .ci/axe installs.
var axeScript = sync.OnceValues(func() ([]byte, error) {
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	return os.ReadFile(filepath.Join(cache, "settlebatch", "axe-core", "axe.min.js"))
})

// inspect checks that everyone can use the page: with axe-core, by keyboard, and at a desk's and a phone's width.
// If SETTLEBATCH_TEST_SCREENSHOTS names a folder, it saves NAME.png and NAME-phone.png there.
func (b *tab) inspect(name string) *tab {
	b.t.Helper()
	faults := callScript[[]string](b, faultsScript, "markupFaults")
	faults = append(faults, b.axeFaults()...)

	presses := callScript[int](b, faultsScript, "watchFocus", mostTabStops)
	perform(b, chromedp.KeyEvent(strings.Repeat(kb.Tab, presses)))
	faults = append(faults, callScript[[]string](b, faultsScript, "keyboardFaults")...)

	for _, screen := range []struct {
		file  string
		width int64
	}{{name + "-phone.png", phoneWidth}, {name + ".png", deskWidth}} {
		perform(b, chromedp.EmulateViewport(screen.width, screenHeight))
		faults = append(faults, callScript[[]string](b, faultsScript, "widthFaults")...)
		if folder := os.Getenv("SETTLEBATCH_TEST_SCREENSHOTS"); folder != "" {
			picture := perform(b, chromedp.FullScreenshot(100))
			b.desk.Must(os.WriteFile(filepath.Join(folder, screen.file), picture, 0o600))
		}
	}
	for _, fault := range faults {
		b.t.Errorf("%s (%s): %s", name, b.path(), fault)
	}
	return b
}

func (b *tab) axeFaults() []string {
	b.t.Helper()
	script, err := axeScript()
	if errors.Is(err, fs.ErrNotExist) && os.Getenv("CI") == "" {
		b.t.Log("skipped: axe-core is not installed; .ci/axe installs it")
		return nil
	}
	b.desk.Must(err)
	perform(b, chromedp.Evaluate[bool](string(script)+";true"))
	return callScript[[]string](b, faultsScript, "axeFaults")
}
