package agents

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"os"
	"path"
	"strings"
	"unicode"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/agent"
	"glassbox/internal/problem"
)

const maxNameRunes = 60

func (h Handlers) download(c *fiber.Ctx, run agent.Run, version agent.Version) error {
	ctx, format, sheet := c.UserContext(), c.Query("format", "xlsx"), c.Query("sheet")
	var mediaType string
	var write func(io.Writer) error
	switch format {
	case "xlsx":
		mediaType, sheet = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", ""
		write = func(out io.Writer) error { return h.Runs.WriteXLSX(ctx, run, version.Number, out) }
	case "csv":
		mediaType = "text/csv; charset=utf-8"
		write = func(out io.Writer) error { return h.Runs.WriteCSV(ctx, run, version.Number, sheet, out) }
	default:
		return problem.Invalid("format", "The format must be xlsx or csv.")
	}
	file, size, err := spool(write)
	if err != nil {
		return err
	}
	c.Set(fiber.HeaderContentType, mediaType)
	c.Set(fiber.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": fileName(run, version, sheet) + "." + format}))
	return c.SendStream(file, int(size))
}

// spool writes to a file that is gone once it is closed, so that a slow client holds neither a workbook nor its bytes in memory.
func spool(write func(io.Writer) error) (_ *os.File, size int64, err error) {
	file, err := os.CreateTemp("", "glassbox-download-*")
	if err != nil {
		return nil, 0, err
	}
	defer func() {
		if err != nil {
			_ = file.Close()
		}
	}()
	if err := os.Remove(file.Name()); err != nil {
		return nil, 0, err
	}
	out := bufio.NewWriter(file)
	if err := write(out); err != nil {
		return nil, 0, err
	} else if err := out.Flush(); err != nil {
		return nil, 0, err
	}
	size, err = file.Seek(0, io.SeekCurrent)
	_, rewinding := file.Seek(0, io.SeekStart)
	return file, size, errors.Join(err, rewinding)
}

// fileName calls only a finished run's last version its result, and says when it is a trial's.
func fileName(run agent.Run, version agent.Version, sheet string) string {
	base := cmp.Or(plain(strings.TrimSuffix(run.FileName, path.Ext(run.FileName))), plain(run.Agent.Name), "workbook")
	stage := fmt.Sprint("version-", version.Number)
	if version.Number == 0 {
		stage = "input"
	} else if run.State == agent.Done && version.Number == run.Result().Number {
		stage = "result"
	}
	if run.Trial {
		stage = "trial-" + stage
	}
	return strings.TrimSuffix(base+"-"+stage+"-"+plain(sheet), "-")
}

// plain keeps a name's words, in any script, and nothing that a file system or a reader could take for more.
func plain(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_' })
	return fmt.Sprintf("%.*s", maxNameRunes, strings.Join(words, "-"))
}
