package transfer

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/citation"
	"glassbox/internal/transfer/formats"
	"glassbox/internal/transfer/report"
)

// markdown gathers Markdown blocks. Its writer keeps the first error for Flush.
type markdown struct {
	out *bufio.Writer
	// paths lead to attachments, by id, where the export has them.
	paths map[string]string
}

// writeMarkdown writes the current branch for a person to read.
func writeMarkdown(w io.Writer, state chat.State, paths map[string]string) error {
	m := markdown{bufio.NewWriter(w), paths}
	branch, _ := chat.BranchOf(state, chat.View{})
	_, _ = m.out.WriteString("# " + plain(cmp.Or(string(state.Conversation.Title), "Untitled conversation")) + "\n")
	if others := len(state.Messages) - len(branch.Messages); others > 0 {
		m.block(fmt.Sprintf("*This is the current branch. Other branches hold %s, which the JSON export includes.*", report.Count(others, "more message")))
	}
	for _, message := range branch.Messages {
		m.message(message, branch.Siblings[message.ID])
	}
	return m.out.Flush()
}

func (m markdown) block(text string) { _, _ = m.out.WriteString("\n" + text + "\n") }

func (m markdown) message(message *chat.Message, siblings []string) {
	switch message.Role {
	case chat.User:
		m.block("## You")
	case chat.Operator:
		m.block("## " + plain(cmp.Or(message.Author, "Someone")) + " (operator)")
	default:
		m.block("## Assistant")
	}
	facts := []string{message.CreatedAt.UTC().Format("2 Jan 2006, 15:04 UTC")}
	if message.Model != "" {
		facts = append(facts, plain(message.Model))
	}
	if len(siblings) > 1 {
		facts = append(facts, fmt.Sprintf("version %d of %d", slices.Index(siblings, message.ID)+1, len(siblings)))
	}
	m.block("*" + strings.Join(facts, " · ") + "*")
	for _, part := range message.Parts {
		m.part(part)
	}
	m.sources(message)
	if ending := ending(message); ending != "" {
		m.block(ending)
	}
}

// sources says what the numbers that a reply cites stand for.
func (m markdown) sources(message *chat.Message) {
	sources := message.Sources()
	if len(sources) == 0 {
		return
	}
	cited := map[int]bool{}
	for found := range citation.In([]byte(message.Text())) {
		for _, number := range found.Numbers {
			cited[number] = true
		}
	}
	var list strings.Builder
	for _, source := range sources {
		if cited[source.Number] {
			fmt.Fprintf(&list, "\n- \\[%d\\] %s", source.Number, plain(source.Place()))
		}
	}
	if list.Len() > 0 {
		m.block("**Sources**\n" + list.String())
	}
}

func (m markdown) part(part chat.Part) {
	text := strings.Trim(part.Text, "\r\n")
	switch {
	case part.Call != nil:
		m.block("**Tool call: " + plain(part.Call.Name) + "**\n\n" + formats.Fenced("", part.Call.Arguments))
	case part.Result != nil:
		m.block("**Tool result (" + plain(string(part.Result.Status)) + ")**\n\n" + formats.Fenced("", part.Text))
	case part.File != nil && m.paths[part.File.ID] != "":
		m.block("Attachment: [" + plain(part.File.Name) + "](<" + m.paths[part.File.ID] + ">)")
	case part.File != nil:
		m.block("Attachment: " + plain(part.File.Name))
	case part.Kind == chat.ReasoningPart:
		m.block("> **Reasoning**\n>\n> " + strings.ReplaceAll(text, "\n", "\n> "))
	case text != "":
		m.block(text + openFence(text))
	}
}

// ending keeps a reply that is not complete from looking so.
func ending(message *chat.Message) string {
	reason := message.Reason
	if message.Error != nil {
		reason = message.Error.Message
	}
	switch message.Outcome {
	case chat.Complete:
		return ""
	case "":
		return "**This reply was still being written.**"
	case chat.Errored:
		return strings.TrimSpace("**This reply failed.** " + plain(reason))
	}
	return strings.TrimSpace("**This reply was " + string(message.Outcome) + ".** " + plain(reason))
}

var fenceLine = regexp.MustCompile("^( {0,3})(`{3,}|~{3,})(.*)")

// openFence is the line that closes a code block that the text leaves open, which would swallow all that follows.
func openFence(text string) string {
	var indent, open string
	for line := range strings.Lines(text) {
		switch match := fenceLine.FindStringSubmatch(line); {
		case match == nil:
		case open == "" && (match[2][0] == '~' || !strings.Contains(match[3], "`")):
			indent, open = match[1], match[2]
		case open != "" && strings.HasPrefix(match[2], open) && strings.TrimSpace(match[3]) == "":
			open = ""
		}
	}
	if open == "" {
		return ""
	}
	return "\n" + indent + open
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>#&~|]")

// plain is text on one line that Markdown shows as it is.
func plain(text string) string {
	return markup.ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}
