package provider

import (
	"fmt"
	"testing"
)

func TestPriceListGivesOnlyTheProvidersOwnPrice(t *testing.T) {
	entry := func(key, vendor, input string) string {
		return fmt.Sprintf(`%q: {"litellm_provider": %q, "input_cost_per_token": %s, "output_cost_per_token": 0},`, key, vendor, input)
	}
	list, err := ParsePriceList([]byte("{" +
		entry("gpt", "openai", "2.5e-06") + entry("azure/gpt", "azure", "2.75e-06") + entry("openrouter/openai/gpt", "openrouter", "0.000003") +
		entry("flash", "vertex_ai-language-models", "9e-06") + entry("gemini/flash", "gemini", "1.1e-07") +
		entry("mistral/small", "mistral", "3.0000000000000004e-07") + entry("groq/llama", "", "5e-08") + entry("plain", "", "1e-06") +
		entry("negative", "openai", "-1") + entry("vast", "openai", "1e999999999") + entry("words", "openai", `"free"`) +
		`"vectors": {"litellm_provider": "openai", "mode": "embedding", "input_cost_per_token": 2e-08},
		"sample_spec": {"input_cost_per_token": 0, "output_cost_per_token": 0}, "list": [1], "nothing": null, "picture": {"input_cost_per_pixel": 1}}`))
	if err != nil || list.Skipped != 6 {
		t.Fatalf("skipped %d, with the error %v", list.Skipped, err)
	}
	for _, c := range []struct{ preset, name, id, want string }{
		{"openai", "work", "gpt", "2.5"}, {"azure", "openai", "gpt", "2.75"}, {"openrouter", "or", "openai/gpt", "3"},
		{"gemini", "g", "models/flash", "0.11"}, {"other", "Mistral", "small", "0.30000000000000004"}, {"groq", "g", "llama", "0.05"},
		{"other", "mine", "plain", "1"}, {"openai", "work", "vectors", "0.02"},
		{"groq", "openai", "gpt", ""}, {"vllm", "vllm", "gpt", ""}, {"other", "proxy", "azure/gpt", ""}, {"openrouter", "or", "groq/llama", ""},
		{"openai", "work", "negative", ""}, {"openai", "work", "vast", ""}, {"openai", "work", "sample_spec", ""},
	} {
		var got string
		if prices, found := list.find(Provider{Preset: c.preset, Name: c.name}, c.id); found {
			got = prices.Input.String()
		}
		if got != c.want {
			t.Errorf("%+v: the input price is %q", c, got)
		}
	}
}
