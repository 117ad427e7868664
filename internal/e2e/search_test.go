package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func TestSearchFindsAMessageOnAnyBranch(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.Script(func(request scripted.Request) scripted.Reply {
		if strings.Contains(request.Last(), "dessert") {
			return scripted.Stream(scripted.Reasoning("Pondering."), scripted.Text(strings.Repeat("There is much to choose from. ", 20)+
				"Try the Crème Brûlée <img src=x> near 東京駅. "+strings.Repeat("It is worth the walk. ", 20)), scripted.Finish("stop"))
		}
		return scripted.Say("Noted.")
	}))
	email := server.AddUser("member")
	api := server.API(email)
	id := api.Chat(app.Object{"message": "Where can I get a good dessert?"}).Join("meta", "session_id")
	messages := api.Get("/v1/conversations/" + id + "/messages")
	question, reply := messages.JSON("messages.0.id").Str, messages.JSON("messages.1.id").Str
	api.Stream(http.MethodPost, "/v1/messages/"+question+"/edit", app.Object{"message": "Never mind."}).ToEnd()
	notes := api.Chat(app.Object{"message": "Start."}).Join("meta", "session_id")
	for n := range 21 {
		api.Chat(app.Object{"message": fmt.Sprint("Walk number ", n), "session_id": notes})
	}

	listed := func(client *app.Client, query string) string {
		return client.Get("/v1/conversations?" + query).JSON("conversations.#.id").Raw
	}
	equal(t, "q= on another branch", listed(api, "q=BRULEE+"+url.QueryEscape("京")), `["`+id+`"]`)
	equal(t, "q= in reasoning", listed(api, "q=pondering"), `[]`)
	equal(t, "an operator's q=", listed(server.API(server.AddUser("operator")), "scope=all&q=brulee"), `[]`)

	tab, hits := signIn(t, server, email), browser.CSS(".hits li")
	tab.Fill(browser.Field("Search"), "creme BRUL")
	tab.Press("Enter")
	tab.WaitPath("/search?q=creme+BRUL")
	tab.WaitTextIn(hits, "Try the Crème Brûlée <img src=x> near 東京駅.")
	equal(t, "the marks", browser.Eval[[]string](tab, `[...document.querySelectorAll("mark")].map((mark) => mark.textContent)`), []string{"Crème", "Brûlée"})
	tab.WaitUntil(`document.activeElement.textContent == "1 result"`)
	reader := tab.StartReader()
	tab.Press("Tab")
	reader.WaitSpoken("Assistant")
	tab.Press("Enter")
	tab.WaitPath("/c/" + id + "?leaf=" + reply)
	tab.WaitTextIn(browser.CSS("article:target"), "Crème Brûlée")

	tab.Open("/search")
	tab.WaitFocus(browser.Field("Search"))
	tab.CheckAccessibility("start")
	tab.Open("/search?q=pondering")
	tab.WaitText("Nothing matches")
	tab.CheckAccessibility("nothing")

	plain := signIn(t, server, email, browser.WithoutJavaScript())
	plain.Open("/search?q=walk")
	plain.WaitCount(hits, 20)
	plain.WaitTextIn(hits.Nth(0), "Walk number 20")
	plain.Follow(browser.Link("Older results"))
	plain.WaitCount(hits, 2)
	plain.WaitTextIn(hits.Last(), "worth the walk")

	equal(t, "archiving", api.Do(http.MethodPatch, "/v1/conversations/"+id, app.Object{"title": "A walk in Tokyo", "archived": true}).Status, http.StatusOK)
	tab.Open(plain.URL())
	tab.WaitTextIn(hits.Last(), "A walk in Tokyo Title")
	tab.WaitTextIn(hits.Last(), "Archived")
	tab.CheckAccessibility("results")
	tab.Set(browser.Viewport(360, 700))
	tab.CheckAccessibility("results-narrow")

	api.Do(http.MethodDelete, "/v1/messages/"+question, nil)
	tab.Open("/search?q=brulee")
	tab.WaitText("Nothing matches")
}
