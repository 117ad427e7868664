package e2e

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"glassbox/handlers"
	"glassbox/handlers/stream"
	"glassbox/internal/e2e/app"
	"glassbox/static"
)

// routeLine is one line of routeTable.
type routeLine struct {
	request string
	access  routeAccess
	answer  routeAnswer
}

// routeAccess holds the status that each walkRole gets, or one of the two constants below.
type routeAccess [walkRoles]int

const (
	// admitted gets the line's answer.
	admitted = iota
	// askedToSignIn gets 401, or is sent to the sign-in page.
	askedToSignIn
)

type routeAnswer struct {
	status int
	// showsOwner says that the owner's own answer holds a marker, which proves that a leak there would be seen.
	showsOwner bool
}

func (l routeLine) isRead() bool { return strings.HasPrefix(l.request, "GET ") }

// route is the line's method and path, with every parameter as a star.
func (l routeLine) route() string {
	fields := strings.Fields(l.request)
	path, _, _ := strings.Cut(fields[1], "?")
	return routeShape(fields[0], path)
}

var routeParameter = regexp.MustCompile(`\{\w+\}|:\w+`)

func routeShape(method, path string) string {
	return method + " " + routeParameter.ReplaceAllString(path, "*")
}

func TestEveryRouteIsInTheTable(t *testing.T) {
	t.Parallel()
	everything, err := handlers.NewApp(handlers.Site{Assets: static.New()}, handlers.Areas{})
	mustSucceed(t, err)
	mounted := map[string]string{}
	for _, route := range everything.GetRoutes(true) {
		// Fiber adds a HEAD, with the same handlers, to a GET.
		method := strings.Replace(route.Method, http.MethodHead, http.MethodGet, 1)
		mounted[routeShape(method, route.Path)] = method + " " + route.Path
	}
	unknown := maps.Clone(mounted)
	for _, line := range routeTable() {
		if delete(unknown, line.route()); mounted[line.route()] == "" {
			t.Errorf("routeTable has %q, but no such route is mounted", line.request)
		}
	}
	for _, route := range slices.Sorted(maps.Values(unknown)) {
		t.Errorf("%s is mounted, but routeTable does not say who may use it", route)
	}
}

func TestNoRouteGivesAwayAPrivateConversation(t *testing.T) {
	t.Parallel()
	f := newWalkFixture(t)
	f.walk(func(role walkRole, _ routeLine) bool { return role != asOwner })

	// Supervision opens a conversation to operators for reading, and no further.
	equal(t, "asking for a human", f.ownerAPI.Do(http.MethodPost, "/v1/conversations/"+f.chat.id+"/ask", nil).Status, http.StatusOK)
	f.walk(func(role walkRole, line routeLine) bool {
		return role == asMember && line.access[asSignedOut] == askedToSignIn || role != asOwner && line.access[role] == http.StatusNotFound
	})
}

// A request that is refused to its owner too, through a slip in the table, would prove nothing about the others.
func TestEveryRouteServesTheOwner(t *testing.T) {
	t.Parallel()
	f := newWalkFixture(t)
	reads, writes := walkOrder()
	var pages, api strings.Builder
	for _, line := range slices.Concat(reads, writes) {
		if !line.isRead() && (strings.Contains(line.request, "{chat}") || strings.Contains(line.request, "/v1/messages/")) {
			f.chat = f.newSecretChat()
		}
		got := f.send(asOwner, line)
		if line.answer.showsOwner {
			got.waitFor(markerPrefix)
		}
		text := got.hangUp()
		if line.answer.showsOwner && !strings.Contains(text, markerPrefix) {
			t.Errorf("%s shows its owner no marker: %.300s", line.request, text)
		}
		if strings.Contains(line.request, " /v1/") {
			api.WriteString(text)
		} else {
			pages.WriteString(text)
		}
	}
	for _, marker := range []string{titleMarker, messageMarker, replyMarker, reasoningMarker, errorMarker} {
		equal(t, marker+" in pages and in the API", []bool{strings.Contains(pages.String(), marker), strings.Contains(api.String(), marker)}, []bool{true, true})
	}
}

func walkOrder() (reads, writes []routeLine) {
	return slices.DeleteFunc(routeTable(), func(l routeLine) bool { return !l.isRead() }), slices.DeleteFunc(routeTable(), routeLine.isRead)
}

// walk sends the chosen requests, and checks that they neither reveal nor change anything of the owner's.
func (f *walkFixture) walk(chosen func(walkRole, routeLine) bool) {
	sendAll := func(lines []routeLine) (answers []*walkAnswer) {
		before := f.ownersData()
		for _, line := range lines {
			for role := range walkRoles {
				if chosen(role, line) {
					answers = append(answers, f.send(role, line))
				}
			}
		}
		equal(f.t, "the owner's data after others' requests", f.ownersData(), before)
		return answers
	}
	reads, writes := walkOrder()
	answers := sendAll(reads)
	// Every stream is still open, so it has its chance to leak a live turn as well as its first events.
	f.ownerAPI.Chat(app.Object{"message": failingMessage, "session_id": f.chat.id})
	time.Sleep(2 * stream.StatusDwell)
	f.checkForLeaks(answers)
	f.checkForLeaks(sendAll(writes))
}

// ownersData leaves out needs, since an operator may dismiss a failure that they cannot read.
func (f *walkFixture) ownersData() []string {
	return []string{
		f.ownerAPI.Get("/v1/conversations").JSON("conversations.#.[id,title,status,handler,supervised,current_leaf_id,concerns.asked]").Raw,
		f.ownerAPI.Get("/v1/conversations/" + f.chat.id + "/messages").JSON("messages").Raw,
		f.ownerAPI.Get("/v1/ledger").JSON("rows.#.id").Raw,
		f.ownersAccount(),
	}
}

func (f *walkFixture) checkForLeaks(answers []*walkAnswer) {
	for _, got := range answers {
		secrets := []string{markerPrefix}
		// A member may not learn that the conversation exists, nor anyone that it matches a search.
		if got.role < asOperator || strings.Contains(got.line.request, "{word}") {
			for placeholder, id := range map[string]string{"{chat}": f.chat.id, "{reply}": f.chat.reply} {
				if !strings.Contains(got.line.request, placeholder) {
					secrets = append(secrets, id)
				}
			}
		}
		text := got.hangUp()
		for _, secret := range secrets {
			if at := strings.Index(text, secret); at >= 0 {
				f.t.Errorf("%s, %s, gives away: %.200s", got.line.request, got.role, text[max(at-80, 0):])
			}
		}
	}
}

// send makes a line's request and checks its status.
func (f *walkFixture) send(role walkRole, line routeLine) *walkAnswer {
	client := f.clients[role]
	if line.route() == "POST /logout" && role != asSignedOut {
		client = newPlainClient(f.t, f.server).signIn(client.email)
	}
	got := &walkAnswer{role: role, line: line, plainAnswer: client.do(f.fill(role, line.request))}
	want := line.access[role]
	switch want {
	case admitted:
		want = line.answer.status
	case askedToSignIn:
		if want = http.StatusUnauthorized; strings.HasPrefix(got.location, f.subPath+"/login") {
			want = http.StatusSeeOther
		}
	}
	if got.status != want {
		f.t.Errorf("%s, %s: status %d %s, want %d", line.request, role, got.status, got.location, want)
	}
	return got
}

type walkAnswer struct {
	*plainAnswer
	role walkRole
	line routeLine
}
