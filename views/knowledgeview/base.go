package knowledgeview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"glassbox/internal/corpus"
	"glassbox/internal/search"
	"glassbox/views/ui"
)

// What the pages and their handlers share.
const (
	FileField = "file"
	// DocumentsID is the part of a base's page that refreshes itself.
	DocumentsID      = "documents"
	DocumentsPerPage = 25
)

// The refusals of an upload.
var (
	FileTooLarge   = fmt.Sprintf("A file can be up to %d MB.", corpus.MaxFileBytes>>20)
	UploadTooLarge = fmt.Sprintf("One upload can hold up to %d GB, so nothing was added. Send the files in several goes.", corpus.MaxUploadBytes>>30)
)

const formats = "PDF, Word (DOCX), Markdown, text, HTML, CSV or Excel (XLSX)"

// DocumentRoute is that of a document's text. What can be done with it lies beneath.
func DocumentRoute(id string) string { return "/documents/" + id }

// Base is what a base's page shows.
type Base struct {
	corpus.Base
	Shelf Shelf
	Trial Trial
	// Refusals is the report of an upload that left some files out.
	Refusals string
}

func (b Base) route() string { return Bases.At(b.ID) }

func (b Base) ownedBy(p ui.Page) bool { return b.OwnerID == p.User.ID }

// spoken changes only when a document fails and when the work ends.
func (b Base) spoken() string {
	if b.Busy() {
		if n := b.Shelf.counts[failed]; n > 0 {
			return "Indexing goes on. " + ui.Count(n, "document") + " cannot be searched."
		}
		return "Indexing goes on."
	}
	return "Indexing has ended. " + b.Shelf.tally()
}

// A group is the documents that are at one stage, as the URL names it.
type group string

const (
	all      group = ""
	ready    group = "ready"
	indexing group = "indexing"
	failed   group = "failed"
)

var groups = []group{ready, indexing, failed}

func (g group) label() string {
	return map[group]string{all: "All", ready: "Ready", indexing: "Indexing", failed: "Failed or cancelled"}[g]
}

// Shelf is one page of a base's documents.
type Shelf struct {
	Shown  []corpus.Document
	group  group
	counts map[group]int
	// page counts from 1.
	page, pages int
}

// ShelfOf is a page of a base's documents with a status. Past the last page it gives the last, and for an unknown status, all.
func ShelfOf(b corpus.Base, status string, page int) Shelf {
	s := Shelf{counts: map[group]int{all: b.Documents, ready: b.Documents - b.Indexing - b.Failed, indexing: b.Indexing, failed: b.Failed}}
	if slices.Contains(groups, group(status)) {
		s.group = group(status)
	}
	s.pages = max(1, (s.counts[s.group]+DocumentsPerPage-1)/DocumentsPerPage)
	s.page = min(max(page, 1), s.pages)
	return s
}

// Pick says which documents are to be Shown.
func (s Shelf) Pick() corpus.Pick {
	return corpus.Pick{Status: string(s.group), Skip: (s.page - 1) * DocumentsPerPage, Most: DocumentsPerPage}
}

func (s Shelf) tally() string {
	said := fmt.Sprintf("%d of %s ready", s.counts[ready], ui.Count(s.counts[all], "document"))
	for _, g := range []group{indexing, failed} {
		if s.counts[g] > 0 {
			said += fmt.Sprintf(", %d %s", s.counts[g], strings.ToLower(g.label()))
		}
	}
	return said + "."
}

// shelfURL leaves the query behind, since each try of it costs an embedding.
func (b Base) shelfURL(p ui.Page, g group, page int) string {
	number := ""
	if page > 1 {
		number = strconv.Itoa(page)
	}
	return p.To(b.route(), "status", string(g), "page", number) + "#" + DocumentsID
}

func state(d corpus.Document) (ui.Tone, string) {
	switch d.State {
	case corpus.Queued:
		return ui.Info, "Queued"
	case corpus.Reading:
		return ui.Info, "Reading"
	case corpus.Embedding:
		return ui.Info, "Indexing"
	case corpus.Waiting:
		return ui.Warning, "Waiting"
	case corpus.Ready:
		return ui.Success, "Ready"
	case corpus.Cancelled:
		return ui.Warning, "Cancelled"
	}
	return ui.Danger, "Failed"
}

// embedding reports whether a document has progress to show.
func embedding(d corpus.Document) bool { return d.State.Busy() && d.Passages > 0 }

func facts(d corpus.Document) string {
	said := []string{ui.Size(d.Size)}
	if d.Pages > 0 {
		said = append(said, ui.Count(d.Pages, "page"))
	}
	if d.State == corpus.Ready {
		said = append(said, ui.Count(d.Passages, "passage"))
	}
	return strings.Join(said, " · ")
}

// rowName tells a replacement from what it replaces, which often has the same name.
func rowName(d corpus.Document) string {
	if d.Replaces != "" {
		return d.Name + " (new version)"
	}
	return d.Name
}

// Trial is a query that was tried, with what it found or why it could not be.
type Trial struct {
	Typed string
	corpus.Result
	Failure string
}

func (t Trial) tally() string {
	switch len(t.Hits) {
	case 0:
		return "No passage matches. Try other words."
	case 1:
		return "1 passage."
	}
	return ui.Count(len(t.Hits), "passage") + ", best first."
}

// excerpt is the part of a hit that holds the most of the query's words.
func (t Trial) excerpt(hit corpus.Hit) string {
	if hit.Converted {
		hit.Text = withoutMarks(hit.Text)
	}
	var text strings.Builder
	for _, piece := range search.Parse(t.Typed).Snippet(hit.Text) {
		text.WriteString(piece.Text)
	}
	return text.String()
}

func source(document string, page int) string {
	if page > 0 {
		return fmt.Sprintf("%s, page %d", document, page)
	}
	return document
}

func foundBy(hit corpus.Hit) string {
	switch {
	case hit.VectorRank == 0:
		return "Found by its words"
	case hit.TextRank == 0:
		return "Found by its meaning"
	}
	return "Found by its words and meaning"
}
