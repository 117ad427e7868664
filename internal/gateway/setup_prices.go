package gateway

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

const (
	priceFetchTimeout = 30 * time.Second
	maxPriceURLBytes  = 2000
)

// LoadPrices prices the stored models from a file in LiteLLM's format, all or none.
// Prices that an admin entered stay unless replace is set.
func (s *Setup) LoadPrices(ctx context.Context, file []byte, source string, replace bool) (report provider.PriceReport, err error) {
	list, err := provider.ParsePriceList(file)
	if err != nil {
		return report, err
	}
	err = s.store.UpdateModels(ctx, func(providers []provider.Provider) (priced []provider.Model) {
		priced, report = list.Apply(providers, source, time.Now(), replace)
		return priced
	})
	return report, err
}

// FetchPrices downloads a price file from that address and no other. The source that it
// returns leaves out the query, which may hold a token. Its errors are bad_requests.
func FetchPrices(ctx context.Context, address string) (file []byte, source string, err error) {
	refuse := func(format string, args ...any) ([]byte, string, error) {
		return nil, "", problem.New(problem.BadRequest, format, args...)
	}
	ctx, cancel := context.WithTimeout(ctx, priceFetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || len(address) > maxPriceURLBytes || request.URL.Hostname() == "" || request.URL.User != nil ||
		(request.URL.Scheme != "http" && request.URL.Scheme != "https") {
		return refuse("Give a full address that starts with http:// or https://, with no user name or password.")
	}
	client := llm.NewHTTPClient()
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode/100 == 3 {
			return refuse("That address redirects, and Glassbox contacts only the one that you give. Open it in a browser, and give the address where it ends.")
		} else if response.StatusCode != http.StatusOK {
			return refuse("That address answered HTTP %d.", response.StatusCode)
		}
		file, err = io.ReadAll(io.LimitReader(response.Body, provider.MaxPriceListBytes+1))
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return refuse("The file did not arrive within %s. Download it yourself, and upload it here.", spoken(priceFetchTimeout))
	case err != nil:
		return refuse("Glassbox could not download the file. Check the address, or download it yourself and upload it here.")
	case len(file) > provider.MaxPriceListBytes:
		return refuse("A price file can be up to %d MB.", provider.MaxPriceListBytes>>20)
	}
	shown := url.URL{Scheme: request.URL.Scheme, Host: request.URL.Host, Path: request.URL.Path}
	return file, "from " + shown.String(), nil
}
