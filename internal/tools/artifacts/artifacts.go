// Package artifacts is the built-in tool with which a model writes artifacts.
package artifacts

import (
	"context"
	"encoding/json"
	"fmt"

	"glassbox/internal/artifact"
	"glassbox/internal/problem"
	"glassbox/internal/tools"
)

const description = "Write a document that the user opens beside the chat, and can edit, copy and download. " +
	"To change one, call again with the same id and the whole new content: that makes a new version. " +
	"HTML and SVG run in a sandbox with no network and no storage, so put every script and style inline, and images in data: URLs."

const schema = `{"type":"object","required":["id","title","type","content"],"properties":{` +
	`"id":{"type":"string","description":"Names the artifact across its versions, like launch-plan. Up to 64 letters, digits and hyphens."},` +
	`"title":{"type":"string","description":"A short title for people."},` +
	`"type":{"type":"string","enum":["markdown","html","svg","mermaid","spreadsheet"]},` +
	`"content":{"type":"string","description":"The whole source, with no code fence around it. A spreadsheet is CSV with headings in its first row, and holds values, not formulas."}}}`

// Builtin is the toolset.
func Builtin() tools.Builtin {
	return tools.Builtin{
		Toolset: tools.Toolset{Key: "artifacts", Name: "Artifacts", About: "Documents, pages, diagrams and spreadsheets"},
		Tools: []tools.Tool{{
			Key: "artifacts/" + artifact.ToolName, Name: artifact.ToolName, Description: description,
			Schema: json.RawMessage(schema), Harmless: true, Run: write,
		}},
	}
}

// write only checks: the call itself, in the log, is the artifact.
func write(_ context.Context, arguments json.RawMessage, _ func(string)) tools.Result {
	document, err := artifact.Parse(string(arguments))
	if err != nil {
		return tools.Result{Text: problem.From(err).Message + " Nothing was saved: call the tool again with that mended.", Failed: true}
	}
	return tools.Result{Text: fmt.Sprintf("Saved %s. The user can open it beside the chat, so do not repeat its content.", document.ID)}
}
