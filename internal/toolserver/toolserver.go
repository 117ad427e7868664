// Package toolserver holds the records of MCP servers. It is pure.
package toolserver

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"glassbox/internal/problem"
)

const (
	maxNameRunes = 60
	maxURLBytes  = 2000
)

// Server is an MCP server as one person sees it.
type Server struct {
	// ID is its toolset's key, which is the same for everyone.
	ID string
	// Name is the person's own name for it, or the owner's until they add it.
	Name, URL, Owner string
	// Own says that they own it, and Added that it is among their toolsets.
	Public, Own, Added bool
	// Moved says that its owner has changed the address since the person added it.
	Moved bool
	// Trusted says that its owner is an admin, so it may be on a private network.
	Trusted bool
	// SealedHeaders are the person's own, and only those that they entered for this URL.
	SealedHeaders []byte
	// HeadersLost says that a change of the secret key erased them.
	HeadersLost bool
	// Command is set for a server of the config file, which has no URL.
	Command *Command
}

// Command starts a server that speaks over its standard input and output.
type Command struct {
	Name, Program, Dir string
	Args               []string
	// Env is its whole environment, as NAME=value.
	Env []string
}

// Server is the command as everyone sees it.
func (c *Command) Server() Server {
	return Server{ID: "file-" + digest(c.Name), Name: c.Name, Added: true, Command: c}
}

// ToolKey identifies one of its tools. It changes with the address, so that no permission outlasts a move.
func (s Server) ToolKey(tool string) string { return s.ID + "/" + digest(s.URL+" "+tool) }

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// Origin says in a few words where it comes from.
func (s Server) Origin() string {
	switch {
	case s.Command != nil:
		return "Runs on this Glassbox"
	case s.Own:
		return "Your MCP server"
	}
	return "Listed by " + s.Owner
}

// Obstacle says what the person must do before it can be used, if anything.
func (s Server) Obstacle() string {
	switch {
	case !s.Added:
		return "You have not added this public server. Add it under Workspace, Tools."
	case s.Moved:
		return "Its owner changed its address. Edit it under Workspace, Tools to accept the new one."
	case s.HeadersLost:
		return "Its headers were erased when the secret key changed. Edit it under Workspace, Tools to enter them again."
	}
	return ""
}

// Draft is what a person entered. Of someone else's server, URL is the address that they were shown.
type Draft struct {
	Name, URL string
	// Headers has one "Name: value" on each line. Left empty, it keeps the stored ones unless DropHeaders is set.
	Headers             string
	DropHeaders, Public bool
}

// Check trims a draft and refuses a bad one.
func (d *Draft) Check() error {
	d.Name, d.URL, d.Headers = strings.TrimSpace(d.Name), strings.TrimSpace(d.URL), strings.TrimSpace(d.Headers)
	if err := CheckName(d.Name); err != nil {
		return err
	}
	switch address, err := url.Parse(d.URL); {
	case len(d.URL) > maxURLBytes:
		return problem.Invalid("url", "The address can have at most %d characters.", maxURLBytes)
	case err != nil || !utf8.ValidString(d.URL) || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		return problem.Invalid("url", "Enter an address that starts with https:// or http://.")
	case address.User != nil:
		return problem.Invalid("url", "Put the password in a header, where it is encrypted, and not in the address.")
	}
	_, err := ParseHeaders(d.Headers)
	return err
}

// CheckName refuses what cannot name a server.
func CheckName(name string) error {
	if name == "" || utf8.RuneCountInString(name) > maxNameRunes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return problem.Invalid("name", "A name must be one line of 1 to %d characters.", maxNameRunes)
	}
	return nil
}
