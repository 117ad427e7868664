package api

import (
	_ "embed"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
)

//go:embed openapi.json
var openAPI string

// describe serves the OpenAPI document, with this server's base URL. Without one the address stays relative to the document's.
func describe(c *fiber.Ctx) error {
	document := openAPI
	if paths := web.Paths(c); paths.Configured() {
		document = strings.Replace(document, `{"url": "/"}`, `{"url": `+string(encode(paths.Absolute("")))+`}`, 1)
	}
	// It holds nothing private, and tools that read it run on other origins.
	c.Set(fiber.HeaderAccessControlAllowOrigin, "*")
	c.Set(fiber.HeaderContentType, fiber.MIMEApplicationJSON)
	return c.SendString(document)
}
