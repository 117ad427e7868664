package artifact

import (
	"fmt"
	"slices"

	"glassbox/internal/chat"
)

// Version is one state of an artifact.
type Version struct {
	Document
	// Origin names the call or the fence that made it, in the message MessageID.
	Origin, MessageID string
	// By is the role of that message.
	By chat.Role
}

// Artifact is the versions that share an id, oldest first. It is never empty.
type Artifact []Version

// Latest is the last version.
func (a Artifact) Latest() Version { return a[len(a)-1] }

// Number counts from 1 to the version with an origin. It is 0 if none has it.
func (a Artifact) Number(origin string) int {
	return slices.IndexFunc(a, func(v Version) bool { return v.Origin == origin }) + 1
}

// Derive lists the artifacts of a branch, in the order of their first versions.
func Derive(branch []*chat.Message) (artifacts []Artifact) {
	places := map[string]int{}
	for _, message := range branch {
		for _, version := range In(message) {
			at, known := places[version.ID]
			if !known {
				at, artifacts = len(artifacts), append(artifacts, nil)
				places[version.ID] = at
			}
			artifacts[at] = append(artifacts[at], version)
		}
	}
	return artifacts
}

// In lists the versions that one message made.
func In(message *chat.Message) []Version {
	versions := Diagrams(message)
	for i := range message.Parts {
		if version, ok := OfCall(message, i); ok {
			versions = append(versions, version)
		}
	}
	return versions
}

// OfCall is the version that a message's part made, if it made one: a model's call must have
// succeeded, while a person's own change has no result.
func OfCall(message *chat.Message, index int) (Version, bool) {
	call := message.Parts[index].Call
	if call == nil || call.Name != ToolName {
		return Version{}, false
	}
	if result, answered := message.ResultOf(call.ID); message.Role != chat.User && (!answered || result.Result.Status != chat.ToolOK) {
		return Version{}, false
	}
	document, err := Parse(call.Arguments)
	return Version{Document: document, Origin: fmt.Sprintf("%s.%d", message.ID, index), MessageID: message.ID, By: message.Role}, err == nil
}

// Diagrams are the closed Mermaid fences of a reply. Each is named by its place on the branch,
// so the reply's siblings hold their own diagrams of the same name.
func Diagrams(message *chat.Message) (versions []Version) {
	if message.Role == chat.User {
		return nil // A person's text is not Markdown.
	}
	for _, part := range message.Parts {
		if part.Kind != chat.TextPart {
			continue
		}
		for _, source := range mermaidFences(part.Text) {
			n := len(versions) + 1
			document := Document{
				ID: fmt.Sprintf("diagram-%d-%d", message.Depth+1, n), Title: fmt.Sprintf("Diagram %d of message %d", n, message.Depth+1),
				Kind: Mermaid, Content: source,
			}
			if document.Check() == nil {
				versions = append(versions, Version{Document: document, Origin: fmt.Sprintf("%s.d%d", message.ID, n), MessageID: message.ID, By: message.Role})
			}
		}
	}
	return versions
}
