package e2e

import (
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"glassbox/db"
	"glassbox/internal/e2e/browser"
)

func TestDemoRunsBesideARealServerAndLeavesNothing(t *testing.T) {
	t.Parallel()
	unused := program.Prepare(t)
	demo, link := unused.StartDemo()
	server := program.Serve(t)
	tab := signIn(t, server, server.AddUser("member"))
	equal(t, "a real page's label", strings.Contains(tab.Text(browser.CSS("body")), "Simulated"), false)
	tab.AllowErrors("404")
	equal(t, "the link's status on a real server", tab.Open(strings.TrimPrefix(link, demo.URL)), http.StatusNotFound)
	equal(t, "a wrong link's status", tab.Open(link+"X"), http.StatusNotFound)

	label := browser.Role("complementary", "Demo")
	tab.Open(demo.URL + "/dashboard")
	tab.WaitFor(browser.Heading("Sign in"))
	tab.WaitTextIn(label, "Simulated demo. Sign in by the printed link.")
	tab.Open(link)
	tab.WaitFor(browser.Heading("Dashboard"))
	tab.WaitTextIn(label, "Simulated demo.")

	list := browser.CSS("#list")
	tab.WaitTextIn(list, "Simulated user 1 How do I find out why a Postgres query is slow? AI may be stuck")
	tab.WaitUntil(`/^\(\d\) Dashboard · Glassbox \(simulated\)$/.test(document.title)`)
	tab.WaitTextIn(list, "Simulated user 6 Private conversation")
	tab.Open(demo.URL + "/dashboard?needs=stuck&q=Postgres+query")
	tab.Follow(browser.CSS(".row a"))
	tab.Click(browser.Button("Take over"))
	say(tab, "Look for a missing index.")
	tab.WaitTextIn(lastArticle, "Thank you, Demo admin.")
	tab.Click(browser.Button("Hand back to the AI"))
	tab.WaitTextIn(lastArticle, "The last were: Look for a missing index. I will go on from there.")
	tab.Open(demo.URL + "/dashboard?c=" + browser.Eval[string](tab, `new URLSearchParams(location.search).get("c")`))
	tab.CheckAccessibility("dashboard")

	// The reader's own chat fails, and a retry on the model that is offered first mends it.
	tab.Follow(browser.Link("Chat"))
	tab.Select(browser.Field("Model"), "simulated / sim-unreliable")
	say(tab, "Hello from the reader")
	tab.WaitTextIn(lastArticle, "Simulated failure.")
	tab.WaitUntil(`document.title == "Hello from the reader · Glassbox (simulated)"`)
	tab.Open(demo.URL + "/dashboard?q=Hello+from+the+reader")
	tab.Follow(browser.CSS(".row a"))
	tab.Click(browser.Button("Retry"))
	tab.WaitTextIn(lastArticle, "glassbox serve")

	tab.Follow(browser.Button("Sign out"))
	tab.Set(browser.Viewport(360, 720))
	tab.Screenshot("signed out")
	tab.Open(link)
	tab.WaitFor(browser.Heading("Dashboard"))
	tab.CheckAccessibility("dashboard narrow")
	tab.Open("/settings")
	tab.WaitFor(browser.Heading("Settings"))

	socketFolder, _ := url.QueryUnescape(regexp.MustCompile(`%2F[^&]+`).FindString(demo.Log()))
	folder := filepath.Dir(socketFolder)
	equal(t, "the running demo's folder is absent", absent(folder), false)
	equal(t, "the exit code", demo.Stop(), 0)
	equal(t, "the stopped demo's folder is absent", absent(folder), true)
	equal(t, "warnings and errors", regexp.MustCompile(`level=(WARN|ERROR).*`).FindAllString(demo.Log(), -1), nil)

	equal(t, "the data folder is absent", absent(unused.DataDir), true)
	equal(t, "requests to the configured provider", len(unused.Provider.Requests()), 0)
	database, err := db.Open(unused.DatabaseURL)
	if err != nil {
		t.Fatal(err)
	}
	var tables int
	err = database.GetContext(t.Context(), &tables, `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`)
	equal(t, "the error in counting tables", errors.Join(err, database.Close()), nil)
	equal(t, "tables in the configured database", tables, 0)
}

func absent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
