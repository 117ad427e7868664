package demo

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"glassbox/internal/scripted"
)

const (
	firstTokenAfter = 400 * time.Millisecond
	wordGap         = 80 * time.Millisecond
	slowWordGap     = 900 * time.Millisecond
	stallFor        = stuckAfter + 12*time.Second
	// troubleAt is how many words a reply gets out before it stalls, hangs or fails.
	troubleAt     = 12
	bytesPerToken = 4
)

// simulator is the simulated provider. The model decides how it behaves, and the last message what it says.
type simulator struct {
	topics []topic
	// overloads counts the requests to the overloaded model.
	overloads atomic.Int64
}

func (s *simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A scripted provider remembers every request, so none is kept for longer than one.
	p := scripted.New(s.reply)
	p.Models = nil
	for _, m := range models() {
		p.Models = append(p.Models, m.id)
	}
	p.ServeHTTP(w, r)
}

func (s *simulator) reply(r scripted.Request) scripted.Reply {
	if r.IsTitle() {
		title := titleFor(s.topics, r.Last())
		return finish(r, title, []scripted.Step{scripted.Text(title)})
	}
	text := answerTo(s.topics, r)
	switch r.Model {
	case healthy:
	case overloaded:
		if s.overloads.Add(1)%3 != 0 {
			return scripted.Fail(http.StatusTooManyRequests, "rate_limit_exceeded", "Simulated overload.").WithHeader("Retry-After", "3")
		}
	case reasoning:
		return finish(r, musing+text, slices.Concat(paced(scripted.Reasoning, musing, wordGap), paced(scripted.Text, text, wordGap)))
	case slow:
		return finish(r, text, paced(scripted.Text, text, slowWordGap))
	case stalling:
		return finish(r, text, troubled(text, scripted.Pause(stallFor)))
	case stuck:
		return finish(r, text, troubled(text, scripted.Wait(nil)))
	case unreliable:
		return finish(r, text, troubled(text, scripted.Error("server_error", "Simulated failure.")))
	default:
		return scripted.Fail(http.StatusNotFound, "model_not_found", "The simulated provider has no such model.")
	}
	return finish(r, text, paced(scripted.Text, text, wordGap))
}

// paced gives two steps for each word: sending it, and a pause.
func paced(send func(string) scripted.Step, text string, gap time.Duration) (steps []scripted.Step) {
	for word := range strings.SplitAfterSeq(text, " ") {
		steps = append(steps, send(word), scripted.Pause(gap))
	}
	return steps
}

func troubled(text string, trouble scripted.Step) []scripted.Step {
	steps := paced(scripted.Text, text, wordGap)
	return slices.Insert(steps, min(2*troubleAt, len(steps)/2), trouble)
}

// finish streams the steps, and bills the request and its output by their length.
func finish(r scripted.Request, output string, steps []scripted.Step) scripted.Reply {
	input := 0
	for _, message := range r.Messages {
		input += len(message.Text)
	}
	usage := scripted.Usage(1+input/bytesPerToken, 1+len(output)/bytesPerToken)
	return scripted.Stream(slices.Concat([]scripted.Step{scripted.Pause(firstTokenAfter)}, steps, []scripted.Step{scripted.Finish("stop"), usage})...)
}
