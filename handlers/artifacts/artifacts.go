// Package artifacts serves the artifacts of a branch: to read, to run in a sandbox, to download and to edit.
package artifacts

import (
	"fmt"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/artifact"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/turn"
	"glassbox/views/agentview"
	"glassbox/views/artifactview"
	"glassbox/views/chatview"
)

// Handlers serve artifacts.
type Handlers struct {
	Source  stream.ConversationSource
	Renders *stream.Renders
	Runner  *turn.Runner
}

// Mount adds the routes.
func (h Handlers) Mount(router fiber.Router) {
	router.Get("/c/:id/artifacts/:artifact", web.SignedIn, h.page)
	router.Get("/c/:id/artifacts/:artifact/source", web.SignedIn, h.source)
	router.Get("/c/:id/artifacts/:artifact/download", web.SignedIn, h.download)
	router.Get("/c/:id/artifacts/:artifact/edit", web.SignedIn, h.showEdit)
	router.Post("/c/:id/artifacts/:artifact/edit", web.SignedIn, h.edit)
	router.Get(web.SandboxPath+":id/:artifact", web.SignedIn, h.sandbox)
}

// selection is what a URL asks for. With neither a version nor an origin, that is the latest.
type selection struct {
	artifactview.Place
	name, origin string
	version      int
}

func selected(c *fiber.Ctx, conversationID, name string) selection {
	place := artifactview.Place{Paths: web.Paths(c), ConversationID: conversationID, Leaf: c.Query("leaf"), Around: c.Query("around")}
	return selection{Place: place, name: name, origin: c.Query("from"), version: c.QueryInt("version")}
}

// read derives the branch's artifacts, and finds the one that is asked for or says why it cannot.
func (h Handlers) read(c *fiber.Ctx, viewer chat.Viewer, want selection) (artifactview.Shown, chat.Branch, error) {
	shown := artifactview.Shown{Place: want.Place}
	branch, err := h.Source.Snapshot(c.UserContext(), viewer, want.ConversationID, chat.View{Leaf: want.Leaf})
	if err != nil {
		return shown, branch, err
	}
	var versions artifact.Artifact
	for _, each := range artifact.Derive(branch.Messages) {
		if each.Latest().ID == want.name {
			versions = each
		} else {
			shown.Others = append(shown.Others, each.Latest())
		}
	}
	if versions == nil {
		shown.Notice = fmt.Sprintf("This branch has no artifact named %.64q. Switch to a branch that has it, or ask for it here.", want.name)
		return shown, branch, nil
	}
	if want.version == 0 {
		want.version = versions.Number(want.origin)
	}
	if shown.Number, shown.Count = want.version, len(versions); want.version < 1 || want.version > shown.Count {
		if shown.Number = shown.Count; want.version != 0 {
			shown.Notice = fmt.Sprintf("This branch has no version %d of it.", want.version)
		}
	}
	shown.Version = versions[shown.Number-1]
	return shown, branch, nil
}

// exactly reads the version that the route names, with no stand-in.
func (h Handlers) exactly(c *fiber.Ctx, viewer chat.Viewer) (artifactview.Shown, chat.Branch, error) {
	shown, branch, err := h.read(c, viewer, selected(c, c.Params("id"), c.Params("artifact")))
	if err == nil && shown.Notice != "" {
		err = problem.New(problem.NotFound, "%s", shown.Notice)
	}
	return shown, branch, err
}

// display is read with the content made ready to show.
func (h Handlers) display(c *fiber.Ctx, viewer chat.Viewer, want selection) (artifactview.Shown, chat.Branch, error) {
	shown, branch, err := h.read(c, viewer, want)
	switch shown.Kind {
	case artifact.Markdown:
		shown.HTML = h.Renders.Document(shown.ContentID(), shown.Content)
	case artifact.Spreadsheet:
		shown.Sheet, err = artifact.ReadSheet(shown.Content)
	}
	return shown, branch, err
}

// Panel is the artifact that the URL of the owner's chat page names, on the branch that the page shows.
func (h Handlers) Panel(c *fiber.Ctx, conversationID string, view chat.View) (chatview.Panel, error) {
	want := selected(c, conversationID, c.Query("artifact"))
	want.Leaf, want.Around = view.Leaf, view.Around
	return h.panel(c, want)
}

func (h Handlers) panel(c *fiber.Ctx, want selection) (chatview.Panel, error) {
	shown, _, err := h.display(c, owner(c), want)
	closeURL := want.Paths.To("/c/"+want.ConversationID, "leaf", want.Leaf, "around", want.Around)
	return chatview.Panel{Title: shown.Heading(), Body: artifactview.Body(shown), CloseURL: closeURL}, err
}

// page serves everyone who may read the conversation.
func (h Handlers) page(c *fiber.Ctx) error {
	want := selected(c, c.Params("id"), c.Params("artifact"))
	want.Alone = true
	shown, branch, err := h.display(c, web.Viewer(c), want)
	if err != nil {
		return err
	}
	status, back, backTo := fiber.StatusOK, want.Paths.To("/dashboard", "c", want.ConversationID), "conversation"
	if owns, run := web.Viewer(c).Owns(branch.Conversation), branch.Conversation.RunID; owns && run != "" {
		back, backTo = want.Paths.To(agentview.RunRoute(string(run))), "run"
	} else if owns {
		back = want.Paths.To("/c/" + want.ConversationID)
	}
	if shown.Count == 0 {
		status = fiber.StatusNotFound
	}
	return web.Render(c, status, artifactview.Page(web.Page(c, shown.Heading()), shown, back, backTo))
}

func owner(c *fiber.Ctx) chat.Viewer { return web.Viewer(c).AsOwner() }
