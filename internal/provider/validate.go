package provider

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"glassbox/internal/problem"
)

// DraftName stands in addresses for the provider that is being added, so no provider can have it.
const DraftName = "new"

// PricesName stands in addresses for the page that loads prices, so no provider can have it.
const PricesName = "prices"

// MaxTokens bounds a window or an output cap.
const MaxTokens = 1_000_000_000

const (
	maxURLBytes     = 2000
	maxKeyBytes     = 8000
	maxModelIDBytes = 300
	maxAliases      = 20
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$`)

// CheckName says what is wrong with the name of a new provider, as a problem with the field "name".
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return problem.Invalid("name", "Give a name of up to 40 letters, digits, dots, dashes and underscores, starting with a letter or digit.")
	}
	if strings.EqualFold(name, EnvironmentName) || strings.EqualFold(name, DraftName) || strings.EqualFold(name, PricesName) {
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

// CheckCategory says what is wrong with a category's name, as a problem with the field "category".
func CheckCategory(name string) error {
	if !namePattern.MatchString(name) {
		return problem.Invalid("category", "Give the category a name of up to 40 letters, digits, dots, dashes and underscores, starting with a letter or digit.")
	}
	return nil
}

// An alias has no slash, so it never reads as provider/model.
var aliasPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:-]{0,79}$`)

// ParseAliases reads names that are parted by commas or spaces. Its problem is with the field "aliases".
func ParseAliases(text string) ([]string, error) {
	aliases := strings.Fields(strings.ReplaceAll(text, ",", " "))
	slices.Sort(aliases)
	if aliases = slices.Compact(aliases); len(aliases) > maxAliases {
		return nil, problem.Invalid("aliases", "Give at most %d aliases.", maxAliases)
	}
	if slices.ContainsFunc(aliases, func(alias string) bool { return !aliasPattern.MatchString(alias) }) {
		return nil, problem.Invalid("aliases", "Give each alias as up to 80 letters, digits, dots, colons, dashes and underscores, starting with a letter or digit.")
	}
	return aliases, nil
}

// ReasoningEfforts lists the values that some provider takes, from least to most.
func ReasoningEfforts() []string {
	return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
}

func plain(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}
