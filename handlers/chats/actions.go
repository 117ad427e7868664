package chats

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/internal/turn"
	"glassbox/views/chatview"
)

func (h Handlers) send(c *fiber.Ctx) error {
	// The fields that follow the files arrive only once those have been read.
	attached, refusal := h.Files.Collect(c)
	req := turn.Request{
		Action: turn.Send, ConversationID: c.FormValue("conversation"), Target: c.FormValue("parent"), Shown: true,
	}
	if err := h.draft(c, &req, attached); err != nil {
		return err
	}
	// The switch belongs to a new chat. The page still holds it afterwards, hidden.
	req.Supervised = req.ConversationID == "" && c.FormValue("supervised") != ""
	if req.ConversationID == "" {
		req.ProjectID, req.AssistantID = chat.Clean(c.FormValue("project")), chat.Clean(c.FormValue("assistant"))
	}
	if req.Tools, req.KeepTools = pickedTools(c); len(req.Tools)+len(req.KeepTools.Value) > maxKitBytes {
		refusal = problem.Invalid("tool", "Too many tools are picked.")
	}
	for _, rival := range rivals(c) {
		model, _ := provider.ParseRef(rival)
		req.Rivals = append(req.Rivals, model)
	}
	if refusal != nil {
		req.Category = choice(c, "category")
		return h.refuse(c, req, refusal)
	}
	return h.startOnPage(c, req)
}

// draft puts a form's text, files and key in a request.
func (h Handlers) draft(c *fiber.Ctx, req *turn.Request, attached []string) error {
	req.Text, req.Key = web.Draft(c)
	if req.Attachments = attached; len(attached) == 0 || req.Key == "" {
		return nil
	}
	// Other files make another message, but a form that is posted twice stores the same ones under new ids.
	stored, err := h.Store.Attachments(c.UserContext(), owner(c).ID, attached)
	for _, file := range stored {
		req.Key = fmt.Sprintf("page-%x", sha256.Sum256(fmt.Appendln(nil, req.Key, file.Size, file.Name)))
	}
	return err
}

// rivals are the models picked to answer beside the first.
func rivals(c *fiber.Ctx) []string {
	return slices.DeleteFunc(posted(c, "rival"), func(model string) bool { return model == "" })
}

func (h Handlers) rerun(action turn.Action) fiber.Handler {
	return func(c *fiber.Ctx) error {
		return h.startOnPage(c, turn.Request{Action: action, ConversationID: c.Params("id"), Target: c.Params("message")})
	}
}

// choice reads a picker, or else the default in the button's URL.
func choice(c *fiber.Ctx, name string) string {
	if form := c.Request().PostArgs(); form.Has(name) {
		return string(form.Peek(name))
	}
	return c.Query(name)
}

// start completes a request from the form's pickers, starts it, and returns its conversation.
func (h Handlers) start(c *fiber.Ctx, req *turn.Request) (string, error) {
	model := choice(c, "model")
	if c.Query("auto") != "" {
		model = ""
	}
	req.Category = choice(c, "category")
	var known bool
	if req.Model, known = provider.ParseRef(model); !known && model != "" || slices.Contains(req.Rivals, provider.Ref{}) {
		return "", problem.Invalid("model", "That is not a model. Pick one from the list.")
	}
	started, err := h.Runner.Start(c.UserContext(), owner(c), *req)
	// A send whose answer was lost comes again with a later parent, and is still the same send.
	if errors.Is(err, turn.ErrKeyReused) {
		c.Set("X-Already-Sent", "true")
		err = nil
	}
	return started.ConversationID, err
}

func (h Handlers) startOnPage(c *fiber.Ctx, req turn.Request) error {
	id, err := h.start(c, &req)
	if err != nil {
		return h.refuse(c, req, err)
	}
	return h.done(c, id)
}

// act does something to the conversation in the URL, and shows it.
func (h Handlers) act(do func(context.Context, chat.Viewer, string) error) fiber.Handler {
	return func(c *fiber.Ctx) error {
		if err := do(c.UserContext(), owner(c), c.Params("id")); err != nil {
			return err
		}
		return h.done(c, c.Params("id"))
	}
}

// refuse shows why a request failed. Without scripts that takes the whole page, with the draft in it.
func (h Handlers) refuse(c *fiber.Ctx, req turn.Request, cause error) error {
	if web.IsHTMX(c) {
		return cause
	}
	refusal := problem.From(cause)
	composer := chatview.Composer{Draft: chat.Clean(req.Text), Error: refusal.Message, Model: choice(c, "model"), Category: req.Category, Supervised: req.Supervised, Rivals: rivals(c)}
	var err error
	if composer.Attachments, err = h.Store.Attachments(c.UserContext(), owner(c).ID, req.Attachments); err != nil {
		return err
	}
	at := place{id: req.ConversationID, view: chat.View{Leaf: req.Target, Limit: chat.PageLength}, projectID: req.ProjectID, assistantID: req.AssistantID}
	return h.page(c, refusal.Code.Status(), at, composer)
}

// done leaves the browser on the conversation's current branch. A page that already follows it
// learns of the change from its stream; any other gets a new stream, and keeps its focus.
func (h Handlers) done(c *fiber.Ctx, id string) error {
	if !web.IsHTMX(c) {
		return toLatest(c, id)
	}
	site := web.Paths(c)
	if from, err := url.Parse(c.Get("HX-Current-URL")); err == nil && from.Path == site.To("/c/"+id) &&
		!from.Query().Has("leaf") && !from.Query().Has("around") {
		return c.SendStatus(fiber.StatusNoContent)
	}
	branch, err := h.Source.Snapshot(c.UserContext(), owner(c), id, chat.View{Limit: 1})
	if err != nil {
		return err
	}
	var patch stream.Patch
	for target, fragment := range chatview.FrameOf(branch).Fragments(scope(c)) {
		patch.Replace(target, fragment)
	}
	html, err := patch.Bytes()
	if err != nil {
		return err
	}
	c.Set("HX-Push-Url", site.To("/c/"+id))
	c.Set("HX-Retarget", "#"+chatview.LiveID)
	c.Set("HX-Reswap", "outerHTML")
	return web.Render(c, fiber.StatusOK, templ.Join(templ.Raw(string(html)), chatview.Live(place{id: id}.streamURL(site, -1))))
}
