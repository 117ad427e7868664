package app

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// launcher leaves the checkout, and every program on the tester's PATH, behind.
const launcher = `#!/bin/sh
cd "${0%/*}" && PATH="$PWD" exec ./glassbox "$@"
`

// Installed is a built glassbox as it runs on a user's machine: outside the checkout, with no Node.
// Its PATH holds only Postgres, if the tester's does.
func Installed(t testing.TB, binary string) *Program {
	t.Helper()
	// Not t.TempDir: under root, Postgres runs as another user.
	folder, err := os.MkdirTemp("/tmp", "glassbox-installed-")
	check(t, err)
	p := &Program{path: filepath.Join(folder, "launch")}
	t.Cleanup(p.Remove)
	check(t, os.Chmod(folder, 0o755))
	check(t, os.Symlink(binary, filepath.Join(folder, "glassbox")))
	for _, name := range []string{"initdb", "postgres"} {
		if path, err := exec.LookPath(name); err == nil {
			check(t, os.Symlink(path, filepath.Join(folder, name)))
		}
	}
	// A child writes it: a file that this process had open while another test forked could not be run.
	check(t, exec.Command("/bin/sh", "-c", `printf %s "$1" > "$2" && chmod +x "$2"`, "sh", launcher, p.path).Run())
	return p
}

// Path is where the program is.
func (p *Program) Path() string { return p.path }
