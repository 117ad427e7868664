package db

import (
	"context"
	"database/sql/driver"
	"fmt"
)

// maxPrepared bounds the statements that one connection keeps.
const maxPrepared = 256

// preparingConnector makes connections that prepare each statement once. Left alone, lib/pq has
// Postgres parse and plan every statement again, which costs more than running most of ours.
type preparingConnector struct{ driver.Connector }

type pqConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.QueryerContext
	driver.ExecerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type pqStmt interface {
	driver.StmtQueryContext
	driver.StmtExecContext
}

func (c preparingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	full, ok := conn.(pqConn)
	if !ok {
		return nil, fmt.Errorf("unexpected connection type %T", conn)
	}
	return &preparingConn{pqConn: full, statements: map[string]pqStmt{}}, nil
}

type preparingConn struct {
	pqConn
	statements map[string]pqStmt
}

// statement returns nil for a query that should run unprepared. One without arguments may be a
// script of several statements, which Postgres cannot prepare.
func (c *preparingConn) statement(ctx context.Context, query string, args []driver.NamedValue) (pqStmt, error) {
	if known, ok := c.statements[query]; ok || len(args) == 0 || len(c.statements) >= maxPrepared {
		return known, nil
	}
	prepared, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	statement, ok := prepared.(pqStmt)
	if !ok {
		return nil, fmt.Errorf("unexpected statement type %T", prepared)
	}
	c.statements[query] = statement
	return statement, nil
}

func (c *preparingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.statement(ctx, query, args)
	if err != nil {
		return nil, err
	}
	if statement == nil {
		return c.pqConn.QueryContext(ctx, query, args)
	}
	return statement.QueryContext(ctx, args)
}

func (c *preparingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := c.statement(ctx, query, args)
	if err != nil {
		return nil, err
	}
	if statement == nil {
		return c.pqConn.ExecContext(ctx, query, args)
	}
	return statement.ExecContext(ctx, args)
}
