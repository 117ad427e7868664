package llm

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

const (
	checkBaseURL = "Check the provider's base URL, which usually ends in /v1."
	webPageCause = "The address answered with a web page, not an API. " + checkBaseURL
)

// These match a report's lower-cased code, type and message together.
var (
	overflowSigns = regexp.MustCompile(`context_length_exceeded|exceed_context_size|maximum context length|prompt is too long|exceed context limit|` +
		`input token count.*exceeds|context size has been exceeded|exceeds the (available )?context (size|window|length)|increase the physical batch size`)
	quotaSigns    = regexp.MustCompile(`insufficient_quota|credit balance is too low`)
	badKeySigns   = regexp.MustCompile(`invalid_api_key|authentication_error|api key not valid|valid api key`)
	badModelSigns = regexp.MustCompile(`model_not_found|model_decommissioned|deploymentnotfound|no endpoints found|` +
		`(invalid|unknown|not a valid) model\b|\bmodel\b.*(not found|not exist)|not_found_error.* model:`)
	moderationSigns = regexp.MustCompile(`moderation|flagged`)
	imageSigns      = regexp.MustCompile(`image[ _](input|url)|not a multimodal|not support (images?|vision|multimodal)`)
)

var statedWindow = regexp.MustCompile(`(?i)(?:maximum context length is |context size \(|tokens > |tokens allowed \()(\d{3,9})\b`)

// StatedWindow is the window that an overflow's message names, or 0.
func (e *Error) StatedWindow() (tokens int) {
	if match := statedWindow.FindStringSubmatch(e.Message); match != nil {
		tokens, _ = strconv.Atoi(match[1]) // They are digits.
	}
	return tokens
}

// Reported turns an error that came under HTTP 200 into an *Error. The body is JSON or plain words.
func (e Endpoint) Reported(body string) *Error { return e.failure(0, nil, body) }

// CutEarly is the failure of a connection that ended before any output.
func CutEarly() *Error {
	return &Error{Code: CodeUnreachable, Message: "The provider closed the connection before it answered.", Retryable: true}
}

// NotAnAPI is the failure of an address that answers, but not as a provider does.
func NotAnAPI() *Error {
	return &Error{Code: CodeUnreachable, Message: "The address answered, but not as a model API does. " + checkBaseURL}
}

// Rejected is the failure of a request that a driver will not send.
func Rejected(message string) *Error { return &Error{Code: CodeRejected, Message: message} }

func tooLarge(maxBytes int) *Error {
	return &Error{Code: CodeProviderError, Message: fmt.Sprintf("The provider sent over %d MB in one piece.", maxBytes>>20)}
}

func timedOut(message string) *Error {
	return &Error{Code: CodeTimeout, Message: message, Retryable: true}
}

// failure explains an error answer. The status is 0 for one that came inside a stream.
func (e Endpoint) failure(status int, header http.Header, body string) *Error {
	if status/100 == 3 {
		target, _, _ := strings.Cut(header.Get("Location"), "?")
		return &Error{Code: CodeUnreachable, Message: fmt.Sprintf(
			"The address redirects to %q, and Glassbox does not follow redirects. %s", e.Quote(target), checkBaseURL)}
	}
	said := readReport(body)
	said.status = cmp.Or(status, said.status)
	said.retryAfter, said.hinted = retryAfter(header, said.retryDelay)

	failure := e.classify(said)
	if status != 0 {
		failure.Message = strings.Replace(failure.Message, ".", fmt.Sprintf(" (HTTP %d).", status), 1)
	}
	if words := e.Quote(said.words); words != "" {
		failure.Message += " It said: " + words
	}
	if failure.Retryable {
		failure.RetryAfter = said.retryAfter
	}
	return failure
}

// classify lets a report's words outrank its status, as providers give the same fault different statuses.
func (e Endpoint) classify(said report) *Error {
	signs := said.kind + " " + said.words
	signs = strings.ToLower(signs[:min(len(signs), maxErrorBytes)])
	status := said.status
	final := func(code, message string) *Error { return &Error{Code: code, Message: message} }
	passing := func(code, message string) *Error { return &Error{Code: code, Message: message, Retryable: true} }
	switch {
	case overflowSigns.MatchString(signs):
		return final(CodeOverflow, "The conversation is too long for this model's context window.")
	case status == http.StatusRequestEntityTooLarge:
		return final(CodeOverflow, "The conversation, with the room kept for the answer, is more than the provider takes at once.")
	case quotaSigns.MatchString(signs), status == http.StatusPaymentRequired:
		failure := final(CodeQuota, "The provider account is out of credit or quota.")
		failure.Retryable = status == http.StatusPaymentRequired && said.hinted
		return failure
	case status == http.StatusTooManyRequests, status == 0 && strings.Contains(signs, "rate_limit"):
		return passing(CodeRateLimited, "The provider is limiting the rate of requests.")
	case status == http.StatusUnauthorized && e.APIKey == "":
		return final(CodeAuth, "The provider needs an API key, and none is set.")
	case status == http.StatusUnauthorized, status < 500 && badKeySigns.MatchString(signs):
		return final(CodeAuth, "The provider refused the API key.")
	case imageSigns.MatchString(signs):
		return final(CodeRejected, "The provider does not take the images for this model.")
	case status < 500 && badModelSigns.MatchString(signs):
		return final(CodeUnknownModel, "The provider does not know this model, or the key may not use it.")
	case status == http.StatusRequestTimeout, status == http.StatusGatewayTimeout:
		return timedOut("The provider timed out.")
	case status >= 500, status == 0 && !strings.Contains(signs, "invalid_request"):
		return passing(CodeProviderError, "The provider failed.")
	case status == http.StatusForbidden && !moderationSigns.MatchString(signs):
		return final(CodeAuth, "The provider refused access. Check the API key and what it may use.")
	case said.webPage:
		return final(CodeUnreachable, webPageCause)
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return final(CodeUnreachable, "There is no model API at this address. "+checkBaseURL)
	}
	return final(CodeRejected, "The provider rejected the request.")
}

// unreachable explains a request that got no HTTP answer.
func (e Endpoint) unreachable(host string, err error) *Error {
	// The URL may hold a password or a key, so only its host is shown.
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	cause, retryable := e.Quote(err.Error())+".", true
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		cause = "no host has that name."
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause, retryable = "its certificate is not trusted ("+e.Quote(err.Error())+").", false
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		cause, retryable = "it speaks http, but the base URL says https.", false
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		cause = "the connection was refused. Check that it is running, and on that port."
	} else if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		return CutEarly()
	}
	return &Error{Code: CodeUnreachable, Message: "Could not reach the provider at " + host + ": " + cause, Retryable: retryable}
}
