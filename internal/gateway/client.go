package gateway

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"glassbox/internal/gateway/llm"
)

// InstanceHeader carries the instance's id on every response of a Glassbox server.
const InstanceHeader = "X-Glassbox-Instance"

// CodeOwnAddress is the code of the llm.Error for a provider that turns out to be this Glassbox.
const CodeOwnAddress = "provider_is_glassbox"

// newClient makes the HTTP client for drivers. It notices answers from the given instance, under any host name.
func newClient(instanceID string) *http.Client {
	client := llm.NewHTTPClient()
	client.Transport = watchingTransport{instanceID: instanceID, next: client.Transport}
	return client
}

// exchange is what the client saw of one request, beneath the driver.
type exchange struct {
	connected, refused, ownAddress atomic.Bool
}

type exchangeKey struct{}

// watch returns a context whose request is recorded in the exchange.
func watch(ctx context.Context) (context.Context, *exchange) {
	wire := &exchange{}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { wire.connected.Store(true) }})
	return context.WithValue(ctx, exchangeKey{}, wire), wire
}

// turnedAway reports whether the request never left, or was answered with an error status.
func (e *exchange) turnedAway() bool { return !e.connected.Load() || e.refused.Load() }

// explain gives a driver's error its true cause.
func (e *exchange) explain(err error) *llm.Error {
	if e.ownAddress.Load() {
		return &llm.Error{Code: CodeOwnAddress, Message: "The provider's address leads back to this Glassbox, not to a model server. " +
			"If both use the same port, start the model server on another one (llama-server --port 8081) and give that address."}
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure
	}
	return &llm.Error{Code: llm.CodeProviderError, Message: "The request to the provider failed."}
}

type watchingTransport struct {
	instanceID string
	next       http.RoundTripper
}

func (t watchingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	wire, watched := request.Context().Value(exchangeKey{}).(*exchange)
	if err != nil || !watched {
		return response, err
	}
	wire.refused.Store(response.StatusCode >= http.StatusMultipleChoices)
	if id := response.Header.Get(InstanceHeader); id != "" && id == t.instanceID {
		wire.ownAddress.Store(true)
		_ = response.Body.Close()
		return nil, errors.New("the address is this server's own")
	}
	return response, nil
}
