package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glassbox/internal/chat"
)

// failure is an error in sentences that are fit for a person and a model. Every error that leaves this package is one.
type failure string

func (f failure) Error() string { return string(f) }

const (
	maxResponseBytes = 16 << 20

	errTooLarge failure = "Its answer was larger than 16 MB, so it was dropped."
	errLate     failure = "It did not answer in time."
	errClosed   failure = "The connection ended before it answered."
	errAsks     failure = "It asked for more input, which Glassbox cannot give."
)

// explain names neither the address nor a header, since either can hold a key.
func (t Target) explain(err error) error {
	if err == nil {
		return nil
	} else if known, ok := errors.AsType[failure](err); ok {
		return known
	}
	var secrets []string
	for _, values := range t.Headers {
		for _, value := range values {
			secrets = append(append(secrets, value), strings.Fields(value)...)
		}
	}
	say := func(format, detail string) error {
		return failure(fmt.Sprintf(format, clip(hide(detail, append(secrets, t.URL)), 2000)))
	}
	text := err.Error()
	request, unreached := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return failure("It was stopped.")
	case errors.Is(err, context.DeadlineExceeded):
		return errLate
	// The SDK does not export this error.
	case strings.Contains(text, "exceeded the configured maximum line length"):
		return errTooLarge
	case errors.Is(err, io.EOF), errors.Is(err, mcp.ErrConnectionClosed):
		return errClosed
	case unreached:
		if lookup, ok := errors.AsType[*net.DNSError](err); ok {
			return say("Its name could not be looked up: %s.", lookup.Err)
		} else if network, ok := errors.AsType[*net.OpError](err); ok {
			return say("It could not be reached: %s.", network.Err.Error())
		}
		return say("It could not be reached: %s.", request.Err.Error())
	// The SDK gives an HTTP status only as text.
	case strings.HasSuffix(text, ": Unauthorized"), strings.HasSuffix(text, ": Forbidden"):
		return failure("It refused the request as unauthorized. Check its headers.")
	case refusal(err) != nil:
		return say("It refused: %s", refusal(err).Message)
	}
	return say("It did not answer as an MCP server should: %s.", text)
}

// refusal is the server's own answer to a request, after which the session is still good.
// The SDKs use the codes from -32005 to -32000 for faults of the connection.
func refusal(err error) *jsonrpc.Error {
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && (answer.Code < -32005 || answer.Code > -32000) {
		return answer
	}
	return nil
}

// hide leaves short values alone, which are ordinary words and no keys.
func hide(text string, secrets []string) string {
	for _, secret := range secrets {
		if len(secret) >= 8 {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return text
}

func clip(text string, runes int) string { return chat.Clean(fmt.Sprintf("%.*s", runes, text)) }
