package turn

import (
	"sync"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/provider"
)

// chorus makes one status of those of a turn's replies: replying if any is, and stuck if any is.
type chorus struct {
	write func(chat.Frame)
	flag  func(stuck bool) error

	mu     sync.Mutex
	voices []voice
	shown  voice

	// flagging keeps the flags in order without holding up tokens.
	flagging sync.Mutex
	stuck    map[int]bool
}

// voice is a reply's status. That of one that has ended is empty.
type voice struct {
	status chat.Status
	on     chat.Wait
	// tool names what it waits on, if that is a tool or its approval.
	tool string
}

func newChorus(replies int, write func(chat.Frame), flag func(bool) error) *chorus {
	c := &chorus{write: write, flag: flag, shown: voice{status: chat.Thinking, on: chat.OnFirstToken}, stuck: map[int]bool{}}
	for range replies {
		c.voices = append(c.voices, c.shown)
	}
	return c
}

// pulse starts the pulse of reply i.
func (c *chorus) pulse(i int, model provider.Model, lastOutage func() time.Time) *pulse {
	return newPulse(func(now voice) { c.become(i, now) }, model, lastOutage, func(stuck bool) error {
		c.flagging.Lock()
		defer c.flagging.Unlock()
		if delete(c.stuck, i); stuck && c.sounds(i) {
			c.stuck[i] = true
		}
		return c.flag(len(c.stuck) > 0)
	})
}

func (c *chorus) sounds(i int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.voices[i] != voice{}
}

// leave takes out a reply whose pulse has stopped.
func (c *chorus) leave(i int) {
	c.become(i, voice{})
	c.flagging.Lock()
	defer c.flagging.Unlock()
	if c.stuck[i] {
		delete(c.stuck, i)
		_ = c.flag(len(c.stuck) > 0) // The turn's end clears it too.
	}
}

func (c *chorus) become(i int, now voice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.voices[i] = now
	var lead voice
	for _, v := range c.voices {
		if lead.status == "" || v.status == chat.Replying {
			lead = v
		}
	}
	if lead.status == "" || lead == c.shown {
		return
	}
	frame := chat.Update(chat.Change{WaitingOn: chat.To(lead.on)})
	if lead.status != c.shown.status {
		frame = chat.Became(lead.status, lead.on)
	}
	frame.Tool = chat.Field[string]{Value: lead.tool, Set: lead.tool != c.shown.tool}
	c.write(frame)
	c.shown = lead
}
