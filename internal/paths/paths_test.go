package paths

import "testing"

func TestURLs(t *testing.T) {
	for _, c := range []struct {
		base, addr, absolute, cookie string
		https                        bool
	}{
		{"", "127.0.0.1:8080", "http://127.0.0.1:8080/c/1?leaf=a+b%26c", "/", false},
		{"", ":80", "http://localhost:80/c/1?leaf=a+b%26c", "/", false},
		{"", "[::]:9", "http://localhost:9/c/1?leaf=a+b%26c", "/", false},
		{"", "[::1]:9", "http://[::1]:9/c/1?leaf=a+b%26c", "/", false},
		{"https://example.com/", ":1", "https://example.com/c/1?leaf=a+b%26c", "/", true},
		{"HTTP://example.com:81/a/B/", ":1", "http://example.com:81/a/B/c/1?leaf=a+b%26c", "/a/B", false},
	} {
		p, err := New(c.base, c.addr)
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Absolute("/c/1", "q", "", "leaf", "a b&c"); got != c.absolute || p.CookiePath() != c.cookie || p.HTTPS() != c.https {
			t.Errorf("New(%q, %q): %s, cookie path %s, HTTPS %v", c.base, c.addr, got, p.CookiePath(), p.HTTPS())
		}
	}
	p, _ := New("http://example.com/sub", "")
	if got := p.WithAssets("v1").Asset("css/app.css"); got != "/sub/static/v1/css/app.css" {
		t.Errorf("Asset = %s", got)
	}
}

func TestBadBaseURLsAreRefused(t *testing.T) {
	for _, base := range []string{
		"example.com", "/sub", "ftp://example.com", "http://", "http://u:p@example.com", "http://example.com/?a=b",
		"http://example.com/#a", "http://example.com/a//b", "http://example.com/a/../b", "http://example.com/:id", "http://example.com/a b",
	} {
		if _, err := New(base, ":1"); err == nil {
			t.Errorf("New(%q) succeeded", base)
		}
	}
}

func TestLocalNeverLeaves(t *testing.T) {
	for _, base := range []string{"http://example.com", "http://example.com/sub"} {
		p, _ := New(base, "")
		for _, target := range []string{
			"", "c/1", "//example.org", "///example.org", `/\example.org`, "/\t/example.org", "https://example.org/sub/",
			"javascript:alert(1)", p.To("/../other"), p.To("/%2e%2e/other"), p.To("/a\r\nSet-Cookie: x=y"), p.To("/\x00"),
		} {
			if got := p.Local(target); got != p.To("/") {
				t.Errorf("under %s, Local(%q) = %q", base, target, got)
			}
		}
		if want := p.To("/c/1", "leaf", "a/../b"); p.Local(want) != want {
			t.Errorf("Local(%q) = %q", want, p.Local(want))
		}
	}
	p, _ := New("http://example.com/sub", "")
	if got := p.Local("/subway"); got != "/sub/" {
		t.Errorf("Local(/subway) = %q", got)
	}
}
