package mcpclient

import (
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const dialTimeout = 5 * time.Second

// overHTTP returns a transport, and what closes its connections. A response without end calls abort.
func overHTTP(target Target, abort func(error)) (mcp.Transport, func(), error) {
	origin, err := url.Parse(target.URL)
	if err != nil {
		return nil, nil, err
	}
	dialer := &net.Dialer{Timeout: dialTimeout, Control: refusePrivate}
	if target.Trusted {
		dialer.Control = nil
	}
	// It has no proxy, behind which the guard would not see the server's address.
	connections := &http.Transport{
		DialContext: dialer.DialContext, TLSHandshakeTimeout: dialTimeout, ForceAttemptHTTP2: true,
		IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10,
	}
	return &mcp.StreamableClientTransport{
		Endpoint: target.URL, HTTPClient: &http.Client{Transport: &courier{next: connections, origin: origin, headers: target.Headers, abort: abort}},
		// A retry only resumes a broken stream: it does not send the call again. The courier bounds events.
		MaxRetries: 1, DisableStandaloneSSE: true, MaxEventSize: -1,
	}, connections.CloseIdleConnections, nil
}

// courier takes a person's headers to one origin alone, and bounds what comes back.
type courier struct {
	next    http.RoundTripper
	origin  *url.URL
	headers http.Header
	abort   func(error)
}

func (c *courier) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del("Referer")
	if c.stayed(request) {
		maps.Copy(request.Header, c.headers)
	}
	response, err := c.next.RoundTrip(request)
	if err == nil {
		response.Body = &boundedBody{ReadCloser: response.Body, abort: c.abort}
	}
	return response, err
}

// stayed reports whether a request, and each that was redirected to it, is at the origin.
func (c *courier) stayed(request *http.Request) bool {
	return request.URL.Scheme == c.origin.Scheme && strings.EqualFold(request.URL.Host, c.origin.Host) &&
		(request.Response == nil || c.stayed(request.Response.Request))
}

type boundedBody struct {
	io.ReadCloser
	read  int
	abort func(error)
}

func (b *boundedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if b.read += n; b.read > maxResponseBytes {
		b.abort(errTooLarge)
		return 0, errTooLarge
	}
	return n, err
}
