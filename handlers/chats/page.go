package chats

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/paths"
	"glassbox/internal/problem"
	"glassbox/views/chatview"
	"glassbox/views/ui"
	"glassbox/views/usageview"
)

const (
	sidebarLength  = 50
	sidebarSpacing = 200 * time.Millisecond
)

// place is what a chat page's URL selects. Without an id it is a new chat.
type place struct {
	id         string
	view       chat.View
	listCursor string
	// projectID and assistantID are those that a new chat starts with.
	projectID, assistantID string
}

func placeOf(c *fiber.Ctx, id string) place {
	return place{
		id: id, view: chat.View{Leaf: c.Query("leaf"), Around: c.Query("around"), Limit: chat.PageLength}, listCursor: c.Query("list"),
		projectID: c.Query("project"), assistantID: c.Query("assistant"),
	}
}

func (p place) streamURL(site paths.Paths, after int64) string {
	return site.To("/events", "c", p.id, "leaf", p.view.Leaf, "around", p.view.Around, "list", p.listCursor, "after", strconv.FormatInt(after, 10))
}

func (h Handlers) show(c *fiber.Ctx) error {
	if c.Get("HX-Target") == "panel" {
		return h.panelAlone(c)
	}
	id := c.Params("id")
	err := h.page(c, fiber.StatusOK, placeOf(c, id), chatview.Composer{})
	if viewer := web.Viewer(c); viewer.Operator && problem.Is(err, problem.NotFound) {
		// Someone has passed an operator the link to their own conversation.
		if other, err := h.Source.Conversation(c.UserContext(), viewer, id); err == nil && !viewer.Owns(other) {
			return web.Redirect(c, "/dashboard", "c", other.ID)
		}
	}
	return err
}

// page renders a place. The composer holds what a refused form had in it, if anything.
func (h Handlers) page(c *fiber.Ctx, status int, at place, composer chatview.Composer) (err error) {
	ctx, viewer := c.UserContext(), owner(c)
	page := chatview.Chat{Scope: scope(c), Composer: composer}
	var notice string
	if at.id != "" {
		page.Branch, err = h.Source.Snapshot(ctx, viewer, at.id, at.view)
		if problem.Is(err, problem.NotFound) && at.view.Focus() != "" {
			at.view, notice = chat.View{Limit: chat.PageLength}, "That message does not exist, or it was deleted. This is the current branch."
			page.Branch, err = h.Source.Snapshot(ctx, viewer, at.id, at.view)
		}
		if err != nil {
			return err
		}
		if page.Oversight, err = h.oversight(ctx, viewer, web.Paths(c), page.Branch.Conversation); err != nil {
			return err
		}
		if page.Panel, err = h.panel(c, at); problem.Is(err, problem.NotFound) {
			page.Panel, notice = chatview.Panel{}, problem.From(err).Message
		} else if err != nil {
			return err
		}
	}
	if page.Sidebar, err = h.sidebar(ctx, viewer, web.Paths(c), at); err != nil {
		return err
	}
	if page.Budgets, err = h.Ledger.Standings(ctx, viewer.ID, ""); err != nil {
		return err
	}
	if err := h.fillComposer(c, &page.Composer, page.Branch); err != nil {
		return err
	}
	missing, err := h.fillSetting(c, &page, at)
	if err != nil {
		return err
	}
	page.Transcript = chatview.TranscriptOf(page.Branch, h.Renders.Transcript(page.Scope, page.Branch), func(messageID string) string {
		return web.Paths(c).To("/c/"+at.id, "leaf", at.view.Leaf, "around", messageID)
	})
	page.StreamURL = at.streamURL(web.Paths(c), page.Branch.Conversation.Seq)
	layout := web.Page(c, chatview.FrameOf(page.Branch).Title)
	layout.Flash = cmp.Or(notice, missing, layout.Flash)
	return web.Render(c, status, chatview.Page(layout, page))
}

func (h Handlers) sidebar(ctx context.Context, viewer chat.Viewer, site paths.Paths, at place) (chatview.Sidebar, error) {
	listing, err := h.Source.List(ctx, viewer, chat.Filter{Brief: true, Cursor: at.listCursor, Limit: sidebarLength})
	return chatview.Sidebar{Paths: site, Listing: listing, Current: at.id, Cursor: at.listCursor}, err
}

