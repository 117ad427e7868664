package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// explain prints where Glassbox's CPU went in a scenario that missed a target for speed. Unless the
// run was profiled it plays the scenario again, so that profiling weighs on no figure.
func explain(ctx context.Context, s scenario, opts options, rows []row) error {
	if !slices.ContainsFunc(rows, func(r row) bool { return r.missed && r.wantsProfile }) {
		return nil
	}
	if opts.profile == "" {
		opts.profile = filepath.Join(opts.dataRoot, "glassbox-"+s.name+".pprof")
		fmt.Println("  Playing it again for a profile.")
		if _, err := s.run(ctx, opts); err != nil {
			return err
		}
	}
	fmt.Printf("  The profile of Glassbox, set-up included and Postgres not, is %s:\n", opts.profile)
	top := exec.CommandContext(ctx, "go", "tool", "pprof", "-top", "-nodecount=20", opts.glassbox, opts.profile)
	top.Stdout, top.Stderr = os.Stdout, os.Stderr
	return top.Run()
}
