package openai

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

// reasoningDetails gathers OpenRouter's reasoning_details as it wants them back: in order, with runs of text joined.
type reasoningDetails struct {
	entries []*detail
	size    int
}

type detail struct {
	// kind is its type and index.
	kind   string
	fields object
	// prose names the field that arrives in fragments, if one does.
	prose  string
	text   []byte
	joiner llm.Joiner
}

func (r *reasoningDetails) overflowed() bool { return r.size > llm.MaxEventBytes }

func (r *reasoningDetails) add(fragments gjson.Result) {
	for _, fragment := range fragments.Array() {
		if !fragment.IsObject() || r.overflowed() {
			continue
		}
		entry := r.entryFor(fragment)
		fragment.ForEach(func(key, value gjson.Result) bool {
			switch {
			case key.Str == entry.prose && entry.prose != "":
				entry.text = append(entry.text, entry.joiner.Join(value)...)
				r.size += len(value.Str)
			case entry.fields[key.Str] == nil && (value.Type == gjson.Number || value.IsBool() || llm.Present(value)):
				entry.fields[key.Str] = json.RawMessage(value.Raw)
				r.size += len(key.Raw) + len(value.Raw)
			}
			return true
		})
	}
}

// entryFor returns the entry that a fragment continues, or a new one. A signature closes the text that it signs.
func (r *reasoningDetails) entryFor(fragment gjson.Result) *detail {
	kind := fragment.Get("type").Str + fragment.Get("index").Raw
	if n := len(r.entries); n > 0 {
		if last := r.entries[n-1]; last.prose != "" && last.kind == kind && last.fields["signature"] == nil {
			return last
		}
	}
	entry := &detail{kind: kind, fields: object{}}
	switch fragment.Get("type").Str {
	case "reasoning.text":
		entry.prose = "text"
	case "reasoning.summary":
		entry.prose = "summary"
	}
	r.entries, r.size = append(r.entries, entry), r.size+len(fragment.Raw)
	return entry
}

func (r *reasoningDetails) finish() (details []json.RawMessage) {
	for _, entry := range r.entries {
		if entry.prose != "" {
			entry.fields[entry.prose] = string(entry.text) + entry.joiner.Flush()
		}
		if encoded, err := json.Marshal(entry.fields); err == nil {
			details = append(details, encoded)
		}
	}
	return details
}
