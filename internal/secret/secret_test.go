package secret_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"glassbox/internal/secret"
)

const key = "0123456789abcdef0123456789abcdef"

func TestSealedTextOpens(t *testing.T) {
	box := secret.NewBox(key)
	for _, plain := range []string{"", "provider key", "ключ\x00\xff"} {
		sealed := box.Seal(plain)
		if got, err := secret.NewBox(key).Open(sealed); got != plain || err != nil {
			t.Errorf("Open(Seal(%q)) = %q, %v", plain, got, err)
		}
		if bytes.Equal(sealed, box.Seal(plain)) {
			t.Errorf("%q sealed the same way twice", plain)
		}
	}
}

func TestOnlyWhatTheBoxSealedOpens(t *testing.T) {
	box := secret.NewBox(key)
	sealed := box.Seal("provider key")
	bad := [][]byte{secret.NewBox(key + "x").Seal("provider key")}
	for i := range sealed {
		flipped := bytes.Clone(sealed)
		flipped[i] ^= 1
		bad = append(bad, flipped, sealed[:i])
	}
	for _, input := range bad {
		if _, err := box.Open(input); !errors.Is(err, secret.ErrUnreadable) {
			t.Errorf("Open(%x) = %v", input, err)
		}
	}
}

// Databases hold these forms, so they may never change. The values come from Node's crypto module.
func TestStoredFormsAreStable(t *testing.T) {
	box := secret.NewBox(key)
	sealed, _ := hex.DecodeString("0707070707070707070707077f292c28951a9fb11a345a33f3a38be03dc6183e81998577d8bb45f3")
	if got, err := box.Open(sealed); got != "provider key" || err != nil {
		t.Errorf("Open = %q, %v", got, err)
	}
	if got := hex.EncodeToString(box.Fingerprint()); got != "ebc84b87fd7c73156a1cf1d3538121468ad20aaba4416aff882ac974d1aceae2" {
		t.Errorf("Fingerprint = %s", got)
	}
	if bytes.Equal(box.Fingerprint(), secret.NewBox(key+"x").Fingerprint()) {
		t.Error("two keys share a fingerprint")
	}
}

func TestKeyFromTheEnvironment(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	if got, err := secret.LoadKey(dir, key); got != key || err != nil {
		t.Errorf("LoadKey = %q, %v", got, err)
	}
	for _, short := range []string{key[:31], strings.Repeat("é", 31)} {
		_, err := secret.LoadKey(dir, short)
		if err == nil || !strings.Contains(err.Error(), "GLASSBOX_SECRET_KEY has 31") || strings.Contains(err.Error(), short) {
			t.Errorf("a short key gave %v", err)
		}
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the data folder was made needlessly")
	}
}

func TestRacersGenerateOnePrivateKey(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "data")
	keys := make([]string, 16)
	var racers sync.WaitGroup
	for i := range keys {
		racers.Go(func() {
			var err error
			if keys[i], err = secret.LoadKey(dir, ""); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	kept, err := secret.LoadKey(dir, "")
	if err != nil || len(kept) != 64 {
		t.Fatalf("LoadKey = %q, %v", kept, err)
	}
	for _, got := range keys {
		if got != kept {
			t.Fatalf("a racer got %q, but the folder keeps %q", got, kept)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
	if info, err := os.Stat(filepath.Join(dir, secret.KeyFile)); err != nil || info.Mode() != 0o600 {
		t.Errorf("key file: %v, %v", info, err)
	}
	if other, _ := secret.LoadKey(t.TempDir(), ""); other == kept {
		t.Error("two folders got the same key")
	}
}

func TestKeyFileIsNeverReplaced(t *testing.T) {
	for content, want := range map[string]string{key + "\r\n": key, " " + key: " " + key, "": "", "short\n": ""} {
		dir := t.TempDir()
		path := filepath.Join(dir, secret.KeyFile)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := secret.LoadKey(dir, "")
		if refused := err != nil && strings.Contains(err.Error(), path); got != want || refused != (want == "") {
			t.Errorf("a file of %q gave %q, %v", content, got, err)
		}
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("a file of %q became %q", content, after)
		}
	}
}
