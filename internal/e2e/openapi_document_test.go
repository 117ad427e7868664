package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"glassbox/internal/e2e/app"
)

// apiDocument holds requests and answers against the OpenAPI document that a server gives.
type apiDocument struct {
	gjson.Result
	t *testing.T
	// operations are by method and path, and served holds those that have been seen to succeed.
	operations map[string]gjson.Result
	served     map[string]bool
	// named are the document's components, and schemas those in use, by their JSON.
	named   map[string]*jsonschema.Schema
	schemas map[string]*jsonschema.Resolved
}

func readAPIDocument(t *testing.T, server *app.Server) *apiDocument {
	d := &apiDocument{
		Result: gjson.Parse(server.Client("").Get("/openapi.json").Body), t: t,
		operations: map[string]gjson.Result{}, served: map[string]bool{}, schemas: map[string]*jsonschema.Resolved{},
	}
	d.named = d.strict(`{"$defs":` + d.Get("components.schemas").Raw + `}`).Defs
	for path, item := range d.Get("paths").Map() {
		for method, operation := range item.Map() {
			d.operations[strings.ToUpper(method)+" "+path] = operation
		}
	}
	return d
}

func (d *apiDocument) follow(node gjson.Result) gjson.Result {
	if target, ok := strings.CutPrefix(node.Map()["$ref"].Str, "#/"); ok {
		return d.Get(strings.ReplaceAll(target, "/", "."))
	}
	return node
}

// response finds what the document says of a request's status. A success must have kept to the document itself.
func (d *apiDocument) response(request string, body any, status int) gjson.Result {
	d.t.Helper()
	path, query, _ := strings.Cut(request, "?")
	for route, operation := range d.operations {
		if !regexp.MustCompile("^" + routeParameter.ReplaceAllString(route, "[^/]+") + "$").MatchString(path) {
			continue
		}
		responses := operation.Get("responses").Map()
		response, listed := responses[strconv.Itoa(status)]
		if !listed {
			response = responses[fmt.Sprintf("%dXX", status/100)]
		}
		if !response.Exists() {
			d.t.Errorf("%s: the document has no status %d", route, status)
		}
		if status < 400 {
			d.served[route] = true
			d.checkRequest(route, query, body)
		}
		return d.follow(response)
	}
	d.t.Fatalf("the document has no %s", request)
	return gjson.Result{}
}

func (d *apiDocument) checkRequest(route, query string, body any) {
	d.t.Helper()
	known := map[string]bool{"": true}
	for _, parameter := range d.operations[route].Get("parameters").Array() {
		known[d.follow(parameter).Get("name").Str] = true
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, _, _ := strings.Cut(pair, "="); !known[name] {
			d.t.Errorf("%s: the document has no parameter %s", route, name)
		}
	}
	if body != nil {
		encoded, err := json.Marshal(body)
		mustSucceed(d.t, err)
		d.validate(route, d.operations[route].Get("requestBody.content.application/json.schema"), string(encoded))
	}
}

// check holds a whole answer against the document.
func (d *apiDocument) check(request string, body any, got app.Response, status int) app.Response {
	d.t.Helper()
	if got.Status != status {
		d.t.Fatalf("%s: status %d, want %d: %s", request, got.Status, status, got.Body)
	}
	response := d.response(request, body, status)
	for name, header := range response.Get("headers").Map() {
		if header.Get("required").Bool() && got.Header.Get(name) == "" {
			d.t.Errorf("%s: the answer has no %s", request, name)
		}
	}
	mediaType, _, _ := strings.Cut(got.Header.Get("Content-Type"), ";")
	content, listed := response.Get("content").Map()[mediaType]
	if !listed && (got.Body != "" || response.Get("content").Exists()) {
		d.t.Errorf("%s: the document has no %s for status %d", request, mediaType, status)
	} else if mediaType == "application/json" {
		d.validate(request, content.Get("schema"), got.Body)
	}
	return got
}

// call sends a request, written as a method and a path, and checks its answer.
func (d *apiDocument) call(client *app.Client, request string, body any, status int) app.Response {
	d.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	return d.check(request, body, client.Do(method, path, body), status)
}

// stream opens an event stream, lets read take from it, and checks each event that it took.
func (d *apiDocument) stream(client *app.Client, request string, body any, read func(*app.Stream)) app.Events {
	d.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	stream := client.Stream(method, path, body)
	defer stream.Close()
	read(stream)
	schema := d.response(request, body, 200).Get("content.text/event-stream.schema")
	for _, event := range stream.Seen {
		if event.Data == "[DONE]" {
			event.Data = strconv.Quote(event.Data)
		}
		d.validate(request, schema, event.Data)
	}
	return stream.Seen
}

func (d *apiDocument) validate(what string, schema gjson.Result, text string) {
	d.t.Helper()
	if !schema.Exists() {
		d.t.Fatalf("%s: the document has no schema for %s", what, text)
	}
	if d.schemas[schema.Raw] == nil {
		root := d.strict(schema.Raw)
		root.Defs = d.named
		resolved, err := root.Resolve(nil)
		mustSucceed(d.t, err)
		d.schemas[schema.Raw] = resolved
	}
	var value any
	mustSucceed(d.t, json.Unmarshal([]byte(text), &value))
	if err := d.schemas[schema.Raw].Validate(value); err != nil {
		d.t.Errorf("%s: %s\ndoes not fit the document: %.600v", what, text, err)
	}
}

func (d *apiDocument) strict(text string) (schema *jsonschema.Schema) {
	mustSucceed(d.t, json.Unmarshal([]byte(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/")), &schema))
	closeObjects(schema)
	return schema
}

// closeObjects makes a field that the document leaves out an error. The document itself lets answers gain fields.
func closeObjects(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if schema.Properties != nil && schema.AdditionalProperties == nil {
		schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	closeObjects(schema.Items)
	for _, named := range []map[string]*jsonschema.Schema{schema.Defs, schema.Properties} {
		for _, inner := range named {
			closeObjects(inner)
		}
	}
	for _, inner := range schema.OneOf {
		closeObjects(inner)
	}
}
