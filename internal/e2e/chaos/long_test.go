//go:build chaos

package chaos_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"os"
	"os/signal"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/chaos"
)

var (
	seed   = flag.Uint64("seed", 0, "the seed of the faults; 0 picks one")
	faults = flag.Int("faults", 1000, "how many faults TestChaos deals")
)

func TestChaos(t *testing.T) {
	options := chaos.Options{Seed: pickSeed(t), Faults: *faults, Progress: func(dealt int) { t.Logf("%d of %d faults", dealt, *faults) }}
	var report chaos.Report
	// A failure prints the processes' logs, and this comes after them.
	t.Cleanup(func() { t.Log(report) })
	if report = chaos.Run(interruptible(t), t, build(t), options); !report.Passed() {
		t.Fail()
	}
}

// TestMutants shows that the checker can fail. The same build with no mutant switched on must pass.
func TestMutants(t *testing.T) {
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -overlay="+writeOverlay(t))
	ctx, program, seed := interruptible(t), build(t), pickSeed(t)
	run := func(t *testing.T, name string) chaos.Report {
		return chaos.Run(ctx, t, program, chaos.Options{Seed: seed, Faults: 60, Server: []app.Option{app.Env(mutantVariable, name)}})
	}
	t.Run("none", func(t *testing.T) {
		if report := run(t, ""); !report.Passed() {
			t.Error(report)
		}
	})
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			report := run(t, m.name)
			broken := report.Broken()
			if len(broken[m.breaks]) == 0 {
				t.Fatalf("no violation of %q:\n%s", m.breaks, report)
			}
			for _, rule := range m.keeps {
				if len(broken[rule]) > 0 {
					t.Fatalf("it should not violate %q:\n%s", rule, report)
				}
			}
			t.Logf("caught %d times by %q, first: %s", len(broken[m.breaks]), m.breaks, broken[m.breaks][0])
		})
	}
}

func build(t *testing.T) *app.Program {
	program, err := app.Build()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Remove)
	return program
}

func pickSeed(t *testing.T) uint64 {
	if *seed == 0 {
		*seed = 1 + rand.Uint64N(1_000_000)
	}
	t.Logf("seed %d", *seed)
	return *seed
}

// interruptible lets Ctrl-C end the test in good order, since its Postgres would outlive a killed one.
func interruptible(t *testing.T) context.Context {
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	t.Cleanup(stop)
	return ctx
}
