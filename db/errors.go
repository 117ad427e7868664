package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"

	"github.com/lib/pq"

	"glassbox/internal/problem"
)

// Translate turns a driver's error into a problem where a person can act on it: a missing row or
// a malformed id is not_found, and a database that is away is unavailable. It passes nil through.
func Translate(err error) error {
	if _, known := errors.AsType[*problem.Error](err); known || err == nil {
		return err
	}
	state := sqlState(err)
	switch {
	// Ids are the only text from outside that a query casts.
	case errors.Is(err, sql.ErrNoRows), state == "22P02":
		return &problem.Error{Code: problem.NotFound, Message: "That does not exist, or it was deleted.", Cause: err}
	case state == "22021", state == "22P05":
		return &problem.Error{Code: problem.BadRequest, Message: "The text holds a NUL character or is not valid UTF-8.", Cause: err}
	case away(err, state):
		return &problem.Error{Code: problem.Unavailable, Message: "Glassbox cannot reach its database. Try again in a moment.", Cause: err}
	}
	return err
}

// Violates reports whether err broke the named constraint or unique index.
func Violates(err error, constraint string) bool {
	pqErr, ok := errors.AsType[*pq.Error](err)
	return ok && pqErr.Constraint == constraint
}

func sqlState(err error) string {
	if pqErr, ok := errors.AsType[*pq.Error](err); ok {
		return string(pqErr.Code)
	}
	return ""
}

func away(err error, state string) bool {
	if state != "" {
		// Connection failure, rollback by deadlock, resources, shutdown, system error, idle timeout.
		class := state[:2]
		return class == "08" || class == "40" || class == "53" || class == "57" || class == "58" || state == "25P03"
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded)
}
