package knowledge_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"glassbox/internal/account"
	"glassbox/internal/corpus"
)

const leave = "# Leave\n\n## Parents\n\nParents get sixteen weeks of <b>paid</b> leave.\n"

func TestABaseIsItsOwnersUntilItIsShared(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.work()
	owner, admin := f.person("owner", account.Member), f.person("admin", account.Admin)
	owner.Post("/knowledge/new", "name", " ", "description", "Kept").WantInvalid("name", "a name").Want(http.StatusBadRequest, "Kept")
	base := create(owner, "Handbook", "description", "Rules of the <i>house</i>")
	f.upload(owner, base+"/documents", "leave.md", leave)
	document := f.documentRoute(f.settled(owner, base).Want(http.StatusOK, "<i>house</i>", "Private", "words alone", "An admin can add one"), "leave.md")
	owner.Get("/search?q=house").Follow("Handbook").WantRoute(base)

	admin.Get(base).Want(http.StatusNotFound)
	f.upload(admin, base+"/documents", "mine.txt", "Mine").Want(http.StatusNotFound)
	admin.Get("/search?q=house").Want(http.StatusOK, "Nothing matches")
	hidden := admin.Get(document).Want(http.StatusNotFound, "deleted or replaced").Find("main").Text()
	f.same("what a stranger is told", hidden, admin.Get("/documents/none").Find("main").Text())
	admin.Get(document + "/file").Want(http.StatusNotFound)

	owner.Get(base+"/edit").Submit("Save knowledge base", "shared", "on").Want(http.StatusOK, "Shared: everyone")
	shared := admin.Get("/knowledge").Want(http.StatusOK, "Shared by others", "1 document").Follow("Handbook")
	f.same("a reader's controls", shared.Find(`main form[method="post"]:not([action$="/unshare"]), main a[href$="/delete"], main a[href$="/replace"], main a[href$="/edit"]`).Length(), 0)
	f.same("an admin's way to a model", shared.Find(`#index a[href$="/admin/routes"]`).Length(), 1)
	admin.Get(base+"?q=how+many+weeks").Follow("1. leave.md").Want(http.StatusOK, "sixteen weeks of <b>paid</b>")
	for _, route := range []string{
		base + "/edit", base + "/delete", base + "/documents", base + "/reindex/stop", base + "/reindex/resume",
		document + "/cancel", document + "/retry", document + "/replace", document + "/delete",
	} {
		admin.Post(route).Want(http.StatusForbidden)
	}

	member := f.person("member", account.Member)
	f.same("a member's way to unshare", member.Get(base).Want(http.StatusOK).Find(`[action$="/unshare"]`).Length(), 0)
	member.Post(base + "/unshare").Want(http.StatusForbidden)
	shared.Submit("Unshare").WantRoute("/knowledge").Want(http.StatusOK, "no longer shared")
	member.Get(document).Want(http.StatusNotFound)
	admin.Post(base + "/unshare").Want(http.StatusNotFound)
	owner.Get(base).Want(http.StatusOK, "Private")
	owner.Get(base+"/edit").Submit("Save knowledge base", "shared", "on")

	owner.Get(base+"/delete").Want(http.StatusOK, "its 1 document", "everyone else loses it").Submit("Delete knowledge base").Want(http.StatusOK, "is deleted")
	f.same("what its owner is then told", owner.Get(document).Want(http.StatusNotFound).Find("main").Text(), hidden)
}

