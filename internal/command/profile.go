package command

import (
	"errors"
	"os"
	"runtime/pprof"
)

// profiled runs work, and writes its CPU profile to a file if one is named.
func profiled(file string, work func() error) error {
	if file == "" {
		return work()
	}
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(out); err == nil {
		err = work()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, out.Close())
}
