package console

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"strconv"
	"time"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
)

// pageRows is how many rows of a long list a page shows.
const pageRows = 100

//go:embed templates
var files embed.FS

// templates has each page under the name of its file, and the parts that they share.
var templates = template.Must(template.New("").Funcs(templateFuncs).ParseFS(files, "templates/*.html"))

// page is what every template is given.
type page struct {
	Title         string
	Path          string
	Who           ops.Caller
	MayOperate    bool
	MayAdminister bool
	Zone          *time.Location
	// Notice, if set, stands above the page, and says why the visitor's form was not carried out.
	Notice string
	// Data has the type that the comment at the top of the page's template names.
	Data any
	// Body is the rendered page, for the layout to put in its place.
	Body template.HTML
}

// At writes a time in the book's zone.
func (p page) At(t time.Time) string { return t.In(p.Zone).Format("2 Jan 2006 15:04:05") }

// Clock writes a time of day in the book's zone.
func (p page) Clock(t time.Time) string { return t.In(p.Zone).Format("15:04") }

func (v visit) newPage(title string, data any) page {
	return page{
		Title:         title,
		Path:          v.URL.Path,
		Who:           v.caller,
		MayOperate:    v.caller.May(keys.Operate),
		MayAdminister: v.caller.May(keys.Administer),
		Zone:          time.UTC,
		Data:          data,
	}
}

// show answers a visitor who is signed in with a page, whose times are in the book's zone.
func (v visit) show(file, title string, data any) error {
	return v.showWithNotice("", file, title, data)
}

// showWithNotice is show for a page that may answer a refused form. With no notice, it is an ordinary page.
func (v visit) showWithNotice(notice, file, title string, data any) error {
	zone, err := v.ops.Zone(v.Context(), v.caller)
	if err != nil {
		return err
	}
	p := v.newPage(title, data)
	p.Zone = zone
	p.Notice = notice
	if notice != "" {
		return v.render(http.StatusConflict, file, p)
	}
	return v.render(http.StatusOK, file, p)
}

// render writes nothing until the whole page is ready, so that a failure can still be answered with an error.
func (v visit) render(status int, file string, p page) error {
	var body bytes.Buffer
	if err := templates.ExecuteTemplate(&body, file, p); err != nil {
		return err
	}
	p.Body = template.HTML(body.String()) // A template has escaped it.

	var whole bytes.Buffer
	if err := templates.ExecuteTemplate(&whole, "layout.html", p); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = whole.WriteTo(v.w) // Only a browser that has gone can fail this.
	return nil
}

func (v visit) goTo(path string) error {
	http.Redirect(v.w, v.Request, path, http.StatusSeeOther)
	return nil
}

func (v visit) stylesheet() error {
	v.w.Header().Set("Cache-Control", "max-age=300")
	http.ServeFileFS(v.w, v.Request, files, "templates/console.css")
	return nil
}

// cursor reads the id at which the page before ended. Anything but a number means the first page.
func (v visit) cursor(name string) int64 {
	id, err := strconv.ParseInt(v.FormValue(name), 10, 64)
	if err != nil {
		return 0
	}
	return id
}

// firstOf cuts a list to at most n items.
func firstOf[T any](list []T, n int) []T {
	return list[:min(len(list), n)]
}
