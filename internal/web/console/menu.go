package console

import (
	"slices"
	"strings"

	"example.com/settlebatch/internal/access/keys"
	"example.com/settlebatch/internal/ops"
)

// menuPage is a page that the menu leads to. It stands for every address below its path, too.
type menuPage struct {
	label      string
	path       string
	permission keys.Permission
	// alsoAt are other paths that it stands for.
	alsoAt []string
}

type menuSection struct {
	label string
	pages []menuPage
}

var sections = []menuSection{
	{"Today", []menuPage{{"Today", "/", keys.Inspect, []string{"/today"}}}},
	{"Pay", []menuPage{
		{"Pay a list", "/pay", keys.Operate, nil},
		{"Runs", "/runs", keys.Inspect, nil},
		{"Next cutoff", "/next", keys.Inspect, nil},
		{"Pauses", "/pauses", keys.Inspect, nil},
	}},
	{"Approvals", []menuPage{{"Approvals", "/approvals", keys.Inspect, nil}}},
	{"Orders", []menuPage{
		{"All orders", "/orders", keys.Inspect, []string{"/order", "/search", "/bulk"}},
		{"Rejected orders", "/rejected", keys.Inspect, nil},
	}},
	{"Batches", []menuPage{
		{"All batches", "/batches", keys.Inspect, nil},
		{"Stuck batches", "/reconcile", keys.Inspect, nil},
		{"Dead letters", "/dead-letters", keys.Inspect, nil},
	}},
	{"Bank", []menuPage{
		{"Bank files", "/bank", keys.Inspect, nil},
		{"Breaks", "/breaks", keys.Inspect, nil},
		{"Gateway", "/gateway", keys.Inspect, nil},
	}},
	{"Proof", []menuPage{{"Proof", "/proof", keys.Inspect, nil}}},
	{"Audit", []menuPage{{"Audit", "/audit", keys.Inspect, nil}}},
	{"Setup", []menuPage{
		{"Participants", "/participants", keys.Inspect, nil},
		{"Keys", "/keys", keys.Administer, nil},
		{"Sessions", "/sessions", keys.Administer, nil},
		{"Webhooks", "/webhooks", keys.Administer, nil},
	}},
}

func (p menuPage) standsFor(path string) bool {
	covers := func(own string) bool { return path == own || strings.HasPrefix(path, own+"/") }
	return covers(p.path) || slices.ContainsFunc(p.alsoAt, covers)
}

// menu has a link to each section, and to each page of the current section if that has several.
type menu struct {
	Sections, Pages []menuLink
}

type menuLink struct {
	Label, Path string
	Current     bool
}

// menuFor leaves out what the caller may not open.
func menuFor(caller ops.Caller, path string) menu {
	var m menu
	for _, section := range sections {
		var links []menuLink
		current := false
		for _, p := range section.pages {
			if caller.May(p.permission) {
				links = append(links, menuLink{Label: p.label, Path: p.path, Current: p.standsFor(path)})
				current = current || p.standsFor(path)
			}
		}
		if len(links) == 0 {
			continue
		}
		m.Sections = append(m.Sections, menuLink{Label: section.label, Path: links[0].Path, Current: current})
		if current && len(links) > 1 {
			m.Pages = links
		}
	}
	return m
}
