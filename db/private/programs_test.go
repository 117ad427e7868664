package private

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// The tests that write programs are not parallel: a fork while one is open for writing makes it unrunnable.

func writeProgram(t *testing.T, path, script string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
}

func TestChoiceAmongInstalledVersions(t *testing.T) {
	bins := map[string]string{}
	for _, version := range []string{"9.6.24", "13.9", "14.2", "15.1 (Debian 15.1-1)", "17beta1"} {
		bins[version[:2]] = t.TempDir()
		writeProgram(t, filepath.Join(bins[version[:2]], "postgres"), "echo 'postgres (PostgreSQL) "+version+"'")
		writeProgram(t, filepath.Join(bins[version[:2]], "initdb"), "")
	}
	packages := []string{bins["14"], bins["17"], bins["15"], bins["9."]}
	for _, c := range []struct {
		name  string
		path  []string
		major int
		want  string
	}{
		{"PATH comes first", []string{t.TempDir(), bins["15"]}, anyMajor, bins["15"]},
		{"too old on PATH, so the newest package", []string{bins["13"]}, anyMajor, bins["17"]},
		{"the version that made the folder", []string{bins["15"]}, 14, bins["14"]},
		{"no other version will do", []string{bins["15"]}, 16, ""},
	} {
		if got := (sources{path: c.path, packages: packages}).installed(t.Context(), account{}, c.major); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestInstallCommands(t *testing.T) {
	for want, got := range map[string]string{
		"sudo apt-get install postgresql":      installCommand("apt-get", anyMajor, false),
		"apt-get install postgresql-15":        installCommand("apt-get", 15, true),
		"sudo dnf install postgresql16-server": installCommand("dnf", 16, false),
		"apk add postgresql17":                 installCommand("apk", 17, true),
		"brew install postgresql@15":           installCommand("brew", 15, false),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// mirror makes a loopback server the cluster's only source of Postgres. It records the last file asked for.
func mirror(t *testing.T, c *cluster, status int) (asked *atomic.Value) {
	var log logBook
	asked = &atomic.Value{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !log.has("Downloading Postgres") {
			t.Error("the download was not announced first")
		}
		asked.Store(path.Base(r.URL.Path))
		http.Error(w, "not Postgres", status)
	}))
	t.Cleanup(server.Close)
	c.sources, c.logger = sources{download: true, mirror: server.URL}, log.logger()
	return asked
}

func TestFailedDownloadNamesTheFix(t *testing.T) {
	for status, cause := range map[int]string{http.StatusNotFound: "HTTP 404", http.StatusOK: "SHA-256 mismatch"} {
		c := newFolder(t)
		mirror(t, c, status)
		_, err := join(t.Context(), c)
		wantError(t, err, "no Postgres 14 or newer", cause, "run: "+installCommand(packageManager(), anyMajor, os.Geteuid() == 0))
	}
}

func TestFolderKeepsItsMajorVersion(t *testing.T) {
	as, _, err := installedPostgres()
	check(t, err)
	for major, download := range map[int]string{16: "postgresql-16.", 99: ""} {
		c := newFolder(t)
		asked := mirror(t, c, http.StatusNotFound)
		check(t, os.Mkdir(c.path(clusterDir), 0o700))
		check(t, as.own(c.path(clusterDir)))
		check(t, os.WriteFile(c.path(clusterDir, versionFile), []byte(strconv.Itoa(major)+"\n"), 0o600))
		_, err := join(t.Context(), c)
		wantError(t, err, "needs Postgres "+strconv.Itoa(major), installCommand(packageManager(), major, os.Geteuid() == 0))
		if file, _ := asked.Load().(string); !strings.HasPrefix(file, download) || (file == "") != (download == "") {
			t.Errorf("for Postgres %d the download asked for %q", major, file)
		}
		if kept, err := c.major(); kept != major {
			t.Errorf("the folder's version became %d, %v", kept, err)
		}
	}
}

// No mirror can pass the pinned checksum, so the test lays out what a finished download leaves,
// with the installed programs in place of the real ones.
func TestDownloadedPostgresRunsWithoutTheNetwork(t *testing.T) {
	c := newFolder(t)
	asked := mirror(t, c, http.StatusNotFound)
	_, err := join(t.Context(), c)
	wantError(t, err, "HTTP 404")
	archive, _ := asked.Swap("").(string)
	name, checksum := strings.TrimSuffix(archive, ".tar.gz"), pinnedChecksum(t, archive)
	entry := c.path(downloadsDir, name+"-"+checksum[:16])
	check(t, os.MkdirAll(filepath.Join(entry, name, "bin"), 0o700))
	check(t, os.WriteFile(filepath.Join(entry, ".complete"), []byte(checksum), 0o600))
	_, bin, err := installedPostgres()
	check(t, err)
	for _, program := range []string{"postgres", "initdb"} {
		writeProgram(t, filepath.Join(entry, name, "bin", program), "exec "+shellQuote(filepath.Join(bin, program))+` "$@"`)
	}

	s, err := join(t.Context(), c)
	check(t, err)
	writeNote(t, s.URL())
	check(t, s.Close())
	if file := asked.Load(); file != "" {
		t.Errorf("%s was asked for again", file)
	}
}

func pinnedChecksum(t *testing.T, archive string) string {
	t.Helper()
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/fergusstrange/embedded-postgres/v2").Output()
	check(t, err)
	text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "internal", "binaries", "manifest.json"))
	check(t, err)
	var manifest map[string]struct{ SHA256 string }
	check(t, json.Unmarshal(text, &manifest))
	if manifest[archive].SHA256 == "" {
		t.Fatalf("%q is not pinned", archive)
	}
	return manifest[archive].SHA256
}
