package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"glassbox/internal/auth"
	"glassbox/internal/transfer"
	"glassbox/internal/transfer/report"
)

func (p Program) importFile(ctx context.Context, l line) error {
	email := l.String("user", "", "the `EMAIL` of the account that gets the conversations")
	settings, name, err := l.parse()
	if err != nil {
		return err
	} else if *email == "" {
		return errors.New("say whose conversations these are: glassbox import FILE --user EMAIL")
	}
	// Before the database, which can take a while to start.
	info, err := os.Stat(name)
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file: give the export's ZIP, or a JSON file from it", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return p.WithImports(ctx, settings, p.Log(settings), func(i Imports) error { return i.Import(ctx, *email, file, info.Size()) })
}

// Imports runs the import command.
type Imports struct {
	Auth     *auth.Service
	Importer transfer.Importer
	Out      io.Writer
}

// Import prints a line for each conversation as it is stored, and then the totals. It fails unless
// some conversation of the file is here afterwards.
func (i Imports) Import(ctx context.Context, email string, file io.ReaderAt, size int64) error {
	user, err := i.Auth.UserByEmail(ctx, email)
	if err != nil {
		return err
	}
	tally, err := i.Importer.Import(ctx, transfer.Task{OwnerID: user.ID, File: file, Size: size, Tell: func(entries []report.Entry) {
		for _, entry := range entries {
			i.say(fmt.Sprintf("%-13s %s: %s", entry.Fate.Label(), cmp.Or(entry.Title, "(untitled)"), entry.Detail))
		}
	}})
	if len(tally.Counts) > 0 {
		i.say("")
	}
	for _, sentence := range append(tally.Faults, tally.LeftBehind()) {
		if sentence != "" {
			i.say(sentence)
		}
	}
	if tally.Fruitless() && err != nil {
		return err
	} else if tally.Fruitless() {
		return errors.New(tally.Summary())
	}
	if i.say(tally.Summary()); err != nil {
		return fmt.Errorf("the import stopped early, and running it again adds the rest: %w", err)
	}
	return nil
}

// say ignores a closed output, which must not undo or end an import.
func (i Imports) say(line string) { _, _ = fmt.Fprintln(i.Out, line) }
