package app

import (
	"maps"

	"glassbox/internal/scripted"
)

// ProviderKey is the key that the scripted provider demands.
const ProviderKey = "sk-scripted-0123456789abcdef"

// Title is what the scripted provider answers when asked for a conversation's title.
const Title = "Scripted title"

type config struct {
	script          func(scripted.Request) scripted.Reply
	subPath         string
	privatePostgres bool
	withoutProvider bool
	behindProxy     bool
	databaseProxy   bool
	ownPostgres     bool
	env             map[string]string
}

// Option changes how a server starts.
type Option func(*config)

// Script decides the provider's replies. Requests for a title don't reach it: they get Title.
// The default answers "You said: " and the last message.
func Script(reply func(scripted.Request) scripted.Reply) Option {
	return ScriptAll(func(r scripted.Request) scripted.Reply {
		if r.IsTitle() {
			return scripted.Say(Title)
		}
		return reply(r)
	})
}

// ScriptAll decides every answer of the provider's, titles included.
func ScriptAll(reply func(scripted.Request) scripted.Reply) Option {
	return func(c *config) { c.script = reply }
}

// Always gives every message the same reply.
func Always(reply scripted.Reply) Option {
	return Script(func(scripted.Request) scripted.Reply { return reply })
}

// WithoutProvider leaves the provider variables unset, as on a first run.
// The scripted provider still serves, at Server.ProviderURL.
func WithoutProvider() Option { return func(c *config) { c.withoutProvider = true } }

// PrivatePostgres leaves DATABASE_URL unset, so that the program runs its own Postgres.
func PrivatePostgres() Option { return func(c *config) { c.privatePostgres = true } }

// OwnPostgres makes DATABASE_URL name a Postgres that no other test uses, for StopPostgres.
func OwnPostgres() Option { return func(c *config) { c.ownPostgres = true } }

// AtRoot leaves GLASSBOX_BASE_URL unset, instead of serving under a sub-path.
func AtRoot() Option { return func(c *config) { c.subPath = "" } }

// BehindProxy makes Server.URL lead through Server.Proxy. API clients still connect directly.
func BehindProxy() Option { return func(c *config) { c.behindProxy = true } }

// DatabaseBehindProxy makes the server reach Postgres through Server.DatabaseProxy.
func DatabaseBehindProxy() Option { return func(c *config) { c.databaseProxy = true } }

// Env sets an environment variable, over any that the other options imply. An empty value unsets it.
func Env(name, value string) Option { return func(c *config) { c.env[name] = value } }

func newConfig(options []Option) config {
	c := config{subPath: "/tools/glassbox", env: map[string]string{}}
	Script(func(r scripted.Request) scripted.Reply { return scripted.Say("You said: " + r.Last()) })(&c)
	return c.with(options)
}

func (c config) with(options []Option) config {
	c.env = maps.Clone(c.env)
	for _, option := range options {
		option(&c)
	}
	return c
}
