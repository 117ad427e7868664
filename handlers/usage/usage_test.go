package usage_test

import (
	"encoding/csv"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/handlers/usage"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const march = "?from=2025-03-01&to=2025-03-31"

// serve has a March of spending by ann and by gone, who is deleted. Only ann's last day is not summed.
func serve(t *testing.T) (server *webtest.Server, ann account.User) {
	server = webtest.Serve(t, dbtest.New(t), func(s *webtest.Server, root fiber.Router) {
		usage.Handlers{Store: gatewaydb.New(s.DB), Log: slog.New(slog.DiscardHandler)}.Mount(root)
	})
	ann = server.AddUser("ann", account.Member)
	server.AddUser("gone", account.Member)
	exec(t, server, `
		INSERT INTO api_tokens (user_id, name, hash, ending) SELECT id, '=1+1;@x', 'h', 'abcd' FROM users WHERE email = 'ann@example.com';
		INSERT INTO ledger (id, started_at, user_id, user_email, token_id, purpose, category, provider, model, attempt, status, lease_until,
			unserved, direct, input_tokens, output_tokens, cost, estimate, first_token_ms)
		SELECT gen_random_uuid(), at::timestamptz, u.id, u.email, CASE WHEN model = 'big' AND who = 'ann' THEN (SELECT id FROM api_tokens) END, 'chat', category, 'p', model, 1,
			status, CASE WHEN status = 'open' THEN now() END, status = 'error', model = 'own', tokens, tokens, cost, estimate, first
		FROM (VALUES
			('2025-03-01 00:00Z', 'ann', 'coding', 'big', 'ok', 1000, 1.000000000001, NULL::numeric, 200),
			('2025-03-02 10:00Z', 'ann', 'coding', 'big', 'error', NULL, NULL, NULL, NULL),
			('2025-03-09 10:00Z', 'ann', 'mini', 'cut', 'incomplete', NULL, NULL, 0.25, 400),
			('2025-03-10 10:00Z', 'ann', 'coding', 'own', 'ok', 5, 7, NULL, 9000),
			('2025-03-11 10:00Z', 'ann', 'coding', 'running', 'open', NULL, NULL, 50, NULL),
			('2025-03-20 10:00Z', 'gone', 'reasoning', 'secret', 'ok', 10, 20, NULL, 300),
			('2025-03-31 23:59:59Z', 'ann', 'mini', '<b>free', 'ok', 10, NULL, NULL, 300),
			('2025-04-01 00:00Z', 'ann', 'coding', 'big', 'ok', 1, 300, NULL, 1)
		) v(at, who, category, model, status, tokens, cost, estimate, first) JOIN users u ON u.email = who || '@example.com';
		UPDATE ledger SET summed = true WHERE model = '<b>free';
		DELETE FROM users WHERE email = 'gone@example.com'`)
	if err := gatewaydb.New(server.DB).SumUp(t.Context()); err != nil {
		t.Fatal(err)
	}
	exec(t, server, `UPDATE ledger SET summed = false WHERE model = '<b>free'`)
	return server, ann
}

func exec(t *testing.T, server *webtest.Server, script string) {
	t.Helper()
	if _, err := server.DB.ExecContext(t.Context(), script); err != nil {
		t.Fatal(err)
	}
}

func wantTotals(t *testing.T, page *webtest.Page, want string) {
	t.Helper()
	var got []string
	for _, figure := range page.Want(http.StatusOK).Find(".totals strong").EachIter() {
		got = append(got, figure.Text())
	}
	if strings.Join(got, " | ") != want {
		t.Errorf("%s: the totals are %q, want %s", page.Route, got, want)
	}
}

func TestAnAdminSeesEveryoneAndNarrowsDown(t *testing.T) {
	server, _ := serve(t)
	admin := server.SignedIn(server.AddUser("admin", account.Admin))
	page := admin.Get("/usage"+march).Want(http.StatusOK, "plus 2 requests of unknown cost, 1 estimated at $0.25", "plus 1 request with no count",
		"1 request on people's own keys. Spend: $7.00.", "p/own direct, self-reported", "gone@example.com (deleted)", "p/<b>free")
	wantTotals(t, page, "$21.00 | 2,040 | 1 | 300 ms")
	if label := page.Find(".chart-frame").AttrOr("aria-label", ""); !strings.HasSuffix(label, "Highest on 20 Mar 2025: $20.00.") {
		t.Errorf("the chart's alternative is %q", label)
	}
	// The axis ends at $20, so that day's column is of full height.
	if path := page.Find(`.chart-plot [data-series="main"]`).AttrOr("d", ""); path != "M0.125 95.00h0.75v5.00h-0.75zM19.125 0.00h0.75v100.00h-0.75z" {
		t.Errorf("the columns are %s", path)
	}
	wantTotals(t, admin.Get(strings.TrimPrefix(page.Find("#by-user a").AttrOr("href", ""), webtest.Prefix)), "$20.00 | 20 | 0 | 300 ms")
	wantTotals(t, admin.Get("/usage"+march+"&user=ANN@example.com&category=coding"), "$1.00 | 2,000 | 1 | 200 ms")
	wantTotals(t, admin.Get("/usage"+march+"&token="+page.Find("#token option").Last().AttrOr("value", "")), "$1.00 | 2,000 | 1 | 200 ms")
	wantTotals(t, admin.Get("/usage"+march+"&model=p/cut"), "Unknown | Unknown | 0 | 400 ms")
	if first := page.Follow("Tokens").Want(http.StatusOK, "Tokens by model").Find("#by-model a").First().Text(); first != "p/big" {
		t.Errorf("by tokens, %s is first", first)
	}
	admin.Get("/usage?to=2024-01-01").Want(http.StatusOK, "No request ended in these days")
}

func TestOthersSeeOnlyTheirOwn(t *testing.T) {
	server, ann := serve(t)
	exec(t, server, `INSERT INTO budgets (scope, period, amount, token_id) VALUES ('instance', 'month', 90, NULL), ('token', 'day', 0, (SELECT id FROM api_tokens))`)
	page := server.SignedIn(ann).Get("/usage" + march + "&user=gone@example.com")
	wantTotals(t, page, "$1.00 | 2,020 | 1 | 300 ms")
	page.Want(http.StatusOK, "The instance's monthly budget", "$90.00 of $90.00 is left", "It resets on 1 ", "Token =1+1;@x, daily")
	for _, body := range []string{page.Body, server.SignedIn(ann).Get("/usage/export" + march + "&user=gone@example.com").Body} {
		if strings.Contains(body, "secret") || strings.Contains(body, "reasoning") || !strings.Contains(body, "big") {
			t.Errorf("ann is shown:\n%s", body)
		}
	}
	operator := server.SignedIn(server.AddUser("operator", account.Operator))
	theirs := operator.Get("/usage"+march+"&user="+ann.ID+"&token="+page.Find("#token option").Last().AttrOr("value", "")).Want(http.StatusOK, "No request matches")
	if strings.Contains(theirs.Body, "=1+1") {
		t.Error("an operator is shown another's token")
	}
}

func TestABadFilterIsNamed(t *testing.T) {
	server, _ := serve(t)
	admin := server.SignedIn(server.AddUser("admin", account.Admin))
	for query, message := range map[string]string{
		"from=2025-02-30": "YYYY-MM-DD", "to=0000-01-01": "2000 or later", "from=2025-03-02&to=2025-03-01": "after the last", "from=2000-01-01&to=9999-01-01": "at most 731 days",
		"user=nobody": "never been", "model=big": "no requests", "category=%00": "no requests", "token=1": "not name a token",
	} {
		field, _, _ := strings.Cut(query, "=")
		admin.Get("/usage?"+query).WantInvalid(field, message)
		admin.Get("/usage/export?"+query).Want(http.StatusBadRequest, message)
	}
	admin.Get("/usage?measure=joy").Want(http.StatusBadRequest, "must be spend, tokens")
}

func TestTheExportIsExactAndHoldsNoFormula(t *testing.T) {
	server, ann := serve(t)
	page := server.SignedIn(ann).Get("/usage" + march)
	file, token := page.Follow("Export CSV"), page.Find("#token option").Last().AttrOr("value", "")
	records, err := csv.NewReader(strings.NewReader(file.Body)).ReadAll()
	if err != nil || !strings.Contains(file.Header.Get("Content-Disposition"), "usage-2025-03-01-to-2025-03-31.csv") {
		t.Fatal(err, file.Header)
	}
	var got []string
	for _, record := range records[1:] {
		got = append(got, strings.Join(record, "|"))
	}
	if want := []string{
		"2025-03-01|ann@example.com|" + token + "|'=1+1;'@x|p|big|coding|gateway|1|0|1.000000000001|0||0|1000|1000|0|0|200|1",
		"2025-03-02|ann@example.com|" + token + "|'=1+1;'@x|p|big|coding|gateway|1|1|0|0||0|0|0|0|0||0",
		"2025-03-09|ann@example.com|||p|cut|mini|gateway|1|0||1|0.25|1||||1|400|1",
		"2025-03-10|ann@example.com|||p|own|coding|direct, self-reported|1|0|7|0||0|5|5|0|0|9000|1",
		"2025-03-31|ann@example.com|||p|<b>free|mini|gateway|1|0||1||0|10|10|0|0|300|1",
	}; !slices.Equal(got, want) {
		t.Errorf("the export is\n%s", strings.Join(got, "\n"))
	}
}
