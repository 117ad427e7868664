package accounts

import (
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/auth"
	"glassbox/views/accountview"
)

func (h *Handlers) showPeople(c *fiber.Ctx) error {
	return h.renderPeople(c, fiber.StatusOK, accountview.PeoplePage{})
}

func (h *Handlers) renderPeople(c *fiber.Ctx, status int, page accountview.PeoplePage) (err error) {
	if page.Users, err = h.auth.Users(c.UserContext()); err != nil {
		return err
	}
	if page.Invitations, err = h.auth.Invitations(c.UserContext()); err != nil {
		return err
	}
	return web.Render(c, status, accountview.People(web.Page(c, "People"), page))
}

func shown(c *fiber.Ctx, link auth.IssuedLink, email string) accountview.ShownLink {
	return accountview.ShownLink{URL: web.Absolute(c, link.Route), Email: strings.TrimSpace(email), Days: link.Days}
}

func (h *Handlers) invite(c *fiber.Ctx) error {
	email, role := c.FormValue("email"), c.FormValue("role")
	link, err := h.auth.Invite(c.UserContext(), web.User(c).ID, email, account.Role(role))
	if fault, status, ok := web.Fault(err); ok {
		return h.renderPeople(c, status, accountview.PeoplePage{Email: email, Role: role, Fault: fault})
	}
	if err != nil {
		return err
	}
	return h.renderPeople(c, fiber.StatusOK, accountview.PeoplePage{Link: shown(c, link, email)})
}

func (h *Handlers) withdrawInvitation(c *fiber.Ctx) error {
	email, err := h.auth.WithdrawInvitation(c.UserContext(), c.Params("id"))
	if err != nil {
		return err
	}
	web.Flash(c, "The invitation to "+email+" is withdrawn.")
	return web.Redirect(c, "/admin/people")
}

func (h *Handlers) showPerson(c *fiber.Ctx) error { return h.renderPerson(c, fiber.StatusOK, "") }

func (h *Handlers) renderPerson(c *fiber.Ctx, status int, refusal string) error {
	user, err := h.auth.User(c.UserContext(), c.Params("id"))
	if err != nil {
		return err
	}
	return web.Render(c, status, accountview.Person(web.Page(c, user.Name), user, accountview.ShownLink{}, refusal))
}

// refuse shows on the person's page why a change to them was not made.
func (h *Handlers) refuse(c *fiber.Ctx, err error) error {
	if fault, status, ok := web.Fault(err); ok {
		return h.renderPerson(c, status, fault.Message)
	}
	return err
}

func (h *Handlers) issueResetLink(c *fiber.Ctx) error {
	user, err := h.auth.User(c.UserContext(), c.Params("id"))
	if err != nil {
		return err
	}
	link, err := h.auth.ResetLink(c.UserContext(), web.User(c).ID, user.ID)
	if err != nil {
		return h.refuse(c, err)
	}
	return web.Render(c, fiber.StatusOK, accountview.Person(web.Page(c, user.Name), user, shown(c, link, user.Email), ""))
}

func (h *Handlers) setRole(c *fiber.Ctx) error {
	user, err := h.auth.SetRole(c.UserContext(), c.Params("id"), account.Role(c.FormValue("role")))
	if err != nil {
		return h.refuse(c, err)
	}
	web.Flash(c, user.Email+" now has the "+string(user.Role)+" role.")
	if user.ID == web.User(c).ID && user.Role != account.Admin {
		return web.Redirect(c, "/settings")
	}
	return web.Redirect(c, "/admin/people/"+user.ID)
}

func (h *Handlers) disable(c *fiber.Ctx) error {
	user, err := h.auth.Disable(c.UserContext(), c.Params("id"))
	if err != nil {
		return h.refuse(c, err)
	}
	web.Flash(c, "The account of "+user.Email+" is disabled.")
	return web.Redirect(c, unlessOwn(c, user, "/admin/people/"+user.ID))
}

func (h *Handlers) enable(c *fiber.Ctx) error {
	user, err := h.auth.Enable(c.UserContext(), c.Params("id"))
	if err != nil {
		return err
	}
	web.Flash(c, "The account of "+user.Email+" is enabled.")
	return web.Redirect(c, "/admin/people/"+user.ID)
}

func (h *Handlers) confirmDelete(c *fiber.Ctx) error {
	user, err := h.auth.User(c.UserContext(), c.Params("id"))
	if err != nil {
		return err
	}
	return web.Render(c, fiber.StatusOK, accountview.ConfirmDelete(web.Page(c, "Delete "+user.Name+"?"), user))
}

func (h *Handlers) delete(c *fiber.Ctx) error {
	user, err := h.auth.Delete(c.UserContext(), c.Params("id"))
	if err != nil {
		return h.refuse(c, err)
	}
	web.Flash(c, "The account of "+user.Email+" is deleted.")
	return web.Redirect(c, unlessOwn(c, user, "/admin/people"))
}

// unlessOwn is the route, or Sign in for an admin who has just shut themselves out.
func unlessOwn(c *fiber.Ctx, user account.User, route string) string {
	if user.ID == web.User(c).ID {
		return "/login"
	}
	return route
}
