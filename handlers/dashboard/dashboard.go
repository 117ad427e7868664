// Package dashboard serves the live list of conversations, and an operator's actions on them.
package dashboard

import (
	"context"
	"slices"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/turn"
	"glassbox/views/dashview"
	"glassbox/views/ui"
)

const rowsPerPage = 50

// Source is somewhere that conversations can be watched.
type Source struct {
	// Name is its value of source=. This instance's own has none; any other is for operators, to watch only.
	Name, Label string
	stream.ConversationSource
	Rooms *stream.Rooms
}

// Handlers serve the dashboard.
type Handlers struct {
	// Sources start with this instance's own.
	Sources []Source
	Renders *stream.Renders
	Streams *stream.Server
	Runner  *turn.Runner
	Models  func(context.Context, account.Role) ([]ui.Option, error)
	// MarkOnline notes that an operator has the dashboard open.
	MarkOnline func(context.Context, chat.Viewer) error
}

// Mount adds the routes. Each takes the dashboard's own query.
func (h Handlers) Mount(router fiber.Router) {
	router.Get("/dashboard", web.SignedIn, h.show)
	router.Get("/dashboard/events", web.SignedIn, h.events)
	router.Get("/dashboard/earlier", web.SignedIn, h.earlier)
	router.Get("/dashboard/needy", web.SignedIn, h.needy)
	router.Post("/dashboard/stop", web.SignedIn, h.stop)
	router.Post("/dashboard/takeover", web.SignedIn, h.act(h.Runner.TakeOver))
	router.Post("/dashboard/release", web.SignedIn, h.act(h.Runner.Release))
	router.Post("/dashboard/dismiss", web.SignedIn, h.act(h.Runner.Dismiss))
	router.Post("/dashboard/dismiss-all", web.SignedIn, h.dismissAll)
	router.Post("/dashboard/retry", web.SignedIn, h.retry)
	router.Post("/dashboard/answer", web.SignedIn, h.answer)
}

// visit is one viewer's dashboard, as its URL has it.
type visit struct {
	dashview.Place
	viewer chat.Viewer
	source Source
}

// visitOf leaves out what is wrong in the URL, and says what that was.
func (h Handlers) visitOf(c *fiber.Ctx) (visit, error) {
	v := visit{Place: dashview.Place{Paths: web.Paths(c)}, viewer: web.Viewer(c), source: h.Sources[0]}
	name := c.Query("source")
	switch i := slices.IndexFunc(h.Sources, func(s Source) bool { return s.Name == name }); {
	case name == "" || name == "local":
	case !v.viewer.Operator:
		return v, problem.New(problem.Forbidden, "Watching another source needs the operator role. These are your own conversations.")
	case i < 0 && name == "remote":
		return v, problem.Invalid("source", "No remote backend is set up. GLASSBOX_REMOTE_URL and GLASSBOX_REMOTE_TOKEN name one. These are this Glassbox's conversations.")
	case i < 0:
		return v, problem.Invalid("source", "There is no such source. These are this Glassbox's conversations.")
	default:
		v.source, v.Source = h.Sources[i], name
	}
	v.Selected, v.Leaf, v.Around = chat.Clean(c.Query("c")), chat.Clean(c.Query("leaf")), chat.Clean(c.Query("around"))
	var err error
	v.Filter, err = web.Filter(c)
	return v, err
}

func (h Handlers) markOnline(ctx context.Context, v visit) error {
	// An operator who is watching elsewhere would not see a request made here.
	if !v.viewer.Operator || v.Source != "" {
		return nil
	}
	return h.MarkOnline(ctx, v.viewer)
}
