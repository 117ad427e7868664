package web

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/views/ui"
)

// Draft reads a composer's text, and the key that makes a form that is posted twice send once.
func Draft(c *fiber.Ctx) (text, key string) {
	// A form turns each line break into CRLF.
	text = strings.ReplaceAll(c.FormValue(ui.DraftField), "\r\n", "\n")
	if key = c.FormValue("key"); key != "" {
		// Going Back to a used form and writing something else is a new message.
		key = fmt.Sprintf("page-%x", sha256.Sum256([]byte(key+text)))
	}
	return text, key
}
