package browser

import (
	"context"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// Scheme is the colour scheme that the person's system prefers.
type Scheme string

// The colour schemes.
const (
	Light Scheme = "light"
	Dark  Scheme = "dark"
)

type settings struct {
	width, height int64
	scheme        Scheme
	reducedMotion bool
	noJavaScript  bool
}

// Option changes a person's browser from the default: 1280 by 800, light, with motion and JavaScript.
type Option func(*settings)

// Viewport sets the window's inner size in CSS pixels.
func Viewport(width, height int64) Option {
	return func(s *settings) { s.width, s.height = width, height }
}

// Theme sets prefers-color-scheme.
func Theme(scheme Scheme) Option { return func(s *settings) { s.scheme = scheme } }

// ReducedMotion sets prefers-reduced-motion.
func ReducedMotion() Option { return func(s *settings) { s.reducedMotion = true } }

// WithoutJavaScript stops pages' scripts. Eval still works, but axe and the screen reader don't.
func WithoutJavaScript() Option { return func(s *settings) { s.noJavaScript = true } }

// Set applies options to this tab, without reloading it.
func (tab *Tab) Set(options ...Option) {
	tab.t.Helper()
	for _, option := range options {
		option(&tab.settings)
	}
	tab.do("applying browser settings", tab.settings.apply)
}

func (s settings) apply(ctx context.Context) error {
	motion := "no-preference"
	if s.reducedMotion {
		motion = "reduce"
	}
	return chromedp.Do(ctx,
		chromedp.EmulateViewport(s.width, s.height),
		command(emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: s.noJavaScript}),
		command(emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
			{Name: "prefers-color-scheme", Value: string(s.scheme)},
			{Name: "prefers-reduced-motion", Value: motion},
		}}),
	)
}
