package web

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/problem"
)

func parseProxies(entries []string) ([]netip.Prefix, error) {
	proxies := make([]netip.Prefix, len(entries))
	for i, entry := range entries {
		var err error
		if addr, notAddr := netip.ParseAddr(entry); notAddr == nil {
			proxies[i] = netip.PrefixFrom(addr, addr.BitLen())
		} else if proxies[i], err = netip.ParsePrefix(entry); err != nil {
			return nil, problem.New(problem.BadRequest, "The trusted proxy %q is not an IP address or a range like 10.0.0.0/8.", entry)
		}
	}
	return proxies, nil
}

// ClientAddr is the address of the nearest hop that is not a trusted proxy. Use it instead of
// Fiber's IP, which would take the first entry of X-Forwarded-For: the client writes that one.
func ClientAddr(c *fiber.Ctx) netip.Addr {
	addr, _ := netip.AddrFromSlice(c.Context().RemoteIP())
	addr = addr.Unmap()
	var hops []string
	for _, line := range c.Request().Header.PeekAll(fiber.HeaderXForwardedFor) {
		hops = append(hops, strings.Split(string(line), ",")...)
	}
	for _, hop := range slices.Backward(hops) {
		trusted := slices.ContainsFunc(visitOf(c).proxies, func(proxy netip.Prefix) bool { return proxy.Contains(addr) })
		before, err := netip.ParseAddr(strings.TrimSpace(hop))
		if !trusted || err != nil {
			break
		}
		addr = before.Unmap()
	}
	return addr
}

// Absolute is the full URL of a route, for a link that a person passes on. With no base URL it
// names the host by which they reached Glassbox.
func Absolute(c *fiber.Ctx, route string) string {
	if Paths(c).Configured() {
		return Paths(c).Absolute(route)
	}
	return c.BaseURL() + Paths(c).To(route)
}

// IsHTMX reports whether htmx made the request.
func IsHTMX(c *fiber.Ctx) bool { return c.Get("HX-Request") == "true" }

// isScripted reports whether a script, not the browser's window, will read the answer.
func isScripted(c *fiber.Ctx) bool {
	return IsHTMX(c) || strings.Contains(c.Get(fiber.HeaderAccept), "text/event-stream")
}

func isSafe(c *fiber.Ctx) bool {
	return c.Method() == fiber.MethodGet || c.Method() == fiber.MethodHead
}
