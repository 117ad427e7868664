package e2e

import (
	"testing"

	"glassbox/internal/e2e/chaos"
)

// `make chaos` runs the long version.
func TestAShortRoundOfChaos(t *testing.T) {
	t.Parallel()
	report := chaos.Run(t.Context(), t, program, chaos.Options{Seed: 1, Faults: chaos.MinFaults})
	if t.Log(report); !report.Passed() {
		t.Fail()
	}
}
