package command

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
)

// version prints what Go stamped from git: a tag, or else the commit. It reads no settings, so no faulty one stops it.
func version(_ context.Context, l line) error {
	if err := l.Parse(l.args); err != nil {
		return err
	} else if l.NArg() > 0 {
		return l.misused()
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return errors.New("this program was built without its version")
	}
	_, err := fmt.Printf("glassbox %s (%s, %s/%s)\n", info.Main.Version, info.GoVersion, runtime.GOOS, runtime.GOARCH)
	return err
}
