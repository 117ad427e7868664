// Package account holds the records of people and their API tokens. It is pure.
package account

import "time"

// Role says what a person may do.
type Role string

// The roles, from least to most able.
const (
	Member   Role = "member"
	Operator Role = "operator"
	Admin    Role = "admin"
)

// Operates reports whether the role may watch everyone's conversations.
func (r Role) Operates() bool { return r == Operator || r == Admin }

// User is a person with an account.
type User struct {
	ID    string
	Email string
	Name  string
	Role  Role
	// DefaultModel is a model reference, or empty for Auto.
	DefaultModel string
	// Theme is "system", "light" or "dark".
	Theme string
	// Announce is what screen readers hear of a reply: "full", "status" or "off".
	Announce  string
	Disabled  bool
	CreatedAt time.Time
}
