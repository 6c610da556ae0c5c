//go:build long

package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.com/settlebatch/internal/dev/testkit"
)

// stepPatience bounds each step in the browser.
const stepPatience = 90 * time.Second

//go:embed testdata/controls.js
var controlsScript string

// tab is a page in Chromium. It finds a control by the words that a person sees, and works it with the keyboard.
type tab struct {
	desk *desk
	t    *testing.T
	ctx  context.Context
	// near is set by within, and applies to the steps up to the next page.
	near string
	// status is that of the page.
	status int64
}

func perform[T any](b *tab, step chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepPatience)
	defer cancel()
	result, err := chromedp.Run(ctx, step)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// callScript runs a function of a script in the page.
func callScript[T any](b *tab, script, function string, args ...any) T {
	b.t.Helper()
	list, err := json.Marshal(append([]any{}, args...))
	b.desk.Must(err)
	source := fmt.Sprintf("(() => {\n%s\nreturn %s(...%s);\n})()", script, function, list)
	return perform(b, chromedp.Evaluate[T](source, chromedp.EvalAwaitPromise))
}

// load takes a step that leads to a page.
func (b *tab) load(step chromedp.Action[chromedp.Void]) *tab {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepPatience)
	defer cancel()
	answer, err := chromedp.RunResponse(ctx, step)
	if err != nil {
		b.t.Fatalf("no page came: %v", err)
	}
	if answer.MimeType != "text/html" {
		b.t.Fatalf("%s is %s, not a page:\n%s", answer.URL, answer.MimeType, b.text())
	}
	b.near, b.status = "", answer.Status
	return b
}

func (b *tab) open(path string) *tab {
	b.t.Helper()
	return b.load(chromedp.Navigate(b.desk.site + path))
}

func (b *tab) reload() *tab {
	b.t.Helper()
	return b.load(chromedp.Reload())
}

func (b *tab) back() *tab {
	b.t.Helper()
	return b.load(chromedp.NavigateBack())
}

// path includes the query.
func (b *tab) path() string {
	return strings.TrimPrefix(perform(b, chromedp.Location()), b.desk.site)
}

// text gives what the page shows, with each run of white space as one space.
func (b *tab) text() string {
	return strings.Join(strings.Fields(perform(b, chromedp.Evaluate[string]("document.body.innerText"))), " ")
}

// texts gives the text of each element that a CSS selector finds.
func (b *tab) texts(selector string) []string {
	return callScript[[]string](b, controlsScript, "textsOf", selector)
}

func (b *tab) see(texts ...string) *tab {
	b.t.Helper()
	shown := b.text()
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.t.Fatalf("%s doesn't say %q:\n%s", b.path(), text, shown)
		}
	}
	return b
}

func (b *tab) seeNo(texts ...string) *tab {
	b.t.Helper()
	shown := b.text()
	for _, text := range texts {
		if strings.Contains(shown, text) {
			b.t.Fatalf("%s says %q:\n%s", b.path(), text, shown)
		}
	}
	return b
}

// await reloads the page until it shows the text. Where the book can tell, its Await is cheaper.
func (b *tab) await(text string) *tab {
	b.t.Helper()
	testkit.Eventually(b.t, text, func() bool { return strings.Contains(b.reload().text(), text) })
	return b
}

// within chooses, among controls with the same words, the one that stands nearest to a text.
func (b *tab) within(text string) *tab {
	b.near = text
	return b
}

// focus takes the name of a function of controls.js, which returns a complaint or nothing.
func (b *tab) focus(function, words string, more ...any) {
	b.t.Helper()
	args := append([]any{words, b.near}, more...)
	if complaint := callScript[string](b, controlsScript, function, args...); complaint != "" {
		b.t.Fatalf("%s: %s:\n%s", b.path(), complaint, b.text())
	}
}

// press follows a link or presses a button.
func (b *tab) press(words string) *tab {
	b.t.Helper()
	b.focus("focusAction", words)
	return b.load(chromedp.KeyEvent(kb.Enter))
}

// pressTwice sends a form twice at once, as a double click does. The browser gets one of the answers.
func (b *tab) pressTwice(words string) *tab {
	b.t.Helper()
	b.desk.sendTwice.Store(true)
	b.press(words)
	if b.desk.sendTwice.Load() {
		b.t.Fatalf("%q posted no form", words)
	}
	return b
}

// unfold opens a details element.
func (b *tab) unfold(summary string) *tab {
	b.t.Helper()
	b.focus("focusAction", summary)
	perform(b, chromedp.KeyEvent(kb.Enter))
	return b
}

// fill sets the field whose label starts with the words. For a list, the value is the start of an option's text.
func (b *tab) fill(label, value string) *tab {
	b.t.Helper()
	b.focus("fillField", label, value)
	return b
}

// choose ticks a checkbox or a radio button.
func (b *tab) choose(label string) *tab {
	b.t.Helper()
	b.focus("focusField", label)
	perform(b, chromedp.KeyEvent(" "))
	return b
}

func (b *tab) upload(label string, paths ...string) *tab {
	b.t.Helper()
	b.focus("focusField", label)
	perform(b, chromedp.SetUploadFiles(chromedp.JSPath("document.activeElement"), paths))
	return b
}

// download presses a link or a button that leads to a file.
func (b *tab) download(words string) download {
	b.t.Helper()
	b.focus("focusAction", words)
	perform(b, chromedp.KeyEvent(kb.Enter))
	select {
	case file := <-b.desk.downloads:
		return file
	case <-time.After(stepPatience):
		b.t.Fatalf("%q gave no file:\n%s", words, b.text())
		return download{}
	}
}
