package llm

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
)

const (
	maxQuoteRunes = 400
	maxRetryAfter = 24 * time.Hour
)

// maskedKey matches a key that the provider itself starred out, but for its ends.
var maskedKey = regexp.MustCompile(`[\w-]*\*{4,}[\w-]*`)

// report is what a provider said about a failure, whatever the shape it came in.
type report struct {
	status     int
	kind       string // its code and type
	words      string
	webPage    bool
	retryDelay string
	retryAfter time.Duration
	hinted     bool // it named a wait, even one of zero
}

func readReport(body string) report {
	if isWebPage(body) {
		return report{webPage: true}
	}
	object, valid := parseJSON(body)
	if !valid {
		return report{words: body}
	}
	if object.IsArray() { // Gemini
		object = object.Get("0")
	}
	if inner := object.Get("error"); inner.IsObject() {
		object = inner
	}
	said := report{
		kind: object.Get("code").Str + " " + object.Get("type").Str,
		words: cmp.Or(object.Str, object.Get("message").Str, object.Get("error").Str, object.Get("detail").Str,
			object.Get("code").Str, object.Raw),
		retryDelay: object.Get("details.#.retryDelay|0").Str,
	}
	// OpenRouter's own message is often just "Provider returned error".
	if upstream := object.Get("metadata.raw").String(); upstream != "" {
		said.words += " (" + cmp.Or(gjson.Get(upstream, "error.message").Str, upstream) + ")"
	}
	for _, field := range []string{"code", "status_code"} {
		if status := object.Get(field).Int(); status >= 400 && status <= 599 {
			said.status = int(status)
		}
	}
	return said
}

// Present reports whether a JSON field holds something. Servers fill unused fields with null, "" or {}.
func Present(field gjson.Result) bool {
	return field.Str != "" || field.Type == gjson.JSON && strings.Trim(field.Raw, "{}[] \t\r\n") != ""
}

func isWebPage(body string) bool { return strings.HasPrefix(strings.TrimSpace(body), "<") }

// Quote makes a provider's words fit to show and store: one short line of valid text, without the API key.
func (e Endpoint) Quote(words string) string {
	if e.APIKey != "" {
		words = strings.NewReplacer(e.APIKey, "[key]", strings.ReplaceAll(e.APIKey, "/", `\/`), "[key]").Replace(words)
	}
	// Only now is it safe to cut: half a key would not have been recognised.
	words = maskedKey.ReplaceAllString(words[:min(len(words), maxErrorBytes)], "[key]")
	fields := strings.FieldsFunc(words, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := []rune(strings.Join(fields, " "))
	if len(line) > maxQuoteRunes {
		line = append(line[:maxQuoteRunes], '…')
	}
	return string(line)
}

// retryAfter returns the wait that a provider asked for, by the most exact of its hints.
func retryAfter(header http.Header, retryDelay string) (wait time.Duration, hinted bool) {
	for _, hint := range []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s", retryDelay} {
		if wait, err := time.ParseDuration(hint); err == nil && wait >= 0 {
			return min(wait, maxRetryAfter), true
		}
	}
	until, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return 0, false
	}
	// The provider's clock set the date, so its clock is the one to count from.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(until.Sub(now), 0), maxRetryAfter), true
}
