package stream

import (
	"context"
	"maps"
	"slices"

	"glassbox/internal/chat"
)

// ReadAll reads every message of every branch, in no order.
func ReadAll(ctx context.Context, source ConversationSource, viewer chat.Viewer, id string) (chat.State, error) {
	messages := map[string]*chat.Message{}
	page := chat.Changes{More: true}
	for page.More {
		var err error
		if page, err = source.MessagesAfter(ctx, viewer, id, page.Seq); err != nil {
			return chat.State{}, err
		}
		for _, message := range page.Messages {
			messages[message.ID] = message
		}
		for _, id := range page.Deleted {
			delete(messages, id)
		}
	}
	return chat.State{Conversation: page.Conversation, Messages: slices.Collect(maps.Values(messages))}, nil
}
