package direct

import (
	"context"
	"strconv"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/paths"
	"glassbox/views/chatview"
	"glassbox/views/directview"
)

const listSpacing = 200 * time.Millisecond

func viewOf(c *fiber.Ctx) chat.View { return chat.View{Leaf: c.Query("leaf"), Limit: chat.PageLength} }

func (h Handlers) show(c *fiber.Ctx) (err error) {
	ctx, viewer, site, id := c.UserContext(), owner(c), web.Paths(c), c.Query("c")
	page := directview.Direct{Scope: scope(c), Asked: c.Query("provider")}
	if id == "" {
		page.Supervised, err = h.SupervisedByDefault(ctx)
	} else {
		page.Branch, err = h.Source.Snapshot(ctx, viewer, id, viewOf(c))
	}
	if err != nil {
		return err
	}
	if page.Providers, err = h.Providers.DirectProviders(ctx); err != nil {
		return err
	}
	if page.Conversations, err = h.Chats.DirectConversations(ctx, viewer); err != nil {
		return err
	}
	if page.Oversight, err = h.oversight(ctx, viewer, site, page.Branch.Conversation); err != nil {
		return err
	}
	page.Transcript = chatview.TranscriptOf(page.Branch, h.Renders.Transcript(page.Scope, page.Branch), func(messageID string) string {
		return site.To("/c/"+id, "leaf", c.Query("leaf"), "around", messageID)
	})
	page.StreamURL = site.To("/direct/events", "c", id, "leaf", c.Query("leaf"), "after", strconv.FormatInt(page.Branch.Conversation.Seq, 10))
	origins := make([]string, len(page.Providers))
	for i, listed := range page.Providers {
		origins[i] = listed.Origin()
	}
	web.AllowConnections(c, origins)
	return web.Render(c, fiber.StatusOK, directview.Page(web.Page(c, page.Title()), page))
}

func (h Handlers) oversight(ctx context.Context, viewer chat.Viewer, site paths.Paths, c chat.Conversation) (o chatview.Oversight, err error) {
	if o = (chatview.Oversight{Paths: site, Conversation: c}); c.Supervised {
		o.Audience, err = h.Chats.Audience(ctx, viewer, c.ID)
	}
	return o, err
}

func (h Handlers) events(c *fiber.Ctx) error {
	viewer, site, id := owner(c), web.Paths(c), c.Query("c")
	if id != "" {
		if _, err := h.Source.Conversation(c.UserContext(), viewer, id); err != nil {
			return err
		}
	}
	return h.Streams.ServePage(c, web.Pass(c), stream.Page{
		Rooms:   h.Rooms,
		Ticket:  stream.Ticket{Viewer: viewer, ConversationID: id, View: viewOf(c), Scope: scope(c), After: int64(c.QueryInt("after", -1))},
		Once:    c.Query("once") != "",
		Spacing: listSpacing,
		Watch:   func() *chat.Watch { return h.Source.Watch(viewer, false) },
		List:    func(ctx context.Context, patch *stream.Patch) error { return h.list(ctx, patch, viewer, site, id) },
	})
}

// list renders the live parts of the page that are not in its conversation's log.
func (h Handlers) list(ctx context.Context, patch *stream.Patch, viewer chat.Viewer, site paths.Paths, id string) error {
	conversations, err := h.Chats.DirectConversations(ctx, viewer)
	if patch.Replace(chatview.ListID, directview.List(site, conversations, id)); err != nil || id == "" {
		return err
	}
	conversation, err := h.Source.Conversation(ctx, viewer, id)
	if err != nil {
		return err
	}
	oversight, err := h.oversight(ctx, viewer, site, conversation)
	patch.Replace(chatview.OversightID, chatview.OversightBar(oversight))
	return err
}
