package api

// Paging has the parameters that every list takes. Its answer has "next" while there is more.
type Paging struct {
	Cursor string `query:"cursor" doc:"The next of the page before. Repeat that page's filters."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000" doc:"The most rows on the page."`
}
