package openai

import (
	"net/url"
	"regexp"
	"strings"

	"glassbox/internal/gateway/llm"
)

// flavour is the provider whose quirks apply. Its values are the IDs of presets.
type flavour string

const (
	openAI     flavour = "openai"
	azure      flavour = "azure"
	groq       flavour = "groq"
	openRouter flavour = "openrouter"
	deepSeek   flavour = "deepseek"
	gemini     flavour = "gemini"
)

// flavourOf goes by the host first, as a provider given by its URL alone has no preset.
func flavourOf(endpoint llm.Endpoint) flavour {
	base, err := url.Parse(endpoint.BaseURL)
	if err != nil {
		return flavour(endpoint.Preset)
	}
	switch host := strings.ToLower(base.Hostname()); {
	case host == "api.openai.com":
		return openAI
	case host == "api.groq.com":
		return groq
	case host == "openrouter.ai":
		return openRouter
	case host == "api.deepseek.com":
		return deepSeek
	case host == "generativelanguage.googleapis.com":
		return gemini
	case strings.HasSuffix(host, ".openai.azure.com"), olderAzureRoute.MatchString(endpoint.BaseURL):
		return azure
	}
	return flavour(endpoint.Preset)
}

// capField names the output cap: OpenAI's reasoning models reject max_tokens, and Ollama ignores the other.
func (f flavour) capField() string {
	if f == openAI || f == azure || f == groq {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

// azureVersion is the first version of the older route that takes every field sent here, reasoning_effort included.
const azureVersion = "2024-12-01-preview"

var olderAzureRoute = regexp.MustCompile(`^(.+/openai)/deployments(?:/([\w.-]+))?/?$`)

// azureDeployments takes apart a base URL on Azure's older route. The name is empty where the model gives it.
func azureDeployments(endpoint llm.Endpoint) (root, name string, older bool) {
	match := olderAzureRoute.FindStringSubmatch(endpoint.BaseURL)
	if match == nil {
		return "", "", false
	}
	return match[1], match[2], true
}

// isEntraToken tells a JSON web token, which Azure takes as a bearer token, from a key.
func isEntraToken(key string) bool {
	return strings.HasPrefix(key, "eyJ") && strings.Count(key, ".") == 2
}
