package toolserver

import (
	"net/http"
	"regexp"
	"strings"

	"glassbox/internal/problem"
)

const maxHeaderBytes = 16_000

var (
	headerLine = regexp.MustCompile("^([A-Za-z0-9!#$%&'*+.^_`|~-]+)[ \t]*:[ \t]*([ -~]+)$")
	// The transport owns these. An idempotency key would let Go's client send a call again.
	reserved = regexp.MustCompile(`(?i)^(host|connection|upgrade|te|trailer|transfer-encoding|accept|accept-encoding|content-(length|type|encoding)|last-event-id|mcp-(session-id|protocol-version|method|name)|(x-)?idempotency-key)$`)
)

// ParseHeaders reads one "Name: value" from each line. No error quotes a value.
func ParseHeaders(text string) (http.Header, error) {
	if len(text) > maxHeaderBytes {
		return nil, problem.Invalid("headers", "The headers can have at most %d characters.", maxHeaderBytes)
	}
	headers := http.Header{}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		match := headerLine.FindStringSubmatch(line)
		if match == nil {
			return nil, problem.Invalid("headers", "Line %d must look like Name: value, in plain ASCII.", i+1)
		} else if reserved.MatchString(match[1]) {
			return nil, problem.Invalid("headers", "The header %s belongs to the protocol, and cannot be set.", match[1])
		}
		headers.Add(match[1], match[2])
	}
	return headers, nil
}
