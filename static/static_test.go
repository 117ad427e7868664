package static

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
)

func get(assets *Assets, url, acceptEncoding string) *fasthttp.Response {
	app := fiber.New()
	app.Get("/static/:version/*", assets.Handler())
	var exchange fasthttp.RequestCtx
	exchange.Request.SetRequestURI(url)
	if acceptEncoding != "" {
		exchange.Request.Header.Set("Accept-Encoding", acceptEncoding)
	}
	app.Handler()(&exchange)
	return &exchange.Response
}

func TestFilesComeWholeInTheBestAcceptedEncoding(t *testing.T) {
	assets := New()
	for name, contentType := range map[string]string{
		"css/app.css":             "text/css; charset=utf-8",
		"vendor/htmx.min.js":      "text/javascript; charset=utf-8",
		"vendor/htmx.LICENSE.txt": "text/plain; charset=utf-8",
		"vendor/Temml.woff2":      "font/woff2",
		"favicon.svg":             "image/svg+xml",
	} {
		onDisk, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for accept, want := range map[string]string{
			"gzip, deflate, br, zstd": "br",
			"gzip, deflate":           "gzip",
			"br;q=0, gzip":            "gzip",
			"identity":                "",
			"":                        "",
		} {
			response := get(assets, "/static/"+assets.Version()+"/"+name, accept)
			if got := string(response.Header.ContentEncoding()); got != want {
				t.Errorf("%s for %q: encoding %q, want %q", name, accept, got, want)
			}
			if body, err := response.BodyUncompressed(); err != nil || !bytes.Equal(body, onDisk) {
				t.Errorf("%s for %q: the body differs from the file (error: %v)", name, accept, err)
			}
			if got := string(response.Header.ContentType()); got != contentType {
				t.Errorf("%s: content type %q, want %q", name, got, contentType)
			}
			if got := string(response.Header.Peek("Vary")); got != "Accept-Encoding" {
				t.Errorf("%s: Vary is %q", name, got)
			}
		}
	}
}

func TestOnlyTheCurrentVersionIsCached(t *testing.T) {
	assets := New()
	for version, want := range map[string]string{
		assets.Version(): "public, max-age=31536000, immutable",
		"000000000000":   "no-store",
	} {
		response := get(assets, "/static/"+version+"/css/app.css", "")
		if got := string(response.Header.Peek("Cache-Control")); response.StatusCode() != http.StatusOK || got != want {
			t.Errorf("version %s: status %d and Cache-Control %q, want 200 and %q", version, response.StatusCode(), got, want)
		}
	}
}

func TestSourcesAndToolsAreNotServed(t *testing.T) {
	assets := New()
	for _, name := range []string{"", "js", "css/source.css", "package.json", "static.go", "../static.go", "node_modules/htmx.org/LICENSE"} {
		response := get(assets, "/static/"+assets.Version()+"/"+name, "")
		if response.StatusCode() != http.StatusNotFound || len(response.Header.Peek("Cache-Control")) > 0 {
			t.Errorf("%q: want an uncached 404, got\n%s", name, &response.Header)
		}
	}
}

func TestEveryFileHasAKnownTypeAndEveryLibraryALicence(t *testing.T) {
	for name, f := range New().files {
		if f.contentType == fiber.MIMEOctetStream {
			t.Errorf("%s has no content type", name)
		}
		if library, ok := strings.CutSuffix(name, ".min.js"); ok && path.Dir(name) == "vendor" {
			if _, err := fs.Stat(embedded, library+".LICENSE.txt"); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestVersionFollowsNamesAndContent(t *testing.T) {
	version := func(name, content string) string {
		assets, err := load(fstest.MapFS{name: {Data: []byte(content)}})
		if err != nil {
			t.Fatal(err)
		}
		return assets.Version()
	}
	original := version("a.js", "1")
	if version("a.js", "1") != original {
		t.Error("the same files have two versions")
	}
	if version("a.js", "2") == original || version("b.js", "1") == original {
		t.Error("a change kept the version")
	}
}
