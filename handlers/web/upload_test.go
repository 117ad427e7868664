package web_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/dbtest"
	"glassbox/handlers/web"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/internal/problem"
	"glassbox/views/ui"
)

func serveUploads(t *testing.T) *webtest.Server {
	folder := t.TempDir()
	list := func(c *fiber.Ctx) error {
		var seen []string
		for file, err := range web.Files(c) {
			if err != nil {
				return err
			}
			if file.Field == "spool" {
				spool, size, err := file.Spool(folder)
				if err != nil {
					return err
				}
				seen = append(seen, fmt.Sprint(file.Name, ":", size))
				_, _ = spool.Close(), os.Remove(spool.Name())
				continue
			}
			data, err := file.Bytes(1 << 20)
			seen = append(seen, fmt.Sprint(file.Name, ":", len(data), ":", err))
		}
		return c.SendString(strings.Join(append(seen, c.FormValue("after")), " "))
	}
	t.Cleanup(func() {
		if left, _ := os.ReadDir(folder); len(left) > 0 {
			t.Errorf("temporary files were left: %v", left)
		}
	})
	return webtest.Serve(t, dbtest.New(t), func(s *webtest.Server, root fiber.Router) {
		routes(s, root)
		root.Post("/upload", web.Upload(12<<20, "Up to 12 MB."), web.SignedIn, list)
		root.Post("/v1/upload", web.Upload(12<<20, "Up to 12 MB."), list)
	})
}

// form encodes pairs of name and value. A name like "field/a.txt" makes a file.
func form(pairs ...string) (contentType, body string) {
	var encoded bytes.Buffer
	w := multipart.NewWriter(&encoded)
	for i := 0; i < len(pairs); i += 2 {
		if field, name, isFile := strings.Cut(pairs[i], "/"); isFile {
			part, _ := w.CreateFormFile(field, name)
			_, _ = io.WriteString(part, pairs[i+1])
		} else {
			_ = w.WriteField(field, pairs[i+1])
		}
	}
	_ = w.Close()
	return w.FormDataContentType(), encoded.String()
}

func megabytes(n int) string { return strings.Repeat("x", n<<20) }

func TestUploads(t *testing.T) {
	s := serveUploads(t)
	client := s.SignedIn(s.AddUser("member", account.Member)).With("Accept", "text/html")
	token := client.Get("/page").Value(ui.CSRFField)
	post := func(c *webtest.Client, route string, pairs ...string) *webtest.Page {
		contentType, body := form(pairs...)
		return c.Do("POST", route, contentType, body)
	}
	post(client, "/upload", ui.CSRFField, token, "spool/a", megabytes(9), "file/b", megabytes(2), "file/", "", "file/c", "abc", "after", "end").
		Want(200, "a:9437184 b:0:This file is too big. A file can be up to 1 MB. c:3:", "end")
	post(client.With(web.CSRFHeader, token), "/upload", "file/a", "abc").Want(200, "a:3:")
	client.Post("/upload", ui.CSRFField, token, "after", "plain").Want(200, "plain")
	post(client, "/upload", "file/a", megabytes(5), ui.CSRFField, token).Want(403)
	post(client, "/upload", ui.CSRFField, token, ui.DraftField, "my words", "file/a", megabytes(13)).Want(413, "Up to 12 MB.", "my words")
	post(client, "/upload", ui.CSRFField, token, "after", megabytes(8)).Want(413)

	post(client, "/save", ui.CSRFField, token, "message", "abc").Want(200, "Saved 3 bytes.")
	post(client, "/save", ui.CSRFField, token, "file/a", megabytes(8)).Want(413)

	contentType, body := form("spool/a", megabytes(1))
	wantJSON(t, client.Do("POST", "/v1/upload", contentType, body[:len(body)/2]), 400, problem.BadRequest)
	wantJSON(t, client.Do("POST", "/v1/upload", contentType, "nonsense"), 400, problem.BadRequest)
}

func TestChunkedBodiesHaveTheSameLimits(t *testing.T) {
	s := serveUploads(t)
	for _, c := range []struct {
		route        string
		size, status int
	}{{"/v1/size", 6, 200}, {"/v1/size", 8, 413}, {"/v1/upload", 11, 200}, {"/v1/upload", 13, 413}} {
		contentType, body := form("spool/a", megabytes(c.size))
		if c.route == "/v1/size" {
			contentType = "text/plain"
		}
		response, err := http.Post(s.Paths.Absolute(c.route), contentType, io.MultiReader(strings.NewReader(body)))
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != c.status {
			t.Errorf("%d MB to %s gave %d, want %d", c.size, c.route, response.StatusCode, c.status)
		}
	}
}

func TestAConnectionGoesOnOnlyAfterAWholeBody(t *testing.T) {
	s := serveUploads(t)
	home, _ := url.Parse(s.Paths.Absolute("/"))
	next := fmt.Sprintf("GET %s HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n", s.Paths.To("/addr"))
	contentType, body := form("file/a", strings.Repeat(next, 1000))
	for route, want := range map[string]string{"/v1/upload": "[200 200]", "/upload": "[303]", "/nothing": "[404]"} {
		conn, err := net.Dial("tcp", home.Host)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: test\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s%s",
			s.Paths.To(route), contentType, len(body), body, next)
		var statuses []int
		for answers := bufio.NewReader(conn); ; {
			response, err := http.ReadResponse(answers, nil)
			if err != nil {
				break
			}
			_ = response.Body.Close()
			statuses = append(statuses, response.StatusCode)
		}
		_ = conn.Close()
		if fmt.Sprint(statuses) != want {
			t.Errorf("%s answered %v, want %s", route, statuses, want)
		}
	}
}
