package main

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// pagePause keeps the benchmark within the console's rate for one person.
const pagePause = 60 * time.Millisecond

// visitor is somebody who is signed in to the console.
type visitor struct {
	site   string
	client *http.Client
}

func (srv *server) signIn(ctx context.Context) (visitor, error) {
	jar, err := cookiejar.New(nil)
	if err != nil {
		return visitor{}, err
	}
	v := visitor{site: "http://" + srv.addr, client: &http.Client{Jar: jar}}
	// This goes on to the stylesheet, so that no page has been asked for before it is timed.
	form := url.Values{"key": {srv.apiKey}, "next": {"/console.css"}}
	_, err = v.request(ctx, http.MethodPost, "/sign-in", form.Encode())
	return v, err
}

func (v visitor) request(ctx context.Context, method, address, form string) (page string, err error) {
	request, err := http.NewRequestWithContext(ctx, method, v.site+address, strings.NewReader(form))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	answer, err := v.client.Do(request)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(answer.Body)
	// A change of all that a common search finds is refused, and that answer is timed too.
	isTooLarge := strings.HasPrefix(address, "/bulk") && answer.StatusCode == http.StatusUnprocessableEntity
	if answer.StatusCode != http.StatusOK && !isTooLarge {
		err = fmt.Errorf("%s %s: %s", method, address, answer.Status)
	}
	return string(body), errors.Join(err, answer.Body.Close())
}

var pageLink = regexp.MustCompile(`<a [^>]*href="(/[^"]*)`)

// timePages opens the addresses, and then one of each kind of link that it meets, until there is no new kind. It opens
// each page once, so nothing is timed from a cache that its own request has filled. It gives milliseconds by address.
func (v visitor) timePages(ctx context.Context, addresses []string) (map[string]float64, error) {
	took := map[string]float64{}
	kinds := map[string]bool{"/": true}
	for i := 0; i < len(addresses); i++ {
		time.Sleep(pagePause)
		start := time.Now()
		page, err := v.request(ctx, http.MethodGet, addresses[i], "")
		if err != nil {
			return nil, err
		}
		took[addresses[i]] = milliseconds(time.Since(start))
		fmt.Fprintf(os.Stderr, "%8.0f ms  %.150s\n", took[addresses[i]], addresses[i])

		for _, found := range pageLink.FindAllStringSubmatch(page, -1) {
			link, _, _ := strings.Cut(html.UnescapeString(found[1]), "#")
			kind, err := kindOfPage(link)
			if err != nil {
				return nil, err
			}
			if !kinds[kind] && !isDownload(link) && !slices.Contains(addresses, link) {
				kinds[kind] = true
				addresses = append(addresses, link)
			}
		}
	}
	return took, nil
}

func isDownload(link string) bool {
	return strings.Contains(link, "download=") || strings.Contains(link, "/export") || strings.Contains(link, "/sample")
}

var (
	wordsOnly = regexp.MustCompile(`^[A-Za-z_-]*$`)
	partOfID  = regexp.MustCompile(`/[^/]*[0-9A-Z][^/]*`)
)

// kindOfPage leaves out of an address what names one thing among many: ids, dates and cursors.
func kindOfPage(link string) (string, error) {
	address, err := url.Parse(link)
	if err != nil {
		return "", err
	}
	query := address.Query()
	if address.Path == "/bulk" {
		// Every view of one preview judges the same orders, and takes as long.
		return "/bulk " + query.Get("action") + query.Get("status"), nil
	}
	for name := range query {
		if name == "cursor" || name == "q" || !wordsOnly.MatchString(query.Get(name)) {
			query.Set(name, "")
		}
	}
	return strings.TrimSuffix(partOfID.ReplaceAllString(address.Path, "/*")+"?"+query.Encode(), "?"), nil
}

// slowestPages gives the time of the slowest page of each group.
func slowestPages(took map[string]float64) figures {
	slowest := figures{"pages": float64(len(took)), "median ms": median(slices.Collect(maps.Values(took)))}
	for address, ms := range took {
		name := "other ms"
		for _, group := range []string{"search", "proof", "bulk"} {
			if strings.HasPrefix(address, "/"+group) {
				name = group + " ms"
			}
		}
		slowest[name] = max(slowest[name], ms)
	}
	return slowest
}
