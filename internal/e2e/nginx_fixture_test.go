package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/process"
)

// siteName is the name in deploy/nginx.conf. It is never looked up: clients dial nginx's own address.
const siteName = "chat.example.com"

// nginxMain stands for the system's nginx.conf, which compresses as Debian's does. It runs one process, in one folder.
const nginxMain = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
	access_log access.log; gzip on;
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	include glassbox.conf;
}`

// proxied is a Glassbox behind a real nginx that reads deploy/nginx.conf.
type proxied struct {
	t      *testing.T
	server *app.Server
	// url is where browsers find Glassbox, and addr is where nginx takes TLS.
	url, addr string
	roots     *x509.CertPool
}

// behindNginx leaves the server to be started, so that its variables can be set.
func behindNginx(t *testing.T, options ...app.Option) *proxied {
	p := &proxied{t: t, server: program.Prepare(t, options...), addr: process.FreeAddr(t), roots: x509.NewCertPool()}
	direct, err := url.Parse(p.server.URL)
	mustSucceed(t, err)
	_, port, _ := net.SplitHostPort(p.addr)
	p.url = "https://" + siteName + ":" + port + direct.Path

	shipped, err := os.ReadFile("../../deploy/nginx.conf")
	mustSucceed(t, err)
	site := string(shipped)
	for from, to := range map[string]string{
		"server 127.0.0.1:8080;": "server " + direct.Host + ";",
		"listen 443 ":            "listen " + p.addr + " ",
		"listen [::]:443 ":       "listen " + process.FreeAddr(t) + " ",
		"listen 80;":             "listen " + process.FreeAddr(t) + ";",
		"listen [::]:80;":        "listen " + process.FreeAddr(t) + ";",
		"/etc/letsencrypt/live/" + siteName + "/": "",
		"location / ": "location " + direct.Path + "/ ",
	} {
		if !strings.Contains(site, from) {
			t.Fatalf("deploy/nginx.conf no longer holds %q", from)
		}
		site = strings.ReplaceAll(site, from, to)
	}
	certificate, key := selfSigned(t)
	p.roots.AppendCertsFromPEM(certificate)
	folder := t.TempDir()
	for name, data := range map[string][]byte{"nginx.conf": []byte(nginxMain), "glassbox.conf": []byte(site), "fullchain.pem": certificate, "privkey.pem": key} {
		mustSucceed(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	nginx := process.Start(t, exec.Command(findNginx(t), "-p", folder, "-c", "nginx.conf"))
	// It writes this once it listens.
	nginx.WaitUntil("started", func() bool {
		_, err := os.Stat(filepath.Join(folder, "nginx.pid"))
		return err == nil
	})
	return p
}

func findNginx(t *testing.T) string {
	for _, name := range []string{"nginx", "/usr/sbin/nginx", "../../.cache/nginx/usr/sbin/nginx"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("nginx is not installed: run make test-tools")
	return ""
}

func selfSigned(t *testing.T) (certificate, key []byte) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	mustSucceed(t, err)
	template := &x509.Certificate{DNSNames: []string{siteName}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	mustSucceed(t, err)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	mustSucceed(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

func (p *proxied) tlsConfig() *tls.Config { return &tls.Config{RootCAs: p.roots} }

// client comes through nginx from a loopback address, over HTTP/2 as a browser does.
func (p *proxied) client(from string) *plainClient { return p.clientOf(p.url, p.addr, from) }

func (p *proxied) clientOf(baseURL, addr, from string) *plainClient {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	transport := &http.Transport{
		DialContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return dialer.DialContext(ctx, "tcp", addr) },
		TLSClientConfig: p.tlsConfig(), ForceAttemptHTTP2: true, ResponseHeaderTimeout: time.Minute,
	}
	p.t.Cleanup(transport.CloseIdleConnections)
	api := http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	pages := api
	pages.Jar, _ = cookiejar.New(nil) // It cannot fail without options.
	c := &plainClient{t: p.t, baseURL: baseURL, pages: &pages, api: &api}
	c.browserCSRF = c.csrfOf("/login")
	return c
}
