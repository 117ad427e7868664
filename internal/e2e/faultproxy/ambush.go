package faultproxy

import "sync"

// Match says whether what a client has just written is the awaited request.
type Match func(request []byte) bool

type ambush struct {
	stages    []Match
	delivered bool
	spring    func()
}

// CutBefore closes the first connection whose client sends each of the stages in turn. The last never arrives.
// The channel closes when that has happened. A new ambush takes the place of one that is still waiting.
func (p *Proxy) CutBefore(stages ...Match) <-chan struct{} { return p.lieInWait(stages, false) }

// CutAfter is CutBefore, but the server acts on the last request and only its answer is lost.
func (p *Proxy) CutAfter(stages ...Match) <-chan struct{} { return p.lieInWait(stages, true) }

func (p *Proxy) lieInWait(stages []Match, delivered bool) <-chan struct{} {
	sprung := make(chan struct{})
	p.ambush.Store(&ambush{stages: stages, delivered: delivered, spring: sync.OnceFunc(func() { close(sprung) })})
	return sprung
}

func (p *Proxy) cutsRequest(l *link, request []byte) bool {
	a := p.ambush.Load()
	if l.stalked != a {
		l.stalked, l.passed = a, 0
	}
	if a == nil || !a.stages[l.passed](request) {
		return false
	}
	if l.passed++; l.passed < len(a.stages) || !p.ambush.CompareAndSwap(a, nil) {
		return false
	}
	if a.delivered {
		l.doom.Store(a)
		return false
	}
	a.spring()
	return true
}

func (l *link) cutsAnswer([]byte) bool {
	a := l.doom.Load()
	if a != nil {
		a.spring()
	}
	return a != nil
}
