// Package problem holds the errors whose text is safe to show to a person.
// Any other error reaches people only as "internal".
package problem

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// Code is the machine-readable kind of a problem, as the API reports it.
type Code string

// The codes of the API.
const (
	BadRequest     Code = "bad_request"
	Unauthorized   Code = "unauthorized"
	BudgetExceeded Code = "budget_exceeded"
	Forbidden      Code = "forbidden"
	NotFound       Code = "not_found"
	TurnInFlight   Code = "turn_in_flight"
	TooLarge       Code = "too_large"
	RateLimited    Code = "rate_limited"
	Unavailable    Code = "unavailable"
	Internal       Code = "internal"
)

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	switch c {
	case BadRequest:
		return http.StatusBadRequest
	case Unauthorized:
		return http.StatusUnauthorized
	case BudgetExceeded:
		return http.StatusPaymentRequired
	case Forbidden:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case TurnInFlight:
		return http.StatusConflict
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case RateLimited:
		return http.StatusTooManyRequests
	case Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// Error is a failure with a message for the person who met it.
type Error struct {
	Code    Code
	Message string
	// Format is Message without its values, which is all of it that the log may hold. It can be empty.
	Format string
	// Field names the input at fault, if one is.
	Field string
	// RetryAfter is how long to wait before trying again, if that is known.
	RetryAfter time.Duration
	// Cause is for the log only.
	Cause error
}

func (e *Error) Error() string {
	if e.Cause != nil {
		return e.Message + " (" + e.Cause.Error() + ")"
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.Cause }

// New makes a problem.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Format: format}
}

// Invalid makes a bad request that names the field at fault.
func Invalid(field, format string, args ...any) error {
	return &Error{Code: BadRequest, Field: field, Message: fmt.Sprintf(format, args...), Format: format}
}

// From finds the problem in err, or wraps err as an internal one.
func From(err error) *Error {
	if p, ok := errors.AsType[*Error](err); ok {
		return p
	}
	return &Error{Code: Internal, Message: "Something went wrong on the server. Try again.", Cause: err}
}

// Is reports whether err is a problem with the given code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}