// fillComposer starts the pickers where the branch left them.
func (h Handlers) fillComposer(c *fiber.Ctx, composer *chatview.Composer, branch chat.Branch) error {
	models, err := ModelOptions(h.Catalog)(c.UserContext(), web.User(c).Role)
	if err != nil {
		return err
	}
	composer.Key = rand.Text()
	composer.Models = append([]ui.Option{{Label: "Auto"}}, models...)
	categories, err := h.Catalog.Categories(c.UserContext())
	if err != nil {
		return err
	}
	for _, category := range categories {
		composer.Categories = append(composer.Categories, ui.Option{Value: category, Label: category})
	}
	if composer.Error != "" {
		return nil
	}
	if branch.Conversation.ID == "" {
		if composer.Supervised, err = h.SupervisedByDefault(c.UserContext()); err != nil {
			return err
		}
	}
	composer.Model, composer.Category = web.User(c).DefaultModel, branch.Conversation.Category
	messages := branch.Messages
	if tip := branch.Message(branch.Tip); tip != nil {
		// Of compared replies, it need not be the last.
		messages = append(slices.Clip(messages), tip)
	}
	for _, message := range slices.Backward(messages) {
		if message.Role == chat.Assistant {
			composer.Model, composer.Category = message.Pick, cmp.Or(message.Category, composer.Category)
			break
		}
	}
	if !slices.ContainsFunc(models, func(model ui.Option) bool { return model.Value == composer.Model }) {
		composer.Model = ""
	}
	return nil
}

// ModelOptions lists the models that a person of some role can pick.
func ModelOptions(catalog *gateway.Catalog) func(context.Context, account.Role) ([]ui.Option, error) {
	return func(ctx context.Context, role account.Role) ([]ui.Option, error) {
		models, err := catalog.Pickable(ctx, string(role))
		options := make([]ui.Option, len(models))
		for i, model := range models {
			options[i] = ui.Option{Value: model.String(), Label: model.Provider + " / " + model.Model}
		}
		return options, err
	}
}

// latest reloads a conversation at its end, which a link to the page's own fragment would not.
func (h Handlers) latest(c *fiber.Ctx) error {
	conversation, err := h.Source.Conversation(c.UserContext(), owner(c), c.Params("id"))
	if err != nil {
		return err
	}
	return toLatest(c, conversation.ID)
}

func toLatest(c *fiber.Ctx, id string) error {
	return web.RedirectURL(c, web.Paths(c).To("/c/"+id)+"#latest")
}

// text serves a message's source, for copying.
func (h Handlers) text(c *fiber.Ctx) error {
	branch, err := h.Source.Snapshot(c.UserContext(), owner(c), c.Params("id"), chat.View{Leaf: c.Params("message"), Upto: true, Limit: 1})
	if err != nil {
		return err
	}
	message := branch.Message(c.Params("message"))
	if message == nil {
		return fiber.ErrNotFound
	}
	c.Set(fiber.HeaderContentType, fiber.MIMETextPlainCharsetUTF8)
	return c.SendString(message.Text())
}

func (h Handlers) events(c *fiber.Ctx) error {
	at, viewer, site := placeOf(c, c.Query("c")), owner(c), web.Paths(c)
	if at.id != "" {
		if _, err := h.Source.Conversation(c.UserContext(), viewer, at.id); err != nil {
			return err
		}
	}
	return h.Streams.ServePage(c, web.Pass(c), stream.Page{
		Rooms:   h.Rooms,
		Ticket:  stream.Ticket{Viewer: viewer, ConversationID: at.id, View: at.view, Scope: scope(c), After: int64(c.QueryInt("after", -1))},
		Once:    c.Query("once") != "",
		Spacing: sidebarSpacing,
		Watch:   func() *chat.Watch { return h.Source.Watch(viewer, false) },
		ListKey: listKey{viewer, at},
		List:    func(ctx context.Context, patch *stream.Patch) error { return h.list(ctx, patch, viewer, site, at) },
	})
}

type listKey struct {
	viewer chat.Viewer
	at     place
}

// list renders the live parts of a page that are not in its conversation's log.
func (h Handlers) list(ctx context.Context, patch *stream.Patch, viewer chat.Viewer, site paths.Paths, at place) error {
	budgets, err := h.Ledger.Standings(ctx, viewer.ID, "")
	if err != nil {
		return err
	}
	patch.Replace(usageview.WarningID, usageview.Warning(site, budgets))
	sidebar, err := h.sidebar(ctx, viewer, site, at)
	if patch.Replace(chatview.ListID, chatview.List(sidebar)); err != nil || at.id == "" {
		return err
	}
	conversation, err := h.Source.Conversation(ctx, viewer, at.id)
	if err != nil {
		return err
	}
	setting, err := h.setting(ctx, viewer, site, conversation)
	if err != nil {
		return err
	}
	setting.Fragments(patch.Replace)
	oversight, err := h.oversight(ctx, viewer, site, conversation)
	patch.Replace(chatview.OversightID, chatview.OversightBar(oversight))
	return err
}
