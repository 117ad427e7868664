package web

import (
	"cmp"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
)

// routeOf is the method and pattern of the request's route. It is never the path, which can hold a
// link's secret, and which Fiber gives as the pattern of a request that it could not read.
func routeOf(c *fiber.Ctx) string {
	route, v := c.Route(), visitOf(c)
	if v.entry == nil || route == v.entry {
		return "none"
	}
	return route.Method + " " + cmp.Or(strings.TrimPrefix(route.Path, v.Paths.Prefix()), "/")
}

// report tells of a request whose status is settled.
func (s *site) report(c *fiber.Ctx) {
	if s.Served != nil {
		s.Served(routeOf(c), c.Response().StatusCode(), time.Since(visitOf(c).began))
	}
}
