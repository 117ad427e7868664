package transfer

import (
	"context"
	"encoding/base64"
	"io"

	"github.com/jmoiron/sqlx"

	"glassbox/db/chatdb"
	"glassbox/internal/attachment"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/transfer/formats"
	"glassbox/internal/transfer/unpack"
)

// maxHeldText bounds the text of one conversation's PDFs and Office files, which waits in memory for its batch.
const maxHeldText = 64 << 20

// readFile is an attachment that has been read as an upload would be: nothing that an export says of
// a file is believed. Its bytes are loaded again to store it, so that only one file's are held at a time.
type readFile struct {
	chat.File
	// plain says that its text is its bytes, and is not held either.
	plain bool
	load  func() ([]byte, error)
}

// readFiles reads the attachments of the messages that are not here yet, by their source's ids, and
// weighs them. That can take longer than a transaction may idle.
func (r *run) readFiles(ctx context.Context, c *formats.Conversation, from *unpack.File) (files map[string]readFile, bytes int, err error) {
	var holdings map[string]chatdb.Holding
	err = r.chats.Import(ctx, r.OwnerID, func(store *chatdb.Import, _ *sqlx.Tx) (err error) {
		holdings, err = store.Holdings(ctx, r.candidates(c))
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	files, tried, heldText := map[string]readFile{}, map[string]bool{}, 0
	for _, message := range r.plan(c, holdings).added {
		for _, named := range message.Attachments() {
			source, exported := c.Files[named.ID]
			// Many messages can name one file of a ZIP, which must not multiply it past the input's limit.
			if !exported || tried[named.ID] || heldText > maxHeldText || r.fileBytes > unpack.MaxBytes {
				continue
			}
			tried[named.ID] = true
			file, err := r.readFile(ctx, named.Name, loader(source, from))
			if problem.Is(err, problem.BadRequest) || problem.Is(err, problem.TooLarge) {
				continue
			} else if err != nil {
				return nil, 0, err
			}
			files[named.ID], heldText, bytes = file, heldText+len(file.Text), bytes+len(file.Text)+int(file.Size)
		}
	}
	return files, bytes, nil
}

func (r *run) readFile(ctx context.Context, name string, load func() ([]byte, error)) (readFile, error) {
	data, err := load()
	if r.fileBytes += int64(len(data)); err != nil {
		return readFile{}, err
	}
	file, err := attachment.Read(ctx, r.documents, name, data)
	read := readFile{File: file, plain: file.Text == string(data), load: load}
	if read.Data = nil; read.plain {
		read.Text = ""
	}
	return read, err
}

var errUnreadable = problem.New(problem.BadRequest, "The attachment is missing, damaged or too large.")

func loader(file formats.File, from *unpack.File) func() ([]byte, error) {
	return func() ([]byte, error) {
		if file.Path == "" {
			data, err := base64.StdEncoding.DecodeString(file.Base64)
			if err != nil || len(data) > chat.MaxFileBytes {
				return nil, errUnreadable
			}
			return data, nil
		}
		packed := from.Beside(file.Path)
		if packed == nil || packed.Size > chat.MaxFileBytes {
			return nil, errUnreadable
		}
		var data []byte
		content, err := packed.Open()
		if err == nil {
			defer func() { _ = content.Close() }()
			data, err = io.ReadAll(content)
		}
		if unpack.Damaged(err) {
			err = errUnreadable
		}
		return data, err
	}
}

// attach stores the files of the messages to add, and points their parts at them. Of a file that
// could not be read only the name stays.
func (p *plan) attach(ctx context.Context, store *chatdb.Import, files map[string]readFile) error {
	stored := map[string]bool{}
	for _, message := range p.added {
		// The export's parts must stay as they are, for a batch that is tried again. None are stored as [], not null.
		message.Parts = append([]chat.Part{}, message.Parts...)
		for i, part := range message.Parts {
			if part.File == nil {
				continue
			}
			file, read := files[part.File.ID]
			if !read {
				named := &chat.Attachment{Name: attachment.CleanName(part.File.Name), Kind: chat.TextFile, Note: part.File.Note}
				// One without an id was no more than a name when it was exported.
				if message.Parts[i].File = named; part.File.ID != "" {
					named.Note = "Not imported: the export has no readable copy of this file."
					p.omitted[formats.OmittedFile]++
				}
				continue
			}
			file.ID = memberID(p.id, "file", part.File.ID)
			if message.Parts[i].File = new(file.Attachment); !stored[file.ID] {
				if err := file.save(ctx, store); err != nil {
					return err
				}
				stored[file.ID] = true
			}
		}
	}
	return nil
}

func (f readFile) save(ctx context.Context, store *chatdb.Import) (err error) {
	if f.Data, err = f.load(); err != nil {
		return err
	} else if f.plain {
		f.Text = string(f.Data)
	}
	return store.SaveFile(ctx, f.File)
}
