package account

import (
	"net/mail"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"glassbox/internal/problem"
)

// The limits on what people type, in characters.
const (
	MinPassword = 8
	MaxPassword = 256
	MaxName     = 80
	maxEmail    = 254
)

func checkText(field, label, text string, limit int) error {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return problem.Invalid(field, "The %s holds a control character, such as NUL, or is not valid UTF-8.", label)
	}
	if utf8.RuneCountInString(text) > limit {
		return problem.Invalid(field, "The %s can have up to %d characters.", label, limit)
	}
	return nil
}

// ParseEmail returns the address trimmed and in lower case, as accounts are named.
func ParseEmail(text string) (string, error) {
	email := strings.TrimSpace(text)
	if err := checkText("email", "email", email, maxEmail); err != nil {
		return "", err
	}
	// Browsers' email fields take only ASCII, so no other address could sign in.
	ascii := !strings.ContainsFunc(email, func(r rune) bool { return r > unicode.MaxASCII })
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email || !ascii {
		return "", problem.Invalid("email", "Enter an email address like name@example.com.")
	}
	return strings.ToLower(email), nil
}

// ParseName returns the name of a person or a token, trimmed. field is the input that held it.
func ParseName(field, text string) (string, error) {
	name := strings.TrimSpace(text)
	if name == "" {
		return "", problem.Invalid(field, "Enter a name.")
	}
	return name, checkText(field, "name", name, MaxName)
}

// ParseRole returns the role of that name.
func ParseRole(text string) (Role, error) {
	if !slices.Contains(Roles(), Role(text)) {
		return "", problem.Invalid("role", "The role must be admin, operator or member.")
	}
	return Role(text), nil
}

// CheckPassword refuses what cannot be anyone's password.
func CheckPassword(field, password string) error {
	if password == "" {
		return problem.Invalid(field, "Enter a password.")
	}
	return checkText(field, "password", password, MaxPassword)
}

// CheckNewPassword refuses a password that may not be chosen.
func CheckNewPassword(field, password string) error {
	if err := CheckPassword(field, password); err != nil {
		return err
	}
	if utf8.RuneCountInString(password) < MinPassword {
		return problem.Invalid(field, "The password needs at least %d characters.", MinPassword)
	}
	return nil
}

// CheckAppearance refuses a theme or an announcement mode that does not exist.
func (u User) CheckAppearance() error {
	if !slices.Contains([]string{"system", "light", "dark"}, u.Theme) {
		return problem.Invalid("theme", "Choose one of the themes.")
	}
	if !slices.Contains([]string{"full", "status", "off"}, u.Announce) {
		return problem.Invalid("announce", "Choose what screen readers announce.")
	}
	return nil
}
