//go:build walk

package e2e

import (
	"net/http"

	"glassbox/internal/e2e/browser"
)

type pageVisitor string

const (
	byMember   pageVisitor = "member"
	byAdmin    pageVisitor = "admin"
	byStranger pageVisitor = "stranger"
	// These two each have a server with no provider and no records.
	byInstaller pageVisitor = "installer"
	byNewcomer  pageVisitor = "newcomer"
)

type walkedPage struct {
	name string
	as   pageVisitor
	// address has the {placeholders} of valuesToWalk.
	address string
	// status is 200 unless it is given.
	status int
	// then brings the page into the state to check.
	then func(*browser.Tab)
}

func walkedPages() []walkedPage {
	return []walkedPage{
		// These come first, since what is under way times out.
		{name: "chat-approval", as: byMember, address: "/c/{approval}"},
		{name: "run-running", as: byMember, address: "/runs/{running}"},
		{name: "chat-streaming", as: byMember, address: "/c/{streaming}"},

		{name: "chat-compared", as: byMember, address: "/c/{compared}"},
		{name: "chat-new", as: byMember, address: "/"},
		{name: "chat-branches", as: byMember, address: "/c/{branches}"},
		{name: "chat-attachments", as: byMember, address: "/c/{attachments}"},
		{name: "chat-failure", as: byMember, address: "/c/{failure}"},
		{name: "chat-summary", as: byMember, address: "/c/{summary}"},
		{name: "chat-takeover", as: byMember, address: "/c/{takeover}"},
		{name: "chat-application", as: byMember, address: "/c/{application}"},
		{name: "chat-project", as: byMember, address: "/c/{in_project}"},
		{name: "chat-imported", as: byMember, address: "/c/{imported}"},
		{name: "chat-tool", as: byMember, address: "/c/{tool}"},
		{name: "chat-citation", as: byMember, address: "/c/{citation}"},
		{name: "chat-receipt", as: byMember, address: "/c/{citation}?receipt={cited}"},
		{name: "chat-tree", as: byMember, address: "/c/{branches}?tree=1"},
		{name: "chat-artifact", as: byMember, address: "/c/{artifact}?artifact={page}"},
		{name: "artifact", as: byMember, address: "/c/{artifact}/artifacts/{page}"},
		{name: "artifact-edit", as: byMember, address: "/c/{artifact}/artifacts/{page}/edit"},
		{name: "message-receipt", as: byMember, address: "/c/{branches}/messages/{reply}/receipt"},
		{name: "message-more", as: byMember, address: "/c/{branches}/messages/{reply}/more"},
		{name: "message-edit", as: byMember, address: "/c/{branches}/messages/{question}/edit"},
		{name: "message-delete", as: byMember, address: "/c/{branches}/messages/{reply}/delete"},
		{name: "conversation-manage", as: byMember, address: "/c/{branches}/manage"},
		{name: "conversation-delete", as: byMember, address: "/c/{branches}/delete"},
		{name: "conversation-ask", as: byMember, address: "/c/{branches}/ask"},
		{name: "conversation-privacy", as: byMember, address: "/c/{takeover}/privacy"},
		{name: "start", as: byMember, address: "/start"},
		{name: "prompt-picker", as: byMember, address: "/prompts"},
		{name: "archive", as: byMember, address: "/archive"},
		{name: "search", as: byMember, address: "/search?q=quince"},
		{name: "search-empty", as: byMember, address: "/search"},
		{name: "direct", as: byMember, address: "/direct"},
		{name: "direct-chat", as: byMember, address: "/direct?c={direct}"},
		{name: "dashboard-member", as: byMember, address: "/dashboard"},
		{name: "usage-member", as: byMember, address: "/usage"},
		{name: "settings", as: byMember, address: "/settings"},
		{name: "about", as: byMember, address: "/about"},
		{name: "transfer", as: byMember, address: "/transfer"},
		{name: "import-done", as: byMember, address: "/transfer/imports/{import}"},
		{name: "import-running", as: byMember, address: "/transfer/imports/{importing}"},
		{name: "projects", as: byMember, address: "/workspace/projects"},
		{name: "project-new", as: byMember, address: "/workspace/projects/new"},
		{name: "project", as: byMember, address: "/workspace/projects/{project}"},
		{name: "project-edit", as: byMember, address: "/workspace/projects/{project}/edit"},
		{name: "project-add", as: byMember, address: "/workspace/projects/{project}/add"},
		{name: "project-delete", as: byMember, address: "/workspace/projects/{project}/delete"},
		{name: "assistants", as: byMember, address: "/workspace/assistants"},
		{name: "assistant-new", as: byMember, address: "/workspace/assistants/new"},
		{name: "assistant", as: byMember, address: "/workspace/assistants/{assistant}"},
		{name: "assistant-edit", as: byMember, address: "/workspace/assistants/{assistant}/edit"},
		{name: "assistant-delete", as: byMember, address: "/workspace/assistants/{assistant}/delete"},
		{name: "prompts", as: byMember, address: "/workspace/prompts"},
		{name: "prompt-new", as: byMember, address: "/workspace/prompts/new"},
		{name: "prompt-edit", as: byMember, address: "/workspace/prompts/{prompt}/edit"},
		{name: "prompt-delete", as: byMember, address: "/workspace/prompts/{prompt}/delete"},
		{name: "prompt-use", as: byMember, address: "/prompts/use?id={blanks}"},
		{name: "tools", as: byMember, address: "/workspace/tools"},
		{name: "tool-new", as: byMember, address: "/workspace/tools/new"},
		{name: "tool", as: byMember, address: "/workspace/tools/{server}"},
		{name: "tool-add", as: byMember, address: "/workspace/tools/{listed}/add"},
		{name: "tool-remove", as: byMember, address: "/workspace/tools/{server}/remove"},
		{name: "knowledge", as: byMember, address: "/knowledge"},
		{name: "base-new", as: byMember, address: "/knowledge/new"},
		{name: "base", as: byMember, address: "/knowledge/{base}"},
		{name: "base-search", as: byMember, address: "/knowledge/{base}?q=parents"},
		{name: "base-edit", as: byMember, address: "/knowledge/{base}/edit"},
		{name: "base-delete", as: byMember, address: "/knowledge/{base}/delete"},
		{name: "document", as: byMember, address: "/documents/{document}?section=0&from=0&to=7"},
		{name: "document-replace", as: byMember, address: "/documents/{document}/replace"},
		{name: "document-delete", as: byMember, address: "/documents/{document}/delete"},
		{name: "agents", as: byMember, address: "/agents"},
		{name: "agent-new", as: byMember, address: "/agents/new"},
		{name: "agent", as: byMember, address: "/agents/{agent}"},
		{name: "agent-edit", as: byMember, address: "/agents/{agent}/edit"},
		{name: "agent-delete", as: byMember, address: "/agents/{agent}/delete"},
		{name: "run-unstarted", as: byMember, address: "/runs/{unstarted}"},
		{name: "run-at-gate", as: byMember, address: "/runs/{at_gate}"},
		{name: "run-finished", as: byMember, address: "/runs/{finished}"},
		{name: "run-version", as: byMember, address: "/runs/{finished}/versions/{second}"},
		{name: "run-changes", as: byMember, address: "/runs/{finished}/versions/{first}/changes"},
		{name: "run-delete", as: byMember, address: "/runs/{finished}/delete"},

		{name: "dashboard", as: byAdmin, address: "/dashboard"},
		{name: "dashboard-takeover", as: byAdmin, address: "/dashboard?c={takeover}"},
		{name: "dashboard-private", as: byAdmin, address: "/dashboard?c={failure}"},
		{name: "usage", as: byAdmin, address: "/usage"},
		{name: "tool-edit", as: byAdmin, address: "/workspace/tools/{server}/edit"},
		{name: "tool-delete", as: byAdmin, address: "/workspace/tools/{server}/delete"},
		{name: "people", as: byAdmin, address: "/admin/people"},
		{name: "person", as: byAdmin, address: "/admin/people/{person}"},
		{name: "person-delete", as: byAdmin, address: "/admin/people/{person}/delete"},
		{name: "providers", as: byAdmin, address: "/admin/providers"},
		{name: "provider-presets", as: byAdmin, address: "/admin/providers/new"},
		{name: "provider-new", as: byAdmin, address: "/admin/providers/new?preset=other"},
		{name: "provider", as: byAdmin, address: "/admin/providers/{lab}"},
		{name: "provider-models", as: byAdmin, address: "/admin/providers/{lab}/models"},
		{name: "provider-model", as: byAdmin, address: "/admin/providers/{lab}/model?model=large"},
		{name: "provider-several", as: byAdmin, address: "/admin/providers/{lab}/several"},
		{name: "provider-remove", as: byAdmin, address: "/admin/providers/{lab}/remove"},
		{name: "prices", as: byAdmin, address: "/admin/providers/prices"},
		{name: "routes", as: byAdmin, address: "/admin/routes"},
		{name: "route-edit", as: byAdmin, address: "/admin/routes?category=poetry"},
		{name: "route-remove", as: byAdmin, address: "/admin/routes/{category}/remove"},
		{name: "budgets", as: byAdmin, address: "/admin/budgets"},
		{name: "admin-direct", as: byAdmin, address: "/admin/direct"},
		{name: "admin-settings", as: byAdmin, address: "/admin/settings"},
		{name: "webhook-remove", as: byAdmin, address: "/admin/settings/webhook/remove"},
		{name: "audit", as: byAdmin, address: "/admin/audit"},

		{name: "login", as: byStranger, address: "/login"},
		{name: "invite", as: byStranger, address: "/invite/{invite}"},
		{name: "reset", as: byStranger, address: "/reset/{reset}"},

		{name: "setup", as: byInstaller, address: "/setup/{setup}"},

		{name: "empty-chat", as: byNewcomer, address: "/"},
		{name: "empty-dashboard", as: byNewcomer, address: "/dashboard"},
		{name: "empty-usage", as: byNewcomer, address: "/usage"},
		{name: "empty-projects", as: byNewcomer, address: "/workspace/projects"},
		{name: "empty-knowledge", as: byNewcomer, address: "/knowledge"},
		{name: "empty-agents", as: byNewcomer, address: "/agents"},
		{name: "empty-providers", as: byNewcomer, address: "/admin/providers"},

		{name: "chat-dialog", as: byMember, address: "/c/{branches}", then: func(tab *browser.Tab) {
			tab.Click(browser.Link("Conversation options"))
			tab.WaitFor(browser.Role("dialog", "Conversation options"))
		}},
		{name: "chat-toolbox", as: byMember, address: "/c/{artifact}", then: func(tab *browser.Tab) { tab.Click(toolsSummary) }},
		{name: "not-found", as: byMember, address: "/c/nothing", status: http.StatusNotFound},
		{name: "login-refused", as: byStranger, address: "/login", then: func(tab *browser.Tab) {
			tab.Fill(browser.Field("Email"), "nobody@example.com")
			tab.Fill(browser.Field("Password"), "wrong")
			tab.Follow(browser.Button("Sign in"))
		}},
	}
}

// notPages are the GET routes outside /v1 that give no page of Glassbox's own.
func notPages() []string {
	return []string{
		// Data and files.
		"/health", "/ready", "/metrics", "/openapi.json", "/static/*/*", "/files/*", "/documents/*/file", "/c/*/export", "/c/*/messages/*/text",
		"/c/*/artifacts/*/source", "/c/*/artifacts/*/download", "/runs/*/versions/*/download", "/transfer/export", "/usage/export",
		// Streams.
		"/events", "/dashboard/events", "/direct/events", "/about/events", "/runs/*/events",
		// Parts of pages.
		"/c/*/earlier", "/dashboard/earlier", "/runs/*/earlier", "/dashboard/needy", "/palette",
		// Redirects.
		"/admin", "/c/*/latest",
		// What a model wrote.
		"/sandbox/*/*",
	}
}
