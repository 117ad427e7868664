package e2e

import (
	"testing"

	"glassbox/db"
	"glassbox/db/dbseed"
	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

func TestABudgetIsSetWarnsInTheChatAndShowsBesideUsage(t *testing.T) {
	t.Parallel()
	// Each reply costs just over four cents.
	server := program.Serve(t, app.WithoutProvider(), app.Script(func(scripted.Request) scripted.Reply {
		return scripted.Stream(scripted.Text("Noted."), scripted.Finish("stop"), scripted.Usage(5, 40))
	}))
	pricedChain(server)
	email := server.AddUser("admin")
	database, err := db.Open(server.DatabaseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = database.Close() }()
	if err := (dbseed.Spending{People: 12, First: server.AddUser("member"), Rows: 6000, Tail: 3}).Fill(t.Context(), database); err != nil {
		t.Fatal(err)
	}
	server.ExecSQL(`INSERT INTO budgets (scope, period, amount) VALUES ('instance', 'month', 50), ('members', 'day', 0)`)

	tab := signIn(t, server, email)
	tab.Open("/admin/budgets")
	tab.Select(browser.Field("Applies to"), email)
	tab.Fill(browser.Field("Limit in US dollars"), "2")
	tab.Press("Enter")
	tab.WaitText("$2.00 of $2.00 is left")
	tab.Set(browser.Viewport(1280, 1100))
	tab.CheckAccessibility("budgets")
	tab.Set(browser.Viewport(360, 1500))
	tab.Screenshot("budgets-narrow")

	send := func(text string, replies int) {
		tab.Fill(browser.Field("Message"), text)
		tab.Press("Enter")
		tab.WaitCount(browser.CSS("[data-role=assistant] [data-outcome=complete]"), replies)
	}
	tab.Open("/")
	send("One", 1)
	tab.WaitCount(browser.CSS("#budget-warning *"), 0)
	reader := tab.StartReader()
	server.ExecSQL(`INSERT INTO ledger (id, user_id, user_email, purpose, category, provider, model, attempt, status, cost, input_tokens, output_tokens)
		SELECT gen_random_uuid(), id, email, 'chat', 'coding', 'paid', 'first', 1, 'ok', 1.58, 0, 1580 FROM users WHERE email = $1`, email)
	send("Two", 2)
	reader.WaitSpoken("Your monthly budget is nearly spent.")
	send("Three", 3)
	tab.WaitUntil(`parseFloat(document.querySelector("#budget-warning").textContent.split("$")[1]) <= 0.3`)
	tab.Set(browser.Viewport(360, 700))
	tab.CheckAccessibility("warning")
	equal(t, "warnings heard", countContaining(reader.Announced(), "budget"), 1)

	tab.Follow(browser.Link("See usage"))
	tab.WaitTextIn(browser.CSS("#budgets"), "Nearly spent")
	tab.Set(browser.Viewport(360, 3600))
	tab.CheckAccessibility("usage-narrow")
	tab.Set(browser.Viewport(1280, 2400))
	tab.Focus(browser.Button("Table by model"))
	tab.Press("Enter")
	tab.WaitTextIn(browser.CSS("#by-model table"), "direct, self-reported")
	tab.CheckAccessibility("usage")
}
