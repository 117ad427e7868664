package gatewaydb_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/google/uuid"

	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLedgerPages(t *testing.T) {
	store := gatewaydb.New(dbtest.New(t))
	users, conversations := []string{uuid.NewString(), uuid.NewString()}, []string{uuid.NewString(), uuid.NewString(), ""}
	var ids []string
	for i := range 12 {
		request := ledger.Request{ID: uuid.Must(uuid.NewV7()).String(), UserID: users[i%2], ConversationID: conversations[i%3]}
		ids = append(ids, request.ID)
		// The second write stands for a retry after a commit that was in doubt.
		check(t, store.OpenRequest(t.Context(), request, nil))
		check(t, store.OpenRequest(t.Context(), request, nil))
	}
	for name, tc := range map[string]struct {
		query gatewaydb.LedgerQuery
		want  []int
	}{
		"everyone":         {gatewaydb.LedgerQuery{Everyone: true}, []int{11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0}},
		"one user":         {gatewaydb.LedgerQuery{UserID: users[0]}, []int{10, 8, 6, 4, 2, 0}},
		"one conversation": {gatewaydb.LedgerQuery{Everyone: true, ConversationID: conversations[0]}, []int{9, 6, 3, 0}},
		"both":             {gatewaydb.LedgerQuery{UserID: users[1], ConversationID: conversations[0]}, []int{9, 3}},
		"a malformed id":   {gatewaydb.LedgerQuery{Everyone: true, ConversationID: "nope\x00"}, nil},
	} {
		var got []int
		for query := tc.query; ; {
			query.Limit = 3
			page, err := store.Ledger(t.Context(), query)
			check(t, err)
			if query.Cursor != "" && len(page.Rows) == 0 {
				t.Errorf("%s: a cursor led to an empty page", name)
			}
			for _, row := range page.Rows {
				got = append(got, slices.Index(ids, row.ID))
			}
			if query.Cursor = page.NextCursor; query.Cursor == "" {
				break
			}
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s: got rows %v, want %v", name, got, tc.want)
		}
	}
	if _, err := store.Ledger(t.Context(), gatewaydb.LedgerQuery{Everyone: true, Cursor: "nope"}); !problem.Is(err, problem.BadRequest) {
		t.Errorf("a bad cursor gave %v", err)
	}
	if page, _ := store.Ledger(t.Context(), gatewaydb.LedgerQuery{}); len(page.Rows) > 0 {
		t.Error("a query with no user listed rows")
	}
}

func TestAddingAProviderTwiceAtOnce(t *testing.T) {
	store := gatewaydb.New(dbtest.New(t))
	p := provider.Provider{Name: "acme", Preset: "other", BaseURL: "http://provider.invalid/v1", SealedKey: []byte("sealed")}
	model := provider.Model{Ref: provider.Ref{Provider: "acme", Model: "small"}}
	var writers sync.WaitGroup
	for range 6 {
		writers.Go(func() {
			if err := store.AddProvider(t.Context(), uuid.NewString(), p, model, provider.Categories()); err != nil {
				t.Error(err)
			}
			if err := store.SetRoutes(t.Context(), provider.Categories(), model.Ref); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()

	p.SealedKey = []byte("another")
	if err := store.AddProvider(t.Context(), uuid.NewString(), p, model, nil); problem.From(err).Field != "name" {
		t.Errorf("another provider of the same name gave %v", err)
	}
	routed, err := store.Chain(t.Context(), "mini")
	check(t, err)
	if string(routed[0].SealedKey) != "sealed" || routed[0].Models[0].Ref != model.Ref {
		t.Errorf("routed to %+v", routed)
	}
}

func TestExpiredDraftIsErased(t *testing.T) {
	database := dbtest.New(t)
	store := gatewaydb.New(database)
	var userID string
	check(t, database.Get(&userID, `INSERT INTO users (email, name, role) VALUES ('admin@example.com', 'Admin', 'admin') RETURNING id`))
	check(t, store.SaveDraft(t.Context(), userID, provider.Provider{Name: "acme", SealedKey: []byte("sealed")}))
	_, err := store.Draft(t.Context(), userID)
	check(t, err)

	_, err = database.Exec(`UPDATE provider_drafts SET expires_at = now()`)
	check(t, err)
	if _, err := store.Draft(t.Context(), userID); !problem.Is(err, problem.NotFound) {
		t.Errorf("an expired draft gave %v", err)
	}
	var left int
	check(t, database.Get(&left, `SELECT count(*) FROM provider_drafts`))
	if left != 0 {
		t.Error("the expired draft is still stored")
	}
}
