package gateway

import (
	"bytes"
	"context"
	"fmt"

	"glassbox/db/gatewaydb"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/internal/secret"
)

// CheckSecretKey fails, saying how to recover, unless the box's key is the database's. A new database
// takes the first key that it is checked with. The id is the same for every process on the database:
// it goes in InstanceHeader and to New.
func CheckSecretKey(ctx context.Context, store *gatewaydb.Store, box *secret.Box) (instanceID string, err error) {
	instanceID, fingerprint, err := store.Instance(ctx, box.Fingerprint())
	if err != nil {
		return "", err
	}
	if !bytes.Equal(fingerprint, box.Fingerprint()) {
		return "", problem.New(problem.BadRequest, "This database was set up with a different secret key, so its stored API keys cannot be read. "+
			"Set GLASSBOX_SECRET_KEY to the original key, or use the data folder that it was generated into. "+
			"If it is lost, run `glassbox serve --forget-keys` once: that erases the stored API keys, the webhook's address and secret, and nothing else. "+
			"An admin enters them again on the Providers and Settings pages.")
	}
	return instanceID, nil
}

// ForgetKeys makes the box's key the database's, and erases the API keys that the former one sealed.
// It returns the names of the providers that now need a key. With the right key it changes nothing.
func ForgetKeys(ctx context.Context, store *gatewaydb.Store, box *secret.Box) (providers []string, err error) {
	return store.AdoptKey(ctx, box.Fingerprint())
}

func (c *Catalog) seal(key string) []byte {
	if key == "" {
		return nil
	}
	return c.box.Seal(key)
}

// endpoint opens a provider's key, and reports false if it had one that can no longer be read.
func (c *Catalog) endpoint(p provider.Provider) (llm.Endpoint, bool) {
	endpoint := llm.Endpoint{BaseURL: p.BaseURL, Preset: p.Preset, Kind: string(p.Kind)}
	if p.SealedKey == nil {
		return endpoint, !p.KeyLost
	}
	key, err := c.box.Open(p.SealedKey)
	endpoint.APIKey = key
	return endpoint, err == nil
}

func keyLost(name string) *llm.Error {
	return &llm.Error{Code: llm.CodeAuth, Message: fmt.Sprintf(
		"The API key of %s was lost when the server's secret key changed. An admin can enter it again on the Providers page.", name)}
}
