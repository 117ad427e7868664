package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"glassbox/internal/chat"
)

var now = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

// sample is the one conversation of a file in testdata.
func sample(t testing.TB, name string) string {
	data, err := os.ReadFile("../testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Trim(string(data), "[]\n")
}

func read(t *testing.T, raw string) *Conversation {
	t.Helper()
	c, err := Recognise(raw).Read(now)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// outline has a line for each message, indented by its depth, with a star on the leaf.
func outline(c *Conversation) string {
	var lines []string
	for i, m := range c.Messages {
		line := strings.Repeat(" ", m.Depth) + strings.TrimSpace(fmt.Sprint(m.ID, " ", m.Role, " ", m.Outcome, " ", m.Model))
		for _, part := range m.Parts {
			switch {
			case part.Call != nil:
				line += fmt.Sprintf(" %s:%s(%s)", part.Call.ID, part.Call.Name, part.Call.Arguments)
			case part.Result != nil:
				line += fmt.Sprintf(" %s=%s:%s", part.Result.CallID, part.Result.Status, part.Text)
			case part.File != nil:
				line += " file:" + part.File.Name
			default:
				line += fmt.Sprintf(" %s:%q", part.Kind, part.Text)
			}
		}
		if i == c.Leaf {
			line += " *"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestEachSourceKeepsItsTree(t *testing.T) {
	for name, want := range map[string]string{
		"chatgpt": `ChatGPT|Tide tables|2023-11-14T22:13:20.5Z|2023-11-14T22:13:22Z|archived|hidden instruction,image,unknown block
u1 user complete text:"[Not imported: image]\n\nWhen is high tide?"
 a1-think assistant complete gpt-test reasoning:"**Planning**\n\nLook it up." text:"One moment." call_3:python(tide()) call_3=ok:06:10 text:"\n\nAt 06:10 in Brest. ([Tides](https://example.com/tides))" *
 a1-other assistant incomplete reasoning:"**Planning**\n\nLook it up." text:"One moment." call_3:python(tide()) call_3=ok:06:10 text:"\n\n[Not imported: unknown block “hologram”]"
 a2 assistant interrupted text:"At about"`,
		"claude": `Claude|Sum these up|2025-03-01T10:00:00.123456Z|2025-03-01T10:05:00Z||image
u1 user complete text:"Sum these up" file:notes.pdf.txt text:"\n\n[Not imported: image “knot.png”]"
 a1 assistant complete text:"Buy rope."
 a2 assistant complete reasoning:"They want a list." text:"Checking." call_2:search({"q":"rope"}) call_2=error:Offline text:"\n\nRope." *`,
		"openwebui": `Open WebUI|Weather|2025-02-19T21:20:00Z|2025-02-19T21:20:02Z|pinned|file
u1 user complete text:"Rain?\n\n[Not imported: file “map.pdf”]"
 a1 assistant complete llama reasoning:"Ask & see.\nThen say." call_1:sky({"at":1}) call_1=ok:wet text:"Yes." *
 a2 assistant complete reasoning:"Hm." call_1:sky({}) call_1=ok:dry text:"No."
 a3 assistant interrupted text:"Per"
 a4 assistant error`,
		"librechat": `LibreChat|Knots|2024-05-01T08:00:00Z|2024-05-01T08:00:00Z||
u1 user complete text:"Best knot?"
 a1 assistant complete claude-test reasoning:"Easy." call_1:lookup({}) call_1=ok:bowline text:"A bowline."
 a2 assistant interrupted Helper text:"A reef"
  u2 user complete text:"Go on" *`,
		"glassbox": `Glassbox|Ours|2026-01-02T03:04:05Z|2026-01-02T03:05:00Z||unknown block
u user complete file:a.txt text:"NUL �, not \\u0000"
 a assistant interrupted m text:"[Not imported: unknown block “tool_call”]" text:"So far" *`,
	} {
		c := read(t, sample(t, name))
		omitted := c.Omitted
		for _, m := range c.Messages {
			omitted = append(omitted, m.Omitted...)
		}
		flags := map[bool]string{true: "pinned"}[c.Pinned] + map[bool]string{true: "archived"}[c.Archived]
		head := []string{string(c.Source), c.Title, c.CreatedAt.Format(time.RFC3339Nano), c.ActiveAt.Format(time.RFC3339Nano), flags, strings.Join(omitted, ",")}
		if got := strings.Join(head, "|") + "\n" + outline(c); got != want {
			t.Errorf("%s gave\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestBrokenLinksAreMended(t *testing.T) {
	var messages []string
	for _, link := range []string{"tail:c", "b:d", "c:b", "d:c", "orphan:gone", "self:self", "c:b"} {
		id, parent, _ := strings.Cut(link, ":")
		messages = append(messages, fmt.Sprintf(`{"messageId":%q,"parentMessageId":%q,"isCreatedByUser":true,"text":"x"}`, id, parent))
	}
	c := read(t, `{"conversationId":"c","messages":[`+strings.Join(messages, ",")+`]}`)
	if got := strings.ReplaceAll(outline(c), ` user complete text:"x"`, ""); got != "b\n c\n  tail\n  d\norphan\nself *" {
		t.Errorf("got\n%s", got)
	}
}

func TestOlderFormsAreLinear(t *testing.T) {
	for _, raw := range []string{
		`{"chat_messages":[{"sender":"human","text":"q"},{"sender":"assistant","text":""},{"sender":"assistant","text":"a"}]}`,
		`{"id":"","models":[],"messages":[{"role":"system","content":"s"},{"role":"user","content":"q"},{"role":"assistant","content":"a"}]}`,
		`{"conversationId":"","messages":[{"isCreatedByUser":true,"text":"q"},{"text":"a"}]}`,
	} {
		if c := read(t, raw); len(c.Messages) != 2 || c.Messages[1].Parent != 0 || c.Messages[1].Text() != "a" || c.ID == "" || !c.CreatedAt.Equal(now) {
			t.Errorf("%s gave %q:\n%s", raw, c.ID, outline(c))
		}
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	ours := sample(t, "glassbox")
	for raw, want := range map[string]error{
		`{"title":"t","create_time":1}`:                                    errEmpty,
		`{"mapping":"none"}`:                                               errShape,
		`{"mapping":{"a":nul}}`:                                            errSyntax,
		`{"chat_messages":[{"sender":"human","text":" "}]}`:                errEmpty,
		`{"chat_messages":[7,{"sender":"?"}]}`:                             errEmpty,
		`{"messagesTree":[7]}`:                                             errShape,
		`{"id":"a user","email":"a@example.com"}`:                          errUnknown,
		strings.Replace(ours, `"version":1`, `"version":2`, 1):             errNewer,
		strings.Replace(ours, `"0.01"`, `"1e999999999"`, 1):                errShape,
		`{"chat_messages":[` + strings.Repeat(`{},`, MaxMessages) + `{}]}`: errTooMany,
	} {
		if _, err := Recognise(raw).Read(now); !errors.Is(err, want) {
			t.Errorf("%.60s: got %v, want %v", raw, err, want)
		}
	}
}

func TestATreeThatNestsTenThousandDeep(t *testing.T) {
	const depth = 10_000
	c := read(t, `{"messagesTree":[`+strings.Repeat(`{"text":"x","children":[`, depth)+strings.Repeat(`]}`, depth)+`]}`)
	if c.Messages[c.Leaf].Depth != depth-1 {
		t.Errorf("the leaf is at depth %d", c.Messages[c.Leaf].Depth)
	}
}

func TestAReplyThatForksAtEveryStepDoesNotMultiply(t *testing.T) {
	var nodes []string
	step := `"%s%d":{"parent":"a%d","message":{"author":{"role":"assistant"},"content":{"parts":["` + strings.Repeat("x", 1000) + `"]}}}`
	for i := range 1000 {
		nodes = append(nodes, fmt.Sprintf(step, "a", i, i-1), fmt.Sprintf(step, "b", i, i-1))
	}
	size := 0
	for _, m := range read(t, `{"mapping":{`+strings.Join(nodes, ",")+`}}`).Messages {
		size += len(m.Text())
	}
	if size < 2_000_000 || size > 2*repeatBudget {
		t.Errorf("2 MB of steps became %d bytes", size)
	}
}

// FuzzRead checks that whatever is read is a tree that can be stored and shown, and that the rest is refused clearly.
func FuzzRead(f *testing.F) {
	for _, name := range []string{"chatgpt", "claude", "openwebui", "librechat", "glassbox"} {
		raw := sample(f, name)
		f.Add(raw)
		// Each field in turn gets a value of a wrong type.
		at := 0
		for i, piece := range strings.SplitAfter(raw, `":`) {
			at += len(piece)
			f.Add(raw[:at] + []string{`null`, `[1,{}]`, `"\u0000"`, `-1e99`, `{"text":[]}`}[i%5] + `,"was":` + raw[at:])
		}
	}
	f.Fuzz(func(t *testing.T, raw string) {
		c, err := Recognise(raw).Read(now)
		if err != nil {
			if !slices.ContainsFunc([]error{errSyntax, errShape, errEmpty, errTooMany, errUnknown, errNewer}, func(known error) bool { return errors.Is(err, known) }) {
				t.Fatalf("the refusal is not in words for people: %v", err)
			}
			return
		}
		if again := read(t, raw); again.ID != c.ID || outline(again) != outline(c) {
			t.Fatalf("a second reading differs, so a second import would double it:\n%s\n%s", outline(c), outline(again))
		}
		ids := map[string]bool{}
		for i, m := range c.Messages {
			if m.Parent >= i || m.Parent == c.Leaf || ids[m.ID] || m.Parent >= 0 && m.Depth != c.Messages[m.Parent].Depth+1 {
				t.Fatalf("message %d is out of place:\n%s", i, outline(c))
			}
			ids[m.ID] = true
			if m.Open() || m.CreatedAt.Year() < 1970 || m.CreatedAt.Year() > now.Year() || m.Compared && m.Parent < 0 || m.Summary != nil && m.Summary.Covers > m.Depth {
				t.Fatalf("message %d is unsound: %+v", i, m)
			}
			// An attachment's part is made afresh when it is stored.
			stored, err := json.Marshal([]any{m.Details, slices.DeleteFunc(slices.Clone(m.Parts), func(p chat.Part) bool { return p.File != nil })})
			if err != nil || withoutNUL.Replace(string(stored)) != string(stored) {
				t.Fatalf("Postgres would refuse %s: %v", stored, err)
			}
			if slices.ContainsFunc(m.Parts, func(p chat.Part) bool {
				return (p.Kind == chat.ToolCallPart) != (p.Call != nil) || (p.Kind == chat.ToolResultPart) != (p.Result != nil) || !utf8.ValidString(p.Text)
			}) {
				t.Fatalf("a part is unsound: %s", stored)
			}
		}
		if c.ID == "" || c.Leaf < 0 || c.Leaf >= len(c.Messages) || c.Title != chat.Clean(c.Title) {
			t.Fatalf("the conversation is unsound: %+v", c)
		}
	})
}
