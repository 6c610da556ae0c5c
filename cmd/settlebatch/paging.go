package main

import (
	"example.com/settlebatch/internal/format/render"
)

// pageFlags has the fields of ops.Paging.
type pageFlags struct {
	Cursor string `placeholder:"CURSOR" help:"Go on where an earlier page ended."`
	Limit  int    `default:"50" help:"How many, up to 1,000."`
}

// sayIfCut ends a page of a list by saying how to get the next, if there is one.
func sayIfCut(p *render.Page, next string) {
	if next != "" {
		p.Linef("There are more; pass --cursor %s", next)
	}
}
