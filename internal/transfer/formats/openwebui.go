package formats

import (
	"cmp"
	"html"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"glassbox/internal/chat"
)

func (d *draft) readOpenWebUI(wrapper map[string]gjson.Result) error {
	fields := wrapper
	if wrapper["chat"].IsObject() {
		fields = wrapper["chat"].Map()
	}
	d.ID = cmp.Or(wrapper["id"].String(), fields["id"].String())
	d.CreatedAt, d.ActiveAt = cmp.Or(moment(wrapper["created_at"]), moment(fields["timestamp"])), moment(wrapper["updated_at"])
	d.Pinned, d.Archived = wrapper["pinned"].Bool(), wrapper["archived"].Bool()
	history := fields["history"].Map()
	d.current = history["currentId"].String()
	// The flat list repeats one branch, so it serves only where there is no tree.
	for _, messages := range []gjson.Result{history["messages"], fields["messages"]} {
		if len(d.nodes) > 0 || messages.Type == gjson.Null {
			continue
		} else if messages.Type != gjson.JSON {
			return errShape
		}
		previous := ""
		messages.ForEach(func(key, value gjson.Result) bool {
			message := value.Map()
			n := &node{id: cmp.Or(key.Str, message["id"].String(), strconv.Itoa(len(d.nodes))), parent: message["parentId"].String()}
			if messages.IsArray() && !message["parentId"].Exists() {
				n.parent = previous
			}
			n.readOpenWebUI(message)
			previous = n.id
			return d.addNode(n)
		})
	}
	return nil
}

func (n *node) readOpenWebUI(message map[string]gjson.Result) {
	n.at = moment(message["timestamp"])
	for child := range items(message["childrenIds"]) {
		n.children = append(n.children, child.String())
	}
	switch message["role"].Str {
	case "user":
		n.role = chat.User
		n.readBlocks(message["content"], n.say)
	case "assistant":
		n.role = chat.Assistant
		n.readOpenWebUIReply(message)
	case "system":
		n.omitted = []string{omittedHidden}
		return
	default:
		n.damaged()
		return
	}
	for file := range items(message["files"]) {
		n.omitMedia(file.Get("type").Str+file.Get("content_type").Str, file.Get("name").Str)
	}
}

// readBlocks reads content that is a string, or a list of blocks as in OpenAI's APIs.
func (n *node) readBlocks(content gjson.Result, add func(string)) {
	for block := range items(content) {
		if !block.IsObject() || block.Get("text").Exists() {
			add(words(block))
		} else {
			n.omitBlock(block.Get("type").Str)
		}
	}
}

func (n *node) readOpenWebUIReply(message map[string]gjson.Result) {
	for item := range items(message["output"]) {
		n.readOutput(item)
	}
	// The content repeats the output as markup.
	if len(n.parts) == 0 {
		n.readBlocks(message["content"], n.readMarkup)
	}
	n.wroteBy(OpenWebUI, cmp.Or(message["model"].Str, message["modelName"].Str))
	usage := message["usage"]
	if in, out := usage.Get("prompt_tokens").Int(), usage.Get("completion_tokens").Int(); in > 0 && out > 0 {
		cached := min(in, max(0, usage.Get("prompt_tokens_details.cached_tokens").Int()))
		n.details.Usage = &chat.Usage{Input: int(in - cached), Output: int(out), CacheRead: int(cached)}
	}
	if failure := message["error"]; failure.Type != gjson.Null && failure.Type != gjson.False {
		n.failed(cmp.Or(failure.Get("content").String(), failure.Str))
	} else if message["done"].Type == gjson.False || !message["done"].Exists() && len(n.parts) == 0 {
		n.leftUnfinished()
	}
}

func (n *node) readOutput(item gjson.Result) {
	switch kind := item.Get("type").Str; kind {
	case "message":
		n.readBlocks(item.Get("content"), n.say)
	case "reasoning":
		n.think(cmp.Or(words(item.Get("content")), words(item.Get("summary"))))
	case "function_call":
		n.call(item.Get("call_id").Str, item.Get("name").Str, compact(item.Get("arguments")))
	case "function_call_output":
		n.answer(item.Get("call_id").Str, "", words(item.Get("output")), item.Get("status").Str == "failed")
	case "open_webui:code_interpreter":
		n.call("", "code_interpreter", item.Get("code").Str)
		n.answer("", "code_interpreter", words(item.Get("output")), false)
	default:
		n.omitBlock(kind)
	}
}

var (
	detailsStart = regexp.MustCompile(`<details type="(reasoning|tool_calls|code_interpreter)"([^<>]*)>\s*(?:<summary>[^<]*</summary>)?`)
	attribute    = regexp.MustCompile(`(\w+)="([^"]*)"`)
	quoteMark    = regexp.MustCompile(`(?m)^> ?`)
)

// readMarkup parts a reply's text from the reasoning and the tool calls that are written into it.
func (n *node) readMarkup(text string) {
	if rest, found := strings.CutPrefix(strings.TrimSpace(text), "<think>"); found {
		thought, answer, _ := strings.Cut(rest, "</think>")
		n.think(strings.TrimSpace(thought))
		text = strings.TrimSpace(answer)
	}
	for {
		at := detailsStart.FindStringSubmatchIndex(text)
		if at == nil {
			n.say(text)
			return
		}
		n.say(strings.TrimSpace(text[:at[0]]))
		kind, attributes := text[at[2]:at[3]], map[string]string{}
		for _, pair := range attribute.FindAllStringSubmatch(text[at[4]:at[5]], 20) {
			attributes[pair[1]] = unwrapped(pair[2])
		}
		body, rest, _ := strings.Cut(text[at[1]:], "</details>")
		body, text = strings.TrimSpace(body), strings.TrimLeft(rest, "\r\n")
		switch kind {
		case "reasoning":
			n.think(quoteMark.ReplaceAllString(html.UnescapeString(body), ""))
		case "tool_calls":
			n.call(attributes["id"], attributes["name"], attributes["arguments"])
			if attributes["done"] != "false" {
				n.answer(attributes["id"], attributes["name"], cmp.Or(attributes["result"], unwrapped(body)), false)
			}
		default:
			n.call("", kind, body)
			n.answer("", kind, attributes["output"], false)
		}
	}
}

// unwrapped undoes HTML escaping, and the JSON string that may lie under it.
func unwrapped(value string) string {
	if value = html.UnescapeString(value); strings.HasPrefix(value, `"`) && gjson.Valid(value) {
		return gjson.Parse(value).Str
	}
	return value
}
