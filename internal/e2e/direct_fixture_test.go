package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"glassbox/db"
	"glassbox/internal/e2e/app"
	"glassbox/internal/scripted"
)

// directFront stands between browsers and two processes of one Glassbox. It records every request
// whole, deals them out in turn, and loses some batches and some of their answers.
type directFront struct {
	url     string
	servers []*app.Server

	mu       sync.Mutex
	recorded strings.Builder
	requests int
	batches  int
	// cut is a conversation none of whose batches get through.
	cut string
}

func newDirectFront(t *testing.T, options ...app.Option) *directFront {
	f := &directFront{}
	front := httptest.NewUnstartedServer(f)
	f.url = "http://" + front.Listener.Addr().String() + "/tools/glassbox"
	first := program.Serve(t, append(options, app.Env("GLASSBOX_BASE_URL", f.url))...)
	f.servers = []*app.Server{first, first.StartPeer()}
	front.Start()
	t.Cleanup(front.Close)
	return f
}

func (f *directFront) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	whole, _ := httputil.DumpRequest(r, true) // A request that broke off is recorded as far as it came.
	isBatch := strings.Contains(r.URL.Path, "/turns/")
	f.mu.Lock()
	f.recorded.Write(whole)
	if f.requests++; isBatch {
		f.batches++
	}
	server, _ := url.Parse(f.servers[f.requests%2].URL)
	// A closing page sends its last batch only once.
	losable := isBatch && !strings.Contains(string(whole), "interrupted")
	loseBatch, loseAnswer := losable && f.batches%7 == 0 || isBatch && f.cut != "" && strings.Contains(r.URL.Path, f.cut), losable && f.batches%7 == 2
	f.mu.Unlock()

	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: server.Scheme, Host: server.Host})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	switch {
	case loseBatch:
		w.WriteHeader(http.StatusBadGateway)
	case loseAnswer:
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
	default:
		proxy.ServeHTTP(w, r)
	}
}

func (f *directFront) cutOff(conversation string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cut = conversation
}

// traces is all that Glassbox has received, logged and stored.
func (f *directFront) traces(t *testing.T) map[string]string {
	pool, err := db.Open(f.servers[0].DatabaseURL)
	mustSucceed(t, err)
	defer func() { _ = pool.Close() }()
	var stored string
	mustSucceed(t, pool.Get(&stored, `SELECT database_to_xml(true, false, '')::text`))
	f.mu.Lock()
	defer f.mu.Unlock()
	return map[string]string{"requests": f.recorded.String(), "database": stored, "log": f.servers[0].Log() + f.servers[1].Log()}
}

// corsProvider serves a scripted provider to web pages, and fails the test if one sends more than it must.
func corsProvider(t *testing.T, provider *scripted.Provider) (baseURL string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if extra := fmt.Sprint(r.Header["Cookie"], r.Header["Referer"]); extra != "[] []" {
			t.Errorf("the provider got a cookie or a referrer: %s", extra)
		}
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
		if r.Method != http.MethodOptions {
			provider.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}
