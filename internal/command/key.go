package command

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"

	"glassbox/db/backupdb"
	"glassbox/internal/config"
	"glassbox/internal/secret"
)

// keyAtHand is how the secret key of the settings stands to a backup.
type keyAtHand struct {
	needed bool
	// file is where a data folder keeps its key, and place is where this one was looked for.
	file, place string
	// fault is empty if the key fits.
	fault string
}

func findKey(settings config.Config, backup backupdb.Manifest) keyAtHand {
	k := keyAtHand{needed: len(backup.KeyFingerprint) > 0, file: filepath.Join(settings.DataDir, secret.KeyFile), place: "GLASSBOX_SECRET_KEY"}
	if settings.SecretKey == "" {
		k.place = k.file
	}
	switch key, err := secret.ReadKey(settings.DataDir, settings.SecretKey); {
	case errors.Is(err, fs.ErrNotExist):
		k.fault = "There is no secret key in " + k.place + "."
	case err != nil:
		k.fault = "The secret key cannot be used (" + err.Error() + ")."
	case !bytes.Equal(secret.NewBox(key).Fingerprint(), backup.KeyFingerprint):
		k.fault = "The secret key in " + k.place + " does not fit."
	}
	return k
}

func (k keyAtHand) afterBackup() string {
	const missing = "The backup does not hold the secret key, without which its API keys and other credentials cannot be read.\n"
	switch {
	case !k.needed:
		return "No server has run on this data yet, so the backup needs no secret key."
	case k.fault == "":
		return missing + "Keep a copy of " + k.place + ", apart from the backups."
	}
	return missing + k.fault + " Keep a copy of the server's, apart from the backups: it is GLASSBOX_SECRET_KEY, or " + secret.KeyFile + " in its data folder."
}

func (k keyAtHand) afterRestore() string {
	way := "copy the original " + secret.KeyFile + " to " + k.file + ", or set GLASSBOX_SECRET_KEY to it"
	if k.place != k.file {
		way = "set GLASSBOX_SECRET_KEY to the original key"
	}
	switch {
	case !k.needed:
		return "No server had run on this data, so any secret key will do."
	case k.fault == "":
		return "The secret key in " + k.place + " fits, so Glassbox is ready to serve."
	}
	return k.fault + "\nBefore you start Glassbox, " + way + ".\n" +
		"If it is lost, run `glassbox serve --forget-keys` once: that erases the stored API keys and other credentials, and nothing else."
}
