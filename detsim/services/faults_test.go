//go:build linux && amd64

package services

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
)

// Each test here puts back one fault that a service leaves out, and shows that the server then
// loses acknowledged writes. If one stops doing so, that fault need no longer be left out.

// failCall gives an error to the nth call that matches. If n is 0, no call fails.
func failCall(h *simtest.Host, n int, fault simtest.FaultKind, matches func(file string) bool) {
	seen := 0
	h.ChooseDiskErrors(func(c simtest.DiskCall) bool {
		if c.Fault != fault || !matches(c.File) {
			return false
		}
		seen++
		return seen == n
	}, func(simtest.DiskCall) {})
}

// needsTheFault runs a test without its fault, when it must pass, and then with the nth call
// failing, when it must lose a write.
func needsTheFault(t *testing.T, n int, test func(t *simtest.T, n int) (kept bool), options ...simtest.Option) {
	with := func(n int) func(*simtest.T) {
		return func(t *simtest.T) { require.True(t, test(t, n), "a write is lost") }
	}
	simtest.Run(t, with(0), once...)
	failure := simtest.Search(t, with(n), append(options, simtest.Buggify(0, 0))...).Failure
	require.NotNil(t, failure)
	require.Contains(t, failure.Message, "a write is lost")
}

var durableRedis = simtest.Args("--appendonly", "yes", "--appendfsync", "always")

func isRedisLog(file string) bool { return strings.HasSuffix(file, ".incr.aof") }

func redisSet(key string, size int) string {
	return ask("cache:6379", fmt.Sprintf("SET %s %s\r\n", key, strings.Repeat("x", size)))
}

func redisHas(key string) bool {
	return strings.HasPrefix(ask("cache:6379", "TYPE "+key+"\r\n"), "+string")
}

func TestRedisRepairCutsTheLogAtAReadError(t *testing.T) {
	if findRedis() == "" {
		t.Skip("redis-server is not installed")
	}
	needsTheFault(t, 4, func(t *simtest.T, n int) bool {
		// The second boot finds zeros at the end of the log, as after a power loss.
		boots := 0
		server := Redis(t, "cache", durableRedis, simtest.BeforeStart(func() {
			boots++
			if logs, _ := filepath.Glob("*/*.incr.aof"); boots == 2 {
				info, err := os.Stat(logs[0])
				require.NoError(t, err)
				require.NoError(t, os.Truncate(logs[0], info.Size()+100))
			}
		}))
		require.Equal(t, "+OK\r\n", redisSet("key", 40<<10))
		failCall(server, n, "disk/read-error", func(file string) bool {
			lines := server.Output()
			return isRedisLog(file) && strings.Contains(lines[len(lines)-1], "redis-check-aof")
		})
		reboot(server)
		return redisHas("key")
	}, simtest.Seeds(1))
}

func TestRedisAppendsToAHoleAfterAFailedSync(t *testing.T) {
	if findRedis() == "" {
		t.Skip("redis-server is not installed")
	}
	// The pages that the sync has dropped must stay in the cache until Redis has started
	// again, as they do in most seeds.
	needsTheFault(t, 1, func(t *simtest.T, n int) bool {
		server := Redis(t, "cache", durableRedis)
		failCall(server, n, "disk/sync-error", isRedisLog)
		redisSet("unacknowledged", 20<<10)
		time.Sleep(2 * time.Second)
		require.Equal(t, "+OK\r\n", redisSet("key", 1))
		reboot(server)
		return redisHas("key")
	}, simtest.Seeds(10))
}

func TestPostgresEndsItsRecoveryAtAReadError(t *testing.T) {
	if findPostgres().bin == "" {
		t.Skip("PostgreSQL is not installed")
	}
	needsTheFault(t, 30, func(t *simtest.T, n int) bool {
		server := Postgres(t, "db")
		// From version 15, recovery reads ahead, and tries again after an error there. It never
		// reads ahead for a record as large as this message.
		psql(t, "writer", "SELECT pg_logical_emit_message(true, '', repeat('x', 600000)); CREATE TABLE t ()")
		failCall(server, n, "disk/read-error", func(file string) bool { return strings.Contains(file, "pg_wal/") })
		reboot(server)
		return psql(t, "reader", "SELECT to_regclass('t')") == "t"
	}, simtest.Seeds(1))
}
