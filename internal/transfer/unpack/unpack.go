// Package unpack finds the JSON in an export, through any ZIPs, and splits it into values, in bounded memory.
package unpack

import (
	"archive/zip"
	"errors"
	"io"
	"math"
	"os"
	"path"
	"strings"

	"glassbox/internal/problem"
)

// MaxBytes is the most that an input may unpack to.
const MaxBytes = 2 << 30

const (
	maxNesting = 4
	// maxListBytes bounds the lists of files that are held in memory. It is enough for about 150,000.
	maxListBytes = 24 << 20
	zipMagic     = "PK\x03\x04"
	emptyMagic   = "PK\x05\x06"
)

var (
	// ErrTooLarge refuses an input before anything is imported from it.
	ErrTooLarge = problem.New(problem.TooLarge,
		"The file unpacks to more than 2 GB. If it is a ZIP, unpack it and import only the JSON files that hold the conversations.")
	errTooMany = problem.New(problem.TooLarge, "The ZIP holds too many files. Unpack it and import only the JSON files that hold the conversations.")
	errTooDeep = problem.New(problem.BadRequest, "The ZIP has ZIPs nested more than %d deep. Unpack it first.", maxNesting)
)

// File is one file of an export.
type File struct {
	// Name is the path inside the file's own ZIP. It is empty for an input that is no ZIP.
	Name string
	Size int64
	Open func() (io.ReadCloser, error)
	// beside are the files of the same ZIP, by name.
	beside map[string]*File
}

// Beside finds a file by its path from this one's folder, or returns nil.
func (f *File) Beside(relative string) *File { return f.beside[path.Join(path.Dir(f.Name), relative)] }

// Export is an input whose size has been checked.
type Export struct {
	// JSON are the files that may hold conversations.
	JSON []*File
	// Broken names the ZIPs that are cut off or damaged, of which only the start could be read. The input itself is "".
	Broken []string

	room, listRoom int64
	// spool holds nested ZIPs, one after another, since a ZIP is read from its end.
	spool   *os.File
	spooled int64
}

// Open looks through an input, which is a ZIP or else taken for JSON.
func Open(input io.ReaderAt, size int64) (*Export, error) {
	e := &Export{room: MaxBytes, listRoom: maxListBytes}
	if size > MaxBytes {
		return nil, ErrTooLarge
	}
	data := io.NewSectionReader(markedInput{input}, 0, size)
	magic := make([]byte, len(zipMagic))
	if _, err := data.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) != zipMagic && string(magic) != emptyMagic {
		e.JSON = []*File{{Size: size, Open: func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(data, 0, size)), nil }}}
		return e, nil
	}
	if err := e.addZIP("", data, 1); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Close removes what was unpacked.
func (e *Export) Close() error {
	if e.spool == nil {
		return nil
	}
	return e.spool.Close()
}

func (e *Export) addZIP(name string, data *io.SectionReader, nesting int) error {
	if nesting > maxNesting {
		return errTooDeep
	}
	files, err := e.list(data)
	if Damaged(err) {
		e.Broken = append(e.Broken, name)
		files, err = e.salvage(data)
	}
	if err != nil {
		return err
	}
	beside := make(map[string]*File, len(files))
	for _, file := range files {
		file.Name = path.Clean(strings.ReplaceAll(file.Name, `\`, "/"))
		file.beside, beside[file.Name] = beside, file
	}
	for _, file := range files {
		switch extension := strings.ToLower(path.Ext(file.Name)); {
		case strings.HasPrefix(path.Base(file.Name), "._"), isAttachment(file):
		case extension == ".json", extension == ".jsonl":
			e.JSON = append(e.JSON, file)
		case extension == ".zip":
			inner, err := e.unpack(file)
			if err == nil {
				err = e.addZIP(file.Name, inner, nesting+1)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// The names in a conversation's folder of Glassbox's own ZIP.
const (
	ConversationFile  = "conversation.json"
	AttachmentsFolder = "attachments"
)

// isAttachment keeps an export that was attached to a message from being imported itself.
func isAttachment(file *File) bool {
	return path.Base(path.Dir(file.Name)) == AttachmentsFolder && file.Beside("../"+ConversationFile) != nil
}

// list reads a ZIP's directory. The sizes there can be trusted as bounds: reading past one is an error.
func (e *Export) list(data *io.SectionReader) ([]*File, error) {
	rationed := &rationedReader{ReaderAt: data, left: e.listRoom}
	archive, err := zip.NewReader(rationed, data.Size())
	if e.listRoom, rationed.left = rationed.left, math.MaxInt64; e.listRoom < 0 {
		return nil, errTooMany
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	var files []*File
	for _, entry := range archive.File {
		if entry.UncompressedSize64 > uint64(e.room) {
			return nil, ErrTooLarge
		}
		e.room -= int64(entry.UncompressedSize64)
		files = append(files, &File{Name: entry.Name, Size: int64(entry.UncompressedSize64), Open: entry.Open})
	}
	return files, nil
}

type rationedReader struct {
	io.ReaderAt
	left int64
}

func (r *rationedReader) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, errTooMany
	}
	return r.ReaderAt.ReadAt(p, offset)
}

// unpack keeps as much of a nested ZIP as can be read.
func (e *Export) unpack(file *File) (_ *io.SectionReader, err error) {
	if e.spool == nil {
		if e.spool, err = os.CreateTemp("", "glassbox-import-"); err != nil {
			return nil, err
		}
		// Without a name, it goes even if the process is killed.
		if err := os.Remove(e.spool.Name()); err != nil {
			return nil, err
		}
	}
	var size int64
	content, err := file.Open()
	if err == nil {
		defer func() { _ = content.Close() }()
		size, err = io.Copy(e.spool, content)
	}
	if err != nil && !Damaged(err) {
		return nil, err
	}
	e.spooled += size
	return io.NewSectionReader(e.spool, e.spooled-size, size), nil
}
