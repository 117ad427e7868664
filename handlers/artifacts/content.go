package artifacts

import (
	"mime"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/artifact"
	"glassbox/internal/problem"
	"glassbox/views/artifactview"
)

const (
	// The sandbox gives the document an origin of its own, and no forms, pop-ups or downloads.
	// It ends in script-src, so that a diagram can add its two files.
	sandboxPolicy = "sandbox allow-scripts; default-src 'none'; style-src 'unsafe-inline'; img-src data:; " +
		"form-action 'none'; base-uri 'none'; frame-ancestors 'self'; script-src 'unsafe-inline'"
	inertPolicy = "sandbox; default-src 'none'; frame-ancestors 'none'"
)

// sandbox serves the inside of an artifact's frame.
func (h Handlers) sandbox(c *fiber.Ctx) error {
	shown, _, err := h.exactly(c, web.Viewer(c))
	if err != nil {
		return err
	} else if !shown.Kind.Framed() {
		return problem.New(problem.NotFound, "Only HTML, SVG and diagrams load in a frame.")
	}
	// Only a parent's frame-src can keep a document from navigating itself away, so one that is opened directly gets a parent.
	if c.Get("Sec-Fetch-Dest") == "document" {
		shown.Alone = true
		return web.RedirectURL(c, shown.URL(shown.ID, "version", c.Query("version")))
	}
	policy := sandboxPolicy
	if shown.Kind == artifact.Mermaid {
		for _, script := range artifactview.DiagramScripts() {
			policy += " " + web.OwnSource(c, shown.Paths.Asset(script))
		}
	}
	c.Set(fiber.HeaderContentSecurityPolicy, policy)
	c.Set(fiber.HeaderXDNSPrefetchControl, "off")
	return web.Render(c, fiber.StatusOK, artifactview.Sandboxed(shown.Paths, shown.Document, web.User(c).Theme))
}

// source serves the text, for copying.
func (h Handlers) source(c *fiber.Ctx) error {
	shown, _, err := h.exactly(c, web.Viewer(c))
	if err != nil {
		return err
	}
	c.Set(fiber.HeaderContentSecurityPolicy, inertPolicy)
	c.Set(fiber.HeaderContentType, fiber.MIMETextPlainCharsetUTF8)
	return c.SendString(shown.Content)
}

func (h Handlers) download(c *fiber.Ctx) error {
	shown, _, err := h.exactly(c, web.Viewer(c))
	if err != nil {
		return err
	}
	name, data, err := shown.File(c.Query("format"))
	if err != nil {
		return err
	}
	c.Set(fiber.HeaderContentSecurityPolicy, inertPolicy)
	c.Set(fiber.HeaderContentType, fiber.MIMEOctetStream)
	c.Set(fiber.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	return c.Send(data)
}
