package llm

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

var highSurrogate = regexp.MustCompile(`^\\u[dD][89abAB][[:xdigit:]]{2}$`)

// Joiner decodes a run of JSON strings into valid text, rejoining a surrogate pair that was split between two.
type Joiner struct {
	// half is an escape such as \ud83d that waits for its other half.
	half string
}

// Join decodes the next string. Any other field is empty.
func (j *Joiner) Join(field gjson.Result) string {
	if field.Type != gjson.String {
		return ""
	}
	text := field.Str
	if j.half != "" || strings.HasSuffix(text, string(utf8.RuneError)) {
		escaped := j.half + field.Raw[1:len(field.Raw)-1]
		cut := len(escaped) - trailingHalf(escaped)
		text, j.half = gjson.Parse(`"`+escaped[:cut]+`"`).Str, escaped[cut:]
	}
	return strings.ToValidUTF8(text, string(utf8.RuneError))
}

// Flush gives up on a half whose other half never came.
func (j *Joiner) Flush() string {
	if j.half == "" {
		return ""
	}
	j.half = ""
	return string(utf8.RuneError)
}

// trailingHalf returns the length of the high surrogate's escape that ends escaped, or 0.
func trailingHalf(escaped string) int {
	const length = len(`\ud800`)
	start := len(escaped) - length
	if start < 0 || !highSurrogate.MatchString(escaped[start:]) {
		return 0
	}
	// After an odd number of backslashes, this one is itself escaped.
	if before := escaped[:start]; (start-len(strings.TrimRight(before, `\`)))%2 == 1 {
		return 0
	}
	return length
}
