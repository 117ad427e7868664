package instance

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"glassbox/db"
	"glassbox/db/backupdb"
	"glassbox/db/private"
	"glassbox/internal/config"
)

// ForBackup opens a database as it is, beside any server. It neither creates nor migrates one.
func ForBackup(ctx context.Context, settings config.Config, log *slog.Logger) (*Database, error) {
	if settings.DatabaseURL == "" {
		if exists, err := private.Exists(settings.DataDir); err != nil {
			return nil, err
		} else if !exists {
			return nil, fmt.Errorf("the data folder %s holds no Glassbox to back up: set GLASSBOX_DATA_DIR or DATABASE_URL as the server has it", settings.DataDir)
		}
	}
	return unmigrated(ctx, settings, log, private.Attach)
}

// ForRestore opens a database as it is. It takes the server's place on a private Postgres, which it creates if need be.
func ForRestore(ctx context.Context, settings config.Config, log *slog.Logger) (*Database, error) {
	d, err := unmigrated(ctx, settings, log, private.Serve)
	if errors.Is(err, private.ErrServing) {
		return nil, backupdb.ErrServing
	}
	return d, err
}

func unmigrated(ctx context.Context, settings config.Config, log *slog.Logger, start starter) (_ *Database, err error) {
	d, url := &Database{}, settings.DatabaseURL
	if url == "" {
		if d.private, err = start(ctx, settings.DataDir, log); err != nil {
			return nil, err
		}
		url = d.private.URL()
	}
	if d.DB, err = db.Open(url); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}
