package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"
	"time"

	"glassbox/internal/settings"
)

// SignatureHeader holds "sha256=" and the hexadecimal HMAC-SHA256 of the body under the admin's secret.
const SignatureHeader = "X-Glassbox-Signature"

const postTimeout = 10 * time.Second

func newClient() *http.Client {
	return &http.Client{
		Timeout: postTimeout,
		// A redirect leads to an address that no admin gave.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// post says in our own words how it went: the client's errors quote the address, which is often a credential.
func (s *Service) post(ctx context.Context, hook settings.Webhook, event Event) (ok bool, outcome string) {
	request, err := s.request(ctx, hook, event)
	if err != nil {
		return false, "The stored address or secret cannot be read. Enter both again."
	}
	response, err := s.client.Do(request)
	if err != nil {
		return false, explain(err)
	}
	_ = response.Body.Close()
	outcome = fmt.Sprintf("The receiver answered HTTP %d.", response.StatusCode)
	if response.StatusCode/100 == 3 {
		outcome += " Redirects are not followed: give the final address."
	}
	return response.StatusCode/100 == 2, outcome
}

func (s *Service) request(ctx context.Context, hook settings.Webhook, event Event) (*http.Request, error) {
	address, err := s.box.Open(hook.SealedURL)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Glassbox")
	if hook.SealedSecret != nil {
		key, err := s.box.Open(hook.SealedSecret)
		if err != nil {
			return nil, err
		}
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write(body)
		request.Header.Set(SignatureHeader, "sha256="+hex.EncodeToString(mac.Sum(nil)))
	}
	return request, nil
}

func explain(err error) string {
	_, unresolved := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case unresolved:
		return "The host's name could not be looked up."
	case untrusted:
		return "The receiver's TLS certificate is not trusted, has expired, or is another host's."
	case errors.Is(err, http.ErrSchemeMismatch):
		return "The receiver does not speak HTTPS on that port."
	case errors.Is(err, syscall.ECONNREFUSED):
		return "The connection was refused."
	case isNetwork && network.Timeout():
		return fmt.Sprintf("The receiver did not answer within %.0f seconds.", postTimeout.Seconds())
	}
	return "The connection failed before an answer came."
}
