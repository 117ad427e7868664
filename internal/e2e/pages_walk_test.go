//go:build walk

package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
)

func TestWalkHasEveryPage(t *testing.T) {
	accounted := map[string]bool{}
	for _, page := range walkedPages() {
		accounted[routeLine{request: "GET " + page.address}.route()] = true
	}
	for _, route := range notPages() {
		accounted["GET "+route] = true
	}
	// TestEveryRouteIsInTheTable holds routeTable to what is mounted.
	for _, line := range routeTable() {
		if line.isRead() && !strings.Contains(line.request, " /v1/") && !accounted[line.route()] {
			t.Errorf("%s is in neither walkedPages nor notPages", line.route())
		}
	}
}

func TestWalk(t *testing.T) {
	f := prepareFullInstance(t)
	f.fill()
	f.api = f.Client(dumpToken)
	// A stop would wait for the replies that hang.
	defer f.Kill()
	values := f.valuesToWalk()
	tabs := map[pageVisitor]*browser.Tab{}
	parent := t
	for _, page := range walkedPages() {
		t.Run(page.name, func(t *testing.T) {
			if tabs[page.as] == nil {
				tabs[page.as] = f.tabOf(parent, page.as, values)
			}
			tab := tabs[page.as].For(t)
			address := walkPlaceholder.ReplaceAllStringFunc(page.address, func(name string) string { return values[strings.Trim(name, "{}")] })
			for _, size := range []struct {
				name          string
				width, height int64
			}{{"wide", 1280, 800}, {"narrow", 360, 720}} {
				tab.Set(browser.Viewport(size.width, size.height))
				if status := tab.Open(address); status != cmp.Or(page.status, http.StatusOK) {
					t.Fatalf("%s: status %d", address, status)
				}
				if page.then != nil {
					page.then(tab)
				}
				// A window as tall as the page puts all of it in the screenshot.
				tab.Set(browser.Viewport(size.width, min(browser.Eval[int64](tab, "document.documentElement.scrollHeight"), 3000)))
				tab.CheckAccessibility(size.name)
				tab.Set(browser.Viewport(size.width, size.height))
				for _, fault := range slices.Concat(browser.Eval[[]string](tab, sidewaysScrollers), tab.TabFaults()) {
					t.Errorf("%s: %s", size.name, fault)
				}
				if size.name == "wide" {
					listenTo(t, tab, page.name)
				}
			}
		})
	}
}

// sidewaysScrollers allows tables and code to scroll in boxes of their own.
const sidewaysScrollers = `[...document.querySelectorAll("html, dialog[open], .transcript, .panel-body, .sidebar")]
	.filter((e) => e.clientWidth > 1 && e.scrollWidth > e.clientWidth).map((e) => "it scrolls sideways: " + e.cloneNode().outerHTML)`

var (
	spokenTitle = regexp.MustCompile(`^heading, .*level 1\b`)
	// The reader says a role, then the name, then states.
	spokenWithoutName = regexp.MustCompile(`^(button|link|textbox|searchbox|spinbutton|combobox|listbox|checkbox|radio|switch|slider)` +
		`($|, ((not )?(checked|expanded|required|invalid|disabled|pressed)|has popup \w+|placeholder .*)(,|$))`)
)

func listenTo(t *testing.T, tab *browser.Tab, name string) {
	spoken := tab.StartReader().ReadAll()
	titles, mains := 0, 0
	for i, phrase := range spoken {
		switch {
		case spokenTitle.MatchString(phrase):
			titles++
		case phrase == "main" || strings.HasPrefix(phrase, "main, "):
			mains++
		case spokenWithoutName.MatchString(phrase):
			t.Errorf("a control has no name: %q, after %q", phrase, spoken[i-1])
		}
	}
	equal(t, "the h1s and main landmarks read", []int{titles, mains}, []int{1, 1})
	equal(t, "the last words", spoken[len(spoken)-1], "end of document")
	if folder := os.Getenv("GLASSBOX_TEST_SCREENSHOTS"); folder != "" {
		mustSucceed(t, os.WriteFile(filepath.Join(folder, "TestWalk_"+name+"-spoken.txt"), []byte(strings.Join(spoken, "\n")+"\n"), 0o644))
	}
}

