package chats

import (
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/tools"
	"glassbox/internal/workspace"
	"glassbox/views/chatview"
	"glassbox/views/ui"
)

// promptURL keeps the chat that the prompt is for, to which a browser without scripts returns.
func promptURL(c *fiber.Ctx, route string, query ...string) string {
	return web.Paths(c).To(route, append(query, "c", c.Query("c"), "project", c.Query("project"), "assistant", c.Query("assistant"))...)
}

func promptBack(c *fiber.Ctx) string {
	if id := c.Query("c"); id != "" {
		return web.Paths(c).To("/c/" + url.PathEscape(id))
	}
	return promptURL(c, "/")
}

func (h Handlers) storedEntries(c *fiber.Ctx) (entries chatview.Entries, err error) {
	prompts, err := h.Workspace.Prompts(c.UserContext(), owner(c).ID)
	for _, prompt := range prompts {
		entries.List = append(entries.List, chatview.Entry{Word: "/" + prompt.Shortcut, Name: prompt.Name, URL: promptURL(c, "/prompts/use", "id", prompt.ID)})
	}
	return entries, err
}

func (h Handlers) serverEntries(c *fiber.Ctx) chatview.Entries {
	prompts, notes := h.Tools.Prompts(c.UserContext(), owner(c).ID)
	entries := chatview.Entries{Notes: notes}
	for _, prompt := range prompts {
		entries.List = append(entries.List, chatview.Entry{
			Word: "/" + prompt.Name, Name: prompt.Server, About: prompt.Description,
			URL: promptURL(c, "/prompts/use", "toolset", prompt.Toolset, "name", prompt.Name),
		})
	}
	return entries
}

func (h Handlers) assistantEntries(c *fiber.Ctx) (entries chatview.Entries, err error) {
	shelf, err := h.Workspace.Shelf(c.UserContext(), owner(c).ID)
	for _, assistant := range shelf.Callable(owner(c).ID) {
		entry := chatview.Entry{Word: "@" + assistant.Handle, Name: assistant.Name}
		if assistant.Supervised {
			entry.About = "Only in supervised chats"
		}
		entries.List = append(entries.List, entry)
	}
	return entries, err
}

// palette serves one source at a time, so that a slow MCP server holds up nothing else.
func (h Handlers) palette(c *fiber.Ctx) (err error) {
	var entries chatview.Entries
	switch c.Query("of") {
	case "prompts":
		entries, err = h.storedEntries(c)
	case "mcp":
		entries = h.serverEntries(c)
	case "assistants":
		entries, err = h.assistantEntries(c)
	default:
		err = fiber.ErrNotFound
	}
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, chatview.PaletteOptions(entries))
}

func (h Handlers) listPrompts(c *fiber.Ctx) error {
	entries, err := h.storedEntries(c)
	if err != nil {
		return err
	}
	more := promptURL(c, "/prompts", "mcp", "1")
	if c.Query("mcp") != "" {
		served := h.serverEntries(c)
		entries.List, entries.Notes, more = append(entries.List, served.List...), served.Notes, ""
		if len(served.List)+len(served.Notes) == 0 {
			entries.Notes = []string{"No MCP server of yours offers a prompt."}
		}
	}
	return web.Dialog(c, "Prompts", nil, func(p ui.Page) templ.Component { return chatview.PromptsDialog(p, entries, more, promptBack(c)) })
}

// fillable is a prompt of either kind.
type fillable struct {
	title  string
	blanks []chatview.Blank
	fill   func(values map[string]string) (string, error)
}

func (h Handlers) storedPrompt(c *fiber.Ctx) (fillable, error) {
	stored, err := h.Workspace.Prompt(c.UserContext(), owner(c).ID, c.Query("id"))
	if err != nil {
		return fillable{}, err
	}
	prompt := fillable{title: stored.Name, fill: func(values map[string]string) (string, error) { return workspace.Fill(stored.Text, values), nil }}
	for _, name := range workspace.Variables(stored.Text) {
		prompt.blanks = append(prompt.blanks, chatview.Blank{Name: name, Required: true})
	}
	return prompt, nil
}

