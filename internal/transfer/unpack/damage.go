package unpack

import (
	"errors"
	"io"
	"io/fs"

	"glassbox/internal/problem"
)

// Damaged reports whether an error of reading an export lies with its content, and not with the
// disk or the database that holds it, or with a limit.
func Damaged(err error) bool {
	_, input := errors.AsType[inputError](err)
	_, disk := errors.AsType[*fs.PathError](err)
	_, limit := errors.AsType[*problem.Error](err)
	return err != nil && !input && !disk && !limit
}

// inputError is a failure to read the input. It passes for its cause, but never for the end of
// a file: a lost database connection is an EOF too.
type inputError struct{ error }

func (e inputError) As(target any) bool { return errors.As(e.error, target) }

func (e inputError) Is(target error) bool {
	return target != io.EOF && target != io.ErrUnexpectedEOF && errors.Is(e.error, target)
}

// markedInput makes every error of the input an inputError. It is never read past its end.
type markedInput struct{ io.ReaderAt }

func (m markedInput) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.ReaderAt.ReadAt(p, offset)
	if n == len(p) {
		return n, nil
	}
	return n, inputError{err}
}
