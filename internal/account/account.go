// Package account holds the records of people and their API tokens. It is pure.
package account

import (
	"slices"
	"time"
)

// Role says what a person may do.
type Role string

// The roles, from least to most able.
const (
	Member   Role = "member"
	Operator Role = "operator"
	Admin    Role = "admin"
)

// Roles lists the roles, from least to most able.
func Roles() []Role { return []Role{Member, Operator, Admin} }

// AtLeast reports whether the role may do all that the other may.
func (r Role) AtLeast(other Role) bool {
	return slices.Index(Roles(), r) >= slices.Index(Roles(), other)
}

// Operates reports whether the role may watch everyone's conversations.
func (r Role) Operates() bool { return r.AtLeast(Operator) }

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
	Announce string
	Disabled bool
	// SessionEpoch advances to end every session that began before.
	SessionEpoch int
	CreatedAt    time.Time
}

// Token describes an API token. Its secret is not kept.
type Token struct {
	ID   string
	Name string
	// Supervised opens to operators the conversations that another application starts with it.
	Supervised bool
	// Ending is the secret's last characters, to tell tokens apart.
	Ending    string
	CreatedAt time.Time
	// LastUsedAt is zero for a token never used, and otherwise right to a few minutes.
	LastUsedAt time.Time
}

// LinkKind says what a one-time link does. It is also the first segment of the link's route.
type LinkKind string

// The kinds of one-time link.
const (
	Setup  LinkKind = "setup"
	Invite LinkKind = "invite"
	Reset  LinkKind = "reset"
)

// Link describes a one-time link. Its secret is not kept.
type Link struct {
	ID   string
	Kind LinkKind
	// Email is who is invited, or whose password is reset.
	Email string
	// Role is what an invitation grants.
	Role Role
	// UserID is whose password is reset.
	UserID    string
	ExpiresAt time.Time
}
