package accounts

import (
	"crypto/rand"
	"crypto/subtle"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/problem"
)

// MountDemoLink adds a route that signs whoever opens it in as the user, any number of times, and
// returns it. It is no part of Mount: only the demo has it.
func (h *Handlers) MountDemoLink(root fiber.Router, userID string) (route string) {
	secret := rand.Text()
	root.Get("/demo/:secret", web.Public, func(c *fiber.Ctx) error {
		if subtle.ConstantTimeCompare([]byte(c.Params("secret")), []byte(secret)) != 1 {
			return problem.New(problem.NotFound, "This link is not the running demo's. Open the one that it printed when it started.")
		}
		user, err := h.auth.User(c.UserContext(), userID)
		if err != nil {
			return err
		}
		if err := web.StartSession(c, user); err != nil {
			return err
		}
		return web.Redirect(c, "/dashboard")
	})
	return "/demo/" + secret
}
