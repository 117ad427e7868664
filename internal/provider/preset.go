package provider

import (
	"net"
	"net/url"
	"time"
)

// Preset is what Glassbox knows about a kind of provider before it connects.
type Preset struct {
	ID    string
	Label string
	Kind  Kind
	// Hint is what a person filling in the form should know.
	Hint string
	// BaseURL is the usual address, if there is one.
	BaseURL  string
	NeedsKey bool
	// Local marks a server that people run themselves: it is free, and its window is whatever it was started with.
	Local bool
	// DropsHistory marks a server that cuts a context down to its window without saying so.
	DropsHistory bool
}

// SuggestedURL is BaseURL, but with a local server on localHost, if that is set.
func (p Preset) SuggestedURL(localHost string) string {
	address, err := url.Parse(p.BaseURL)
	if !p.Local || localHost == "" || err != nil {
		return p.BaseURL
	}
	address.Host = net.JoinHostPort(localHost, address.Port())
	return address.String()
}

// LocalFirstToken allows a local server to load its model and read a long prompt on a CPU.
const LocalFirstToken = 3 * time.Minute

// OtherPreset is the ID of the preset for any OpenAI-compatible server.
const OtherPreset = "other"

// Presets lists the presets in the order in which they are offered.
func Presets() []Preset {
	return []Preset{
		{ID: "openai", Label: "OpenAI", Kind: OpenAI, BaseURL: "https://api.openai.com/v1", NeedsKey: true,
			Hint: "Its list of models gives no prices or windows."},
		{ID: "anthropic", Label: "Anthropic", Kind: Anthropic, BaseURL: "https://api.anthropic.com/v1", NeedsKey: true,
			Hint: "Uses the Messages API, with thinking and prompt caching. Its list of models gives no prices."},
		{ID: "gemini", Label: "Gemini", Kind: OpenAI, BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", NeedsKey: true,
			Hint: "Takes a key from Google AI Studio."},
		{ID: "azure", Label: "Azure", Kind: OpenAI, NeedsKey: true,
			Hint: "The address is https://RESOURCE.openai.azure.com/openai/v1. A model's id is the name of your deployment."},
		{ID: "groq", Label: "Groq", Kind: OpenAI, BaseURL: "https://api.groq.com/openai/v1", NeedsKey: true,
			Hint: "The output cap counts against its limit of tokens a minute."},
		{ID: "openrouter", Label: "OpenRouter", Kind: OpenAI, BaseURL: "https://openrouter.ai/api/v1", NeedsKey: true,
			Hint: "Lists prices and windows, and reports what each request cost."},
		{ID: "deepseek", Label: "DeepSeek", Kind: OpenAI, BaseURL: "https://api.deepseek.com", NeedsKey: true,
			Hint: "When busy, it can queue a request for minutes."},
		{ID: "ollama", Label: "Ollama", Kind: OpenAI, BaseURL: "http://localhost:11434/v1", Local: true, DropsHistory: true,
			Hint: "Give each model the window that Ollama runs it with, which can be as small as 4,096 tokens."},
		{ID: "llamacpp", Label: "llama.cpp", Kind: OpenAI, BaseURL: "http://localhost:8080/v1", Local: true,
			Hint: "Start llama-server on a port that Glassbox is not using."},
		{ID: "vllm", Label: "vLLM", Kind: OpenAI, BaseURL: "http://localhost:8000/v1", Local: true,
			Hint: "Tools need --enable-auto-tool-choice and --tool-call-parser. Reasoning needs --reasoning-parser."},
		{ID: OtherPreset, Label: "Other", Kind: OpenAI,
			Hint: "Any server that speaks OpenAI's chat completions API."},
	}
}

// FindPreset finds a preset by its ID.
func FindPreset(id string) (Preset, bool) {
	for _, preset := range Presets() {
		if preset.ID == id {
			return preset, true
		}
	}
	return Preset{}, false
}

// PresetAt returns the ID of the hosted provider at baseURL, or OtherPreset. A local port proves nothing.
func PresetAt(baseURL string) string {
	for _, preset := range Presets() {
		if !preset.Local && baseURL != "" && preset.BaseURL == baseURL {
			return preset.ID
		}
	}
	return OtherPreset
}
