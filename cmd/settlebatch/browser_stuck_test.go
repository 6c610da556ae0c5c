//go:build long

package main

import (
	"context"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.com/settlebatch/internal/dev/booktest"
	"example.com/settlebatch/internal/dev/testkit"
)

// browserTab is a page in a headless Chromium.
type browserTab struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T, program string) browserTab {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.WSURLReadTimeout(time.Minute))
	// The test's own context ends before its cleanups, too early for the browser to be closed in good order.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browserTab{t: t, ctx: ctx}
}

// textAfter takes a step that loads a page, and returns the text that the page shows.
func (b browserTab) textAfter(step chromedp.Action[chromedp.Void]) string {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, step); err != nil {
		b.t.Fatal(err)
	}
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
	if err != nil {
		b.t.Fatal(err)
	}
	return text
}

func (b browserTab) expect(want string, step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if text := b.textAfter(step); !strings.Contains(text, want) {
		b.t.Fatalf("no %q in\n%s", want, text)
	}
}

func TestOperatorFindsAndReconcilesAStuckBatchInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("skipped: chromium is not installed")
	}
	sh, f := newBookShell(t)
	address := sh.freeAddress()
	// At its usual pace, the reconcile job would send the batch before the operator does.
	sh.with("SETTLEBATCH_CONFIG="+sh.settings(f, "", "every: 24h")).start("serve", "--listen", address)
	sh.start("consume", "--out", t.TempDir(), "--group", f.Settings.RequiredGroups[0], "--from", "earliest")
	sh.awaitPage(http.DefaultClient, "http://"+address+"/metrics", `settlebatch_dependency_up{dependency="kafka"} 1`)

	tab := openBrowser(t, chromium)
	tab.expect("Sign in", chromedp.Navigate("http://"+address))
	key := sh.key("ops", "operator")
	tab.expect("Nothing needs you", chromedp.SendKeys(chromedp.CSS("input[name=key]"), key+kb.Enter))

	order := booktest.Order("A", "1", 150025)
	order.Payee = "<script>document.body.remove()</script>"
	f.Submit(order)
	f.CloseOffline()
	tab.expect("1 batch is not published", chromedp.Reload())
	tab.expect("broker unreachable", chromedp.Click(chromedp.CSS("#preview")))
	f.Expect("BATCHED", "select status from settlement.batches")
	tab.expect("Sent again: 1", chromedp.Click(chromedp.CSS("#run")))
	tab.expect(order.Payee, chromedp.Click(chromedp.CSS(`a[href="/batches/A-1"]`)))
	testkit.Eventually(t, "the batch to be consumed", func() bool {
		return strings.Contains(tab.textAfter(chromedp.Reload()), "✓ consumed")
	})
	tab.expect("Nothing needs you", chromedp.Click(chromedp.CSS(".brand")))
}
