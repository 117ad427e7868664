package chaos

import (
	"fmt"
	"slices"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
)

// Rule is a promise that a run must keep.
type Rule string

// The rules.
const (
	WholeLog      Rule = "the log has no holes, and the tables agree with it"
	EndedOnce     Rule = "each reply ended exactly once"
	ProvidersText Rule = "a reply holds what the provider sent, and a complete one all of it"
	Ledgered      Rule = "each provider request has a ledger row, and none stays open"
	InOrder       Rule = "no viewer got a frame twice, out of order or not at all"
	Stored        Rule = "all that was seen is stored"
	PagesTrue     Rule = "a page shows the log as of its cursor"
	CaughtUp      Rule = "each viewer ends equal to the log"
	SentOnce      Rule = "a repeated request is stored once, and its stream ends once"
	Excused       Rule = "a fault causes no refusal but 503, and no failure but the provider's"
)

// Violation is one breach of a rule.
type Violation struct {
	Rule   Rule
	Detail string
}

// checker holds each log beside its own reading of it, which shares no code with the product's.
type checker struct {
	Record
	logs map[string]*Log
	// messages are those of all logs, by id.
	messages   map[string]*Message
	violations []Violation
}

// Check finds every violation in a record.
func Check(record Record) []Violation {
	c := &checker{Record: record, logs: map[string]*Log{}, messages: map[string]*Message{}}
	for _, log := range c.Logs {
		c.logs[log.ID] = log
		c.checkLog(log)
	}
	c.checkTexts()
	c.checkLedger()
	for _, feed := range c.Feeds {
		c.checkFeed(feed)
	}
	for _, page := range c.Pages {
		c.checkPage(page)
	}
	c.checkSends()
	for _, surprise := range c.Surprises {
		c.fail(Excused, "%s", surprise)
	}
	return c.violations
}

func (c *checker) fail(rule Rule, format string, args ...any) {
	c.violations = append(c.violations, Violation{Rule: rule, Detail: fmt.Sprintf(format, args...)})
}

// reading is a log folded up to some frame.
type reading struct {
	messages map[string]*Message
	// leaf is the newest message, since nobody here switches branches.
	leaf string
}

func (r *reading) add(frame chat.Frame) {
	if m := frame.Message; m != nil {
		r.messages[m.ID] = &Message{ID: m.ID, Parent: string(m.ParentID), Role: m.Role, Text: m.Text(), Reasoning: m.Reasoning(), Outcome: m.Outcome}
		r.leaf = m.ID
	} else if m := r.messages[frame.MessageID]; m != nil {
		m.Text += frame.TextDelta
		m.Reasoning += frame.ReasoningDelta
		if frame.Outcome != "" {
			m.Outcome = frame.Outcome
		}
	}
}

func (c *checker) checkLog(log *Log) {
	read := reading{messages: map[string]*Message{}}
	var last int64
	status := chat.Waiting
	for _, frame := range log.Frames {
		if frame.Seq != last+1 {
			c.fail(WholeLog, "%s: frame %d follows %d", log.ID, frame.Seq, last)
		}
		last = frame.Seq
		switch m := read.messages[frame.MessageID]; {
		case frame.Message != nil && read.messages[frame.Message.ID] != nil:
			c.fail(WholeLog, "%s: frame %d adds %s again", log.ID, frame.Seq, frame.Message.ID)
		case frame.Type == chat.StatusFrame:
			status = frame.Status.Value
		case frame.Type != chat.MessageUpdate:
		case m == nil:
			c.fail(WholeLog, "%s: frame %d is for the unknown message %s", log.ID, frame.Seq, frame.MessageID)
		case m.Outcome != "":
			c.fail(EndedOnce, "%s: frame %d is for %s, which had ended as %s", log.ID, frame.Seq, m.ID, m.Outcome)
		case frame.Ending != nil && frame.Ending.Error != nil && ownFailure(frame.Ending.Error.Code):
			c.fail(Excused, "%s: %s failed with %+v", log.ID, m.ID, *frame.Ending.Error)
		}
		read.add(frame)
	}
	if last != log.Head || len(log.Rows) != len(read.messages) || status != log.Status {
		c.fail(WholeLog, "%s: the frames end at %d with %d messages and %s; the tables say %d, %d and %s",
			log.ID, last, len(read.messages), status, log.Head, len(log.Rows), log.Status)
	}
	for _, row := range log.Rows {
		switch m := read.messages[row.ID]; {
		case m != nil && m.Outcome == "":
			c.fail(EndedOnce, "%s: %s never ended", log.ID, m.ID)
		case m == nil || *m != row:
			c.fail(WholeLog, "%s: a row holds %.300v, and the frames %.300v", log.ID, row, m)
		}
	}
	if log.Status != chat.Waiting || slices.ContainsFunc(log.Turns, func(t Turn) bool { return !t.Ended }) {
		c.fail(EndedOnce, "%s is %s, with the turns %v", log.ID, log.Status, log.Turns)
	}
	for id, m := range read.messages {
		c.messages[id] = m
	}
}

