package logging

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/lib/pq"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
)

var (
	// quoted also takes a quotation that its line leaves open.
	quoted = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"?`)
	// address captures the scheme and the host. A password, a path and a query can each be a credential.
	address = regexp.MustCompile(`(\b[a-z][a-z+]*://)(?:\S*@)?([^\s/?#]*)\S*`)
)

// Describe says what went wrong without the values that the error quotes.
func Describe(err error) string {
	var causes []error
	// Each link of the chain is looked at in turn, so only its own type matters.
	switch link := any(err).(type) {
	case described:
		return link.Error()
	case *llm.Error:
		return link.Code
	case *pq.Error:
		return describePostgres(link)
	case *problem.Error:
		return describeProblem(link)
	case interface{ Unwrap() error }:
		causes = []error{link.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = link.Unwrap()
	}
	var said strings.Builder
	rest := err.Error()
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		if before, after, found := strings.Cut(rest, cause.Error()); found {
			said.WriteString(unquote(before) + Describe(cause))
			rest = after
		}
	}
	return said.String() + unquote(rest)
}

// Described returns an error that is still err to errors.Is and errors.As, but reads as its description.
// It is for a library that stores errors' text. It passes nil through.
func Described(err error) error {
	if err == nil {
		return nil
	}
	return described{err}
}

type described struct{ cause error }

func (d described) Error() string { return Describe(d.cause) }

func (d described) Unwrap() error { return d.cause }

func unquote(text string) string {
	return address.ReplaceAllString(quoted.ReplaceAllString(text, "[hidden]"), "$1$2")
}

// describeProblem leaves out the message, which can name a person's file, and a parser's words on their input.
func describeProblem(p *problem.Error) string {
	text := string(p.Code)
	if p.Format != "" {
		text += ": " + p.Format
	}
	if _, fromPostgres := errors.AsType[*pq.Error](p.Cause); fromPostgres || p.Cause != nil && p.Code.Status() >= 500 {
		text += ": " + Describe(p.Cause)
	}
	return text
}

// describePostgres keeps a message only if its class speaks of the server or the schema. The others quote
// the value at fault, with no escaping and in the server's language, so no pattern could find its end.
func describePostgres(e *pq.Error) string {
	const syntaxError = "42601" // It covers the text of a search too.
	aboutServer := []string{"08", "23", "25", "28", "3D", "40", "42", "53", "55", "57", "58"}
	code := string(e.Code)
	if len(code) > 2 && slices.Contains(aboutServer, code[:2]) && code != syntaxError {
		return "postgres " + code + ": " + e.Message
	}
	return "postgres " + code + ": " + e.Code.Name() + " in " + e.Routine
}
