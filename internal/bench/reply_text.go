package main

import (
	"strconv"
	"strings"
	"time"

	"glassbox/internal/scripted"
)

const (
	replyTokenBytes = 4
	// lastWords end every reply, so that the page can be seen to hold all of it.
	lastWords = "That is the whole answer."

	proseBlock = "Step # keeps the **whole reply** in order, so that `seq` never goes back and each reader sees the same text. " +
		"A frame is stored before anyone is shown it, which costs a little time and means that a crash loses nothing. " +
		"When a connection drops, the page asks for what came after the last frame that it has, and *only* for that.\n\n"
	listBlock = "- Read the file a line at a time, and **check the error** of each call.\n- Keep only the fields that step # needs.\n" +
		"  1. Trim the spaces.\n  2. Parse the number with `strconv.Atoi`.\n- See [the manual](https://example.com/manual) for the rest.\n\n"
	codeLines = "// step# adds up the lines that hold a number.\nfunc step#(lines []string) (total int, err error) {\n\tfor i, line := range lines {\n" +
		"\t\tn, err := strconv.Atoi(line)\n\t\tif err != nil {\n\t\t\treturn 0, fmt.Errorf(\"line %d: %w\", i+1, err)\n\t\t}\n\t\ttotal += n\n\t}\n\treturn total, nil\n}\n\n"
	tableBlock = "| Call | Reads | Cost |\n|---|---|--:|\n| `os.ReadFile` | all at once | 12.5 |\n| `bufio.Scanner` | a line at a time | 3.# |\n| `io.Copy` | in **blocks** | 1.0 |\n\n"
)

// replyShape is Markdown of any length: a unit, numbered at each #, repeats between a head and a foot.
type replyShape struct{ name, head, unit, foot string }

var (
	mixedShape = replyShape{name: "Mixed", unit: "Part #\n---\n\n" + proseBlock + proseBlock + listBlock + "```go\n" + codeLines + "```\n\n" + tableBlock}
	proseShape = replyShape{name: "Prose", unit: proseBlock}
	codeShape  = replyShape{name: "One code block", head: "```go\n", unit: codeLines, foot: "\n```"}
)

// text is exactly so many tokens long. Plain words fill it up, since half a unit could leave a fence open.
func (s replyShape) text(tokens int) string {
	end := s.foot + "\n\n" + lastWords
	size := tokens*replyTokenBytes - len(end)
	text := []byte(s.head)
	for i := 1; ; i++ {
		unit := strings.ReplaceAll(s.unit, "#", strconv.Itoa(i))
		if room := size - len(text); len(unit) > room {
			return string(text) + strings.Repeat("and so on ", room)[:room] + end
		}
		text = append(text, unit...)
	}
}

// pacedReply sends text a token at a time, starting now.
func pacedReply(text string, perSecond int, sent func()) scripted.Reply {
	var steps []scripted.Step
	start := time.Now()
	for i := 0; i < len(text); i += replyTokenBytes {
		due := start.Add(time.Duration(i/replyTokenBytes+1) * time.Second / time.Duration(perSecond))
		steps = append(steps, scripted.PauseUntil(due), scripted.Text(text[i:i+replyTokenBytes]))
	}
	return scripted.Stream(append(steps, scripted.Call(sent))...)
}
