package provider

import (
	"strings"
	"testing"
)

func TestParseRef(t *testing.T) {
	for text, want := range map[string]Ref{"a/b": {"a", "b"}, "a/org/b:free": {"a", "org/b:free"}, "": {}, "a": {}, "a/": {}, "/b": {}} {
		got, ok := ParseRef(text)
		if got != want || ok == want.IsZero() || ok && got.String() != text || !ok && got.String() != "" {
			t.Errorf("ParseRef(%q) = %#v, %v", text, got, ok)
		}
	}
}

func TestCleanBaseURL(t *testing.T) {
	for text, want := range map[string]string{
		" https://example.com/v1/ ":               "https://example.com/v1",
		"HTTP://[::1]:8081/v1":                    "http://[::1]:8081/v1",
		"https://example.com/v1/chat/completions": "https://example.com/v1",
		"":                                     "",
		"example.com:8080/v1":                  "",
		"ftp://example.com":                    "",
		"http://:8080":                         "",
		"https://user:hunter2@example.com":     "",
		"https://example.com?key=hunter2":      "",
		"https://example.com/\x00":             "",
		"https://example.com/\xff":             "",
		"https://" + strings.Repeat("a", 3000): "",
	} {
		got, err := CleanBaseURL(text)
		if got != want || (err == nil) != (want != "") || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("CleanBaseURL(%.50q) = %q, %v", text, got, err)
		}
	}
}

func TestCheckName(t *testing.T) {
	for name, valid := range map[string]bool{
		"openai-2": true, "llama.cpp": true, "": false, "a/b": false, "a b": false, "..": false, "a\n": false,
		"Default": false, "new": false, strings.Repeat("a", 41): false,
	} {
		if err := CheckName(name); (err == nil) != valid {
			t.Errorf("CheckName(%q) = %v", name, err)
		}
	}
}

func TestOnlyHostedPresetsAreKnownByAddress(t *testing.T) {
	for baseURL, want := range map[string]string{"https://api.groq.com/openai/v1": "groq", "http://localhost:8080/v1": OtherPreset} {
		if got := PresetAt(baseURL); got != want {
			t.Errorf("PresetAt(%q) = %q, want %q", baseURL, got, want)
		}
	}
}
