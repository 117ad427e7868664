package instance

import (
	"strings"
	"testing"
)

func TestListenLeavesATakenPortOnlyIfAllowed(t *testing.T) {
	first, err := Listen("127.0.0.1:0", false)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = first.Close() }()
	taken := first.Addr().String()
	if _, err := Listen(taken, false); err == nil || !strings.Contains(err.Error(), "GLASSBOX_ADDR") {
		t.Errorf("a taken address gave %v, want a refusal that names the variable", err)
	}
	second, err := Listen(taken, true)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = second.Close() }()
	if got := second.Addr().String(); got == taken || !strings.HasPrefix(got, "127.0.0.1:") {
		t.Errorf("listening on %s, want another port of the same host as %s", got, taken)
	}
}
