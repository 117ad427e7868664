package budgets_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/handlers/api"
	"glassbox/handlers/budgets"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/internal/provider"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// serve has a member, ann, who has spent $8.
func serve(t *testing.T) (server *webtest.Server, admin, ann account.User) {
	server = webtest.Serve(t, dbtest.New(t), func(s *webtest.Server, root fiber.Router) {
		budgets.Handlers{Store: gatewaydb.New(s.DB), Auth: s.Auth, Models: func(context.Context, string) ([]provider.Model, error) {
			return []provider.Model{
				{Ref: provider.Ref{Provider: "p", Model: "unpriced"}},
				{Ref: provider.Ref{Provider: "p", Model: "free"}, Prices: provider.Prices{Input: new(decimal.Zero), Output: new(decimal.Zero)}},
			}, nil
		}}.Mount(root)
		api.Budgets{Store: gatewaydb.New(s.DB), Auth: s.Auth}.Mount(root)
	})
	admin, ann = server.AddUser("admin", account.Admin), server.AddUser("ann", account.Member)
	// Tomorrow's row counts on both sides of midnight.
	_, err := server.DB.ExecContext(t.Context(), `INSERT INTO ledger (id, started_at, user_id, user_email, purpose, category, provider, model, attempt, status, cost)
		VALUES (gen_random_uuid(), now() + interval '1 day', $1, '', 'chat', 'coding', 'p', 'm', 1, 'ok', 8)`, ann.ID)
	if err != nil {
		t.Fatal(err)
	}
	return server, admin, ann
}

func TestAnAdminSetsChangesAndRemovesBudgets(t *testing.T) {
	server, admin, ann := serve(t)
	server.AddUser("bob", account.Member)
	server.WithToken(ann)
	page := server.SignedIn(admin).Get("/admin/budgets").Want(http.StatusOK, "There is no budget")
	if unpriced := page.Find("#unpriced").Text(); unpriced != "p/unpriced" {
		t.Errorf("the models with no price are %q", unpriced)
	}
	set := func(subject, limit string) *webtest.Page {
		return page.Submit("Save budget", "subject", subject, "period", "day", "limit", limit)
	}
	set("members", "10.001").Want(http.StatusOK, "Within budget", "(79%)")
	set("members", "$10").Want(http.StatusOK, "Nearly spent", "$2.00 of $10.00 is left", "Shown for ann@example.com", "Of 2 members: 1 nearly spent, 0 spent")
	set("user:"+ann.ID, "8").Want(http.StatusOK, "ann@example.com, daily", "Spent", "Shown for bob@example.com", "Of 1 member:")
	set(page.Find("#subject option").Last().AttrOr("value", ""), "3").Want(http.StatusOK, "Token test of ann@example.com, daily", "$3.00 of $3.00 is left")
	page = set("instance", "100").Follow("Change: The whole instance, daily").Submit("Save budget", "limit", "50").Want(http.StatusOK, "$42.00 of $50.00 is left")
	for _, name := range []string{"ann@example.com", "The whole instance", "Token test of ann@example.com", "Every member"} {
		page = page.Submit("Remove: "+name+", daily").Want(http.StatusOK, "is removed")
	}
	page.Want(http.StatusOK, "There is no budget")

	for _, limit := range []string{"", "-1", "1,000", "1e99", "NaN"} {
		if refused := set("members", limit).WantInvalid("limit", "number of US dollars"); refused.Value("limit")+refused.Value("subject")+refused.Value("period") != limit+"membersday" {
			t.Errorf("the input around %q was not kept", limit)
		}
	}
	set("user:"+uuid.NewString(), "1").WantInvalid("subject", "has been deleted")
	set("instance:"+ann.ID, "1").WantInvalid("subject", "Choose from this list")
	page.Submit("Save budget", "subject", "members", "period", "week", "limit", "1").WantInvalid("period", "day or month")

	refused := page.Submit("Save limits", "requests_a_minute", "30", "concurrent_turns", "0").WantInvalid("concurrent_turns", "from 1 to a million")
	if saved := refused.Submit("Save limits", "concurrent_turns", "4").Want(http.StatusOK); saved.Value("requests_a_minute") != "30" || saved.Value("concurrent_turns") != "4" {
		t.Errorf("the limits are %s and %s", saved.Value("requests_a_minute"), saved.Value("concurrent_turns"))
	}
}

func TestBudgetsThroughTheAPI(t *testing.T) {
	server, admin, ann := serve(t)
	boss, member := server.WithToken(admin), server.WithToken(ann)
	for _, step := range []struct {
		by          *webtest.Client
		email, body string
		status      int
		standing    string
	}{
		{member, ann.Email, `{"period":"day","limit":"99"}`, 403, `{"budgets":[]}`},
		{boss, "nobody@example.com", `{"period":"day","limit":"1"}`, 404, `{"budgets":[]}`},
		{boss, "ANN%40example.com", `{"period":"day","limit":"100.000000000000000001"}`, 200, `"remaining":"92.000000000000000001","state":"ok"`},
		{boss, ann.Email, `{"period":"day","limit":1e-07}`, 200, `"limit":"0.0000001","spent":"8","reserved":"0","remaining":"0","state":"spent"`},
		{boss, ann.Email, `{"period":"day","limit":9.5}`, 200, `"state":"warning"`},
		{boss, ann.Email, `{"period":"day"}`, 400, `"limit":"9.5"`},
		{boss, ann.Email, `{"period":"day","limit":-1}`, 400, `"limit":"9.5"`},
		{boss, ann.Email, `{"period":"day","limit":[]}`, 400, `"limit":"9.5"`},
		{boss, ann.Email, `{"period":"year","limit":1}`, 400, `"limit":"9.5"`},
		{boss, ann.Email, `{"period":"month","limit":null}`, 200, `"limit":"9.5"`},
		{boss, ann.Email, `{"period":"day","limit": null}`, 200, `{"budgets":[]}`},
	} {
		step.by.Do(http.MethodPut, "/v1/budgets/"+step.email, "application/json", step.body).Want(step.status)
		if got := member.Get("/v1/budgets").Body; !strings.Contains(got, step.standing) {
			t.Errorf("after %s the standing is %s, want %s", step.body, got, step.standing)
		}
	}
}
