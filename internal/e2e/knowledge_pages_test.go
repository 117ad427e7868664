package e2e

import (
	"strings"
	"sync"
	"testing"

	"glassbox/internal/corpus"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func TestKnowledgeBaseFromUploadToPassage(t *testing.T) {
	t.Parallel()
	server := program.Prepare(t)
	email := server.AddUser("member")
	embeddingModel(server)
	// The embeddings are held back, so that the page is seen at work.
	held := make(chan struct{})
	release := sync.OnceFunc(func() { close(held) })
	defer release()
	server.Provider.Embedding = func(scripted.EmbeddingRequest) scripted.Reply {
		<-held
		return scripted.Reply{}
	}
	server.Start()
	tab := signIn(t, server, email)
	check := func(state string) {
		t.Helper()
		tab.CheckAccessibility(state)
		tab.Set(browser.Viewport(360, 1400))
		tab.Screenshot(state + " on a phone")
		equal(t, state+" scrolls sideways", browser.Eval[bool](tab, "document.documentElement.scrollWidth > innerWidth"), false)
		tab.Set(browser.Viewport(1280, 900))
	}

	tab.Follow(browser.Link("Workspace"))
	tab.Follow(browser.Link("Knowledge"))
	tab.Follow(browser.Link("New knowledge base"))
	tab.Fill(browser.Field("Name"), "Handbook")
	tab.Fill(browser.Field("Description"), "How we work, and what staff can claim.")
	tab.Follow(browser.Button("Create knowledge base"))
	tab.WaitText("There are no documents yet.")

	filler := strings.Repeat("<p>Desks are booked by the day, and cleared each evening so that anyone can use them.", 60)
	handbook := "<h1>Handbook</h1><h2>Office</h2>" + filler + "<h2>Leave</h2><p>Parents get sixteen weeks of &lt;b>paid&lt;/b> leave.<ul><li>Ask a month ahead.</ul>" +
		"<table><tr><th>Reason<th>Notice<tr><td>Adoption<td><del>Six</del> four weeks</table><h2>Desks</h2>" + filler
	tab.ChooseFiles(browser.Button("Files"),
		browser.File{Name: "handbook.html", Data: []byte(handbook)},
		browser.File{Name: "broken.docx", Data: []byte("PK\x03\x04 cut short")},
		browser.File{Name: "archive.txt", Data: make([]byte, corpus.MaxFileBytes+1)},
		browser.File{Name: "copy.html", Data: []byte(handbook)})
	tab.TabTo(browser.Button("Upload"))
	tab.Press("Enter")
	tab.WaitText("Left out: “archive.txt”. A file can be up to 50 MB.")
	tab.WaitFocus(browser.CSS("main > .result"))
	tab.WaitFor(browser.Role("progressbar", "Indexing handbook.html"))
	tab.WaitText("damaged")
	check("knowledge base indexing")

	tab.Click(browser.Button("Pause updates"))
	tab.WaitText("Updates are paused.")
	tab.Click(browser.Button("Resume updates"))
	tab.Fill(browser.Field("Question or words"), "How many weeks of leave do parents get?")
	reader := tab.StartReader()
	tab.Focus(browser.Button("Cancel handbook.html"))
	release()
	reader.WaitSpoken("Indexing has ended. 1 of 2 documents ready, 1 failed or cancelled.")
	equal(t, "what has the focus once Cancel has gone", browser.Eval[string](tab, "document.activeElement.innerText"), "Ready")

	tab.TabTo(browser.Field("Question or words"))
	tab.Press("Enter")
	tab.WaitFocus(browser.CSS(".search-outcome"))
	tab.WaitTextIn(browser.CSS(".hits li").Nth(0), "Handbook › Leave")
	check("knowledge base query")
	tab.Press("Tab", "Enter")
	tab.WaitFocus(browser.CSS("#passage"))
	tab.WaitTextIn(browser.CSS("#passage"), "sixteen weeks of <b>paid</b> leave")
	tab.CheckAccessibility("passage")
	reader = tab.StartReader()
	tab.Focus(browser.Link("Handbook"))
	tab.Focus(browser.CSS("#passage"))
	reader.WaitSpoken("Passage from handbook.html")

	plain := signIn(t, server, email, browser.WithoutJavaScript(), browser.Viewport(360, 640))
	plain.Open(tab.URL())
	plain.WaitFocus(browser.CSS("#passage"))
	inView := "(({ top, bottom }) => scrollY > 0 && top >= 0 && bottom <= innerHeight)(document.querySelector('#passage').getBoundingClientRect())"
	equal(t, "the passage is in view with no script", browser.Eval[bool](plain, inView), true)
	plain.Screenshot("passage on a phone")
	plain.Follow(browser.Link("Handbook"))
	plain.ChooseFiles(browser.Button("Files"), browser.File{Name: "travel.txt", Data: []byte("Take the train.")}, browser.File{Name: "rates.csv", Data: []byte("city,rate\nOslo,90\n")})
	plain.Follow(browser.Button("Upload"))
	plain.WaitText("Added 2 documents.")
}
