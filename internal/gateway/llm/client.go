package llm

import (
	"net"
	"net/http"
	"time"
)

// NewHTTPClient returns the client for all provider requests. It has no overall timeout, as replies run for minutes.
func NewHTTPClient() *http.Client {
	return &http.Client{
		// A redirect could carry the key and the conversation to an address that nobody chose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			MaxIdleConnsPerHost: 1024,
			IdleConnTimeout:     90 * time.Second,
			// A compressing proxy holds tokens back until it has a block's worth.
			DisableCompression: true,
			ForceAttemptHTTP2:  true,
			// Streams share an HTTP/2 connection, so one that died silently would hang them all.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
	}
}
