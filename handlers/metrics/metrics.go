// Package metrics serves /metrics to Prometheus.
package metrics

import (
	"crypto/sha256"
	"crypto/subtle"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/metrics"
)

// Handlers serve the metrics to whoever has the token, which is no account's, so no database is needed to check it.
type Handlers struct {
	// Token is empty to turn the route off.
	Token   string
	Metrics *metrics.Metrics
	State   metrics.State
}

// Mount adds the route.
func (h Handlers) Mount(router fiber.Router) {
	router.Get("/metrics", h.guard, h.serve)
}

func (h Handlers) guard(c *fiber.Ctx) error {
	if h.Token == "" {
		return fiber.ErrNotFound
	}
	scheme, token, _ := strings.Cut(c.Get(fiber.HeaderAuthorization), " ")
	// Digests have one length, so the time taken tells nothing of the token's.
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(h.Token))
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(given[:], wanted[:]) != 1 {
		// An error would send a scraper to the sign-in page.
		c.Set(fiber.HeaderWWWAuthenticate, "Bearer")
		return c.Status(fiber.StatusUnauthorized).SendString("Send the value of GLASSBOX_METRICS_TOKEN in the header Authorization: Bearer TOKEN.\n")
	}
	return c.Next()
}

func (h Handlers) serve(c *fiber.Ctx) error {
	c.Set(fiber.HeaderContentType, "text/plain; version=0.0.4; charset=utf-8")
	h.Metrics.Write(c.UserContext(), c, h.State)
	return nil
}
