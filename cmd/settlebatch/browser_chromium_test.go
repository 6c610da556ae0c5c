//go:build long

package main

import (
	"context"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"example.com/settlebatch/internal/dev/testkit"
)

// chromiumProgram is Chromium without its windows, which would take more time to draw than the pages do.
const chromiumProgram = "chromium-headless-shell"

func needChromium(t *testing.T) {
	if _, err := exec.LookPath(chromiumProgram); err != nil {
		t.Skip("skipped: " + chromiumProgram + " is not installed")
	}
}

// chromium starts the one process that all tests share.
var chromium = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromiumProgram),
		chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		// A page that comes back from this cache sends no event to wait for.
		chromedp.Flag("disable-back-forward-cache", true),
		// It has no business with any other host.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium won't start as root with it.
	}
	ctx, endProcess := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	testkit.AtExit(func() error {
		closeBrowser()
		endProcess()
		return nil
	})
	return ctx, chromedp.Do(ctx)
})

// newBrowser opens a tab that shares no cookies with any other.
func (d *desk) newBrowser() *tab {
	process, err := chromium()
	d.Must(err)
	b := d.newTab(process, chromedp.WithNewBrowserContext())
	_, err = chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior:         browser.SetDownloadBehaviorBehaviorAllow,
		BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
		DownloadPath:     d.t.TempDir(),
	})
	d.Must(err)
	return b
}

// secondTab opens the same page again, in the same session.
func (b *tab) secondTab() *tab {
	return b.desk.newTab(b.ctx).open(b.path())
}

func (d *desk) newTab(parent context.Context, options ...chromedp.ContextOption) *tab {
	ctx, closeTab := chromedp.NewContext(parent, append(options, chromedp.WithNewWindow(true))...)
	d.t.Cleanup(closeTab)
	d.Must(chromedp.Do(ctx, chromedp.EmulateViewport(deskWidth, screenHeight)))
	return &tab{desk: d, t: d.t, ctx: ctx}
}