func TestAnUploadSaysWhatBecameOfEachFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	owner := f.person("owner", account.Member)
	base := create(owner, "Handbook")
	f.upload(owner, base+"/documents").Want(http.StatusOK, "Choose one or more files")
	page := f.upload(owner, base+"/documents",
		"huge.txt", strings.Repeat("a", corpus.MaxFileBytes+1), "leave.md", leave, "copy.md", leave,
		"broken.docx", "PK\x03\x04 cut short", "päge.html", "<p>Hello</p><script>alert(1)</script>",
	).Want(http.StatusOK, "Added 3 documents.", "Left out: “huge.txt”. A file can be up to 50 MB.", "stored once: “copy.md” (as “leave.md”).", "Queued")
	f.same("the warning", page.Find(`.result [data-tone="warning"]`).Length(), 1)
	owner.Get(f.documentRoute(page, "leave.md")).Want(http.StatusNotFound, "has not been read yet")
	page.Submit("Cancel leave.md").WantRoute(base).Want(http.StatusOK, "“leave.md” is cancelled", "Cancelled")

	f.work()
	page = f.settled(owner, base).Follow("Failed or cancelled (2)").Want(http.StatusOK, "Failed", "damaged")
	f.same("the rows of those that failed", page.Find("tbody tr").Length(), 2)
	page.Submit("Retry leave.md").WantRoute(base+"?status=failed").Want(http.StatusOK, "tried again")
	page = f.settled(owner, base).Want(http.StatusOK, "Ready (2)")

	original := page.Follow("Download päge.html")
	f.same("the original", original.Body, "<p>Hello</p><script>alert(1)</script>")
	f.same("its type", original.Header.Get("Content-Type"), "application/octet-stream")
	f.same("its disposition", original.Header.Get("Content-Disposition"), "attachment; filename*=utf-8''p%C3%A4ge.html")

	old := f.documentRoute(page, "leave.md")
	f.upload(owner, old+"/replace").WantInvalid("file", "Choose the file")
	f.upload(owner, old+"/replace", "same.md", leave).WantInvalid("file", "already here as “leave.md”")
	f.upload(owner, old+"/replace", "leave-2.md", "Parents get twenty weeks.").WantRoute(base).Want(http.StatusOK, "the place of “leave.md”")
	page = f.settled(owner, base+"?q=weeks").Want(http.StatusOK, "1 passage.", "twenty weeks")
	owner.Get(old).Want(http.StatusNotFound, "replaced by a newer version")
	page.Follow("Delete leave-2.md").Submit("Delete document").Want(http.StatusOK, "is deleted", "All (2)")
	owner.Get(base+"?q=weeks").Want(http.StatusOK, "No passage matches")
}

func TestManyDocumentsArePagedAndTheirReportFitsACookie(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	owner := f.person("owner", account.Member)
	base := create(owner, "Notes")
	var files []string
	for i := range 27 {
		files = append(files, fmt.Sprintf("%02d%s.txt", i, strings.Repeat("長", 60)), fmt.Sprint("Note ", i))
	}
	first := f.upload(owner, base+"/documents", files...).Want(http.StatusOK, "Added 27 documents.", "Page 1 of 2")
	f.same("the first page's rows", first.Find("tbody tr").Length(), 25)
	f.same("the second page's rows", first.Follow("Next page").WantRoute(base+"?page=2").Find("tbody tr").Length(), 2)
	owner.Get(base+"?page=99&status=odd").Want(http.StatusOK, "Page 2 of 2", files[52])
	f.upload(owner, base+"/documents", files...).Want(http.StatusOK, "Nothing was added.", files[0], "and 25 more.")
}

func TestThePageSaysHowTheBaseIsIndexed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.work()
	owner := f.person("owner", account.Member)
	base := create(owner, "Handbook")
	f.upload(owner, base+"/documents", "leave.md", leave)
	f.settled(owner, base+"?q=parents").Want(http.StatusOK, "no embedding model is set", "Found by its words")

	f.providerDown.Store(true)
	f.addEmbeddingModel()
	waiting := f.until(owner, base, "Try again now").Want(http.StatusOK, "Re-indexing with lab/vectors", "0 of 1 document done")
	stopped := waiting.Submit("Stop re-indexing").Want(http.StatusOK, "Re-indexing is stopped with")
	f.same("a stopped base refreshes", stopped.Find("[data-working]").Length(), 0)
	f.providerDown.Store(false)
	stopped.Submit("Resume re-indexing").WantRoute(base)
	f.settled(owner, base).Want(http.StatusOK, "with the embedding model lab/vectors")

	before := len(f.provider.EmbeddingRequests())
	owner.With("HX-Target", "documents").Get(base+"?q=weeks").Want(http.StatusOK, "leave.md")
	f.same("the embeddings that a refresh costs", len(f.provider.EmbeddingRequests()), before)
	owner.Get(base+"?q=weeks").Want(http.StatusOK, "Found by its words and meaning")
}
