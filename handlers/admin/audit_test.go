package admin_test

import (
	"strings"
	"testing"

	"glassbox/db/chatdb"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/internal/chat"
)

func TestAuditLogPagesAndFilters(t *testing.T) {
	f := newFixture(t)
	f.admin.Get("/admin/audit").Want(200, "Nothing yet")
	operator := chat.Viewer{ID: f.server.AddUser("operator", account.Operator).ID}
	first, second := f.conversation(), f.conversation()
	record := func(id string, deed chat.Deed, detail string) {
		f.change(id, func(tx *chatdb.Tx) error { return tx.Audit(t.Context(), operator, deed, detail) })
	}
	record(first, chat.Looked, "")
	for range 51 {
		record(first, chat.Answered, "")
	}
	record(second, chat.Retried, "acme/<b>")
	rows := func(page *webtest.Page, want int) *webtest.Page {
		t.Helper()
		f.same("rows of "+page.Route, page.Want(200).Find("tbody tr").Length(), want)
		f.same("the page leaks", strings.Contains(page.Body, private), false)
		return page
	}

	page := rows(f.admin.Get("/admin/audit"), 50).Want(200, "operator@example.com", "everyone@example.com", "Retried a reply on acme/<b>")
	f.same("the newest row's link", page.Find("tbody a").AttrOr("href", ""), webtest.Prefix+"/dashboard?c="+second)
	last := rows(page.Follow("Older entries"), 3).Want(200, "Read the conversation")
	f.same("an older page", strings.Contains(last.Body, "Older entries"), false)
	rows(page.Follow("Its entries: conversation "+second[28:]), 1).WantRoute("/admin/audit?c=" + second)

	older := rows(f.admin.Get("/admin/audit?kind=reply&c="+strings.ToUpper(first)), 50).Follow("Older entries")
	f.same("the kind", rows(older, 1).Value("kind"), "reply")
	rows(older.Follow("Newest entries"), 50).Follow("Clear filters").WantRoute("/admin/audit")
	f.admin.Get("/admin/audit?kind=look&c="+second).Want(200, "No entry matches")
}

func TestBadAuditFilters(t *testing.T) {
	f := newFixture(t)
	f.admin.Get("/admin/audit?kind=peek").WantInvalid("kind", "Choose one")
	page := f.admin.Get("/admin/audit?kind=stop&c=42%00").WantInvalid("c", "not a conversation's id")
	f.same("the typed filters", page.Value("kind")+" "+page.Value("c"), "stop 42")
	for _, before := range []string{"x", "0", "-1", "99999999999999999999"} {
		f.admin.Get("/admin/audit?before="+before).Want(400, "names a page that the log does not have")
	}
}
