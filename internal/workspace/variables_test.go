package workspace

import (
	"slices"
	"testing"
)

func TestVariables(t *testing.T) {
	text := "{{ topic }} {{topic}} {{язык}} {{言語}} {{भाषा}} {{first name}} {{}} {{ }} {{a\nb}} {single} {{{x}}} {{a.b}}"
	if got, want := Variables(text), []string{"topic", "язык", "言語", "भाषा", "first name", "x"}; !slices.Equal(got, want) {
		t.Errorf("Variables = %q, want %q", got, want)
	}
}

func TestFillNeverExpandsAValue(t *testing.T) {
	got := Fill("{{a}} {{ a }} {{b}} [{{empty}}] {{ other }}", map[string]string{"a": "{{b}}", "b": "$1{{a}}", "empty": ""})
	if want := "{{b}} {{b}} $1{{a}} [] {{ other }}"; got != want {
		t.Errorf("Fill = %q, want %q", got, want)
	}
}

func TestADefaultHandleCanBeCalled(t *testing.T) {
	for name, want := range map[string]string{"Code Reviewer!": "code-reviewer", "Dr. Müller": "dr-müller", "翻訳 係": "翻訳-係", "हिंदी": "हिंदी"} {
		a := Assistant{Name: name}
		if err := a.Check(); err != nil || a.Handle != want || Mention("@"+a.Handle+", hello") != want {
			t.Errorf("%q has the handle %q (%v), want %q", name, a.Handle, err, want)
		}
	}
}
