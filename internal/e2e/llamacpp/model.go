package llamacpp

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// The size of the model's one block.
const (
	width       = 64
	feedForward = 96
	heads       = 2
)

// llama.cpp's kinds of token.
const (
	normalToken  int32 = 1
	unknownToken int32 = 2
	controlToken int32 = 3
	byteToken    int32 = 6
)

const chatTemplate = "{% for message in messages %}" +
	"<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n" +
	"{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"

// tinyModel returns a llama model with seeded random weights, in GGUF. It reads any text, a byte
// to a token, and writes only lower-case letters and spaces. It never chooses to stop.
func tinyModel() []byte {
	tokens, kinds := vocabulary()
	return encodeGGUF([]setting{
		{"general.architecture", "llama"},
		{"general.name", Model},
		{"llama.block_count", 1},
		{"llama.context_length", Window},
		{"llama.embedding_length", width},
		{"llama.feed_forward_length", feedForward},
		{"llama.attention.head_count", heads},
		{"llama.attention.layer_norm_rms_epsilon", 1e-5},
		{"tokenizer.chat_template", chatTemplate},
		{"tokenizer.ggml.model", "llama"},
		{"tokenizer.ggml.tokens", tokens},
		{"tokenizer.ggml.token_type", kinds},
		{"tokenizer.ggml.scores", make([]float32, len(tokens))},
		{"tokenizer.ggml.unknown_token_id", slices.Index(tokens, "<unk>")},
		{"tokenizer.ggml.bos_token_id", slices.Index(tokens, "<s>")},
		{"tokenizer.ggml.eos_token_id", slices.Index(tokens, "<|im_end|>")},
		{"tokenizer.ggml.add_space_prefix", false},
	}, weights(kinds))
}

// vocabulary lists the tokens and their kinds. The normal ones are those that the model writes.
func vocabulary() (tokens []string, kinds []int32) {
	add := func(kind int32, text string) { tokens, kinds = append(tokens, text), append(kinds, kind) }
	add(unknownToken, "<unk>")
	for _, text := range []string{"<s>", "<|im_start|>", "<|im_end|>"} {
		add(controlToken, text)
	}
	for b := range 256 {
		add(byteToken, fmt.Sprintf("<0x%02X>", b))
	}
	for _, letter := range "▁abcdefghijklmnopqrstuvwxyz" { // The first stands for a space.
		add(normalToken, string(letter))
	}
	return tokens, kinds
}

func weights(kinds []int32) []tensor {
	random := rand.New(rand.NewPCG(1, 2))
	matrix := func(name string, columns, rows int, spread float64) tensor {
		t := tensor{name + ".weight", []uint64{uint64(columns), uint64(rows)}, make([]float32, columns*rows)}
		for i := range t.weights {
			t.weights[i] = float32(random.NormFloat64() * spread)
		}
		return t
	}
	norm := func(name string) tensor {
		return tensor{name + ".weight", []uint64{width}, slices.Repeat([]float32{1}, width)}
	}

	// Every token's first channel is large, and the block is too faint to change that. So the
	// output layer can use that channel as a bias, and rule out all but the normal tokens.
	embedding, output := matrix("token_embd", width, len(kinds), 0.5), matrix("output", width, len(kinds), 0.1)
	for token, kind := range kinds {
		embedding.weights[token*width] = 4
		output.weights[token*width] = 0
		if kind != normalToken {
			output.weights[token*width] = -20
		}
	}
	const faint = 0.01
	return []tensor{
		embedding,
		norm("blk.0.attn_norm"),
		matrix("blk.0.attn_q", width, width, faint),
		matrix("blk.0.attn_k", width, width, faint),
		matrix("blk.0.attn_v", width, width, faint),
		matrix("blk.0.attn_output", width, width, faint),
		norm("blk.0.ffn_norm"),
		matrix("blk.0.ffn_gate", width, feedForward, faint),
		matrix("blk.0.ffn_up", width, feedForward, faint),
		matrix("blk.0.ffn_down", feedForward, width, faint),
		norm("output_norm"),
		output,
	}
}
