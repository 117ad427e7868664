package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"glassbox/db/backupdb"
	"glassbox/db/jobsdb"
	"glassbox/internal/instance"
)

func (p Program) backUp(ctx context.Context, l line) (err error) {
	settings, name, err := l.parse()
	if err != nil {
		return err
	}
	path, replaces, err := destination(name)
	if err != nil {
		return err
	}
	database, err := instance.ForBackup(ctx, settings, p.Log(settings))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	var manifest backupdb.Manifest
	err = writeWhole(path, func(file io.Writer) (err error) {
		if manifest, err = backupdb.Write(ctx, database.DB, file); err == nil && replaces && manifest.Accounts == 0 {
			return errors.New("this instance has no account, so its backup may not replace a file: check GLASSBOX_DATA_DIR and DATABASE_URL")
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s was not written: %w", name, err)
	}
	fmt.Printf("Backed up %s to %s.\n%s\n", contents(manifest), name, findKey(settings, manifest).afterBackup())
	return nil
}

func (p Program) restore(ctx context.Context, l line) (err error) {
	settings, name, err := l.parse()
	if err != nil {
		return err
	}
	if info, err := os.Stat(name); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file: give the one that glassbox backup wrote", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	// Before the database, so that a bad file creates and changes nothing.
	backup, err := backupdb.Verify(ctx, file)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	database, err := instance.ForRestore(ctx, settings, p.Log(settings))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	leftOut, err := backup.Restore(ctx, database.DB)
	if err != nil {
		return err
	}
	if _, err := jobsdb.Release(ctx, database.DB, 0); err != nil {
		p.Log(settings).Warn("the jobs that were running will wait for their leases to lapse", "cause", err)
	}
	fmt.Printf("Restored %s, as of %s.\n", contents(backup.Manifest), backup.MadeAt.UTC().Format("2006-01-02 15:04 MST"))
	if len(leftOut) > 0 {
		fmt.Printf("Left out these tables, which are not Glassbox's: %s.\n", strings.Join(leftOut, ", "))
	}
	fmt.Println(findKey(settings, backup.Manifest).afterRestore())
	return nil
}

func contents(m backupdb.Manifest) string {
	count := func(n int, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return fmt.Sprint(n, " ", noun)
	}
	return count(m.Accounts, "account") + " and " + count(m.Conversations, "conversation")
}

// destination follows a link, and refuses what a file must not take the place of.
func destination(name string) (path string, replaces bool, err error) {
	info, err := os.Stat(name)
	switch {
	case name == "-", name == "", err == nil && !info.Mode().IsRegular():
		return "", false, fmt.Errorf("%q is not a file: name the file to write", name)
	case errors.Is(err, fs.ErrNotExist):
		_, err = os.Stat(filepath.Dir(name))
		return name, false, err
	case err != nil:
		return "", false, err
	}
	path, err = filepath.EvalSymlinks(name)
	return path, info.Size() > 0, err
}

// writeWhole makes a file that only its owner can read. Until all of it is on the disk, path is left as it was.
func writeWhole(path string, write func(io.Writer) error) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	draft, err := os.CreateTemp(folder.Name(), "."+filepath.Base(path)+".draft-")
	if err != nil {
		return err
	}
	defer func() { _, _ = draft.Close(), os.Remove(draft.Name()) }()
	buffered := bufio.NewWriterSize(draft, 256<<10)
	if err := write(buffered); err != nil {
		return err
	}
	if err := errors.Join(buffered.Flush(), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	return folder.Sync()
}