func ownFailure(code string) bool {
	return code == string(problem.Internal) || code == string(problem.Unavailable)
}

// promptOf is the prompt that a reply answers.
func (c *checker) promptOf(replyID string) string {
	if reply := c.messages[replyID]; reply != nil && c.messages[reply.Parent] != nil {
		return promptPattern.FindString(c.messages[reply.Parent].Text)
	}
	return ""
}

func (c *checker) checkTexts() {
	answers := map[string][]Request{}
	for _, request := range c.Requests {
		if !request.Title {
			answers[request.Prompt] = append(answers[request.Prompt], request)
		}
	}
	for _, log := range c.Logs {
		for _, row := range log.Rows {
			m := c.messages[row.ID]
			if m == nil || m.Role != chat.Assistant || m.Reasoning+m.Text == "" && m.Outcome != chat.Complete {
				continue
			}
			prompt := c.promptOf(m.ID)
			i := slices.IndexFunc(answers[prompt], func(r Request) bool {
				if m.Outcome == chat.Complete {
					return r.Whole && r.Text == m.Text && r.Reasoning == m.Reasoning
				}
				return strings.HasPrefix(r.Text, m.Text) && strings.HasPrefix(r.Reasoning+r.Text, m.Reasoning+m.Text)
			})
			if i < 0 {
				c.fail(ProvidersText, "%s: the %s reply %s holds %.400q", log.ID, m.Outcome, m.ID, m.Reasoning+m.Text)
				continue
			}
			// One answer cannot be two replies.
			answers[prompt] = slices.Delete(answers[prompt], i, i+1)
		}
	}
}

// checkLedger counts by prompt, which is all that a provider knows. A row may lack a request, since it is opened first.
func (c *checker) checkLedger() {
	type subject struct {
		title bool
		// of is the prompt of a reply, or the conversation of a title.
		of string
	}
	conversationOf, rows, served := map[string]string{}, map[subject]int{}, map[string]int{}
	for _, log := range c.Logs {
		for _, row := range log.Rows {
			conversationOf[promptPattern.FindString(row.Text)] = log.ID
		}
	}
	for _, row := range c.Ledger {
		if row.Purpose == ledger.PurposeTitle {
			rows[subject{true, row.Conversation}]++
		} else {
			rows[subject{false, c.promptOf(row.Message)}]++
		}
		switch row.Status {
		case "open":
			c.fail(Ledgered, "row %s is still open", row.ID)
		case "ok":
			served[row.Message]++
		}
	}
	for _, request := range c.Requests {
		about := subject{request.Title, request.Prompt}
		if request.Title {
			about.of = conversationOf[request.Prompt]
		}
		if rows[about]--; rows[about] < 0 {
			c.fail(Ledgered, "a request about %s has no row (for a title: %t)", request.Prompt, request.Title)
		}
	}
	for id, m := range c.messages {
		if m.Role == chat.Assistant && m.Outcome == chat.Complete && served[id] != 1 {
			c.fail(Ledgered, "the complete reply %s has %d rows that say ok", id, served[id])
		}
	}
}
