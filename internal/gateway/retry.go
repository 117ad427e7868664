package gateway

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"glassbox/internal/gateway/llm"
)

const (
	maxAttempts  = 4
	firstBackoff = 400 * time.Millisecond
	// ownPatience bounds the waiting, over a whole call, that is Glassbox's own idea.
	ownPatience = 15 * time.Second
	// askedPatience bounds it when the provider says how long to wait.
	askedPatience = 2 * time.Minute
	// A model gets less of both where another can answer.
	relievedAttempts = 2
	relievedPatience = 5 * time.Second
)

// nextBackoff says how long to wait after a retryable failure, or else gives the error that ends the call.
func nextBackoff(failure *llm.Error, attempt int, waited time.Duration, relieved bool) (time.Duration, *llm.Error) {
	backoff := failure.RetryAfter
	switch {
	case relieved && backoff > relievedPatience:
		return 0, withNote(failure, "The provider asks for a wait of %s.", spoken(backoff))
	case relieved && attempt >= relievedAttempts:
		return 0, failure
	case backoff > askedPatience-waited:
		return 0, withNote(failure, "The provider asks for a wait of %s, and Glassbox waits at most %s in all for one reply. Try again later.",
			spoken(backoff), spoken(askedPatience))
	case attempt >= maxAttempts:
		return 0, withNote(failure, "Glassbox tried %d times.", attempt)
	case backoff > 0:
		return backoff, nil
	}
	ceiling := firstBackoff << (attempt - 1)
	backoff = (ceiling/2 + rand.N(ceiling/2)).Truncate(time.Millisecond)
	if waited+backoff > ownPatience {
		return 0, withNote(failure, "Glassbox tried %d times.", attempt)
	}
	return backoff, nil
}

func withNote(failure *llm.Error, format string, args ...any) *llm.Error {
	noted := *failure
	// The message may end in the provider's own words, punctuated or not.
	noted.Message = strings.TrimSuffix(failure.Message, ".") + ". " + fmt.Sprintf(format, args...)
	return &noted
}

// spoken rounds a duration to the unit that a person would use.
func spoken(d time.Duration) string {
	switch {
	case d >= 2*time.Hour:
		return fmt.Sprintf("%.0f hours", d.Hours())
	case d >= 2*time.Minute:
		return fmt.Sprintf("%.0f minutes", d.Minutes())
	}
	return fmt.Sprintf("%.0f s", d.Seconds())
}
