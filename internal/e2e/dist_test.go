//go:build dist

package e2e

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"glassbox/internal/e2e/app"
)

const checkout = "../.."

func TestDistArchives(t *testing.T) {
	platforms := strings.Fields(os.Getenv("GLASSBOX_TEST_PLATFORMS"))
	if len(platforms) == 0 {
		platforms = []string{runtime.GOOS + "/" + runtime.GOARCH}
	}
	out := t.TempDir()
	runIn(t, checkout, "make", "dist", "DIST="+out, "PLATFORMS="+strings.Join(platforms, " "))
	equal(t, "the checksums that hold", strings.Count(runIn(t, out, "shasum", "-a", "256", "-c", "SHA256SUMS"), ": OK"), len(platforms))

	for _, platform := range platforms {
		name := strings.ReplaceAll(platform, "/", "-")
		t.Run(name, func(t *testing.T) {
			archives, _ := filepath.Glob(filepath.Join(out, "glassbox-*-"+name+".tar.gz"))
			if len(archives) != 1 {
				t.Fatalf("the archives for %s are %q", platform, archives)
			}
			place, folder := t.TempDir(), strings.TrimSuffix(filepath.Base(archives[0]), ".tar.gz")
			runIn(t, place, "tar", "-xzf", archives[0])
			info := checkUnpacked(t, filepath.Join(place, folder), platform)
			equal(t, "the archive's name", folder, "glassbox-"+info.Main.Version+"-"+name)
			if platform == runtime.GOOS+"/"+runtime.GOARCH {
				checkInstalled(t, filepath.Join(place, folder, "glassbox"))
			}
		})
	}
}

func checkUnpacked(t *testing.T, folder, platform string) *buildinfo.BuildInfo {
	for _, name := range []string{"LICENSE", "README.md", "CHANGELOG.md", "docs/deploying.md", "deploy/glassbox.service", "deploy/nginx.conf"} {
		_, err := os.Stat(filepath.Join(folder, name))
		mustSucceed(t, err)
	}
	info, err := buildinfo.ReadFile(filepath.Join(folder, "glassbox"))
	mustSucceed(t, err)
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	equal(t, "the platform", settings["GOOS"]+"/"+settings["GOARCH"], platform)
	equal(t, "CGO_ENABLED", settings["CGO_ENABLED"], "0")

	licences, err := os.ReadFile(filepath.Join(folder, "THIRD-PARTY-LICENCES.txt"))
	mustSucceed(t, err)
	headings := []string{"go ", "pdfium ", "tailwindcss ", "htmx ", "mermaid ", "lucide "}
	for _, module := range info.Deps {
		headings = append(headings, module.Path+"@"+module.Version+"/")
	}
	for _, heading := range headings {
		if !strings.Contains(string(licences), "\n==== "+heading) {
			t.Errorf("there is no licence for %q", heading)
		}
	}
	return info
}

// The clone holds only what is committed, and is gone before the program runs.
func TestDistGoInstallFromAClone(t *testing.T) {
	clone, bin := t.TempDir(), t.TempDir()
	runIn(t, checkout, "git", "clone", "--quiet", ".", clone)
	runIn(t, clone, "env", "GOBIN="+bin, "go", "install", "-buildvcs=auto", ".")
	mustSucceed(t, os.RemoveAll(clone))
	checkInstalled(t, filepath.Join(bin, "glassbox"))
}

func checkInstalled(t *testing.T, binary string) {
	server := chatAsANewOwner(t, app.Installed(t, binary), app.PrivatePostgres())
	info, err := buildinfo.ReadFile(binary)
	mustSucceed(t, err)
	if version := server.MustRun("", "version"); !strings.HasPrefix(version, "glassbox "+info.Main.Version+" ") || !strings.HasPrefix(info.Main.Version, "v") {
		t.Errorf("the version is %q, from %q", version, info.Main.Version)
	}
}

func runIn(t *testing.T, folder, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = folder
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}
