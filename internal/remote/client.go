package remote

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"glassbox/internal/problem"
)

const (
	// patience is how long the backend may stay silent while it owes an answer.
	patience = 3 * time.Second
	// readTimeout bounds a whole read, of however many pages.
	readTimeout = time.Minute
	// maxBytes bounds one answer, and the messages of one conversation.
	maxBytes = 64 << 20
	// maxEventBytes bounds one event or frame.
	maxEventBytes = 16 << 20
)

// No error here quotes the backend or has a cause that does: it could be echoing the token.
var (
	errUnreachable = down("it cannot be reached")
	errSilent      = down("it has stopped answering")
	errMalformed   = down("its answer is not that of a Glassbox API. Check GLASSBOX_REMOTE_URL")
	errCertificate = down("its TLS certificate cannot be verified")
	errToken       = problem.New(problem.Unavailable, "The remote backend rejected the token. Check GLASSBOX_REMOTE_TOKEN.")
	errTooLarge    = problem.New(problem.Unavailable, "The remote backend sent more than the %d MB that Glassbox reads.", maxBytes>>20)
	errRefused     = problem.New(problem.BadRequest, "The remote backend refused that search or page. Start from the first page.")
)

func down(why string) error {
	return problem.New(problem.Unavailable, "The remote backend is down: %s. Its conversations show here again once it is back.", why)
}

// client makes requests with the token. It follows no redirect and uses no proxy, so the token goes to one host.
type client struct {
	base      string
	header    http.Header
	transport *http.Transport
	// ownOnly says that the backend refuses the token scope=all.
	ownOnly atomic.Bool
	// stumbled says that a request has failed in a way that may pass.
	stumbled atomic.Bool
}

func newClient(baseURL, token string) *client {
	return &client{
		base:      baseURL + "/v1",
		header:    http.Header{"Authorization": {"Bearer " + token}},
		transport: &http.Transport{MaxIdleConnsPerHost: 16, IdleConnTimeout: 30 * time.Second, TLSHandshakeTimeout: patience},
	}
}

func (c *client) url(path string, query url.Values) string {
	if len(query) == 0 {
		return c.base + path
	}
	return c.base + path + "?" + query.Encode()
}

// get decodes the JSON at a path under /v1.
func (c *client) get(ctx context.Context, path string, query url.Values, into any) error {
	asking, cancel := context.WithTimeoutCause(ctx, readTimeout, errSilent)
	defer cancel()
	var data []byte
	err := c.read(asking, c.url(path, query), "application/json", patience, func(body io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(body, maxBytes+1))
		return err
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case problem.Is(err, problem.Unavailable):
		// The idle connections may be as dead as this one, and each would take its time to show it.
		c.transport.CloseIdleConnections()
		c.stumbled.Store(true)
		return err
	case err != nil:
		return err
	case len(data) > maxBytes:
		return errTooLarge
	case json.Unmarshal(data, into) != nil:
		return errMalformed
	}
	return nil
}

// read hands the body of a 200 answer to use, and gives up after a silence.
func (c *client) read(ctx context.Context, address, accept string, silence time.Duration, use func(io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(silence, func() { cancel(errSilent) })
	defer watchdog.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errUnreachable
	}
	request.Header = c.header.Clone()
	request.Header.Set("Accept", accept)
	response, err := c.transport.RoundTrip(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			return refusal(response.StatusCode)
		}
		err = use(watchedReader{Reader: response.Body, heard: func() { watchdog.Reset(silence) }})
	}
	switch _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case untrusted:
		return errCertificate
	}
	return errUnreachable
}

func refusal(status int) error {
	switch {
	case status == http.StatusBadRequest:
		return errRefused
	case status == http.StatusUnauthorized:
		return errToken
	case status == http.StatusForbidden:
		return errPrivate
	case status == http.StatusNotFound:
		return errUnknown
	case status >= 300 && status < 400:
		return down("it answers with a redirect, which Glassbox does not follow. Set GLASSBOX_REMOTE_URL to the final address")
	}
	return down(fmt.Sprintf("it answers with status %d", status))
}

type watchedReader struct {
	io.Reader
	heard func()
}

func (r watchedReader) Read(p []byte) (int, error) {
	defer r.heard()
	return r.Reader.Read(p)
}

// pause waits, and reports whether ctx has lasted.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
