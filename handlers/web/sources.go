package web

import (
	"regexp"
	"strings"

	"github.com/gofiber/fiber/v2"
)

// SandboxPath is the only path that a page may put in a frame. All that is served there is sandboxed.
const SandboxPath = "/sandbox/"

var nameableHost = regexp.MustCompile(`^[A-Za-z0-9.-]+(:[0-9]+)?$`)

// OwnSource names one of our paths, sub-path included, in a Content Security Policy. A path needs
// a host there: the one that was asked, and the base URL's, since a proxy may have changed the first.
func OwnSource(c *fiber.Ctx, path string) string {
	source := c.Hostname() + path
	if !nameableHost.MatchString(c.Hostname()) {
		// A policy has no way to write an IPv6 address.
		source = "'self'"
	}
	if site := Paths(c); site.Configured() {
		source += " " + site.Absolute(strings.TrimPrefix(path, site.Prefix()))
	}
	return source
}

func pagePolicy(c *fiber.Ctx) string {
	return contentSecurityPolicy + "; frame-src " + OwnSource(c, Paths(c).To(SandboxPath))
}
