package e2e

import (
	"net/http"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
)

func TestConversationOutlivesItsProcess(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]app.Option{
		"DATABASE_URL, under a sub-path": nil,
		"private Postgres, at the root":  {app.PrivatePostgres(), app.AtRoot()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := program.Serve(t, options...)
			api := server.API(server.AddUser("member"))
			turn := api.Chat(app.Object{"message": "hello"})
			equal(t, "the reply", turn.Join("chunk", "text"), "You said: hello")

			server.Kill()
			server.Start()
			stored := api.Get("/v1/conversations/" + turn.Join("meta", "session_id") + "/messages")
			equal(t, "the stored reply", stored.JSON(`messages.#(role=="assistant").text`).String(), "You said: hello")
		})
	}
}

func TestPeerProcessServesTheSameConversation(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	token := server.Token(server.AddUser("member"))
	peer := server.StartPeer().Client(token)

	turn := server.Client(token).Stream(http.MethodPost, "/v1/chat", app.Object{"message": "hello"})
	conversation := "/v1/conversations/" + turn.Header.Get("X-Session-Id")
	frames := peer.Stream(http.MethodGet, conversation+"/stream?after=0", nil)
	frames.UntilFunc(func(e app.Event) bool { return e.JSON("outcome").String() == "complete" })
	equal(t, "the reply on the peer", frames.Seen.Join("message_update", "text_delta"), "You said: hello")
	peer.WaitJSON(conversation, "title", app.Title)
}

func TestSetupLinkOpens(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.WithoutProvider())
	tab := visitor(t, server)
	equal(t, "the link's status", tab.Open(server.SetupLink()), http.StatusOK)
	tab.WaitFor(browser.Field("Email"))
}

func TestChatInTheBrowserThroughAProxy(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.BehindProxy())
	tab := signIn(t, server, server.AddUser("member"))
	tab.Fill(browser.Field("Message"), "hello")
	tab.Click(browser.Button("Send"))
	tab.WaitTextIn(browser.Role("article", "").Last(), "You said: hello")
}
