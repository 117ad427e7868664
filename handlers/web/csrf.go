package web

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/problem"
	"glassbox/views/ui"
)

// CSRFHeader carries the CSRF token where there is no form field.
const CSRFHeader = "X-CSRF-Token"

// mask makes a token that differs on every page, so that the compressed size of a page that also
// holds someone else's text gives nothing of the secret away.
func mask(secret string) string {
	token := make([]byte, 2*len(secret))
	pad, masked := token[:len(secret)], token[len(secret):]
	_, _ = rand.Read(pad) // It never fails.
	subtle.XORBytes(masked, pad, []byte(secret))
	return base64.RawURLEncoding.EncodeToString(token)
}

func matches(token, secret string) bool {
	raw, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || secret == "" || len(raw) != 2*len(secret) {
		return false
	}
	pad, masked := raw[:len(secret)], raw[len(secret):]
	subtle.XORBytes(masked, pad, masked)
	return subtle.ConstantTimeCompare(masked, []byte(secret)) == 1
}

// checkCSRF refuses an unsafe request that did not come from one of our pages.
func checkCSRF(c *fiber.Ctx, secret string) error {
	visitOf(c).csrf = secret
	if isSafe(c) {
		return nil
	}
	// A sibling host or port can plant cookies, but it cannot forge this header.
	if from := c.Get("Sec-Fetch-Site"); from == "cross-site" || from == "same-site" {
		return problem.New(problem.Forbidden, "That form was sent from another site, so nothing was changed.")
	}
	if !matches(c.Get(CSRFHeader), secret) && !matches(c.FormValue(ui.CSRFField), secret) {
		return problem.New(problem.Forbidden, "That page was out of date, or cookies are blocked, so nothing was changed. Reload the page and try again.")
	}
	return nil
}
