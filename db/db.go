// Package db connects to Postgres and migrates it. Its subpackages hold the SQL of each area.
package db

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/internal/problem"
)

const (
	poolSize = 12
	// A frozen process must let go of its row locks before its leases lapse.
	idleInTransaction = 5 * time.Second
	connectTimeout    = 3 * time.Second
	reservedPatience  = 8 * time.Second
	// Each end of a quiet TCP connection probes the other, and gives up after so many probes.
	probeEvery = 5 * time.Second
	probeCount = 3
)

// DB is a pool of connections to one database.
type DB struct {
	*sqlx.DB
	url  string
	link *link
}

// Open makes a pool. It connects on first use.
func Open(url string) (*DB, error) {
	return open(url, poolSize, dialer{link: &link{sockets: map[*socket]struct{}{}}})
}

// Reserve makes a separate small pool, for short statements that must not queue behind requests.
func (d *DB) Reserve(connections int) (*DB, error) {
	return open(d.url, connections, dialer{link: d.link, patience: reservedPatience})
}

func open(url string, connections int, dial dialer) (*DB, error) {
	config, err := pq.NewConfig(url)
	if err != nil {
		// The driver's error can quote the URL, password included.
		return nil, problem.New(problem.BadRequest, "The database URL is not valid. Its form is postgres://USER:PASSWORD@HOST/DATABASE?sslmode=MODE.")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.Runtime == nil {
		config.Runtime = map[string]string{}
	}
	config.Runtime["idle_in_transaction_session_timeout"] = fmt.Sprint(idleInTransaction.Milliseconds())
	config.Runtime["jit"] = "off"
	// Without these, the connections of a host that vanished would keep their slots and locks for two hours.
	probe := fmt.Sprint(probeEvery.Seconds())
	config.Runtime["tcp_keepalives_idle"], config.Runtime["tcp_keepalives_interval"] = probe, probe
	config.Runtime["tcp_keepalives_count"] = fmt.Sprint(probeCount)
	if reserved := dial.patience > 0; reserved {
		// A plan made while a table was small would scan all of it for as long as the plan is kept.
		config.Runtime["enable_seqscan"], config.Runtime["plan_cache_mode"] = "off", "force_generic_plan"
	}
	connector, err := pq.NewConnectorConfig(config)
	if err != nil {
		return nil, fmt.Errorf("configure the database connection: %w", err)
	}
	connector.Dialer(dial)
	pool := sqlx.NewDb(sql.OpenDB(preparingConnector{connector}), "postgres")
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return &DB{DB: pool, url: url, link: dial.link}, nil
}

// InTx runs fn in a transaction and commits if it returns nil. Its error has been through Translate.
func (d *DB) InTx(ctx context.Context, fn func(*sqlx.Tx) error) error {
	return d.transact(ctx, nil, fn)
}

// InSnapshot runs reads that all see the same moment.
func (d *DB) InSnapshot(ctx context.Context, fn func(*sqlx.Tx) error) error {
	return d.transact(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, fn)
}

func (d *DB) transact(ctx context.Context, options *sql.TxOptions, fn func(*sqlx.Tx) error) error {
	tx, err := d.BeginTxx(ctx, options)
	if err != nil {
		return Translate(err)
	}
	defer func() { _ = tx.Rollback() }()
	if err := fn(tx); err != nil {
		return Translate(err)
	}
	return Translate(tx.Commit())
}
