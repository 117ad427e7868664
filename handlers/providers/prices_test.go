package providers_test

import (
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"glassbox/handlers/webtest"
	"glassbox/internal/provider"
)

const priceFile = "\uFEFF" + `{
	"acme/unpriced": {"litellm_provider": "acme", "input_cost_per_token": 1.5e-07, "output_cost_per_token": 6e-07, "cache_read_input_token_cost": 7.5e-08},
	"typed": {"litellm_provider": "acme", "input_cost_per_token": 3e-06, "output_cost_per_token": 1.5e-05},
	"theirs": {"litellm_provider": "openai", "input_cost_per_token": 1, "output_cost_per_token": 1e-06},
	"foreign": {"litellm_provider": "openai", "input_cost_per_token": 1e-06, "output_cost_per_token": 1e-06}
}`

func (f *fixture) upload(file, replace string) *webtest.Page {
	f.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	f.ok(form.WriteField("csrf_token", f.admin.Get(root).Follow("Load prices").Value("csrf_token")))
	part, err := form.CreateFormFile("file", "prices.json")
	f.ok(err)
	_, err = io.WriteString(part, file)
	f.ok(err)
	f.ok(form.WriteField("replace", replace))
	f.ok(form.Close())
	return f.admin.Do("POST", root+"/prices", form.FormDataContentType(), body.String())
}

func TestUploadingPrices(t *testing.T) {
	f := newFixture(t, "")
	f.post("acme", `{"id":"unpriced"},{"id":"typed","input_price":"9","output_price":"9"},{"id":"foreign"}`).Want(200)
	f.upload(priceFile[:200], "").WantInvalid("file", "not a price file")
	f.upload(`{"sample_spec":{"input_cost_per_token":0,"output_cost_per_token":0}}`, "").WantInvalid("file", "holds no prices")
	f.upload(strings.Repeat(" ", provider.MaxPriceListBytes+1), "").Want(413, "up to 20 MB")

	report := f.upload(priceFile, "").Want(200, "1 model changed", "$0.15 in, $0.60 out, $0.075 cache read", "having none: 1")
	f.same("kept", report.Find("#kept tbody th").Text(), "acme/typed")
	f.same("unmatched", report.Find("#unmatched li").Text(), "acme/foreign")
	f.same("typed", f.facts("acme/typed"), "0 0  9 entered by an admin")
	f.admin.Get(root).Follow("Edit acme/unpriced").Submit("Save", "temperature", "1").Want(200, "Prices: from the file prices.json, ")

	f.same("the same", f.upload(priceFile, "on").Want(200, "1 model changed").Find("#same li").Text(), "acme/unpriced")
	f.same("replaced", f.facts("acme/typed"), "0 0  3 from the file prices.json")
}

func TestPricesFromAnAddress(t *testing.T) {
	f := newFixture(t, "")
	f.post("acme", `{"id":"unpriced"}`).Want(200)
	mux := http.NewServeMux()
	mux.HandleFunc("/prices.json", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, priceFile) })
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, priceFile+strings.Repeat(" ", provider.MaxPriceListBytes))
	})
	mux.Handle("/moved", http.RedirectHandler("/prices.json", http.StatusFound))
	host := httptest.NewServer(mux)
	t.Cleanup(host.Close)

	form := f.admin.Get(root + "/prices")
	form.Submit("Load prices").WantInvalid("file", "Choose a file")
	for address, fault := range map[string]string{
		"prices.json": "full address", host.URL + "/moved": "redirects", host.URL + "/gone": "HTTP 404", host.URL + "/huge": "up to 20 MB",
	} {
		f.same("the address typed", form.Submit("Load prices", "url", address).WantInvalid("url", fault).Value("url"), address)
	}
	form.Submit("Load prices", "url", host.URL+"/prices.json?token=private").Want(200, "1 model changed")
	f.same("loaded", f.facts("acme/unpriced"), "0 0  0.15 from "+host.URL+"/prices.json")
}
