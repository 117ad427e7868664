package openai

import (
	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

// readUsage returns nil unless both the prompt and the completion were counted.
func readUsage(usage gjson.Result) *llm.Usage {
	prompt, completion, total := llm.Count(usage, "prompt_tokens"), llm.Count(usage, "completion_tokens"), llm.Count(usage, "total_tokens")
	if prompt == 0 || (total == 0 && usage.Get("completion_tokens").Type == gjson.Null) {
		return nil
	}
	read := min(prompt, llm.Count(usage, "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens"))
	written := min(prompt-read, llm.Count(usage, "prompt_tokens_details.cache_write_tokens"))
	return &llm.Usage{
		Input:      prompt - read - written,
		CacheRead:  read,
		CacheWrite: written,
		// Gemini counts its thinking only in the total.
		Output: max(completion, total-prompt),
	}
}

// readCost returns OpenRouter's figure. With the account's own upstream key, that is a fee on top of the upstream's cost.
func readCost(usage gjson.Result) *decimal.Decimal {
	cost := dollars(usage.Get("cost"))
	if cost == nil || !usage.Get("is_byok").Bool() {
		return cost
	}
	upstream := dollars(usage.Get("cost_details.upstream_inference_cost"))
	if upstream == nil {
		return nil
	}
	return new(cost.Add(*upstream))
}

// dollars reads a number or a numeric string exactly. It returns nil for a negative one, which means
// "variable", and for one so long or so far from 1 that arithmetic on it would be a burden.
func dollars(field gjson.Result) *decimal.Decimal {
	digits := field.Str
	if field.Type == gjson.Number {
		digits = field.Raw
	}
	if len(digits) > 40 || field.Float() > 1e6 {
		return nil
	}
	amount, err := decimal.NewFromString(digits)
	if err != nil || amount.IsNegative() || amount.Exponent() < -40 || amount.Exponent() > 6 {
		return nil
	}
	return &amount
}
