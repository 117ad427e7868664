// Package logging makes the program's log, which holds no key and nothing that a person, a model or a provider wrote.
//
// Log ids, codes and numbers as they are, and an error as an error, never as its text: the log rewrites it with Describe.
package logging

import (
	"fmt"
	"io"
	"log/slog"
	"time"
)

// New makes a log that writes one line for each record from a level up, as JSON or as key=value text.
func New(w io.Writer, asJSON bool, from slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: from, ReplaceAttr: rewrite}
	if asJSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

func rewrite(_ []string, attr slog.Attr) slog.Attr {
	switch value := attr.Value.Any().(type) {
	case error:
		return slog.String(attr.Key, Describe(value))
	case time.Duration:
		// JSON would have bare nanoseconds.
		return slog.String(attr.Key, value.String())
	}
	switch attr.Key {
	// Libraries log their errors as text, and so does whoever recovers from a panic.
	case slog.MessageKey, "error", "err", "cause", "panic", "panic_val":
		return slog.String(attr.Key, unquote(fmt.Sprint(attr.Value.Any())))
	}
	return attr
}
