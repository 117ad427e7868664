// Package workspaceview renders what is particular to projects, assistants and prompts.
package workspaceview

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/tools"
	"glassbox/internal/workspace"
	"glassbox/views/kindview"
	"glassbox/views/ui"
)

// The kinds.
var (
	Projects = kindview.Kind{
		Route: "/workspace/projects", Title: "Projects", Noun: "project",
		About: "A project groups conversations, and gives them all the same instructions and tools. " + upToEach,
		Empty: "You have no projects. Make one for work that takes more than one chat.",
	}
	Assistants = kindview.Kind{
		Route: "/workspace/assistants", Title: "Assistants", Noun: "assistant",
		About: "An assistant is a way of answering, with a name. Start a chat with one, or begin any message with its @handle. " + upToEach,
		Empty: "There are no assistants. Make one for instructions that you keep typing.",
	}
	Prompts = kindview.Kind{
		Route: "/workspace/prompts", Title: "Prompts", Noun: "prompt",
		About: "A prompt is text to start a message from. Type / in the message box to insert one. " + upToEach,
		Empty: "You have no prompts. Make one for a message that you often send.",
	}
)

var (
	upToEach = fmt.Sprintf("You can have up to %d.", workspace.MaxEach)
	upToName = fmt.Sprintf("Up to %d characters.", workspace.MaxName)
	upToText = fmt.Sprintf("Up to %s characters.", ui.Number(workspace.MaxText))
)

const (
	supervisedMeans = "Operators can read and take over the chats that are started with a supervised assistant. Each says so before its first message. Only an admin sets this."
	sharedTools     = "A shared assistant's tools work for someone else only where they have the same toolset themselves."
	sharedBases     = "A shared assistant's knowledge bases work for someone else only where those are shared too."
)

// ProjectItem is a project in a list.
func ProjectItem(p workspace.Project, _ string) kindview.Item {
	item := kindview.Item{
		ID: p.ID, Name: p.Name, About: p.Instructions, Page: true,
		Actions: []kindview.Action{{Label: "Pin", Route: Projects.At(p.ID) + "/pin", Post: true}},
	}
	if p.Pinned {
		item.Badges = []kindview.Badge{{Tone: ui.Success, Text: "Pinned"}}
		item.Actions[0].Label, item.Actions[0].Route = "Unpin", Projects.At(p.ID)+"/unpin"
	}
	return item
}

// AssistantItem is an assistant in a user's list.
func AssistantItem(a workspace.Assistant, userID string) kindview.Item {
	item := kindview.Item{
		ID: a.ID, Name: a.Name, Avatar: avatar(a), Code: "@" + a.Handle, About: a.Instructions, Page: true, Group: "Yours",
		Actions: []kindview.Action{{Label: "Start a chat", Route: "/", Query: []string{"assistant", a.ID}}},
	}
	if a.OwnerID != userID {
		item.ReadOnly, item.Group, item.Facts = true, "Shared by others", []string{"Shared by " + a.OwnerName}
	} else if a.Shared {
		item.Badges = append(item.Badges, kindview.Badge{Tone: ui.Info, Text: "Shared"})
	}
	if a.Supervised {
		item.Badges = append(item.Badges, kindview.Badge{Tone: ui.Success, Text: "Supervised"})
	}
	return item
}

// PromptItem is a prompt in a list.
func PromptItem(p workspace.Prompt, _ string) kindview.Item {
	return kindview.Item{ID: p.ID, Name: p.Name, Code: "/" + p.Shortcut, About: p.Text, Facts: []string{variables(p.Text)}}
}

// ProjectDeleted says what deleting a project does.
func ProjectDeleted(workspace.Project) string {
	return "Its conversations are kept, outside any project. Their next replies go without its instructions and tools."
}

// AssistantDeleted says what deleting an assistant does.
func AssistantDeleted(a workspace.Assistant) string {
	said := "Its conversations and its replies are kept. Their next replies go without its instructions, model and tools."
	if a.Shared {
		said += " It is shared, so everyone else loses it too."
	}
	return said
}

// PromptDeleted says what deleting a prompt does.
func PromptDeleted(p workspace.Prompt) string {
	return "/" + p.Shortcut + " will no longer insert it. Messages that were written from it stay as they are."
}

func variables(text string) string {
	if names := workspace.Variables(text); len(names) > 0 {
		return "Variables: " + strings.Join(names, ", ")
	}
	return "No variables"
}

func avatar(a workspace.Assistant) string {
	return cmp.Or(a.Avatar, strings.ToUpper(fmt.Sprintf("%.1s", a.Name)))
}

// toolNames and baseNames word a kit for someone who has the given toolsets. They never name one that is only someone else's.
func toolNames(kit chat.Kit, sets []tools.Toolset) string {
	groups, _ := tools.Split(sets)
	return kitNames(kit, groups, len(kit.Keys())-len(kit.Bases()), "toolset")
}

func baseNames(kit chat.Kit, sets []tools.Toolset) string {
	_, bases := tools.Split(sets)
	return kitNames(kit, bases, len(kit.Bases()), "knowledge base")
}

func kitNames(kit chat.Kit, sets []tools.Toolset, picked int, noun string) string {
	var names []string
	for _, set := range sets {
		if kit.Has(set.Key) {
			names = append(names, set.Name)
		}
	}
	if missing := picked - len(names); missing > 0 {
		names = append(names, ui.Count(missing, noun)+" that you don't have")
	}
	return cmp.Or(strings.Join(names, ", "), "None")
}

// Numbers are sampling settings as a form holds them.
type Numbers struct{ Temperature, TopP, MaxOutputTokens string }

// NumbersOf leaves empty what is not set.
func NumbersOf(s workspace.Sampling) (n Numbers) {
	if s.Temperature != nil {
		n.Temperature = strconv.FormatFloat(*s.Temperature, 'f', -1, 64)
	}
	if s.TopP != nil {
		n.TopP = strconv.FormatFloat(*s.TopP, 'f', -1, 64)
	}
	if s.MaxOutputTokens > 0 {
		n.MaxOutputTokens = strconv.Itoa(s.MaxOutputTokens)
	}
	return n
}

// Choices are the options of a list whose first is none. A chosen value that is no longer offered stays,
// so that saving the form doesn't quietly drop it.
func Choices(none string, offered []ui.Option, chosen string) []ui.Option {
	all := append([]ui.Option{{Label: none}}, offered...)
	if !Offers(offered, chosen) {
		all = append(all, ui.Option{Value: chosen, Label: chosen + " (not available)"})
	}
	return all
}

// Offers reports whether a value is empty or one of the options.
func Offers(options []ui.Option, value string) bool {
	return value == "" || slices.ContainsFunc(options, func(option ui.Option) bool { return option.Value == value })
}
