//go:build peers

package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/e2e/llamacpp"
)

func TestLlamaCppChatFromTheFirstRun(t *testing.T) {
	t.Parallel()
	peerURL := llamacpp.Start(t)
	server := program.Serve(t, app.WithoutProvider())
	tab := visitor(t, server)
	tab.Open(server.SetupLink())
	tab.Fill(browser.Field("Email"), "admin@example.com")
	tab.Fill(browser.Field("Password"), app.Password)
	tab.Press("Enter")

	tab.Click(browser.CSS(`input[value="llamacpp"]`))
	tab.Follow(browser.Button("Continue"))
	tab.Fill(browser.Field("Base URL"), peerURL)
	tab.Follow(browser.Button("Connect"))
	tab.Select(browser.Field("Model"), llamacpp.Model)
	tab.Follow(browser.Button("Continue"))
	tab.Fill(browser.Field("Context window, in tokens"), strconv.Itoa(llamacpp.Window))
	tab.Follow(browser.Button("Test and finish"))

	say(tab, "Hello there")
	tab.WaitTextIn(lastArticle, fmt.Sprintf(", %d out", llamacpp.ReplyTokens))
	tab.WaitTextIn(lastArticle, "llamacpp / "+llamacpp.Model)
	// The model stops only at the server's cap, so its reply must not look complete.
	tab.WaitFor(browser.Button("Continue").In(lastArticle))
	tab.CheckAccessibility("capped reply")

	api := server.API("admin@example.com")
	id := api.Get("/v1/conversations").JSON("conversations.0.id").String()
	reply := api.Get("/v1/conversations/" + id + "/messages").JSON(`messages.#(role=="assistant")`)
	text := reply.Get("text").String()
	if !regexp.MustCompile(`^[a-z ]{20,}$`).MatchString(text) {
		t.Fatalf("the stored reply is %q, want the model's letters", text)
	}
	tab.WaitTextIn(lastArticle, text)
	equal(t, "the outcome", reply.Get("outcome").String(), "incomplete")
	equal(t, "the cost", api.Get("/v1/ledger").JSON(`rows.#(purpose=="chat").cost`).Raw, `"0"`)

	overflow := api.Chat(app.Object{"message": strings.Repeat("x", 2*llamacpp.Window)})
	if message := overflow.Join("error", "error.message"); !strings.Contains(message, "window") {
		t.Errorf("a message longer than the window gave %q", overflow)
	}
}
