package transfer

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"time"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/transfer/formats"
	"glassbox/internal/transfer/unpack"
)

// maxInlineBytes is the most of attachments that go inside a conversation's JSON. With more, it could be too large to import.
const maxInlineBytes = 30 << 20

// Exporter writes out a person's own conversations.
type Exporter struct{ Chats *chatdb.Store }

// Download is a file that is written as it is sent.
type Download struct {
	Name, MediaType string
	Write           func(context.Context, io.Writer) error
}

// One exports a conversation in the format "markdown" or "json". The JSON comes in a ZIP if its attachments are large.
func (e Exporter) One(ctx context.Context, viewer chat.Viewer, id, format string) (Download, error) {
	state, err := e.Chats.Whole(ctx, viewer, id)
	if err != nil {
		return Download{}, err
	}
	name, size := titleName(state.Conversation), int64(0)
	for _, file := range filesOf(state) {
		size += file.Size
	}
	switch {
	case format == "markdown":
		return Download{name + ".md", "text/markdown; charset=utf-8", func(_ context.Context, w io.Writer) error { return writeMarkdown(w, state, nil) }}, nil
	case format != "json":
		return Download{}, problem.Invalid("format", "Ask for format=markdown or format=json.")
	case size > maxInlineBytes:
		return e.archive(name, viewer, []string{id}), nil
	}
	return Download{name + ".json", "application/json", func(ctx context.Context, w io.Writer) error {
		return formats.WriteGlassbox(w, state, func(write func(formats.File) error) error {
			return e.eachFile(ctx, state, func(file *chat.Attachment, data []byte) error {
				return write(formats.File{ID: file.ID, Base64: base64.StdEncoding.EncodeToString(data)})
			})
		})
	}}, nil
}

// All exports every conversation of the viewer's as a ZIP, with a folder for each.
func (e Exporter) All(ctx context.Context, viewer chat.Viewer) (Download, error) {
	ids, err := e.Chats.OwnIDs(ctx, viewer)
	return e.archive("glassbox-"+chat.Now().Format(time.DateOnly), viewer, ids), err
}

func (e Exporter) archive(name string, viewer chat.Viewer, ids []string) Download {
	return Download{name + ".zip", "application/zip", func(ctx context.Context, w io.Writer) error {
		archive, taken := zip.NewWriter(w), names{}
		for _, id := range ids {
			state, err := e.Chats.Whole(ctx, viewer, id)
			if problem.Is(err, problem.NotFound) {
				continue
			} else if err == nil {
				c := state.Conversation
				err = e.addFolder(ctx, archive, taken.unique(c.CreatedAt.UTC().Format(time.DateOnly)+" "+titleName(c), ""), state)
			}
			if err != nil {
				return err
			}
		}
		return archive.Close()
	}}
}

func (e Exporter) addFolder(ctx context.Context, archive *zip.Writer, folder string, state chat.State) error {
	add := func(name string, write func(io.Writer) error) error {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: folder + "/" + name, Method: zip.Deflate, Modified: state.Conversation.ActiveAt})
		if err != nil {
			return err
		}
		return write(w)
	}
	var files []formats.File
	paths, taken := map[string]string{}, names{}
	err := e.eachFile(ctx, state, func(file *chat.Attachment, data []byte) error {
		paths[file.ID] = unpack.AttachmentsFolder + "/" + taken.forFile(file.Name)
		files = append(files, formats.File{ID: file.ID, Path: paths[file.ID]})
		return add(paths[file.ID], func(w io.Writer) error { _, err := w.Write(data); return err })
	})
	if err != nil {
		return err
	}
	err = add(unpack.ConversationFile, func(w io.Writer) error {
		return formats.WriteGlassbox(w, state, func(write func(formats.File) error) (err error) {
			for _, file := range files {
				err = cmp.Or(err, write(file))
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	return add("conversation.md", func(w io.Writer) error { return writeMarkdown(w, state, paths) })
}

// filesOf lists each stored attachment of a conversation once.
func filesOf(state chat.State) (files []*chat.Attachment) {
	seen := map[string]bool{"": true}
	for _, message := range state.Messages {
		for _, file := range message.Attachments() {
			if !seen[file.ID] {
				seen[file.ID], files = true, append(files, file)
			}
		}
	}
	return files
}

// eachFile reads the attachments one at a time. It leaves out one that was deleted meanwhile.
func (e Exporter) eachFile(ctx context.Context, state chat.State, use func(*chat.Attachment, []byte) error) error {
	for _, file := range filesOf(state) {
		data, err := e.Chats.FileData(ctx, state.Conversation.OwnerID, file.ID)
		if problem.Is(err, problem.NotFound) {
			continue
		} else if err == nil {
			err = use(file, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
