// Package completion reads other applications' chat requests, which are in OpenAI's format. It is pure.
package completion

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
)

const maxMessages = 20_000

// Request is an application's request, whole in Options.Verbatim and read as far as Glassbox understands it.
type Request struct {
	Model, User          string
	Stream, IncludeUsage bool
	MaxOutputTokens      int
	Messages             []llm.Message
	llm.Options
	// HasImages counts those that are given by address too.
	HasImages bool
	// Unread names something that Messages or Tools leave out, if they do. UnreadTokens bounds all that was not read.
	Unread       string
	UnreadTokens int
	// Pieces are the request as it is stored.
	Pieces []chat.Piece

	// asides describe, by the index of their message, the parts that were not read.
	asides map[int][]string
}

// Fields is the top level of a request's body.
type Fields map[string]json.RawMessage

// ReadFields reads a body that must be a JSON object.
func ReadFields(body []byte) (fields Fields, err error) {
	err = json.Unmarshal(body, &fields)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped || err == nil && fields == nil {
		return nil, problem.New(problem.BadRequest, "The body must be a JSON object.")
	} else if err != nil {
		return nil, problem.New(problem.BadRequest, "The body is not valid JSON: %v.", err)
	} else if !utf8.Valid(body) {
		return nil, problem.New(problem.BadRequest, "The body must be UTF-8 text.")
	}
	return fields, nil
}

// Read decodes those of the named fields that are present. Its error names the first of the wrong type.
func (f Fields) Read(into map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(into)) {
		if raw, given := f[name]; given && json.Unmarshal(raw, into[name]) != nil {
			return problem.Invalid(name, "The field %s has a value of the wrong type.", name)
		}
	}
	return nil
}

func (f Fields) get(name string) gjson.Result { return gjson.ParseBytes(f[name]) }

// Parse reads a request's body. Its errors are bad requests that name their field.
func Parse(body []byte) (*Request, error) {
	fields, err := ReadFields(body)
	if err != nil {
		return nil, err
	}
	r := &Request{Options: llm.Options{Verbatim: fields}, asides: map[int][]string{}}
	if err := r.readSettings(fields); err != nil {
		return nil, err
	}
	if err := r.readTools(fields); err != nil {
		return nil, err
	}
	rest := maps.Clone(fields)
	delete(rest, "messages")
	var settings bytes.Buffer
	encoder := json.NewEncoder(&settings)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(rest); err != nil {
		return nil, err
	}
	r.addPiece(strings.TrimSpace(settings.String()))
	return r, r.readMessages(fields.get("messages"))
}

// Restore reads a request that was stored as pieces.
func Restore(pieces []chat.Piece) (*Request, error) {
	body := []byte(`{"messages":[`)
	for _, piece := range pieces[1:] {
		body = append(append(body, piece.Body...), ',')
	}
	body[len(body)-1] = ']'
	return Parse(append(append(body, ','), strings.TrimPrefix(pieces[0].Body, "{")...))
}

func (r *Request) addPiece(body string) {
	hash := sha256.Sum256([]byte(body))
	r.Pieces = append(r.Pieces, chat.Piece{Hash: hash[:], Body: body})
}

// Digest identifies the whole request.
func (r *Request) Digest() string {
	hash := sha256.New()
	for _, piece := range r.Pieces {
		hash.Write(piece.Hash)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

func (r *Request) readSettings(fields Fields) error {
	var (
		choices, oldCap, newCap *int
		logprobs                bool
		modalities              []string
		streaming               struct {
			IncludeUsage bool `json:"include_usage"`
		}
	)
	known := map[string]any{
		"model": &r.Model, "user": &r.User, "stream": &r.Stream, "stream_options": &streaming, "n": &choices,
		"max_tokens": &oldCap, "max_completion_tokens": &newCap, "temperature": &r.Temperature, "top_p": &r.TopP,
		"reasoning_effort": &r.ReasoningEffort, "logprobs": &logprobs, "modalities": &modalities,
	}
	switch err := fields.Read(known); {
	case err != nil:
		return err
	case r.Model == "":
		return problem.Invalid("model", "Name a model or a category in the field model. GET /v1/models lists them.")
	case choices != nil && *choices != 1:
		return problem.Invalid("n", "Glassbox gives one choice for each request, so n must be 1. Send a request for each.")
	case logprobs:
		return problem.Invalid("logprobs", "Glassbox does not return logprobs.")
	case slices.Contains(modalities, "audio"):
		return problem.Invalid("modalities", "Glassbox does not return audio, so modalities can hold only text.")
	case len(fields.get("functions").Array()) > 0:
		return problem.Invalid("functions", "Glassbox does not take the older field functions. Send them as tools.")
	case oldCap != nil && *oldCap < 1:
		return problem.Invalid("max_tokens", "max_tokens must be 1 or more.")
	case newCap != nil && *newCap < 1:
		return problem.Invalid("max_completion_tokens", "max_completion_tokens must be 1 or more.")
	}
	r.IncludeUsage, r.MaxOutputTokens = streaming.IncludeUsage, *cmp.Or(newCap, oldCap, new(0))
	for _, stop := range fields.get("stop").Array() {
		r.Stop = append(r.Stop, stop.String())
	}
	if fields.get("response_format").IsObject() {
		r.ResponseFormat = fields["response_format"]
	}
	for name, value := range fields {
		// A provider may put a field that Glassbox doesn't know into its prompt.
		if known[name] == nil && name != "messages" && name != "tools" && name != "response_format" {
			r.UnreadTokens += len(value)
		}
	}
	return nil
}

func (r *Request) readTools(fields Fields) error {
	tools := fields.get("tools")
	if !tools.IsArray() && tools.Type != gjson.Null {
		return problem.Invalid("tools", "The field tools must be a list.")
	}
	for _, tool := range tools.Array() {
		switch function := tool.Get("function"); {
		case tool.Get("type").Str == "custom":
			return problem.Invalid("tools", "Glassbox cannot return the calls of tools of the type custom. Send them as functions.")
		case function.IsObject():
			read := llm.Tool{Name: function.Get("name").Str, Description: function.Get("description").Str, Schema: json.RawMessage(`{"type":"object"}`)}
			if schema := function.Get("parameters"); schema.IsObject() {
				read.Schema = json.RawMessage(schema.Raw)
			}
			r.Tools = append(r.Tools, read)
		default:
			r.Unread, r.UnreadTokens = "a tool that is not a function", r.UnreadTokens+len(tool.Raw)
		}
	}
	switch choice := fields.get("tool_choice"); {
	case choice.Get("function.name").Str != "":
		r.ToolChoice = "tool:" + choice.Get("function.name").Str
	case choice.IsObject():
		r.Unread = "this kind of tool_choice"
	default:
		r.ToolChoice = choice.Str
	}
	return nil
}
