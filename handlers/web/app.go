// Package web is what every handler stands on: the Fiber app, sessions, CSRF, guards, rendering
// and errors.
//
// Each route takes one guard: Public, SignedIn or Bearer, the last two optionally followed by Require.
// A route that takes files puts Upload before its guard.
package web

import (
	"fmt"
	"log/slog"
	"net/netip"
	"runtime/debug"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/time/rate"

	"glassbox/internal/auth"
	"glassbox/internal/paths"
	"glassbox/internal/problem"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config is what the app needs.
type Config struct {
	Paths paths.Paths
	Auth  *auth.Service
	Log   *slog.Logger
	// TrustedProxies are the addresses or CIDR ranges whose X-Forwarded-* headers are believed.
	TrustedProxies []string
	// Headers go on every response.
	Headers map[string]string
	// Demo labels every page as simulated, and keeps the cookies apart from a real Glassbox's.
	Demo bool
	// Served, if set, hears of each request once its handler has returned. A stream goes on after that.
	Served func(route string, status int, took time.Duration)
}

type site struct {
	Config
	proxies []netip.Prefix
	// refusals thins out the log's lines for 503s.
	refusals rate.Sometimes
}

// visit is what is known about one request.
type visit struct {
	*site
	identity
	// csrf is the secret that this request's forms must send back.
	csrf string
	body body
	// upload is set on a route that streams its multipart body.
	upload *upload
	began  time.Time
	// entry is the route of serve, where a request stays if it matches no other.
	entry *fiber.Route
}

type visitKey struct{}

func visitOf(c *fiber.Ctx) *visit { return c.Locals(visitKey{}).(*visit) }

// NewApp makes the Fiber app. Mount routes on app.Group(config.Paths.Prefix()).
func NewApp(config Config) (*fiber.App, error) {
	proxies, err := parseProxies(config.TrustedProxies)
	if err != nil {
		return nil, err
	}
	s := &site{Config: config, proxies: proxies, refusals: rate.Sometimes{Interval: time.Minute}}
	app := fiber.New(fiber.Config{
		// Otherwise a string kept from one request turns into a later request's.
		Immutable:     true,
		CaseSensitive: true,
		// The limits are in body.go, where a route can have its own.
		StreamRequestBody:            true,
		DisablePreParseMultipartForm: true,
		// Other programs on the same host add their cookies to ours.
		ReadBufferSize: 16 << 10,
		// There is no WriteTimeout: it would cut healthy streams.
		ReadTimeout:             readTimeout,
		IdleTimeout:             2 * time.Minute,
		EnableTrustedProxyCheck: true,
		TrustedProxies:          config.TrustedProxies,
		DisableStartupMessage:   true,
		ErrorHandler: func(c *fiber.Ctx, err error) error {
			defer s.report(c)
			return s.handleError(c, err)
		},
	})
	app.Server().HeaderReceived = markOversized
	// Whoever takes over a connection closes it, so a stream need not hold its request's buffers.
	app.Server().KeepHijackedConns = true
	app.Use(s.serve)
	return app, nil
}

func (s *site) serve(c *fiber.Ctx) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
		if !visitOf(c).body.ended() && !c.Context().Hijacked() {
			hangUp(c.Context())
		}
		if err == nil {
			s.report(c)
		}
	}()
	s.begin(c)
	visitOf(c).entry = c.Route()
	// A stream that watches for the client leaving must not inherit the deadline for the headers.
	if err := c.Context().Conn().SetReadDeadline(time.Time{}); err != nil {
		return err
	}
	// Fiber would inflate such a body, past the limit.
	if encoding := c.Get(fiber.HeaderContentEncoding); encoding != "" && encoding != "identity" {
		return problem.New(problem.BadRequest, "Send the request's body without a Content-Encoding.")
	}
	// A multipart body waits for the route: Upload streams it, and otherwise the guard reads it.
	if len(c.Request().Header.MultipartFormBoundary()) == 0 {
		if err := buffer(c); err != nil {
			return err
		}
	}
	return c.Next()
}

func (s *site) begin(c *fiber.Ctx) {
	c.Locals(visitKey{}, &visit{site: s, body: takeBody(c), began: time.Now()})
	c.Set(fiber.HeaderContentSecurityPolicy, pagePolicy(c))
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	c.Set(fiber.HeaderReferrerPolicy, "same-origin")
	c.Set("Cross-Origin-Opener-Policy", "same-origin")
	c.Set(fiber.HeaderCacheControl, "no-store")
	for name, value := range s.Headers {
		c.Set(name, value)
	}
}

// Paths returns the app's URL helper.
func Paths(c *fiber.Ctx) paths.Paths { return visitOf(c).Paths }

// AllowConnections lets this one page's scripts call some other origins.
func AllowConnections(c *fiber.Ctx, origins []string) {
	const own = "connect-src 'self'"
	c.Set(fiber.HeaderContentSecurityPolicy, strings.Replace(pagePolicy(c), own, strings.Join(append([]string{own}, origins...), " "), 1))
}

// Asset guards an embedded file. It drops the headers that only a page needs, which would outweigh a small script.
func Asset(c *fiber.Ctx) error {
	if !strings.HasSuffix(c.Path(), ".svg") {
		c.Response().Header.Del(fiber.HeaderContentSecurityPolicy)
	}
	c.Response().Header.Del(fiber.HeaderReferrerPolicy)
	c.Response().Header.Del("Cross-Origin-Opener-Policy")
	for name := range visitOf(c).Headers {
		c.Response().Header.Del(name)
	}
	return c.Next()
}
