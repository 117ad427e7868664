package providers

import (
	"fmt"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/gateway"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/views/providerview"
)

// formRoom is for what a form sends besides its file.
const formRoom = 1 << 20

func pricesUpload() fiber.Handler {
	return web.Upload(provider.MaxPriceListBytes+formRoom, fmt.Sprintf("A price file can be up to %d MB.", provider.MaxPriceListBytes>>20))
}

func showPrices(c *fiber.Ctx) error { return renderPrices(c, fiber.StatusOK, providerview.Prices{}) }

func renderPrices(c *fiber.Ctx, status int, form providerview.Prices) error {
	return web.Render(c, status, providerview.PricesPage(web.Page(c, "Load prices"), form))
}

func (h *Handlers) loadPrices(c *fiber.Ctx) error {
	file, source, err := uploaded(c)
	form := providerview.Prices{URL: strings.TrimSpace(c.FormValue("url")), Replace: c.FormValue("replace") != ""}
	field := "file"
	switch {
	case err != nil:
	case (source == "") == (form.URL == ""):
		err = problem.New(problem.BadRequest, "Choose a file or give an address, but not both.")
	case source == "":
		field = "url"
		file, source, err = gateway.FetchPrices(c.UserContext(), form.URL)
	}
	var report provider.PriceReport
	if err == nil {
		report, err = h.setup.LoadPrices(c.UserContext(), file, source, form.Replace)
	}
	if fault, status, ok := web.Fault(err); ok {
		form.Fault, form.Fault.Field = fault, field
		return renderPrices(c, status, form)
	} else if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, providerview.PriceReportPage(web.Page(c, "Prices loaded"), report))
}

// uploaded reads the form to its end, and returns its file if it has one.
func uploaded(c *fiber.Ctx) (data []byte, source string, refusal error) {
	for file, err := range web.Files(c) {
		if err != nil {
			return nil, "", err
		}
		data, refusal = file.Bytes(provider.MaxPriceListBytes)
		source = fmt.Sprintf("from the file %.100s", file.Name)
	}
	return data, source, refusal
}
