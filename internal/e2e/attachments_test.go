package e2e

import (
	"fmt"
	"strings"
	"testing"

	"glassbox/internal/e2e/browser"
)

var (
	filePicker = browser.Button("Attach files")
	readyFiles = browser.CSS("#uploads [name=attachment]")
)

// holdUploads keeps uploads from starting until the page's release() is called.
const holdUploads = `{
	const send = XMLHttpRequest.prototype.send, held = [];
	XMLHttpRequest.prototype.send = function (body) {
		body?.get?.("file")?.size ? held.push(() => send.call(this, body)) : send.call(this, body);
	};
	window.release = () => { XMLHttpRequest.prototype.send = send; held.forEach((go) => go()); };
	null;
}`

func TestAttachments(t *testing.T) {
	t.Parallel()
	server := filesServer(t)
	tab := signIn(t, server, server.AddUser("member"))
	tab.AllowErrors("400")
	tab.Open("/")
	equal(t, "the script is loaded before use", browser.Eval[bool](tab, `performance.getEntriesByType("resource").some((r) => r.name.endsWith("attach.js"))`), false)
	reader := tab.StartReader()
	tab.TabTo(filePicker)
	tab.ChooseFiles(filePicker, textFile("notes <b>.md", "Feed the cat."), unreadableFile(), textFile("huge.txt", strings.Repeat("x", 25<<20+1)))
	tab.PasteFiles(messageBox, imageFile("cat.png"))
	tab.DropFiles(browser.CSS("#transcript"), textFile("table.csv", "a,b\n1,2\n"), textFile("mistake.txt", "Oops"))
	tab.WaitCount(readyFiles, 4)
	tab.WaitCount(browser.CSS("[data-refused]"), 2)
	tab.WaitText("huge.txt It is too big")
	reader.WaitSpoken("cat.png is attached.")
	tab.CheckAccessibility("chips")
	tab.Focus(browser.Button("Remove mistake.txt"))
	tab.Press("Enter")
	tab.WaitFocus(browser.Button("Remove table.csv"))
	reader.WaitSpoken("mistake.txt was removed.")
	wantStoredFiles(server, 3)

	// The files survive a reload, and a send that is refused.
	tab.Fill(messageBox, "What is here?")
	tab.Reload()
	tab.WaitCount(readyFiles, 3)
	browser.Eval[any](tab, `document.querySelector("#model").selectedOptions[0].value = "nonsense"`)
	tab.Click(browser.Button("Send"))
	tab.WaitText("That is not a model")
	tab.WaitFor(browser.Button("Remove cat.png"))
	tab.Reload()
	tab.WaitCount(readyFiles, 3)
	tab.Click(browser.Button("Send"))
	tab.WaitTextIn(lastArticle, "Images seen: 1.")
	waitIdle(tab, 2)
	tab.WaitCount(readyFiles, 0)
	wantContaining(t, "the context", lastChat(server), "Feed the cat.", "table.csv", "What is here?", "no Oops")
	tab.WaitFor(browser.Link("notes <b>.md"))
	tab.WaitUntil(`document.querySelector("article img[alt='cat.png']").naturalWidth == 240`)

	tab.Select(browser.Field("Model"), "lab / blind")
	tab.Click(browser.Button("Retry"))
	tab.WaitTextIn(lastArticle, "Images seen: 0. This model does not take images, so it did not see cat.png.")
	waitIdle(tab, 2)
	wantContaining(t, "a regenerated reply's context", lastChat(server), "Feed the cat.")

	tab.Click(browser.Link("Edit"))
	tab.Click(browser.CSS("#dialog [name=attachment]").Nth(0))
	tab.CheckAccessibility("edit")
	tab.Select(browser.Field("Answer with"), "lab / small")
	tab.Click(browser.Button("Send edit"))
	tab.WaitTextIn(lastArticle, "Images seen: 1.")
	waitIdle(tab, 2)
	wantContaining(t, "an edit's context", lastChat(server), "table.csv", "no Feed the cat.")

	// Send waits for an upload, and a file needs no words.
	tab.Select(browser.Field("Model"), "lab / small")
	browser.Eval[any](tab, holdUploads)
	tab.ChooseFiles(filePicker, longFile())
	tab.WaitFor(browser.Role("progressbar", "Uploading long.txt"))
	tab.Click(browser.Button("Send"))
	tab.WaitText("Sending once the files have uploaded.")
	tab.Screenshot("waiting")
	reader = tab.StartReader()
	browser.Eval[any](tab, "release()")
	reader.WaitSpoken("long.txt was cut to fit")
	tab.WaitTextIn(lastArticle, "long.txt was cut to fit: the model saw only its first")
	tab.WaitTextIn(lastArticle, "There was no room for cat.png")
	waitIdle(tab, 4)
	// That ends the virtual reader, which throws on labelled elements that have left the page.
	tab.Reload()
	tab.Click(browser.Link("Receipt").In(lastArticle))
	tab.WaitText("It matches the digest")
	tab.CheckAccessibility("sent")
	tab.Click(browser.Link("Close Receipt"))

	tab.Set(browser.Viewport(360, 740))
	var many []browser.File
	for n := range 11 {
		many = append(many, textFile(fmt.Sprint(n, strings.Repeat("-a-long-name", n%2*5), ".txt"), "Text"))
	}
	tab.DropFiles(messageBox, many...)
	tab.WaitCount(readyFiles, 10)
	tab.WaitText("A message can have up to ten files.")
	tab.CheckAccessibility("narrow")
	equal(t, "the page scrolls sideways", browser.Eval[bool](tab, "document.documentElement.scrollWidth > innerWidth"), false)
	tab.Open("/")
	equal(t, "the draft that was sent is back", browser.Eval[bool](tab, `Object.keys(sessionStorage).some((key) => key.endsWith("::files"))`), false)
}

