package workspace_test

import (
	"fmt"
	"strings"
	"testing"

	"glassbox/internal/account"
	"glassbox/internal/turn"
	"glassbox/internal/workspace"
)

func TestEveryKindIsMadeEditedAndDeletedByItsOwnerAlone(t *testing.T) {
	f := newFixture(t)
	ada, admin := f.person("ada", account.Member), f.person("admin", account.Admin)
	for _, kind := range []struct{ route, noun, text string }{{projects, "project", "instructions"}, {assistants, "assistant", "instructions"}, {prompts, "prompt", "text"}} {
		const typed = "<b>Crème</b>\n</textarea>"
		form := ada.Get(kind.route).Follow("New "+kind.noun).Submit("Create "+kind.noun, "name", " ", kind.text, typed).WantInvalid("name", "1 to 80")
		f.same("the text that came back", form.Value(kind.text), typed)
		form.Submit("Create "+kind.noun, "name", "Long", kind.text, strings.Repeat("é", workspace.MaxText+1)).WantInvalid(kind.text, "up to 20000")

		_, route := f.create(ada, kind.route, "First", kind.text, typed)
		for _, page := range []string{"/edit", "/delete"} {
			admin.Get(route + page).Want(404)
			admin.Post(route+page, "name", "Taken", kind.text, "Taken").Want(404)
		}
		admin.Get(route).Want(404)
		ada.Get(kind.route + "/not-an-id/edit").Want(404)
		f.same("rows in someone else's list", admin.Get(kind.route).Find(".kind-list li").Length(), 0)
		admin.Get("/search?q=creme").Want(200, "Nothing matches")
		f.same("the search's mark", ada.Get("/search?q=CREME").Want(200, "1 "+kind.noun).Find("mark").Text(), "Crème")

		ada.Get(kind.route).Follow("Edit First").Submit("Save "+kind.noun, "name", "Second").Want(200, "“Second” is saved", "<b>Crème</b>")
		ada.Get(kind.route).Follow("Delete Second").Submit("Delete "+kind.noun).WantRoute(kind.route).Want(200, "“Second” is deleted")
		ada.Get(route + "/edit").Want(404)
	}
}

func TestPrompts(t *testing.T) {
	f := newFixture(t)
	ada := f.person("ada", account.Member)
	f.create(ada, prompts, "Sum up", "text", "Put {{ text }} in {{язык}}: {{text}}")
	ada.Get(prompts).Want(200, "/sum-up", "Variables: text, язык")
	ada.Post(prompts+"/new", "name", "Other", "shortcut", "/SUM-up", "text", "x").WantInvalid("shortcut", "Another of your prompts")
	ada.Post(prompts+"/new", "name", "Other", "shortcut", "two words", "text", "x").WantInvalid("shortcut", "no spaces")
	ada.Post(prompts+"/new", "name", "Other").WantInvalid("text", "Write the text")
	for n := range workspace.MaxEach - 1 {
		ada.Post(prompts+"/new", "name", fmt.Sprint("Prompt ", n), "text", "x").Want(200)
	}
	full := ada.Post(prompts+"/new", "name", "Too many", "text", "Kept").Want(400, "up to 100 prompts")
	f.same("the text that came back", full.Value("text"), "Kept")
	ada.Get(prompts).Follow("Edit Sum up").Submit("Save prompt").Want(200)
	ada.Get("/search?q=prompt").Want(200, "The first 20 of 99 prompts")
}

func TestAProjectHoldsConversationsAndLeavesThemWorking(t *testing.T) {
	f := newFixture(t)
	ada, bob := f.person("ada", account.Member), f.person("bob", account.Member)
	_, other := f.create(ada, projects, "Attic", "tools", bob.ID)
	id, route := f.create(ada, projects, "Garden", "instructions", "Think of plants.", "tools", ada.ID)
	ada.Get(other).Want(200, "Default toolsNone")
	ada.Get(route).Want(200, "Own server")
	f.same("the first project", ada.Get(projects).Submit("Pin: Garden").Find(".kind-name a").First().Text(), "Garden")

	loose, _ := f.ask(ada, turn.Request{Text: "Roses"})
	ada.Get(route).Follow("Move conversations in").Submit("Move in: Roses").WantRoute(route+"/add").Want(200, "In this project")
	f.goesOn(ada, loose, "Told: Think of plants.")
	ada.Post(other+"/remove", "conversation", loose).Want(400, "another project")
	bobs, _ := f.ask(bob, turn.Request{Text: "Private"})
	ada.Post(route+"/add", "conversation", bobs).Want(404)
	bob.Post(route+"/add", "conversation", bobs).Want(404)

	var inside string
	for n := range 25 {
		inside, _ = f.ask(ada, turn.Request{Text: fmt.Sprint("Bed ", n), ProjectID: id})
	}
	older := ada.Get(route).Follow("Older")
	f.same("rows on the second page", older.Find(".kind-list li").Length(), 1)
	older.Submit("Move out: Roses").Want(200, "outside any project")
	f.goesOn(ada, loose, "Told nothing")

	ada.Get(route+"/delete").Want(200, "conversations are kept").Submit("Delete project").Want(200)
	f.goesOn(ada, inside, "Told nothing")
}

