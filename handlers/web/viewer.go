package web

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/internal/account"
	"glassbox/internal/chat"
)

// Viewer is who the request reads and changes conversations as.
func Viewer(c *fiber.Ctx) chat.Viewer {
	user := User(c)
	return chat.Viewer{ID: user.ID, Name: user.Name, Operator: user.Role.Operates(), Admin: user.Role == account.Admin}
}

// Pass keeps a stream open for as long as its sign-in or token, and the role behind it, last.
func Pass(c *fiber.Ctx) stream.Pass {
	credential, role := Credential(c), User(c).Role
	key := string(role) + " " + credential.TokenID + " " + visitOf(c).session.Token
	return stream.Pass{UserID: credential.UserID, Key: key, Expires: credential.Expires, Check: func(ctx context.Context) error {
		user, err := credential.Check(ctx)
		if err == nil && !user.Role.AtLeast(role) {
			return stream.ErrDemoted
		}
		return err
	}}
}
