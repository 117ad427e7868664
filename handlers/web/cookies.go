package web

import (
	"crypto/rand"
	"encoding/base64"
	"time"

	"github.com/gofiber/fiber/v2"
)

// SessionCookie is the name of the cookie that holds the session's token.
const SessionCookie = "glassbox_session"

const (
	browserCookie = "glassbox_browser"
	flashCookie   = "glassbox_flash"

	browserLifetime = 365 * 24 * time.Hour
	flashLifetime   = time.Minute
	secretLength    = 26 // of rand.Text
)

// cookieName sets the demo's cookies apart. Cookies ignore ports, so they would replace those of a real Glassbox on the same host.
func cookieName(c *fiber.Ctx, name string) string {
	if visitOf(c).Demo {
		return name + "_demo"
	}
	return name
}

func cookie(c *fiber.Ctx, name string) string { return c.Cookies(cookieName(c, name)) }

func setCookie(c *fiber.Ctx, name, value string, expires time.Time) {
	c.Cookie(&fiber.Cookie{
		Name: cookieName(c, name), Value: value, Path: Paths(c).CookiePath(),
		// Max-Age, where it is positive, spares the cookie a wrong clock in the browser.
		Expires: expires, MaxAge: max(0, int(time.Until(expires).Seconds())),
		HTTPOnly: true, SameSite: fiber.CookieSameSiteLaxMode, Secure: Paths(c).HTTPS() || c.Secure(),
	})
}

func clearCookie(c *fiber.Ctx, name string) { setCookie(c, name, "", time.Unix(0, 0)) }

// Browser is a random secret that names this browser across sign-ins. It guards the forms of
// signed-out pages, and lets the sign-in throttle tell an account's owner from a stranger.
func Browser(c *fiber.Ctx) string {
	secret := cookie(c, browserCookie)
	if len(secret) != secretLength {
		secret = rand.Text()[:secretLength]
		c.Request().Header.SetCookie(cookieName(c, browserCookie), secret)
		setCookie(c, browserCookie, secret, time.Now().Add(browserLifetime))
	}
	return secret
}

// Flash leaves a short confirmation for the next page that this browser loads.
func Flash(c *fiber.Ctx, message string) {
	setCookie(c, flashCookie, base64.RawURLEncoding.EncodeToString([]byte(message)), time.Now().Add(flashLifetime))
}

func takeFlash(c *fiber.Ctx) string {
	value := cookie(c, flashCookie)
	if value == "" || isScripted(c) {
		return ""
	}
	clearCookie(c, flashCookie)
	message, err := base64.RawURLEncoding.DecodeString(value)
	if err != nil {
		return ""
	}
	return string(message)
}
