package formats

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// A ChatGPT marker is U+E200, a kind and its fields parted by U+E202, and U+E201. One that was cut off has
// no end. Older citations look like 【12†source】.
var citation = regexp.MustCompile(` ?(?:\x{E200}[^\x{E200}\x{E201}]*\x{E201}|\x{E200}[\w\x{E202}]*|【[^【】†\n]*†[^【】\n]*】)|[\x{E201}-\x{E206}]`)

// withoutCitations puts each marker's link or name in its place, or else nothing.
func withoutCitations(text string, references gjson.Result) string {
	// The markers' characters all start with these two bytes.
	if !strings.Contains(text, "\xee\x88") && !strings.Contains(text, "†") {
		return text
	}
	shown := map[string]string{}
	for reference := range items(references) {
		shown[reference.Get("matched_text").Str] = reference.Get("alt").Str
	}
	// One long reference, cited over and over, must not multiply the text.
	room := len(text) + 2*len(references.Raw)
	return citation.ReplaceAllStringFunc(text, func(match string) string {
		marker := strings.TrimPrefix(match, " ")
		words := shown[marker]
		if room -= len(words); room < 0 || words == "" {
			words = markerWords(marker)
		}
		if words == "" {
			return ""
		}
		return match[:len(match)-len(marker)] + words
	})
}

func markerWords(marker string) string {
	fields := strings.Split(strings.Trim(marker, "\uE200\uE201"), "\uE202")
	switch {
	case len(fields) < 2:
		return ""
	case strings.HasSuffix(fields[0], "entity"), fields[0] == "product":
		return gjson.Get(fields[1], "1").Str
	case fields[0] == "url" && len(fields) > 2 && strings.HasPrefix(fields[2], "http"):
		return "[" + fields[1] + "](" + fields[2] + ")"
	case fields[0] == "url", fields[0] == "link_title", fields[0] == "video":
		return fields[1]
	}
	return ""
}
