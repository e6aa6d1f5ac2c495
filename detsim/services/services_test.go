//go:build linux && amd64

package services

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
)

// The tests in examples/shop/servers hold the servers to their promises under faults.

var once = []simtest.Option{simtest.Seeds(1), simtest.Buggify(0, 0)}

func output(t *simtest.T, name string, program func(), args ...string) string {
	h := t.Process(name, program, simtest.Args(args...))
	require.Zero(t, h.Wait(), h.Output())
	return strings.Join(h.Output(), "\n")
}

func psql(t *simtest.T, host, sql string) string {
	return output(t, host, postgresProgram("psql"), "postgres://postgres@db/postgres", "-Atc", sql)
}

func reboot(h *simtest.Host) {
	h.PowerOff()
	h.Start()
	time.Sleep(10 * time.Second)
}

func TestRedisComesBackWithItsData(t *testing.T) {
	if findRedis() == "" {
		t.Skip("redis-server is not installed")
	}
	simtest.Run(t, func(t *simtest.T) {
		server := Redis(t, "cache", durableRedis)
		require.Equal(t, "OK", output(t, "writer", simtest.Executable("redis-cli"), "-h", "cache", "set", "k", "v"))
		reboot(server)
		require.Equal(t, "v", output(t, "reader", simtest.Executable("redis-cli"), "-h", "cache", "get", "k"))
	}, once...)
}

func TestPostgresComesBackWithItsData(t *testing.T) {
	if findPostgres().bin == "" {
		t.Skip("PostgreSQL is not installed")
	}
	simtest.Run(t, func(t *simtest.T) {
		server := Postgres(t, "db", Schema("CREATE TABLE t (n int)", "INSERT INTO t VALUES (1)"), simtest.Args("-c", "work_mem=5MB"))
		require.Equal(t, "INSERT 0 1", psql(t, "writer", "INSERT INTO t VALUES (2)"))
		reboot(server)
		require.Equal(t, "3|5MB", psql(t, "reader", "SELECT sum(n), current_setting('work_mem') FROM t"))
	}, once...)

	failure := simtest.Search(t, func(t *simtest.T) { Postgres(t, "db", Schema("CREATE TABEL t")) }, once...).Failure
	require.NotNil(t, failure)
	require.Contains(t, failure.Message, `syntax error at or near "TABEL"`)
}

func TestAServiceThatCannotStartSaysWhy(t *testing.T) {
	if findRedis() == "" {
		t.Skip("redis-server is not installed")
	}
	failure := simtest.Search(t, func(t *simtest.T) { Redis(t, "cache", simtest.Args("--no-such", "1")) }, once...).Failure
	require.NotNil(t, failure)
	require.Contains(t, failure.Message, "cache does not start")
	require.Contains(t, failure.Message, "no-such")
}
