package web

import (
	"net/url"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"glassbox/internal/problem"
	"glassbox/views/ui"
)

// compressFrom is the size below which a page fits one packet anyway.
const compressFrom = 1024

// Page gathers what the layout needs. It takes the waiting flash message, unless htmx is asking.
func Page(c *fiber.Ctx, title string) ui.Page {
	v := visitOf(c)
	return ui.Page{Title: title, Paths: v.Paths, User: v.user, CSRF: mask(v.csrf), URL: currentPage(c), Flash: takeFlash(c), Demo: v.Demo}
}

// currentPage is the URL that shows, on a GET, the page that the person is on.
func currentPage(c *fiber.Ctx) string {
	if isSafe(c) && !IsHTMX(c) {
		return Paths(c).Local(c.OriginalURL())
	}
	page := string(c.Request().PostArgs().Peek(ui.PageField))
	if referer, err := url.Parse(c.Get(fiber.HeaderReferer)); page == "" && err == nil {
		page = referer.RequestURI()
	}
	return Paths(c).Local(page)
}

// Render answers with a page or a fragment. Compressing here, not in a middleware, leaves streams alone.
func Render(c *fiber.Ctx, status int, component templ.Component) error {
	html := templ.GetBuffer()
	defer templ.ReleaseBuffer(html)
	if err := component.Render(c.UserContext(), html); err != nil {
		return err
	}
	c.Status(status).Set(fiber.HeaderContentType, fiber.MIMETextHTMLCharsetUTF8)
	c.Vary(fiber.HeaderAcceptEncoding)
	if html.Len() < compressFrom || !c.Request().Header.HasAcceptEncoding("gzip") {
		c.Response().SetBody(html.Bytes())
		return nil
	}
	c.Set(fiber.HeaderContentEncoding, "gzip")
	return c.Send(fasthttp.AppendGzipBytes(nil, html.Bytes()))
}

// Redirect sends the browser to a route, given as to Paths.To. It makes htmx load the whole page.
func Redirect(c *fiber.Ctx, route string, query ...string) error {
	return RedirectURL(c, Paths(c).To(route, query...))
}

// RedirectURL is Redirect for a URL that already holds the sub-path. One that leads out of
// Glassbox becomes the home page.
func RedirectURL(c *fiber.Ctx, target string) error {
	target = Paths(c).Local(target)
	if IsHTMX(c) {
		c.Set("HX-Redirect", target)
		return c.SendStatus(fiber.StatusNoContent)
	}
	return c.Redirect(target, fiber.StatusSeeOther)
}

// Fault returns what a form should show for err, and the status to show it with. It returns false
// for an error that changing the input cannot fix: the handler should return that one.
func Fault(err error) (fault ui.Fault, status int, ok bool) {
	switch p := problem.From(err); p.Code {
	case problem.BadRequest, problem.TooLarge, problem.RateLimited:
		return ui.Fault{Field: p.Field, Message: p.Message}, p.Code.Status(), true
	default:
		return ui.Fault{}, 0, false
	}
}
