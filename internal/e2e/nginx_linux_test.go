package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
)

// Only Linux gives clients several loopback addresses to come from. The sign-in throttle, which allows
// an address eight wrong passwords for an account, shows whose address Glassbox took a request's to be.
func TestForwardedAddressesThroughNginx(t *testing.T) {
	t.Parallel()
	const one, another = "127.0.0.2", "127.0.0.3"
	claims := 0
	throttled := func(client *plainClient, email string) bool {
		claims++
		answer := client.do(fmt.Sprintf("POST /login X-Forwarded-For:192.0.2.%d password=wrong&email=%s", claims, email))
		if answer.status != http.StatusBadRequest && answer.status != http.StatusTooManyRequests {
			t.Fatalf("a wrong password got status %d", answer.status)
		}
		return answer.status == http.StatusTooManyRequests
	}
	useUp := func(client *plainClient, email string) {
		// This stays under the account's own allowance of 24.
		for range 12 {
			if throttled(client, email) {
				return
			}
		}
		t.Fatal("a client who claims a new address each time is never throttled")
	}

	p := behindNginx(t, app.AtRoot(), app.Env("GLASSBOX_TRUSTED_PROXIES", "127.0.0.1"))
	p.server.Start()
	direct, err := url.Parse(p.server.URL)
	mustSucceed(t, err)
	useUp(p.client(one), "first@example.com")
	bypassing := p.clientOf(p.server.URL, direct.Host, one)
	equal(t, "the same client is throttled when it bypasses nginx", throttled(bypassing, "first@example.com"), true)
	equal(t, "another client is throttled", throttled(p.client(another), "first@example.com"), false)
	page := bypassing.do("GET /login X-Forwarded-Host:elsewhere.example").hangUp()
	equal(t, "a host is believed from one who is no proxy", strings.Contains(page, "elsewhere.example"), false)

	p.server.Stop()
	p.server.SetEnv("GLASSBOX_TRUSTED_PROXIES", "")
	p.server.Start()
	useUp(p.client(one), "second@example.com")
	equal(t, "with nginx not trusted, another client is throttled", throttled(p.client(another), "second@example.com"), true)
}
