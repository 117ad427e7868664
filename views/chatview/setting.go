package chatview

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"glassbox/internal/chat"
	"glassbox/internal/paths"
	toolsets "glassbox/internal/tools"
	"glassbox/internal/workspace"
	"glassbox/views/ui"
)

// The ids of the fragments that show a Setting.
const (
	settingID    = "setting"
	disclosureID = "disclosure"
	toolboxID    = "toolbox"
)

// A toolset's picker posts its key after one of these, or nothing.
const (
	PickOnce = "once:"
	PickKept = "keep:"
)

// Setting is the project, assistant and tools of a conversation, or of one that is about to start.
type Setting struct {
	Paths paths.Paths
	// ConversationID is empty for a new chat.
	ConversationID string
	Shelf          workspace.Shelf
	Project        workspace.Project
	Assistant      workspace.Assistant
	Toolsets       []toolsets.Toolset
	// Kept are picked for the conversation, and Once for the next message.
	Kept, Once chat.Kit
}

// Fragments hands over its live components, with the ids of the elements that they replace.
func (s Setting) Fragments(replace func(string, templ.Component)) {
	replace(settingID, settingBar(s))
	replace(disclosureID, disclosure(s))
	replace(toolboxID, toolbox(s))
}

func (s Setting) bound() bool { return s.Project.ID != "" || s.Assistant.ID != "" }

// disclosed says that a chat is about to start supervised, whatever its owner would choose.
func (s Setting) disclosed() bool { return s.ConversationID == "" && s.Assistant.Supervised }

func (s Setting) changeURL() string {
	if s.ConversationID != "" {
		return s.Paths.To("/c/" + s.ConversationID + "/manage")
	}
	return s.Paths.To("/start", "project", s.Project.ID, "assistant", s.Assistant.ID)
}

func (s Setting) promptsURL() string {
	if s.ConversationID != "" {
		return s.Paths.To("/prompts", "c", s.ConversationID)
	}
	return s.Paths.To("/prompts", "project", s.Project.ID, "assistant", s.Assistant.ID)
}

// state changes when the toolbox has news. Until then a page keeps its own, with the picks in it.
func (s Setting) state() string { return s.Project.ID + "/" + s.Assistant.ID + "/" + string(s.Kept) }

// bringers names whatever turns a toolset on for every message.
func (s Setting) bringers(key string) string {
	var names []string
	if s.Project.Tools.Has(key) {
		names = append(names, "the project "+s.Project.Name)
	}
	if s.Assistant.Tools.Has(key) {
		names = append(names, "the assistant "+s.Assistant.Name)
	}
	return strings.Join(names, " and ")
}

// offered keeps a knowledge base that the conversation has lost, without its name, so that it never goes unnoticed.
func (s Setting) offered() []toolsets.Toolset {
	sets := slices.Clip(s.Toolsets)
	for _, id := range s.Kept.Bases() {
		if key := chat.BaseKey(id); !slices.ContainsFunc(s.Toolsets, func(set toolsets.Toolset) bool { return set.Key == key }) {
			sets = append(sets, toolsets.Toolset{Key: key, Name: "Unavailable knowledge base", About: "It was deleted, or is no longer shared.", Knowledge: true})
		}
	}
	return sets
}

func (s Setting) toolsOn() (count int) {
	on := chat.KitOf(s.Kept, s.Once, s.Project.Tools, s.Assistant.Tools)
	for _, set := range s.offered() {
		if on.Has(set.Key) {
			count++
		}
	}
	return count
}

func projectOptions(shelf workspace.Shelf) []ui.Option {
	options := []ui.Option{{Label: "None"}}
	for _, project := range shelf.Projects {
		options = append(options, ui.Option{Value: project.ID, Label: project.Name})
	}
	return options
}

func assistantOptions(shelf workspace.Shelf) []ui.Option {
	options := []ui.Option{{Label: "None"}}
	for _, assistant := range shelf.Assistants {
		label := assistant.Name
		if assistant.Supervised {
			label += " (supervised)"
		}
		options = append(options, ui.Option{Value: assistant.ID, Label: label})
	}
	return options
}

func pinnedProjects(shelf workspace.Shelf) (pinned []workspace.Project) {
	for _, project := range shelf.Projects {
		if project.Pinned {
			pinned = append(pinned, project)
		}
	}
	return pinned
}
