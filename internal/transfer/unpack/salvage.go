package unpack

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"encoding/binary"
	"io"
)

// localHeader stands before each file of a ZIP.
type localHeader struct {
	Magic                   [4]byte
	Version, Flags, Method  uint16
	Modified, Checksum      uint32
	Packed, Unpacked        uint32
	NameLength, ExtraLength uint16
}

// salvage lists the files of a ZIP that has lost its directory, as a download that was cut off has.
// Their headers need not give sizes, so each is unpacked to find its end.
func (e *Export) salvage(data *io.SectionReader) (files []*File, err error) {
	const entryCost = 64
	stream := io.NewSectionReader(data, 0, data.Size())
	in := bufio.NewReader(stream)
	for err == nil {
		var header localHeader
		if err = binary.Read(in, binary.LittleEndian, &header); err != nil || string(header.Magic[:]) != zipMagic {
			break
		}
		names := make([]byte, int(header.NameLength)+int(header.ExtraLength))
		if _, err = io.ReadFull(in, names); err != nil {
			break
		} else if e.listRoom -= entryCost + int64(len(names)); e.listRoom < 0 {
			return nil, errTooMany
		}
		read, _ := stream.Seek(0, io.SeekCurrent) // Asking where a section is cannot fail.
		start := read - int64(in.Buffered())
		file := &File{Name: string(names[:header.NameLength]), Open: func() (io.ReadCloser, error) {
			return header.content(io.NewSectionReader(data, start, data.Size()-start)), nil
		}}
		file.Size, err = io.Copy(io.Discard, io.LimitReader(header.content(in), e.room+1))
		if e.room -= file.Size; e.room < 0 {
			return nil, ErrTooLarge
		}
		files = append(files, file)
		skipDescriptor(in)
	}
	if err != nil && !Damaged(err) {
		return nil, err
	}
	return files, nil
}

func (h localHeader) content(packed io.Reader) io.ReadCloser {
	if h.Method == zip.Deflate {
		return flate.NewReader(packed)
	}
	return io.NopCloser(io.LimitReader(packed, int64(h.Packed)))
}

// skipDescriptor passes the sizes that may follow a file, which have one of four lengths.
func skipDescriptor(in *bufio.Reader) {
	// A failed read is met again at the next header.
	ahead, _ := in.Peek(24 + len(zipMagic))
	for _, length := range []int{0, 12, 16, 20, 24} {
		if len(ahead) >= length+len(zipMagic) && string(ahead[length:length+len(zipMagic)]) == zipMagic {
			_, _ = in.Discard(length)
			return
		}
	}
}
