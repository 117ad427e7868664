package provider

import "time"

// Preset is what Glassbox knows about a kind of provider before it connects.
type Preset struct {
	ID    string
	Label string
	// BaseURL is the usual address, if there is one.
	BaseURL  string
	NeedsKey bool
	// Local marks a server that people run themselves: it is free, and its window is whatever it was started with.
	Local bool
	// DropsHistory marks a server that cuts a context down to its window without saying so.
	DropsHistory bool
}

// LocalFirstToken allows a local server to load its model and read a long prompt on a CPU.
const LocalFirstToken = 3 * time.Minute

// OtherPreset is the ID of the preset for any OpenAI-compatible server.
const OtherPreset = "other"

// Presets lists the presets in the order in which they are offered.
func Presets() []Preset {
	return []Preset{
		{ID: "openai", Label: "OpenAI", BaseURL: "https://api.openai.com/v1", NeedsKey: true},
		{ID: "groq", Label: "Groq", BaseURL: "https://api.groq.com/openai/v1", NeedsKey: true},
		{ID: "openrouter", Label: "OpenRouter", BaseURL: "https://openrouter.ai/api/v1", NeedsKey: true},
		{ID: "ollama", Label: "Ollama", BaseURL: "http://localhost:11434/v1", Local: true, DropsHistory: true},
		{ID: "llamacpp", Label: "llama.cpp", BaseURL: "http://localhost:8080/v1", Local: true},
		{ID: OtherPreset, Label: "Other"},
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
		if !preset.Local && preset.BaseURL == baseURL {
			return preset.ID
		}
	}
	return OtherPreset
}