// serverPrompt asks the server for its arguments, unless a form has brought them.
func (h Handlers) serverPrompt(c *fiber.Ctx) (fillable, error) {
	ctx, userID, toolset, name := c.UserContext(), owner(c).ID, chat.Clean(c.Query("toolset")), chat.Clean(c.Query("name"))
	prompt := fillable{title: name, fill: func(values map[string]string) (string, error) {
		return h.Tools.Prompt(ctx, userID, toolset, name, values)
	}}
	if c.Method() == fiber.MethodPost {
		return prompt, nil
	}
	prompts, notes := h.Tools.Prompts(ctx, userID)
	at := slices.IndexFunc(prompts, func(p tools.Prompt) bool { return p.Toolset == toolset && p.Name == name })
	if at < 0 {
		return prompt, problem.New(problem.NotFound, "%s", strings.Join(append([]string{"That prompt is not on offer now."}, notes...), " "))
	}
	for _, argument := range prompts[at].Arguments {
		prompt.blanks = append(prompt.blanks, chatview.Blank{Name: argument.Name, Hint: argument.Description, Required: argument.Required})
	}
	return prompt, nil
}

// usePrompt asks for a prompt's blanks if it has any, and then puts its text in the composer.
func (h Handlers) usePrompt(c *fiber.Ctx) error {
	find := h.storedPrompt
	if c.Query("toolset") != "" {
		find = h.serverPrompt
	}
	prompt, err := find(c)
	if err != nil {
		return err
	}
	if c.Method() == fiber.MethodPost {
		if prompt.blanks, err = postedBlanks(c); err != nil {
			return err
		}
	} else if len(prompt.blanks) > 0 {
		return fillDialog(c, prompt, nil)
	}
	text, err := prompt.text()
	switch {
	case err != nil:
		return fillDialog(c, prompt, err)
	case web.IsHTMX(c):
		c.Set("HX-Reswap", "none")
		c.Set("X-Filled", "true")
		// As JSON, so that htmx finds no markup in it.
		return c.JSON(text)
	}
	return h.page(c, fiber.StatusOK, placeOf(c, c.Query("c")), chatview.Composer{Draft: text})
}

func (p fillable) text() (string, error) {
	values := map[string]string{}
	for _, blank := range p.blanks {
		if strings.TrimSpace(blank.Value) != "" {
			values[blank.Name] = blank.Value
		} else if blank.Required {
			return "", problem.Invalid("value", "Fill in %s.", blank.Name)
		}
	}
	text, err := p.fill(values)
	return chat.Clean(text), err
}

func postedBlanks(c *fiber.Ctx) ([]chatview.Blank, error) {
	names, hints, required, values := posted(c, "blank"), posted(c, "hint"), posted(c, "required"), posted(c, "value")
	if len(hints) != len(names) || len(required) != len(names) || len(values) != len(names) {
		return nil, problem.New(problem.BadRequest, "The form is not whole. Open the prompt again.")
	}
	blanks := make([]chatview.Blank, len(names))
	for i, name := range names {
		blanks[i] = chatview.Blank{Name: name, Hint: hints[i], Required: required[i] == "true", Value: strings.ReplaceAll(values[i], "\r\n", "\n")}
	}
	return blanks, nil
}

func fillDialog(c *fiber.Ctx, prompt fillable, refusal error) error {
	action := promptURL(c, "/prompts/use", "id", c.Query("id"), "toolset", c.Query("toolset"), "name", c.Query("name"))
	return web.Dialog(c, prompt.title, refusal, func(p ui.Page) templ.Component { return chatview.FillDialog(p, action, prompt.blanks, promptBack(c)) })
}
