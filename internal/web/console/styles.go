package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"time"
)

const stylesheetPath = "/console.css"

//go:embed styles
var styleFiles embed.FS

var (
	// styles has every file in styles/, in the order of their names.
	styles = joinStyles()
	// stylesheetURL changes with the styles, so that a browser never shows new pages with old ones.
	stylesheetURL = fmt.Sprintf("%s?v=%.4x", stylesheetPath, sha256.Sum256(styles))
)

func joinStyles() []byte {
	// Embedded files can always be read.
	names, _ := fs.Glob(styleFiles, "styles/*.css")
	var all []byte
	for _, name := range names {
		content, _ := styleFiles.ReadFile(name)
		all = append(append(all, content...), '\n')
	}
	return all
}

func (v visit) stylesheet() error {
	v.w.Header().Set("Cache-Control", "max-age=300")
	http.ServeContent(v.w, v.Request, stylesheetPath, time.Time{}, bytes.NewReader(styles))
	return nil
}
