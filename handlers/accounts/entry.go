package accounts

import (
	"cmp"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/auth"
	"glassbox/internal/problem"
	"glassbox/views/accountview"
	"glassbox/views/ui"
)

func entryPage(c *fiber.Ctx, title string) ui.Page {
	page := web.Page(c, title)
	page.Entry = true
	return page
}

func (h *Handlers) showLogin(c *fiber.Ctx) error {
	if web.User(c).ID != "" {
		return web.RedirectURL(c, c.Query("next"))
	}
	return h.renderLogin(c, fiber.StatusOK, accountview.LoginForm{})
}

func (h *Handlers) renderLogin(c *fiber.Ctx, status int, form accountview.LoginForm) error {
	hasUsers, err := h.auth.HasUsers(c.UserContext())
	if err != nil {
		return err
	}
	form.NoAccounts, form.Next = !hasUsers, web.Paths(c).Local(c.FormValue("next"))
	return web.Render(c, status, accountview.Login(entryPage(c, "Sign in"), form))
}

func (h *Handlers) signIn(c *fiber.Ctx) error {
	user, err := h.auth.SignIn(c.UserContext(), c.FormValue("email"), c.FormValue("password"), origin(c))
	if fault, status, ok := web.Fault(err); ok {
		return h.renderLogin(c, status, accountview.LoginForm{Email: c.FormValue("email"), Fault: fault})
	}
	if err != nil {
		return err
	}
	if err := web.StartSession(c, user); err != nil {
		return err
	}
	return web.RedirectURL(c, c.FormValue("next"))
}

// signOutOnce makes signing out succeed for someone whose sign-in has already ended.
func signOutOnce(c *fiber.Ctx) error {
	if err := c.Next(); err != nil && !problem.Is(err, problem.Unauthorized) {
		return err
	}
	return web.Redirect(c, "/login")
}

func (h *Handlers) signOut(c *fiber.Ctx) error {
	if err := web.EndSession(c); err != nil {
		return err
	}
	web.Flash(c, "You are signed out.")
	return nil
}

func (h *Handlers) showLink(kind account.LinkKind) fiber.Handler {
	return func(c *fiber.Ctx) error {
		link, err := h.auth.Link(c.UserContext(), kind, c.Params("secret"))
		if err != nil {
			return err
		}
		return renderLink(c, fiber.StatusOK, accountview.LinkForm{Link: link})
	}
}

func renderLink(c *fiber.Ctx, status int, form accountview.LinkForm) error {
	titles := map[account.LinkKind]string{
		account.Setup:  "Create the admin account",
		account.Invite: "Create your account",
		account.Reset:  "Set a new password",
	}
	form.Route = "/" + string(form.Link.Kind) + "/" + c.Params("secret")
	form.Email = cmp.Or(form.Link.Email, form.Email)
	return web.Render(c, status, accountview.Link(entryPage(c, titles[form.Link.Kind]), form))
}

func (h *Handlers) redeemLink(kind account.LinkKind) fiber.Handler {
	return func(c *fiber.Ctx) error {
		link, err := h.auth.Link(c.UserContext(), kind, c.Params("secret"))
		if err != nil {
			return err
		}
		// Asked first, so that a failure leaves the link unspent.
		next, err := h.routeAfter(c, kind)
		if err != nil {
			return err
		}
		input := auth.NewUser{Email: c.FormValue("email"), Name: c.FormValue("name"), Password: c.FormValue("password")}
		user, err := h.auth.Redeem(c.UserContext(), link, input)
		if fault, status, ok := web.Fault(err); ok {
			return renderLink(c, status, accountview.LinkForm{Link: link, Name: input.Name, Email: input.Email, Fault: fault})
		}
		if err != nil {
			return err
		}
		if err := web.StartSession(c, user); err != nil {
			return err
		}
		return web.Redirect(c, next)
	}
}

func (h *Handlers) routeAfter(c *fiber.Ctx, kind account.LinkKind) (string, error) {
	if kind == account.Setup {
		if configured, err := h.hasProvider(c.UserContext()); !configured {
			return "/admin/providers/new", err
		}
	}
	return "/", nil
}
