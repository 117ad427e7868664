package formats

import (
	"bytes"
	"encoding/json"
	"iter"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// items yields the elements of an array, or a lone value as if it were in one.
func items(value gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		if value.IsArray() {
			value.ForEach(func(_, item gjson.Result) bool { return yield(item) })
		} else if value.Type != gjson.Null {
			yield(value)
		}
	}
}

// words finds the text of a string, of a block such as {"text": …}, or of a list of either.
// A block without text is given as its JSON.
func words(value gjson.Result) string {
	var texts []string
	for item := range items(value) {
		if text := item.Get("text"); item.IsObject() && text.Type == gjson.String {
			item = text
		} else if text := item.Get("value"); item.IsObject() && text.Type == gjson.String {
			item = text
		}
		if text := compact(item); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// compact is a string's text, or other JSON without the file's own layout.
func compact(value gjson.Result) string {
	var out bytes.Buffer
	if value.Type == gjson.JSON && json.Compact(&out, []byte(value.Raw)) == nil {
		return out.String()
	}
	return value.String()
}

// moment reads an ISO time, or seconds or any finer unit since 1970. Anything else is the zero time.
func moment(value gjson.Result) time.Time {
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateTime} {
		if value.Type != gjson.String {
			break
		} else if at, err := time.Parse(layout, value.Str); err == nil {
			return at
		}
	}
	seconds, err := strconv.ParseFloat(value.String(), 64)
	if err != nil || !(seconds > 0 && seconds < 1e20) {
		return time.Time{}
	}
	// As seconds, this would be past the year 5000.
	for seconds > 1e11 {
		seconds /= 1000
	}
	return time.UnixMilli(int64(math.Round(seconds * 1000)))
}

// Fenced is text as a Markdown code block that nothing in it can close.
func Fenced(language, text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