func TestAttachmentsWithoutJavaScript(t *testing.T) {
	t.Parallel()
	server := filesServer(t)
	tab := signIn(t, server, server.AddUser("member"), browser.WithoutJavaScript(), browser.Viewport(360, 740))
	tab.AllowErrors("413")
	tab.Open("/")
	tab.ChooseFiles(filePicker, imageFile("cat.png"))
	tab.Follow(browser.Button("Send"))
	tab.WaitFor(browser.Role("image", "cat.png"))
	conversation, _, _ := strings.Cut(tab.Path(), "#")
	reloadUntil := func(text string) {
		for !strings.Contains(tab.Text(lastArticle), text) || browser.Eval[bool](tab, `!!document.querySelector("#stop")`) {
			tab.Follow(browser.Link("Refresh"))
		}
	}
	reloadUntil("Images seen: 1.")

	tab.Fill(messageBox, "Read these")
	tab.ChooseFiles(filePicker, textFile("one.txt", "ONE"), unreadableFile(), textFile("huge.txt", strings.Repeat("x", 25<<20+1)), textFile("two.txt", "TWO"))
	equal(t, "the status", tab.Follow(browser.Button("Send")), 413)
	wantContaining(t, "the refusal", tab.Text(browser.CSS("#composer-error")), "program.bin", "huge.txt is too big")
	equal(t, "the draft", tab.Value(messageBox), "Read these")
	tab.Screenshot("refused")
	tab.Click(browser.Field("one.txt 3 bytes"))
	tab.ChooseFiles(filePicker, textFile("three.txt", "THREE"))
	tab.Follow(browser.Button("Send"))
	tab.WaitPath(conversation)
	reloadUntil("Images seen: 1.")
	wantContaining(t, "the context", lastChat(server), "Read these", "TWO", "THREE", "no ONE")

	tab.Follow(browser.Link("Edit").Last())
	tab.Click(browser.Field("two.txt 3 bytes"))
	tab.Follow(browser.Button("Send edit"))
	reloadUntil("Images seen: 1.")
	wantContaining(t, "an edit's context", lastChat(server), "THREE", "no TWO")
}
