package demo

import (
	"time"

	"glassbox/internal/chat"
)

const (
	typingTime  = 2 * time.Second
	readingTime = 8 * time.Second
	// A simulated user waits this long for a person before they help themselves, so needs never pile up.
	patience        = 2 * time.Minute
	failurePatience = 40 * time.Second
)

// role is what happens in each of one simulated user's conversations.
type role struct {
	// first answers the first question, and later the others.
	first, later string
	private      bool
	// asks says that the user asks for a human after the first reply.
	asks bool
	// arrives is when the first conversation starts, and rests the shortest time between two.
	arrives, rests time.Duration
}

func roles() []role {
	const s = time.Second
	return []role{
		{first: stuck, later: healthy, rests: 10 * s},
		{first: healthy, later: healthy, rests: 5 * s},
		{first: slow, later: slow, rests: 10 * s},
		{first: reasoning, later: reasoning, arrives: 2 * s, rests: 15 * s},
		{first: healthy, later: healthy, asks: true, arrives: 3 * s, rests: 40 * s},
		{first: healthy, later: reasoning, private: true, arrives: 5 * s, rests: 20 * s},
		{first: overloaded, later: healthy, arrives: 7 * s, rests: 25 * s},
		{first: unreliable, later: healthy, arrives: 10 * s, rests: 45 * s},
		{first: stalling, later: healthy, arrives: 14 * s, rests: 25 * s},
		{first: stuck, later: healthy, private: true, arrives: 30 * s, rests: 90 * s},
	}
}

// move is a simulated user's next step in a conversation.
type move int

const (
	// wait leaves the conversation to the AI or an operator for now; rest says that the user has nothing left to do in it.
	wait move = iota
	rest
	askNext
	askForHuman
	thankOperator
	askForRecap
	// retry and withdraw are how the user gives up on a person coming.
	retry
	withdraw
)

// thread is what a simulated user remembers of one conversation.
type thread struct {
	user  *user
	topic topic
	// asked counts the topic's questions that were sent, and thanked the answers to an operator.
	asked, thanked int
	wantsHuman     bool
	// takenOver holds from a takeover until the user has spoken to the AI again.
	takenOver bool
	// pausedUntil follows a move that failed.
	pausedUntil time.Time
}

// next notes the conversation's state, and chooses a move.
func (t *thread) next(c chat.Conversation, now time.Time) move {
	after := func(delay time.Duration, m move) move {
		if now.Sub(c.StatusSince) < delay || now.Before(t.pausedUntil) {
			return wait
		}
		return m
	}
	if c.Handler == chat.ByHuman {
		t.takenOver, t.wantsHuman = true, false
		if c.WaitingOn == chat.OnOperator {
			return rest
		}
		return after(typingTime, thankOperator)
	}
	switch {
	case c.Concerns.Stuck:
		return after(patience, retry)
	case c.Busy():
		return wait
	case t.takenOver:
		return after(typingTime, askForRecap)
	case c.Concerns.Failed:
		return after(failurePatience, retry)
	case c.Concerns.Asked:
		return after(patience, withdraw)
	case t.wantsHuman:
		return after(typingTime, askForHuman)
	case t.asked < len(t.topic.exchanges):
		return after(readingTime, askNext)
	}
	return rest
}