func TestAnAssistantsSettings(t *testing.T) {
	f := newFixture(t)
	ada := f.person("ada", account.Member)
	_, route := f.create(ada, assistants, "Copy Editor", "avatar", "👩🏽‍💻", "model", "local/tiny", "category", "coding", "temperature", "0", "top_p", "0,9", "max_output_tokens", "500")
	form := ada.Get(route+"/edit").Submit("Save assistant").Want(200, "@copy-editor", "local/tiny", "Temperature0Top P0.9", "500 tokens").Follow("Edit Copy Editor")
	for _, bad := range [][3]string{
		{"temperature", "warm", "0 to 2"}, {"temperature", "NaN", "0 to 2"}, {"top_p", "1.5", "0 to 1"},
		{"max_output_tokens", "0", "whole number"}, {"max_output_tokens", "99999999999", "whole number"},
		{"avatar", "abc", "emoji"}, {"handle", "a b", "no spaces"}, {"model", "no/such", "not available"}, {"category", "none", "does not exist"},
	} {
		back := form.Submit("Save assistant", bad[0], bad[1]).WantInvalid(bad[0], bad[2])
		f.same("the "+bad[0]+" that came back", back.Value(bad[0]), bad[1])
	}
	ada.Post(assistants+"/new", "name", "copy editor").WantInvalid("handle", "Another of your assistants")
}

func TestASharedAssistant(t *testing.T) {
	f := newFixture(t)
	ada, bob, admin := f.person("ada", account.Member), f.person("bob", account.Operator), f.person("admin", account.Admin)
	_, route := f.create(ada, assistants, "Tutor", "instructions", "Ask questions.", "shared", "on", "supervised", "on", "tools", ada.ID)
	supervised := func() bool { return ada.Get(assistants).Find(".badge:contains(Supervised)").Length() == 1 }
	f.same("supervised by a member", supervised(), false)

	bob.Get(assistants).Want(200, "Shared by ada").Follow("Tutor").Want(200, "Ask questions.", "1 toolset that you don't have")
	bob.Post(assistants+"/new", "name", "Tutor", "shared", "on").WantInvalid("handle", "A shared assistant is already")
	for _, other := range []person{bob, admin} {
		other.Post(route+"/edit", "name", "Taken").Want(403)
		other.Post(route + "/delete").Want(403)
	}
	bob.Post(route + "/supervise").Want(403)
	bob.Post(route + "/unshare").Want(403)

	admin.Get(route).Submit("Mark supervised").Want(200, "now supervised")
	ada.Get(route + "/edit").Submit("Save assistant").Want(200)
	f.same("supervised after its owner's edit", supervised(), true)
	admin.Get(route).Submit("Stop supervising").Want(200)
	f.same("supervised after the admin lifts it", supervised(), false)

	admin.Get(route).Submit("Unshare").Want(200, "no longer shared")
	bob.Get(route).Want(404)
	admin.Post(route + "/supervise").Want(404)
	ada.Get(route).Want(200)
}

func TestConversationsOutliveTheirAssistant(t *testing.T) {
	f := newFixture(t)
	ada, bob, admin := f.person("ada", account.Member), f.person("bob", account.Member), f.person("admin", account.Admin)
	for i, takeAway := range []func(route string){
		func(route string) {
			ada.Get(route+"/delete").Want(200, "everyone else loses it").Submit("Delete assistant").Want(200)
		},
		func(route string) { admin.Post(route + "/unshare").Want(200) },
		func(string) {
			_, err := f.server.Auth.Delete(t.Context(), ada.ID)
			f.same("deleting its owner", err, nil)
		},
	} {
		id, route := f.create(ada, assistants, fmt.Sprint("Tutor ", i), "instructions", "Ask questions.", "shared", "on")
		conversation, reply := f.ask(bob, turn.Request{Text: "Hello", AssistantID: id})
		f.same("the first reply", reply, "Told: Ask questions.")
		takeAway(route)
		f.goesOn(bob, conversation, "Told nothing")
	}
}
