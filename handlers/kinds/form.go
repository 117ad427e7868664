package kinds

import (
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/chat"
	"glassbox/internal/tools"
	"glassbox/views/kindview"
)

// Text reads a posted field as valid text, with the line breaks that were typed.
func Text(c *fiber.Ctx, field string) string {
	return strings.ReplaceAll(chat.Clean(c.FormValue(field)), "\r\n", "\n")
}

// Ticked reads a checkbox.
func Ticked(c *fiber.Ctx, field string) bool { return c.FormValue(field) != "" }

// Picked reads a form's kindview.Kit. It keeps only the toolsets on offer.
func Picked(c *fiber.Ctx, offered []tools.Toolset) chat.Kit {
	return PickedIn(c, kindview.ToolsField, offered)
}

// PickedIn is Picked for a kit with a name of its own.
func PickedIn(c *fiber.Ctx, field string, offered []tools.Toolset) chat.Kit {
	posted := c.Request().PostArgs().PeekMulti(field)
	var keys []string
	for _, set := range offered {
		if slices.ContainsFunc(posted, func(key []byte) bool { return string(key) == set.Key }) {
			keys = append(keys, set.Key)
		}
	}
	return chat.KitOf(keys...)
}
