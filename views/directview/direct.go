// Package directview renders the page on which a person chats with their own key, and the admin's list of its providers.
package directview

import (
	"cmp"
	"slices"

	"glassbox/internal/chat"
	"glassbox/internal/provider"
	"glassbox/views/chatview"
	"glassbox/views/ui"
)

// AdminRoute is where the providers are listed.
const AdminRoute = "/admin/direct"

// Direct is the direct page. It knows nothing of keys, not even whether there is one.
type Direct struct {
	Scope         chatview.Scope
	Branch        chat.Branch
	Transcript    chatview.Transcript
	Oversight     chatview.Oversight
	Conversations []chat.Conversation
	Providers     []provider.Direct
	// Asked is the provider that the URL names, if any.
	Asked string
	// Supervised is where a new chat's switch starts.
	Supervised bool
	StreamURL  string
}

// Title names the page.
func (d Direct) Title() string { return d.frame().Title }

func (d Direct) frame() chatview.Frame {
	frame := chatview.FrameOf(d.Branch)
	if frame.ConversationID == "" {
		frame.Title = "New direct chat"
	}
	return frame
}

// last is the route of the branch's latest direct reply, if it has one.
func (d Direct) last() chat.Route {
	for _, message := range slices.Backward(d.Branch.Messages) {
		if message.Direct {
			return message.Route
		}
	}
	return chat.Route{}
}

func (d Direct) chosen(p provider.Direct) bool { return p.Name == cmp.Or(d.Asked, d.last().Provider) }

// lastModel is the model to go on with, if the conversation was last held with this provider.
func (d Direct) lastModel(p provider.Direct) string {
	if last := d.last(); last.Provider == p.Name {
		return last.Model
	}
	return ""
}

// Listing is the admin's page. Entered is what a refused form held.
type Listing struct {
	Providers []provider.Direct
	Entered   provider.Direct
	Fault     ui.Fault
}
