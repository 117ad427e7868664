package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/tools"
)

const (
	// maxSteps is how many rounds of calls one reply can make.
	maxSteps    = 16
	callsAtOnce = 16
	// A result is cut to maxResultTokens, or to a share of the window that its step's calls divide.
	maxResultTokens   = 25_000
	leastResultTokens = 64
	resultsShare      = 30
	// A chatty tool's progress is shown this often, and this much of it.
	progressEvery = 250 * time.Millisecond
	progressRunes = 200
)

// caller runs the calls of one step.
type caller struct {
	*asker
	resultTokens int
	slots        chan struct{}

	mu sync.Mutex
	// busy holds the phase of each call that has no result yet.
	busy  map[*chat.ToolCall]chat.Phase
	calls []*chat.ToolCall
}

// addCalls writes a step's calls to the reply, each under an id that the conversation has not used.
func (a *asker) addCalls(answer gateway.Answer, past past) (calls []*chat.ToolCall) {
	if replay := answer.Replay; replay != nil {
		a.addPart(chat.Part{Kind: chat.ReplayPart, Replay: &chat.Replay{Model: replay.Model, Data: chat.Clean(string(replay.Data))}})
	}
	used := map[string]bool{"": true}
	for _, message := range past.messages {
		for _, call := range message.Calls() {
			used[call.ID] = true
		}
	}
	for _, asked := range answer.ToolCalls {
		call := &chat.ToolCall{ID: chat.Clean(asked.ID), Name: chat.Clean(asked.Name), Arguments: chat.Clean(string(asked.Arguments))}
		for n := len(used); used[call.ID]; n++ {
			call.ID = fmt.Sprint("call_", n)
		}
		if tool := a.tool(call); tool != nil {
			call.Label, call.Key = tool.Label, tool.Key
		}
		used[call.ID], calls = true, append(calls, call)
		a.addPart(chat.Part{Kind: chat.ToolCallPart, Call: call})
	}
	return calls
}

func (a *asker) tool(call *chat.ToolCall) *tools.Tool {
	if i := slices.IndexFunc(a.job.tools.Tools, func(tool tools.Tool) bool { return tool.Name == call.Name }); i >= 0 {
		return &a.job.tools.Tools[i]
	}
	return nil
}

// resultsRoom is how many tokens the results of a step may take together.
func (a *asker) resultsRoom(past past) int {
	window := a.route.Model.ContextWindow
	if window == 0 {
		return math.MaxInt
	}
	// No compaction touches a reply's own steps, so each takes at most half of what they have left.
	own := past.latest()
	own.preamble = past.preamble
	return min(window*resultsShare/100, (a.room(window)-window*summaryShare/100-own.tokens())/2)
}

// runCalls runs a step's calls side by side, and returns once each has its result or the turn has ended.
func (a *asker) runCalls(ctx context.Context, calls []*chat.ToolCall, past past) error {
	c := caller{asker: a, slots: make(chan struct{}, callsAtOnce), busy: map[*chat.ToolCall]chat.Phase{}, calls: calls}
	c.resultTokens = min(maxResultTokens, max(leastResultTokens, a.resultsRoom(past)/len(calls)))
	// No tool runs before the log says that it was called.
	if err := a.pen.Flush(ctx); err != nil {
		return err
	}
	failures := make([]error, len(calls))
	var all sync.WaitGroup
	for i, call := range calls {
		if a.job.step.inOrder(call) {
			failures[i] = c.run(ctx, call)
			continue
		}
		all.Go(func() { failures[i] = c.run(ctx, call) })
	}
	all.Wait()
	return cmp.Or(ctx.Err(), errors.Join(failures...))
}

