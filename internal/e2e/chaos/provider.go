package chaos

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"glassbox/internal/e2e/app"
	"glassbox/internal/scripted"
)

const (
	tokenPause = 50 * time.Millisecond
	// floodWord in a prompt asks for more frames than a socket and a feed's queue hold together.
	floodWord   = "flood"
	floodTokens = 2500
	floodBurst  = 100
)

var (
	// Every prompt and every token is unique, so any text says where it came from.
	promptPattern = regexp.MustCompile(`prompt\d+`)
	tokenPattern  = regexp.MustCompile(`r\d+w\d+`)
)

// failure is what the provider does to one request.
type failure struct {
	// instead is the whole answer, if it has a status.
	instead scripted.Reply
	// midway comes between two tokens. With fatal, the reply ends there.
	midway scripted.Step
	fatal  bool
}

// provider answers both processes, and keeps what it was asked and what it said.
type provider struct {
	// failures hands one to the next request for a reply.
	failures chan failure

	mu       sync.Mutex
	random   *rand.Rand
	requests []Request
}

func newProvider(seed uint64) *provider {
	return &provider{failures: make(chan failure), random: rand.New(rand.NewPCG(seed, 1))}
}

func (p *provider) received() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

func (p *provider) script(streaming *atomic.Int64) func(scripted.Request) scripted.Reply {
	return func(r scripted.Request) scripted.Reply {
		p.mu.Lock()
		defer p.mu.Unlock()
		request := Request{Title: r.IsTitle()}
		// Prompts that got no answer can come joined with the last.
		if prompts := promptPattern.FindAllString(r.Last(), -1); len(prompts) > 0 {
			request.Prompt = prompts[len(prompts)-1]
		}
		reply := scripted.Say(app.Title)
		if !request.Title {
			reply = p.compose(&request, strings.HasSuffix(r.Last(), floodWord), func() {
				streaming.Add(1)
				go func() {
					<-r.Gone
					streaming.Add(-1)
				}()
			})
		}
		p.requests = append(p.requests, request)
		return reply
	}
}

// compose writes a reply, and notes in request what it will send.
func (p *provider) compose(request *Request, flood bool, started func()) scripted.Reply {
	var fault failure
	select {
	case fault = <-p.failures:
	default:
	}
	if fault.instead.Status != 0 {
		return fault.instead
	}
	tokens, thoughts, burst := 10+p.random.IntN(25), max(0, p.random.IntN(12)-8), 1
	if flood {
		tokens, burst = floodTokens, floodBurst
	}
	var steps []scripted.Step
	var text, reasoning strings.Builder
	for i, faultAt := 0, 1+p.random.IntN(9); i < tokens; i++ {
		if i == faultAt && fault.midway != nil {
			if steps = append(steps, fault.midway); fault.fatal {
				break
			}
		}
		token := fmt.Sprintf("r%dw%d ", len(p.requests), i)
		if p.random.IntN(12) == 0 {
			token += "\n\n"
		}
		if i < thoughts {
			reasoning.WriteString(token)
			steps = append(steps, scripted.Reasoning(token))
		} else {
			text.WriteString(token)
			steps = append(steps, scripted.Text(token))
		}
		if i == 0 {
			steps = append(steps, scripted.Call(started))
		}
		if i%burst == 0 {
			steps = append(steps, scripted.Pause(tokenPause))
		}
	}
	request.Text, request.Reasoning, request.Whole = text.String(), reasoning.String(), !fault.fatal
	return scripted.Stream(append(steps, scripted.Finish("stop"), scripted.Usage(10, tokens))...)
}
