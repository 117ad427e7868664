package llm

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
)

const (
	// stallLimit allows for providers that queue a request behind keep-alives for minutes.
	stallLimit = 10 * time.Minute
	// trailerLimit is the wait for usage after a finish reason.
	trailerLimit = 3 * time.Second
	// drainLimit is the wait for the body to end after the last event, which frees the connection for reuse.
	drainLimit = 250 * time.Millisecond
	getLimit   = 30 * time.Second

	maxErrorBytes = 64 << 10
	// maxPostBytes has room for a full batch of embeddings, written out as decimals.
	maxPostBytes = 128 << 20
)

// Progress is what an event meant to a driver.
type Progress int

// The kinds of Progress.
const (
	// Idle is an event that only proves the connection.
	Idle Progress = iota
	// Advanced is output of any kind.
	Advanced
	// Finished ends the answer, though usage may follow.
	Finished
	// Done is the last event.
	Done
)

// Call is one attempt at one provider request. It fails with an *Error, or with the context's error.
type Call struct {
	Client   *http.Client
	Endpoint Endpoint
	// Path is relative to the endpoint's base URL.
	Path string
	// Query is added to the base URL's own.
	Query url.Values
	// Header carries the key, in the provider's own way.
	Header http.Header
}

// Stream posts body as JSON and hands each event to consume, on the calling goroutine, stopping at its first error.
// A body that ends or is cut gives nil: only the driver knows whether the answer was whole by then.
func (c Call) Stream(ctx context.Context, body any, consume func(Event) (Progress, error)) error {
	attempt, abort := context.WithCancel(ctx)
	defer abort()
	watch := newWatchdog(stallLimit, abort)
	defer watch.stop()

	reached := Idle
	response, err := c.send(attempt, body)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		err = c.read(attempt, response, func(event Event) (Progress, error) {
			progress, err := consume(event)
			reached = max(reached, progress)
			switch progress {
			case Advanced:
				watch.progress(stallLimit)
			case Finished:
				watch.progress(trailerLimit)
			case Done:
				watch.progress(drainLimit)
			}
			return progress, err
		})
	}
	switch {
	case reached == Done:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case attempt.Err() != nil && reached != Finished:
		return timedOut(fmt.Sprintf("The provider made no progress for %.0f minutes.", stallLimit.Minutes()))
	}
	return err
}

// Get fetches a JSON document.
func (c Call) Get(ctx context.Context) (gjson.Result, error) {
	return c.fetch(ctx, nil, getLimit, MaxEventBytes)
}

// Post sends body as JSON, for an answer that is one JSON document.
func (c Call) Post(ctx context.Context, body any) (gjson.Result, error) {
	return c.fetch(ctx, body, stallLimit, maxPostBytes)
}

func (c Call) fetch(ctx context.Context, body any, limit time.Duration, maxBytes int) (document gjson.Result, err error) {
	attempt, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	response, err := c.send(attempt, body)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		document, err = c.readDocument(response.Body, maxBytes)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		err = ctx.Err()
	case err != nil && attempt.Err() != nil:
		err = timedOut(fmt.Sprintf("The provider did not answer within %.0f seconds.", limit.Seconds()))
	}
	return document, err
}

// send posts body, or gets if that is nil. It returns a successful response, or the failure that any other amounts to.
func (c Call) send(ctx context.Context, body any) (_ *http.Response, err error) {
	method, encoded := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		if encoded, err = json.Marshal(body); err != nil {
			return nil, Rejected("The request could not be encoded: " + err.Error())
		}
	}
	if strings.ContainsFunc(c.Endpoint.APIKey, unicode.IsControl) {
		return nil, &Error{Code: CodeAuth, Message: "The API key holds a line break or another control character. Enter it again."}
	}
	address, _ := url.JoinPath(c.Endpoint.BaseURL, c.Path) // Empty on failure, which the next check catches.
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(encoded))
	if err != nil || request.URL.Host == "" || (request.URL.Scheme != "http" && request.URL.Scheme != "https") {
		return nil, &Error{Code: CodeUnreachable, Message: "The provider's base URL is not an http or https address."}
	}
	if len(c.Query) > 0 {
		query := request.URL.Query()
		maps.Copy(query, c.Query)
		request.URL.RawQuery = query.Encode()
	}
	maps.Copy(request.Header, c.Header)
	// llama.cpp hangs up after a stream without saying that it will, which loses a request that follows at once.
	request.Close = c.Endpoint.Preset == "llamacpp"
	request.Header.Set("User-Agent", "Glassbox")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.Client.Do(request)
	if err != nil {
		return nil, c.Endpoint.unreachable(request.URL.Host, err)
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	words, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // The status says enough if the body is cut.
	return nil, c.Endpoint.failure(response.StatusCode, response.Header, string(words))
}

// read goes by the body's first byte, as servers that ignore or emulate streaming label their answers either way.
func (c Call) read(ctx context.Context, response *http.Response, consume func(Event) (Progress, error)) error {
	body := bufio.NewReaderSize(response.Body, 16)
	if first := skipBlanks(body); first == '{' || first == '[' || first == '<' {
		document, err := c.readDocument(body, MaxEventBytes)
		if err == nil {
			_, err = consume(Event{Data: document.Raw, Whole: true})
		}
		return err
	}
	events := newEventReader(body)
	for seen := 0; ctx.Err() == nil; seen++ {
		event, err := events.next()
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			return tooLarge(MaxEventBytes)
		case errors.Is(err, io.EOF) && seen == 0 && !strings.Contains(response.Header.Get("Content-Type"), "event-stream"):
			return NotAnAPI()
		case err != nil:
			return nil
		}
		progress, err := consume(event)
		if err != nil {
			return err
		}
		if progress == Done {
			_, _ = io.CopyN(io.Discard, body, maxErrorBytes)
			break
		}
	}
	return nil
}

// readDocument reads a body that should be one JSON value.
func (c Call) readDocument(body io.Reader, maxBytes int) (gjson.Result, error) {
	text, err := io.ReadAll(io.LimitReader(body, int64(maxBytes)+1))
	document, valid := parseJSON(string(text))
	switch {
	case len(text) > maxBytes:
		return gjson.Result{}, tooLarge(maxBytes)
	case isWebPage(string(text)):
		return gjson.Result{}, &Error{Code: CodeUnreachable, Message: webPageCause}
	case !valid && (err != nil || document.IsObject()):
		return gjson.Result{}, CutEarly()
	case !valid:
		return gjson.Result{}, NotAnAPI()
	case Present(document.Get("error")) || Present(document.Get("0.error")):
		return gjson.Result{}, c.Endpoint.Reported(document.Raw)
	}
	return document, nil
}

// skipBlanks drops a byte order mark and the blank lines that keep a slow answer alive, and returns what comes next.
func skipBlanks(body *bufio.Reader) rune {
	for {
		r, _, err := body.ReadRune()
		if err != nil {
			return 0
		}
		if !unicode.IsSpace(r) && r != '\uFEFF' {
			_ = body.UnreadRune()
			return r
		}
	}
}