func (f *fullInstance) tabOf(t *testing.T, who pageVisitor, values map[string]string) (tab *browser.Tab) {
	switch who {
	case byStranger:
		tab = visitor(t, f.Server)
	case byInstaller:
		fresh := program.Serve(t, app.WithoutProvider())
		tab, values["setup"] = visitor(t, fresh), filepath.Base(fresh.SetupLink())
	case byNewcomer:
		fresh := program.Serve(t, app.WithoutProvider())
		tab = signIn(t, fresh, fresh.AddUser("admin"))
	default:
		tab = signIn(t, f.Server, string(who)+"@example.com")
	}
	tab.AllowErrors("status 404", "status 400")
	return tab
}

// valuesToWalk adds the few states that fill leaves out, and gives the ids that walkedPages names.
func (f *fullInstance) valuesToWalk() map[string]string {
	values := map[string]string{"invite": dumpInvitation, "lab": "lab", "category": "poetry", "first": "1", "second": "2"}
	for _, title := range []string{"Branches", "Attachments", "Failure", "Summary", "Takeover", "Application", "Direct", "Tool", "Artifact", "Citation", "Streaming"} {
		values[strings.ToLower(title)] = f.QuerySQL(`SELECT id FROM conversations WHERE title = $1`, title)
	}
	values["in_project"], values["imported"] = f.titled("In a project"), f.titled("Tide tables")
	values["question"], values["reply"] = f.messages(values["branches"], "messages.0.id"), f.messages(values["branches"], "messages.1.id")
	values["cited"], values["document"] = f.messages(values["citation"], "messages.1.id"), f.messages(values["citation"], "messages.1.sources.0.document_id")
	values["page"] = firstMatch(f.t, f.shows(f.member, "/c/"+values["artifact"]), `[?;&]artifact=([\w-]+)`)
	for name, list := range map[string]string{
		"project": "/workspace/projects", "assistant": "/workspace/assistants", "prompt": "/workspace/prompts",
		"server": "/workspace/tools", "base": "/knowledge", "agent": "/agents",
	} {
		values[name] = f.find(f.member, list)
	}
	values["import"] = f.QuerySQL(`SELECT id FROM imports WHERE state = 'done'`)
	values["importing"] = f.QuerySQL(`SELECT id FROM imports WHERE state <> 'done'`)
	values["person"] = f.QuerySQL(`SELECT id FROM users WHERE role = 'member'`)
	values["reset"] = firstMatch(f.t, f.admin.do("POST /admin/people/"+values["person"]+"/reset").hangUp(), `/reset/([\w-]+)`)
	f.post(f.admin, "/workspace/tools/new", "name", "wiki", "url", f.notes.URL+"?wiki", "public", "on")
	values["listed"] = f.QuerySQL(`SELECT id FROM mcp_servers WHERE url LIKE '%?wiki'`)
	f.post(f.member, "/workspace/prompts/new", "name", "Translate", "text", "Translate {{text}} into {{language}}")
	values["blanks"] = f.QuerySQL(`SELECT id FROM prompts WHERE name = 'Translate'`)

	asking := f.api.Stream(http.MethodPost, "/v1/chat", app.Object{"message": "Use the tool", "mcp_servers": []string{"notes"}})
	asking.Until("permission_request")
	values["approval"] = asking.Header.Get("X-Session-Id")
	values["compared"], _ = f.chat("Compared", app.Object{"message": "Hello"})
	f.post(f.member, "/send", "conversation", values["compared"], "parent", f.messages(values["compared"], "messages.1.id"),
		"message", "Which is better?", "model", "lab/large", "rival", "lab/small")
	archived, _ := f.chat("Put away", app.Object{"message": "Hello"})
	f.call(f.api, http.MethodPatch, "/v1/conversations/"+archived, app.Object{"archived": true})

	values["at_gate"] = f.QuerySQL(`SELECT id FROM runs WHERE state = 'review'`)
	values["running"] = f.QuerySQL(`SELECT id FROM runs WHERE state <> 'review'`)
	f.WaitUntil("the long run hangs", func() bool {
		f.model.mu.Lock()
		defer f.model.mu.Unlock()
		if f.model.hung > 0 {
			f.model.patience = 10
		}
		return f.model.hung > 0
	})
	upload := func() string {
		return filepath.Base(postRunFile(f.member, "/agents/"+values["agent"]+"/runs", []byte("Item\npear\napple\n")))
	}
	values["unstarted"], values["finished"] = upload(), upload()
	f.post(f.member, "/runs/"+values["finished"]+"/start")
	f.waitForRow(fmt.Sprintf(`SELECT FROM runs WHERE id = '%s' AND state = 'review'`, values["finished"]))
	f.post(f.member, "/runs/"+values["finished"], "version", "1", "verdict", "approved")
	f.waitForRow(`SELECT FROM runs WHERE state = 'done'`)
	return values
}
