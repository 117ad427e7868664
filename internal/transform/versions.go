package transform

import (
	"context"
	"fmt"
	"io"

	"glassbox/internal/agent"
	"glassbox/internal/problem"
	"glassbox/internal/transform/workbook"
)

// These take a run that Store.Run gave, which shows that the viewer may read it.

// With lends fn the workbook of one of a run's versions. Only a few are open at a time, so fn must not wait on a client.
func (s *Service) With(ctx context.Context, run agent.Run, number int, fn func(*workbook.Workbook) error) error {
	version, err := versionOf(run, number)
	if err != nil {
		return err
	}
	return s.desk.use(ctx, func() error {
		book, err := s.load(ctx, run.ID, version)
		if err != nil {
			return err
		}
		return fn(book)
	})
}

// Preview gives the first rows of each sheet of a version. It is cheap to ask for again.
func (s *Service) Preview(ctx context.Context, run agent.Run, number, rows int) ([]workbook.Preview, error) {
	version, err := versionOf(run, number)
	if err != nil {
		return nil, err
	}
	return recall(ctx, s.desk, fmt.Sprint("preview ", version.Blob, " ", rows), func() ([]workbook.Preview, error) {
		book, err := s.load(ctx, run.ID, version)
		if err != nil {
			return nil, err
		}
		return book.Preview(rows), nil
	})
}

// Diff says how a version differs from the one that its step started from, with a page of the changes. It is cheap to ask for again.
func (s *Service) Diff(ctx context.Context, run agent.Run, number, offset, limit int) (workbook.Diff, error) {
	version, err := versionOf(run, number)
	if err != nil {
		return workbook.Diff{}, err
	}
	parent := run.Versions[version.Parent]
	if parent.Blob == version.Blob {
		return workbook.Diff{}, nil
	}
	return recall(ctx, s.desk, fmt.Sprint("diff ", version.Blob, " ", offset, limit), func() (workbook.Diff, error) {
		before, err := s.load(ctx, run.ID, parent)
		if err != nil {
			return workbook.Diff{}, err
		}
		after, err := s.load(ctx, run.ID, version)
		if err != nil {
			return workbook.Diff{}, err
		}
		return workbook.Compare(before, after, offset, limit), nil
	})
}

// WriteXLSX writes a version as a workbook file, to a buffer or a file and not to a client.
func (s *Service) WriteXLSX(ctx context.Context, run agent.Run, number int, out io.Writer) error {
	return s.With(ctx, run, number, func(book *workbook.Workbook) (err error) {
		var original []byte
		if run.FileBlob != "" {
			if original, err = s.Store.Blob(ctx, run.ID, run.FileBlob, run.FileSize); err != nil {
				return err
			}
		}
		return book.WriteXLSX(out, original)
	})
}

// WriteCSV is WriteXLSX for one sheet's values. With no name it takes the first sheet that has any.
func (s *Service) WriteCSV(ctx context.Context, run agent.Run, number int, sheetName string, out io.Writer) error {
	return s.With(ctx, run, number, func(book *workbook.Workbook) error {
		sheet, err := book.Sheet(sheetName)
		if err != nil {
			return err
		}
		return sheet.WriteCSV(out)
	})
}

func versionOf(run agent.Run, number int) (agent.Version, error) {
	if number < 0 || number >= len(run.Versions) {
		return agent.Version{}, problem.New(problem.NotFound, "This run has no such version.")
	}
	return run.Versions[number], nil
}

func (s *Service) load(ctx context.Context, runID string, version agent.Version) (*workbook.Workbook, error) {
	data, err := s.Store.Blob(ctx, runID, version.Blob, version.Size)
	if err != nil {
		return nil, err
	}
	return workbook.Decode(data)
}

// save stores a workbook's bytes, and returns the start of a version that refers to them.
func (s *Service) save(ctx context.Context, runID string, book *workbook.Workbook) (agent.Version, error) {
	data := book.Encode()
	blob, err := s.Store.SaveBlob(ctx, runID, data)
	return agent.Version{Blob: blob, Size: int64(len(data)), Rows: book.DataRows()}, err
}
