// Package e2e tests the built program from outside, over HTTP and in Chromium.
//
// Its subpackages are the harness: app runs the server, its commands and its API; browser drives
// Chromium; faultproxy breaks connections; llamacpp runs a real model server. Each test gets a server,
// a database and browser profiles of its own, so each can call t.Parallel.
//
// GLASSBOX_TEST_SCREENSHOTS names a folder for screenshots, and GLASSBOX_TEST_CHROMIUM the browser.
package e2e

import (
	"fmt"
	"os"
	"reflect"
	"testing"

	"glassbox/db/dbtest"
	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
)

// These are globals because TestMain has no other way to reach the tests.
var (
	program  *app.Program
	chromium = browser.New()
)

func TestMain(m *testing.M) { os.Exit(run(m)) }

func run(m *testing.M) int {
	var err error
	if program, err = app.Build(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer program.Remove()
	defer chromium.Close()
	return dbtest.Run(m)
}

// visitor returns a blank tab of a new person who has not signed in.
func visitor(t *testing.T, server *app.Server, options ...browser.Option) *browser.Tab {
	t.Helper()
	return chromium.NewPerson(t, server.URL, options...)
}

// signIn returns a tab on a new device, signed in to an account that AddUser made.
func signIn(t *testing.T, server *app.Server, email string, options ...browser.Option) *browser.Tab {
	t.Helper()
	tab := visitor(t, server, options...)
	tab.SignIn(email, app.Password)
	return tab
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}
