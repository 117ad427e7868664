package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"slices"
)

// ErrUnreadable is what Open returns for anything that this box did not seal.
var ErrUnreadable = errors.New("a stored credential is damaged, or was encrypted with another secret key")

// Box encrypts and authenticates short texts with AES-256-GCM. It is safe for concurrent use.
type Box struct {
	aead        cipher.AEAD
	fingerprint []byte
}

// NewBox makes the box for a key from LoadKey.
func NewBox(key string) *Box {
	block := must(aes.NewCipher(derive(key, "glassbox credentials")))
	return &Box{
		aead:        must(cipher.NewGCMWithRandomNonce(block)),
		fingerprint: derive(key, "glassbox fingerprint"),
	}
}

// Seal encrypts plain. The result differs every time.
func (b *Box) Seal(plain string) []byte {
	return b.aead.Seal(nil, nil, []byte(plain), nil)
}

// Open decrypts what Seal made.
func (b *Box) Open(sealed []byte) (string, error) {
	plain, err := b.aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return "", ErrUnreadable
	}
	return string(plain), nil
}

// Fingerprint tells keys apart without revealing them, so it can be stored beside what they encrypt.
func (b *Box) Fingerprint() []byte {
	return slices.Clone(b.fingerprint)
}

// derive gives each purpose an unrelated key.
func derive(key, purpose string) []byte {
	return must(hkdf.Key(sha256.New, []byte(key), nil, purpose, 32))
}

// must is for calls that fail only on a wrong size, and the sizes here are fixed.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
