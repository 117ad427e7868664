package provider

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"glassbox/internal/problem"
)

// DraftName stands in addresses for the provider that is being added, so no provider can have it.
const DraftName = "new"

const (
	maxURLBytes     = 2000
	maxKeyBytes     = 8000
	maxModelIDBytes = 300
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$`)

// CheckName says what is wrong with the name of a new provider, as a problem with the field "name".
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return problem.Invalid("name", "Give a name of up to 40 letters, digits, dots, dashes and underscores, starting with a letter or digit.")
	}
	if strings.EqualFold(name, EnvironmentName) || strings.EqualFold(name, DraftName) {
		return problem.Invalid("name", "The name %s is reserved. Choose another.", name)
	}
	return nil
}

// NameTaken is the problem of a name that another provider has.
func NameTaken(name string) error {
	return problem.Invalid("name", "There is already a provider named %s. Choose another name.", name)
}

// CleanBaseURL returns the address that request paths are added to, or a problem with the field "base_url".
// The problem never quotes the text, which may hold a credential.
func CleanBaseURL(text string) (string, error) {
	text = strings.TrimSpace(text)
	address, err := url.Parse(text)
	switch {
	case err != nil || len(text) > maxURLBytes || !plain(text) || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https"):
		return "", problem.Invalid("base_url", "Give a full address that starts with http:// or https://, such as https://api.example.com/v1.")
	case address.User != nil || strings.ContainsAny(text, "?#"):
		return "", problem.Invalid("base_url", "The address cannot hold a user name, a password, ? or #. A key is given separately.")
	}
	// Providers' manuals often show the whole address of the completions route.
	return strings.TrimSuffix(strings.TrimRight(address.String(), "/"), "/chat/completions"), nil
}

// CheckKey says why an API key could not go in a header, as a problem with the field "api_key".
func CheckKey(key string) error {
	if len(key) > maxKeyBytes || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return problem.Invalid("api_key", "That is not an API key: it is too long, or holds a line break or a character outside ASCII. Copy it again.")
	}
	return nil
}

// CheckModelID says what is wrong with a model's id, as a problem with the field "model".
func CheckModelID(id string) error {
	if id == "" || len(id) > maxModelIDBytes || !plain(id) {
		return problem.Invalid("model", "Give the model's id as the provider writes it: one line of up to %d characters.", maxModelIDBytes)
	}
	return nil
}

func plain(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}
