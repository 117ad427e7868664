package gateway

import (
	"fmt"
	"sync"
	"time"

	"glassbox/internal/gateway/llm"
)

const (
	// restAfter is how many calls in a row must fail, retries and all.
	restAfter = 3
	restFor   = 30 * time.Second
)

// health remembers which models keep failing. Each process finds that out for itself.
type health struct {
	mu      sync.Mutex
	failing map[healthKey]streak
}

// healthKey changes with the address and the key, so that mending either ends a rest.
type healthKey struct {
	endpoint llm.Endpoint
	model    string
}

type streak struct {
	failures int
	last     time.Time
	code     string
}

// resting says why a model should be left alone for now, if it should. After its rest, one more failure starts another.
func (h *health) resting(route Route) *llm.Error {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.failing[healthKey{*route.endpoint, route.Model.Model}]
	left := restFor - time.Since(s.last)
	if s.failures < restAfter || left <= 0 {
		return nil
	}
	return &llm.Error{Code: llm.CodeResting, Retryable: true, Message: fmt.Sprintf(
		"It has failed %d times in a row, last with %s, and is rested for another %s.", s.failures, s.code, spoken(max(left, time.Second)))}
}

// note counts only failures that any request would meet.
func (h *health) note(route Route, failure *llm.Error, answered bool) {
	key := healthKey{*route.endpoint, route.Model.Model}
	h.mu.Lock()
	defer h.mu.Unlock()
	if answered {
		delete(h.failing, key)
		return
	} else if failure == nil {
		return
	}
	switch failure.Code {
	case llm.CodeAuth, llm.CodeUnknownModel, llm.CodeUnreachable, llm.CodeRateLimited, llm.CodeQuota, llm.CodeTimeout, llm.CodeProviderError:
		if h.failing == nil {
			h.failing = map[healthKey]streak{}
		}
		h.failing[key] = streak{h.failing[key].failures + 1, time.Now(), failure.Code}
	}
}
