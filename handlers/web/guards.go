package web

import (
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/account"
	"glassbox/internal/auth"
	"glassbox/internal/problem"
)

// identity is who made a request. It is zero for someone who is signed out.
type identity struct {
	user       account.User
	credential auth.Credential
	session    auth.Session
}

// User is who made the request, or the zero User on a public page when nobody is signed in.
func User(c *fiber.Ctx) account.User { return visitOf(c).user }

// Credential is the session or token that passed SignedIn or Bearer. It outlives the request.
func Credential(c *fiber.Ctx) auth.Credential { return visitOf(c).credential }

func (v *visit) adopt(session auth.Session) {
	v.identity = identity{user: session.User, credential: v.Auth.Credential(session), session: session}
	v.csrf = session.CSRF
}

func loadSession(c *fiber.Ctx) error {
	v := visitOf(c)
	if v.session.Token != "" {
		return nil
	}
	session, err := v.Auth.Session(c.UserContext(), cookie(c, SessionCookie))
	if err == nil {
		v.adopt(session)
	}
	return err
}

// Public guards a page that needs no sign-in: it finds the user if there is one, and checks CSRF.
func Public(c *fiber.Ctx) error {
	if err := buffer(c); err != nil {
		return err
	}
	if err := loadSession(c); err != nil && !problem.Is(err, problem.Unauthorized) {
		return err
	}
	if err := checkCSRF(c, Browser(c)); err != nil {
		return err
	}
	return c.Next()
}

// SignedIn guards a page that needs a session, and checks CSRF. Signed out, a window is sent to
// Sign in and back again; htmx and event streams get 401.
func SignedIn(c *fiber.Ctx) error {
	if err := buffer(c); err != nil {
		return err
	}
	if err := loadSession(c); err != nil {
		return err
	}
	if err := checkCSRF(c, visitOf(c).session.CSRF); err != nil {
		return err
	}
	return c.Next()
}

// Bearer guards an API route. It never looks at cookies, so it needs no CSRF check.
func Bearer(c *fiber.Ctx) error {
	if err := buffer(c); err != nil {
		return err
	}
	scheme, secret, _ := strings.Cut(c.Get(fiber.HeaderAuthorization), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return problem.New(problem.Unauthorized, "Send an API token in the header Authorization: Bearer TOKEN.")
	}
	v := visitOf(c)
	user, credential, err := v.Auth.Bearer(c.UserContext(), strings.TrimSpace(secret))
	if err != nil {
		return err
	}
	v.identity = identity{user: user, credential: credential}
	return c.Next()
}

// Require admits the given role and those above it. It follows SignedIn or Bearer.
func Require(role account.Role) fiber.Handler {
	return func(c *fiber.Ctx) error {
		if !User(c).Role.AtLeast(role) {
			return problem.New(problem.Forbidden, "That needs the %s role. An admin can change your role.", role)
		}
		return c.Next()
	}
}

// StartSession signs the user in to this browser, under a new session token.
func StartSession(c *fiber.Ctx, user account.User) error {
	v := visitOf(c)
	session, err := v.Auth.StartSession(c.UserContext(), user, v.session, Browser(c))
	if err != nil {
		return err
	}
	v.adopt(session)
	setCookie(c, SessionCookie, session.Token, session.Expires)
	setCookie(c, browserCookie, Browser(c), time.Now().Add(browserLifetime))
	return nil
}

// EndSession signs this browser out. It follows SignedIn.
func EndSession(c *fiber.Ctx) error {
	v := visitOf(c)
	if err := v.Auth.EndSession(c.UserContext(), v.session); err != nil {
		return err
	}
	v.identity = identity{}
	clearCookie(c, SessionCookie)
	return nil
}
