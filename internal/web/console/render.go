package console

import (
	"bytes"
	"embed"
	"html/template"
	"maps"
	"net/http"
	"net/url"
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
	Menu          menu
	Who           ops.Caller
	MayOperate    bool
	MayAdminister bool
	Zone          *time.Location
	Notice        notice
	// form has the request's query and fields.
	form url.Values
	// Data has the type that the comment at the top of the page's template names.
	Data any
	// Body is the rendered page, for the layout to put in its place.
	Body template.HTML
}

// At writes a time in the book's zone.
func (p page) At(t time.Time) string { return t.In(p.Zone).Format("2 Jan 2006 15:04:05") }

// Clock writes a time of day in the book's zone.
func (p page) Clock(t time.Time) string { return t.In(p.Zone).Format("15:04") }

// Typed gives what the visitor put in a field of the form or the query.
func (p page) Typed(name string) string { return p.form.Get(name) }

// paging has the addresses of a list's first page and its next. Each is empty where it would lead nowhere.
type paging struct {
	First, Next string
}

// Paging takes the cursor of the next page, which is empty on the last. The addresses keep the page's filters.
func (p page) Paging(next string) paging {
	var links paging
	query := url.Values{}
	maps.Copy(query, p.form)
	query.Del("cursor")
	if p.form.Get("cursor") != "" {
		links.First = withQuery(p.Path, query)
	}
	if next != "" {
		query.Set("cursor", next)
		links.Next = withQuery(p.Path, query)
	}
	return links
}

// paging is the page of a list that the query asks for.
func (v visit) paging() ops.Paging { return ops.Paging{Cursor: v.FormValue("cursor"), Limit: pageRows} }

func (v visit) newPage(title string, data any) page {
	return page{
		Title:         title,
		Path:          v.URL.Path,
		Menu:          menuFor(v.caller, v.URL.Path),
		Who:           v.caller,
		MayOperate:    v.caller.May(keys.Operate),
		MayAdminister: v.caller.May(keys.Administer),
		Zone:          time.UTC,
		Notice:        v.notice,
		form:          v.Form,
		Data:          data,
	}
}

// show answers a visitor who is signed in with a page, whose times are in the book's zone.
func (v visit) show(file, title string, data any) error {
	zone, err := v.ops.Zone(v.Context(), v.caller)
	if err != nil {
		return err
	}
	p := v.newPage(title, data)
	p.Zone = zone
	if p.Notice.Text == "" {
		p.Notice = v.takeNotice()
	}
	return v.render(v.status, file, p)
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
