// Package settings holds the records of what an admin sets for the whole instance. It is pure.
package settings

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"glassbox/internal/problem"
)

// The default and the longest wait for an operator, in seconds.
const (
	DefaultOperatorWait = 120
	MaxOperatorWait     = 3600
)

// Settings are the plain settings. Each is stored under its JSON name and starts as its zero value,
// so a new one needs a field here and a control on the settings page, but no migration.
type Settings struct {
	// SupervisedByDefault is where the Supervised switch of a new chat starts.
	SupervisedByDefault bool `json:"supervised_by_default"`
	// OperatorWaitSeconds is 0 for the default.
	OperatorWaitSeconds int `json:"operator_wait_seconds"`
}

// OperatorWait is how long an application's request stays open for an operator's answer.
func (s Settings) OperatorWait() time.Duration {
	return time.Duration(cmp.Or(s.OperatorWaitSeconds, DefaultOperatorWait)) * time.Second
}

// ParseOperatorWait reads the wait as typed. Empty text is the default.
func ParseOperatorWait(text string) (seconds int, err error) {
	if text = strings.TrimSpace(text); text == "" {
		return 0, nil
	}
	if seconds, err = strconv.Atoi(text); err != nil || seconds < 1 || seconds > MaxOperatorWait {
		return 0, problem.Invalid("operator_wait_seconds", "The wait must be a whole number of seconds, from 1 to %d.", MaxOperatorWait)
	}
	return seconds, nil
}

// Webhook is where to post when a conversation needs a person. It is zero if none is set.
type Webhook struct {
	ID string
	// Host is all that is ever shown of the address.
	Host string
	// SealedSecret is nil if posts are not signed.
	SealedURL, SealedSecret []byte
	// Last is zero until something has been sent.
	Last Delivery
}

// IsSet reports whether an admin has set a webhook, even one that is now lost.
func (w Webhook) IsSet() bool { return w.ID != "" }

// Lost reports whether the address went with an earlier secret key, and must be entered again.
func (w Webhook) Lost() bool { return w.IsSet() && w.SealedURL == nil }

// Delivery is how one attempt to post an event went.
type Delivery struct {
	At time.Time `json:"at"`
	OK bool      `json:"ok"`
	// Outcome is a sentence of ours. It quotes neither the address nor the receiver.
	Outcome string `json:"outcome"`
	Test    bool   `json:"test"`
	// Attempt counts from 1, up to Attempts.
	Attempt  int `json:"attempt"`
	Attempts int `json:"attempts"`
}
