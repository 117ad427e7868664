package browser_test

import (
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"glassbox/internal/e2e/browser"
)

var chromium = browser.New()

func TestMain(m *testing.M) {
	defer chromium.Close()
	m.Run()
}

// visit opens a page of testdata/site, served under a sub-path and a strict Content Security Policy.
func visit(t testing.TB, path string, options ...browser.Option) *browser.Tab {
	t.Helper()
	files := http.StripPrefix("/site", http.FileServer(http.Dir("testdata/site")))
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'")
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	tab := chromium.NewPerson(t, site.URL+"/site", options...)
	tab.Open(path)
	return tab
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func TestKeyboard(t *testing.T) {
	t.Parallel()
	tab, note := visit(t, "/"), browser.Field("Note")
	equal(t, "focus at first", tab.Focused(), "nothing")
	tab.TabTo(browser.Button("Save"))
	tab.Press("Shift+Tab", "Shift+Tab")
	equal(t, "focus", tab.Focused(), `textbox "Note"`)

	tab.Type("Où? 1+1")
	tab.Press("Shift+Enter", "a", "Space", "b", "b", "Backspace", "Enter")
	tab.WaitText("Noted Où? 1+1 a b")
	equal(t, "the note after a prevented Enter", tab.Value(note), "Où? 1+1\na b")

	tab.Fill(note, "")
	tab.Compose("にほん")
	tab.Insert("日本")
	tab.PressEnterAsIME()
	equal(t, "the composed note", tab.Value(note), "日本")
	tab.WaitTextIn(browser.Role("status", ""), "Noted Où?")
	tab.WaitFocus(note)
}

func TestMouse(t *testing.T) {
	t.Parallel()
	tab := visit(t, "/")
	tab.WaitCount(browser.Button("Copy"), 2)
	tab.WaitCount(browser.CSS("button"), 4)
	equal(t, "the last Copy's section",
		browser.EvalOn[string](tab, browser.Button("Copy").Last(), "this.parentNode.ariaLabel"), "Second")

	tab.WaitTextGone("Folded text")
	tab.Click(browser.Button("More"))
	tab.WaitText("Folded text")

	tab.Scroll(1000)
	tab.WaitUntil("scrollY === 1000")
	tab.DoubleClick(browser.Button("Copy").In(browser.Role("region", "First")))
	tab.WaitText("Copied on click 2")
	equal(t, "the clipboard", tab.Clipboard(), "copied text")
}

func TestFormWithoutJavaScript(t *testing.T) {
	t.Parallel()
	tab := visit(t, "/", browser.WithoutJavaScript())
	tab.WaitText("Scripts are off.")
	tab.Fill(browser.Field("Note"), "draft")
	tab.Fill(browser.Field("Note"), "one")
	tab.Press("Enter")
	tab.Select(browser.Field("Kind"), "Task")
	equal(t, "status", tab.Follow(browser.Button("Save")), http.StatusOK)
	equal(t, "path", tab.Path(), "/saved.html?note=one%0D%0A&kind=Task+%28urgent%29")
	tab.Back()
	tab.WaitFor(browser.Heading("Notes"))
}

func TestPeopleAreApartAndTabsAreTogether(t *testing.T) {
	t.Parallel()
	first := visit(t, "/")
	browser.Eval[any](first, `document.cookie = "who=first"`)

	stranger := chromium.NewPerson(t, "")
	stranger.Open(first.URL())
	equal(t, "another person's cookies", browser.Eval[string](stranger, "document.cookie"), "")
	first.WaitUntil("!document.hidden && document.hasFocus()")
	stranger.WaitUntil("!document.hidden && document.hasFocus()")

	second := first.NewTab()
	second.Open("/")
	equal(t, "another tab's cookies", browser.Eval[string](second, "document.cookie"), "who=first")
	first.WaitUntil("document.hidden")
	first.Show()
	first.WaitUntil("!document.hidden")
	second.WaitUntil("document.hidden")

	second.ClearCookies()
	first.WaitUntil(`document.cookie === ""`)
}

func TestSettingsAndScreenshots(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("GLASSBOX_TEST_SCREENSHOTS", folder)
	tab := visit(t, "/", browser.Viewport(360, 640), browser.Theme(browser.Dark), browser.ReducedMotion())
	tab.Reload()
	tab.WaitUntil(`matchMedia("(width: 360px) and (prefers-color-scheme: dark) and (prefers-reduced-motion)").matches`)
	tab.Screenshot("narrow")

	file, err := os.Open(filepath.Join(folder, t.Name()+"-narrow.png"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	image, err := png.DecodeConfig(file)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the screenshot's size", []int{image.Width, image.Height}, []int{360, 640})
}

func TestRequestsAreRecorded(t *testing.T) {
	t.Parallel()
	tab := visit(t, "/index.html") // The file server redirects this to the folder.
	var got []string
	for _, r := range tab.Requests() {
		if r.Ended && r.Bytes > 0 && r.Kind != "Other" {
			got = append(got, fmt.Sprintln(r.Method, r.Kind, filepath.Base(r.URL), r.Status))
		}
	}
	slices.Sort(got)
	equal(t, "requests", strings.Join(got, ""),
		"GET Document index.html 301\nGET Document site 200\nGET Script site.js 200\nGET Stylesheet site.css 200\n")
}

func TestReaderHearsALiveRegionOnce(t *testing.T) {
	t.Parallel()
	tab := visit(t, "/")
	reader := tab.StartReader()
	tab.Fill(browser.Field("Note"), "milk")
	reader.WaitSpoken("textbox, Note")
	tab.Press("Enter")
	reader.WaitSpoken("polite: Noted milk")
	tab.CheckAccessibility("noted")
	equal(t, "headings", reader.Headings(),
		[]string{"heading, Notes, level 1", "heading, Write, level 2", "heading, Read, level 2"})
	equal(t, "announcements", reader.Announced(), []string{"Noted milk"})
	equal(t, "the whole page holds its title", slices.Contains(reader.ReadAll(), "heading, Notes, level 1"), true)
}

func TestFaultsFailTheTest(t *testing.T) {
	t.Parallel()
	impatient := func(t testing.TB, path string) *browser.Tab {
		tab := visit(t, path)
		tab.WaitFor(browser.Role("main", ""))
		tab.Patience = 2 * time.Second
		return tab
	}
	for name, c := range map[string]struct {
		test       func(testing.TB)
		want, deny []string
	}{
		"axe violations": {
			test: func(t testing.TB) { visit(t, "/flawed.html").CheckAccessibility("flawed") },
			want: []string{"(flawed, light)", "label: <input>", "(flawed, dark)", "color-contrast: <p"},
		},
		"a covered focus, a missing ring and a trap": {
			test: func(t testing.TB) {
				tab := visit(t, "/flawed.html")
				t.Errorf("%q", tab.TabFaults())
				browser.Eval[any](tab, `{
					const field = document.querySelector("input");
					field.style.outline = "none";
					field.onkeydown = (event) => event.preventDefault();
					field.focus();
				}`)
				t.Errorf("%q", tab.TabFaults())
			},
			want: []string{"out of sight on <button", "no focus ring on <input", "never reaches <button", "never leaves the page"},
		},
		"page errors": {
			test: func(t testing.TB) { visit(t, "/noisy.html") },
			want: []string{"Content Security Policy", "status 404", "planted complaint", "planted alert", "planted exception"},
		},
		"errors other than the allowed": {
			test: func(t testing.TB) { visit(t, "/noisy.html").AllowErrors("planted") },
			want: []string{"Content Security Policy"},
			deny: []string{"planted"},
		},
		"missing text": {
			test: func(t testing.TB) { impatient(t, "/").WaitText("Folded text") },
			want: []string{`waiting for the text "Folded text"`, "/site/ (visible, focus on <body></body>) shows:\nNotes"},
		},
		"an ambiguous name": {
			test: func(t testing.TB) { impatient(t, "/").Click(browser.Button("Copy")) },
			want: []string{`button "Copy"`, "2 elements match"},
		},
		"a covered button": {
			test: func(t testing.TB) { impatient(t, "/flawed.html").Click(browser.Button("Beneath")) },
			want: []string{"it is covered by <div id="},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := failuresOf(t, c.test)
			for _, want := range c.want {
				if !strings.Contains(report, want) {
					t.Errorf("the failures lack %q:\n%s", want, report)
				}
			}
			for _, denied := range c.deny {
				if strings.Contains(report, denied) {
					t.Errorf("the failures hold %q:\n%s", denied, report)
				}
			}
		})
	}
}

// failuresOf runs a test that is meant to fail, with its clean-ups, and returns its messages.
func failuresOf(t *testing.T, test func(testing.TB)) string {
	spy := &spyTest{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		test(spy)
	}()
	<-done
	for _, cleanup := range slices.Backward(spy.cleanups) {
		cleanup()
	}
	return spy.report
}

type spyTest struct {
	testing.TB
	report   string
	cleanups []func()
}

func (s *spyTest) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }

func (s *spyTest) Errorf(format string, args ...any) { s.report += fmt.Sprintf(format, args...) + "\n" }

func (s *spyTest) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}
