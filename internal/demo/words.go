package demo

import (
	_ "embed"
	"fmt"
	"strings"

	"glassbox/internal/scripted"
)

// topicsFile starts each topic with "=== TITLE", and each of its questions with "??? QUESTION" above the answer.
//
//go:embed topics.txt
var topicsFile string

const (
	musing = "This reasoning is simulated. First, what exactly is being asked, and what does the person already know? " +
		"The shortest correct answer should come first. An example will help more than a definition would. " +
		"Then I should check it for the usual mistake, and mention that only if it is likely here."
	// recap is what a simulated user asks once the operator has handed back.
	recap = "Back to the AI, then. What did the operator tell me?"
	// operatorMark ends the line that the engine puts before an operator's words in a model's context.
	operatorMark = "operator answered in your place:]\n"
)

// topic is one prepared conversation.
type topic struct {
	title     string
	exchanges []exchange
}

type exchange struct{ question, answer string }

func readTopics() (topics []topic) {
	for _, section := range strings.Split("\n"+topicsFile, "\n=== ")[1:] {
		blocks := strings.Split(section, "\n??? ")
		t := topic{title: strings.TrimSpace(blocks[0])}
		for _, block := range blocks[1:] {
			question, answer, _ := strings.Cut(block, "\n")
			t.exchanges = append(t.exchanges, exchange{question, strings.TrimSpace(answer)})
		}
		topics = append(topics, t)
	}
	return topics
}

// thanks is what a simulated user says to an operator's answer, the nth time.
func thanks(operator string, n int) string {
	lines := []string{
		"Thank you, " + operator + ". It is good to reach a person.",
		"Understood. I will try that.",
		"That is all I needed. You can hand me back to the AI.",
	}
	return lines[n%len(lines)]
}

// titleFor names a prepared conversation by its topic, and the reader's own by its first words.
func titleFor(topics []topic, excerpt string) string {
	excerpt = strings.TrimPrefix(excerpt, "User: ")
	for _, t := range topics {
		if strings.HasPrefix(excerpt, t.exchanges[0].question) {
			return t.title
		}
	}
	line, _, _ := strings.Cut(strings.TrimSpace(excerpt), "\n")
	words := strings.Fields(line)
	return strings.Join(words[:min(6, len(words))], " ")
}

// answerTo goes by the end of the last message, to which the engine joins any that went unanswered.
func answerTo(topics []topic, r scripted.Request) string {
	if strings.HasSuffix(r.Last(), recap) {
		return quoteOperator(r.Messages)
	}
	for _, t := range topics {
		for _, e := range t.exchanges {
			if strings.HasSuffix(r.Last(), e.question) {
				return e.answer
			}
		}
	}
	return tour()
}

// quoteOperator shows that the operator's words reached the model.
func quoteOperator(context []scripted.Message) string {
	answer := "I find no answer from an operator in my context, so let us go on from where we were."
	for _, message := range context {
		if at := strings.LastIndex(message.Text, operatorMark); at >= 0 && message.Role == "assistant" {
			words := strings.Join(strings.Fields(message.Text[at+len(operatorMark):]), " ")
			answer = fmt.Sprintf("The operator's words are in my context. The last were:\n\n> %.300s\n\nI will go on from there.", words)
		}
	}
	return answer
}

// tour answers whatever the reader writes.
func tour() string {
	var text strings.Builder
	text.WriteString("This reply is **simulated**: no model read your message. It did pass through the real engine, " +
		"so you can stop it, reload the page while it streams, or open its receipt.\n\n" +
		"Pick another model to see how Glassbox shows trouble:\n\n| Model | What it does |\n|---|---|\n")
	for _, m := range models() {
		fmt.Fprintf(&text, "| `%s` | %s |\n", m.id, m.does)
	}
	return text.String() + "\nTo chat with a real model, run:\n\n```sh\nglassbox serve\n```"
}
