// Package accountview holds the pages for signing in, for one's own settings and for managing people.
package accountview

import (
	"fmt"

	"glassbox/internal/account"
	"glassbox/views/ui"
)

func roleOptions() []ui.Option {
	return []ui.Option{
		{Value: string(account.Member), Label: "Member", Hint: "Chats, and uses the workspace."},
		{Value: string(account.Operator), Label: "Operator", Hint: "Also sees the state of everyone's chats, but not their private text."},
		{Value: string(account.Admin), Label: "Admin", Hint: "Also manages people and providers."},
	}
}

func roleLabel(role account.Role) string {
	for _, option := range roleOptions() {
		if option.Value == string(role) {
			return option.Label
		}
	}
	return string(role)
}

func themeOptions() []ui.Option {
	return []ui.Option{{Value: "system", Label: "Follow the system"}, {Value: "light", Label: "Light"}, {Value: "dark", Label: "Dark"}}
}

func announceOptions() []ui.Option {
	return []ui.Option{
		{Value: "full", Label: "Full reply", Hint: "That a reply has started, then all of it once it ends."},
		{Value: "status", Label: "Status only", Hint: "That a reply has started, and how it ended."},
		{Value: "off", Label: "Off"},
	}
}

func newPassword(name, label string, fault ui.Fault) ui.Field {
	return ui.Field{
		Name: name, Label: label, Type: "password", Autocomplete: "new-password", Required: true,
		Hint: fmt.Sprintf("At least %d characters.", account.MinPassword), Error: fault.For(name),
		Attrs: map[string]any{"minlength": account.MinPassword},
	}
}

func days(n int) string {
	if n == 1 {
		return "24 hours"
	}
	return fmt.Sprintf("%d days", n)
}

func personRoute(user account.User) string { return "/admin/people/" + user.ID }
