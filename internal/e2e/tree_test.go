package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/scripted"
)

// modelNode and modelTree are the simplest thing that behaves as a conversation's tree should.
type modelNode struct {
	parent, text string
	user         bool
	viewed       int
}

type modelTree struct {
	nodes map[string]*modelNode
	order []string
	leaf  string
	clock int
}

func (m *modelTree) path(id string) (texts []string) {
	for ; id != ""; id = m.nodes[id].parent {
		texts = append([]string{m.nodes[id].text}, texts...)
	}
	return texts
}

// view goes down from a message, or from above the roots, by the children last viewed.
func (m *modelTree) view(id string) {
	for deeper := true; deeper; {
		parent := id
		deeper = false
		for child, node := range m.nodes {
			if node.parent == parent && (!deeper || node.viewed > m.nodes[id].viewed) {
				id, deeper = child, true
			}
		}
	}
	m.leaf = id
	for m.clock++; id != ""; id = m.nodes[id].parent {
		m.nodes[id].viewed = m.clock
	}
}

func (m *modelTree) add(id string, node modelNode) {
	m.nodes[id], m.order = &node, append(m.order, id)
	m.view(id)
}

func (m *modelTree) remove(id string) {
	parent := m.nodes[id].parent
	delete(m.nodes, id)
	m.order = slices.DeleteFunc(m.order, func(other string) bool {
		if node := m.nodes[other]; node != nil && node.parent != "" && m.nodes[node.parent] == nil {
			delete(m.nodes, other)
		}
		return m.nodes[other] == nil
	})
	if m.nodes[m.leaf] == nil {
		m.view(parent)
	}
}

func (m *modelTree) pick(random *rand.Rand, fits func(*modelNode) bool) string {
	ids := slices.DeleteFunc(slices.Clone(m.order), func(id string) bool { return !fits(m.nodes[id]) })
	if len(ids) == 0 {
		return ""
	}
	return ids[random.IntN(len(ids))]
}

// replica is a client that only ever reads what changed.
type replica struct {
	seq   int64
	nodes map[string]modelNode
}

func (r *replica) catchUp(api *app.Client, conversation string) {
	for more := true; more; {
		page := api.Get(fmt.Sprintf("%s/messages?after=%d", conversation, r.seq))
		for _, m := range page.JSON("messages").Array() {
			r.nodes[m.Get("id").String()] = modelNode{parent: m.Get("parent_id").String(), text: m.Get("text").String(), user: m.Get("role").String() == "user"}
		}
		for _, id := range page.JSON("deleted").Array() {
			delete(r.nodes, id.String())
		}
		r.seq, more = page.JSON("seq").Int(), page.JSON("more").Bool()
	}
}

func TestRandomChangesMatchAModelOfTheTree(t *testing.T) {
	t.Parallel()
	// Each reply lists the context that it was given.
	server := program.Serve(t, app.Script(func(r scripted.Request) scripted.Reply {
		var texts []string
		for _, message := range r.Messages {
			texts = append(texts, message.Text)
		}
		return scripted.Say(fingerprint(texts))
	}))
	api := server.API(server.AddUser("member"))
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			changeAtRandom(t, api.For(t), rand.New(rand.NewPCG(seed, 4)))
		})
	}
}

// fingerprint stands for a context, in which neighbours of one role are joined.
func fingerprint(texts []string) string {
	sum := 0
	for _, text := range texts {
		for _, r := range text {
			if r != '\n' {
				sum = (sum*31 + int(r)) % 1_000_003
			}
		}
	}
	return fmt.Sprint("r", sum)
}

func changeAtRandom(t *testing.T, api *app.Client, random *rand.Rand) {
	model, client := modelTree{nodes: map[string]*modelNode{}}, replica{nodes: map[string]modelNode{}}
	var id string
	// turn runs a request that adds a reply under parent, after a message of the person's if text is set.
	turn := func(path string, body app.Object, parent, text string) {
		events := api.Stream(http.MethodPost, path, body).ToEnd()
		id = events.Join("meta", "session_id")
		reply := events.Join("meta", "message_id")
		if client.catchUp(api, "/v1/conversations/"+id); text != "" {
			model.add(client.nodes[reply].parent, modelNode{parent: parent, text: text, user: true})
			parent = model.leaf
		}
		model.add(reply, modelNode{parent: parent, text: fingerprint(model.path(parent))})
	}
	for step := range 45 {
		text := fmt.Sprint("m", step)
		anyone, asked := model.pick(random, func(*modelNode) bool { return true }), model.pick(random, func(n *modelNode) bool { return n.user })
		reply := model.pick(random, func(n *modelNode) bool { return !n.user })
		switch roll := random.IntN(20); {
		case roll < 2 && reply != "":
			turn("/v1/chat", app.Object{"session_id": id, "parent_id": reply, "message": text}, reply, text)
		case roll < 5 && asked != "":
			turn("/v1/messages/"+asked+"/edit", app.Object{"message": text}, model.nodes[asked].parent, text)
		case roll < 8 && reply != "":
			turn("/v1/messages/"+reply+"/regenerate", nil, model.nodes[reply].parent, "")
		case roll < 13 && anyone != "":
			equal(t, "a switch's status", api.Do(http.MethodPatch, "/v1/conversations/"+id, app.Object{"current_leaf_id": anyone}).Status, http.StatusOK)
			model.view(anyone)
		case roll < 15 && anyone != "":
			equal(t, "a delete's status", api.Do(http.MethodDelete, "/v1/messages/"+anyone, nil).Status, http.StatusNoContent)
			model.remove(anyone)
		default:
			turn("/v1/chat", app.Object{"session_id": id, "message": text}, model.leaf, text)
		}
		client.catchUp(api, "/v1/conversations/"+id)
		same := maps.EqualFunc(client.nodes, model.nodes, func(got modelNode, want *modelNode) bool {
			got.viewed = want.viewed
			return got == *want
		})
		if leaf := api.Get("/v1/conversations/" + id).JSON("current_leaf_id").String(); !same || leaf != model.leaf {
			t.Fatalf("after step %d the leaf is %q and the model's %q; the messages are the same: %v", step, leaf, model.leaf, same)
		}
	}
}
