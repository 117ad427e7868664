// Package secret holds the instance's key and encrypts stored credentials with it.
package secret

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

const (
	// KeyFile is the generated key's name in the data folder.
	KeyFile     = "secret.key"
	shortestKey = 32
)

// LoadKey is ReadKey, but generates the data folder's key the first time. Processes that race all get the same one.
func LoadKey(dataDir, fromEnv string) (string, error) {
	key, err := ReadKey(dataDir, fromEnv)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if err := generate(filepath.Join(dataDir, KeyFile)); err != nil {
		return "", folderError(err)
	}
	return ReadKey(dataDir, fromEnv)
}

// ReadKey returns fromEnv, the value of GLASSBOX_SECRET_KEY, if that is set, and otherwise the data folder's key.
// With neither, its error is fs.ErrNotExist.
func ReadKey(dataDir, fromEnv string) (string, error) {
	if fromEnv != "" {
		if length := utf8.RuneCountInString(fromEnv); length < shortestKey {
			return "", fmt.Errorf("GLASSBOX_SECRET_KEY has %d characters and needs %d or more; make one with: openssl rand -hex 32", length, shortestKey)
		}
		return fromEnv, nil
	}
	path := filepath.Join(dataDir, KeyFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return "", folderError(err)
	}
	// Editors and echo add a line ending. Spaces can be part of a key.
	key := strings.TrimRight(string(text), "\r\n")
	if utf8.RuneCountInString(key) < shortestKey {
		return "", fmt.Errorf("the key in %s has fewer than %d characters: restore the file, or set GLASSBOX_SECRET_KEY", path, shortestKey)
	}
	return key, nil
}

func folderError(err error) error {
	return fmt.Errorf("cannot keep the secret key in the data folder: %w; set GLASSBOX_DATA_DIR to a folder of this user's, or set GLASSBOX_SECRET_KEY", err)
}

// generate writes a draft and links it into place, so the file is never seen half written or replaced.
func generate(path string) error {
	dir := filepath.Dir(path)
	// Others may pass through, as root's unprivileged Postgres must.
	if err := os.MkdirAll(dir, 0o711); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, KeyFile+".draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	random := make([]byte, 32)
	_, _ = rand.Read(random) // never fails
	_, err = draft.WriteString(hex.EncodeToString(random) + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// The key must survive a power cut that the data it encrypts survives.
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