func (c *caller) run(ctx context.Context, call *chat.ToolCall) error {
	tool := c.tool(call)
	if tool == nil {
		c.finish(call, chat.ToolFailed, tools.Result{Text: "There is no tool of that name."}, 0)
		return nil
	}
	state := chat.CallState{CallID: call.ID, Phase: chat.Running}
	// "Always allowed" is not lent to someone else's instructions.
	if again := slices.Contains(c.job.inDoubt, tool.Key); tool.Asks || !tool.Harmless && (again || c.job.setup.borrowed()) {
		permission, err := c.permit(ctx, call, tool.Key, again)
		switch state.Permission = permission.ID; {
		case err != nil:
			return err
		case permission.Decision == chat.Deny:
			c.finish(call, chat.ToolDenied, tools.Result{Text: "The user denied this call."}, 0)
			return nil
		case permission.Decision == chat.Expired:
			c.finish(call, chat.ToolDenied, tools.Result{Text: "Nobody allowed this call in time, so it counts as denied."}, 0)
			return nil
		}
	}
	c.show(call, chat.Running)
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil
	}
	state.StartedAt = chat.Now()
	c.update(chat.Frame{CallState: &state})
	// A turn that was fenced meanwhile finds out here, before the tool can change anything.
	if err := c.pen.Flush(ctx); err != nil {
		return err
	}
	result, bill := c.asReply(ctx, func(ctx context.Context) tools.Result { return c.execute(ctx, tool, call, state) })
	c.mu.Lock()
	c.earlier.Add(bill)
	c.mu.Unlock()
	if status := chat.ToolOK; ctx.Err() == nil {
		if result.Failed {
			status = chat.ToolFailed
		}
		c.finish(call, status, result, time.Since(state.StartedAt))
	}
	return nil
}

// execute shows the tool's latest progress at intervals, however often it reports.
func (c *caller) execute(ctx context.Context, tool *tools.Tool, call *chat.ToolCall, state chat.CallState) (result tools.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			c.runner.log.Error("a tool panicked", "conversation", c.job.lease.ConversationID)
			result = tools.Result{Text: "The tool failed within Glassbox.", Failed: true}
		}
	}()
	var mu sync.Mutex
	var due *time.Timer
	var shownAt time.Time
	ended := false
	defer func() {
		mu.Lock()
		defer mu.Unlock()
		ended = true
	}()
	return tool.Run(ctx, []byte(call.Arguments), func(progress string) {
		c.pulse.beat()
		mu.Lock()
		defer mu.Unlock()
		if state.Progress = chat.Clean(firstRunes(progress, progressRunes)); due != nil {
			return
		}
		due = time.AfterFunc(progressEvery-time.Since(shownAt), func() {
			mu.Lock()
			defer mu.Unlock()
			if due, shownAt = nil, time.Now(); !ended {
				c.update(chat.Frame{CallState: new(state)})
			}
		})
	})
}

func (c *caller) finish(call *chat.ToolCall, status chat.ToolStatus, result tools.Result, took time.Duration) {
	text := chat.Clean(result.Text)
	if kept := firstTokens(text, c.resultTokens); kept != text {
		text = fmt.Sprintf("%s\n[Cut by Glassbox: these are the first %d of %d bytes.]", kept, len(kept), len(text))
	}
	part := chat.Part{Kind: chat.ToolResultPart, Text: text, Result: &chat.ToolResult{CallID: call.ID, Status: status, DurationMS: took.Milliseconds()}}
	c.mu.Lock()
	if c.sources.notes = withNotes(c.sources.notes, result.Notes...); len(result.Passages) > 0 {
		given := c.sources.numbering.give(result.Passages, c.resultTokens)
		if part.Text, part.Result.Sources = given.Text, given.Sources; len(given.Sources) == 0 {
			c.sources.notes = withNotes(c.sources.notes, noRoomNote)
		}
	}
	c.addPart(part)
	c.mu.Unlock()
	c.show(call, "")
}

// show notes a call's phase, which is empty once it has ended, and says in the status what the reply waits on.
func (c *caller) show(call *chat.ToolCall, phase chat.Phase) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy[call] = phase
	for _, wait := range []struct {
		phase chat.Phase
		on    chat.Wait
	}{{chat.Asking, chat.OnApproval}, {chat.Running, chat.OnTool}} {
		var names []string
		for _, other := range c.calls {
			if c.busy[other] == wait.phase && !slices.Contains(names, other.Title()) {
				names = append(names, other.Title())
			}
		}
		if len(names) > 0 {
			c.pulse.awaitTool(wait.on, firstRunes(strings.Join(names, ", "), progressRunes))
			return
		}
	}
}

// offer is the turn's tools as a model is told of them.
func offer(open []tools.Tool) (offered []llm.Tool) {
	for _, tool := range open {
		offered = append(offered, llm.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Schema})
	}
	return offered
}
