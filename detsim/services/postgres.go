package services

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/sim/world"
)

const (
	postgresHome = "/var/lib/postgresql"
	postgresData = postgresHome + "/data"
	postgresLock = postgresData + "/postmaster.pid"
)

const trustEveryone = "local all all trust\nhost all all all trust\nhost replication all all trust\n"

// postgresSettings make the server small and quick to start. None changes what it promises.
var postgresSettings = []string{
	"listen_addresses=*", "unix_socket_directories=", "shared_buffers=8MB", "jit=off", "huge_pages=off",
	"dynamic_shared_memory_type=sysv", "recovery_init_sync_method=syncfs", "max_files_per_process=128",
}

// Postgres adds a host that runs PostgreSQL, version 14 or later, at
// postgres://postgres@NAME/postgres with no password. Its files are in
// /var/lib/postgresql/data. To change a setting, give it
//
//	simtest.Args("-c", "synchronous_commit=off")
func Postgres(t *simtest.T, name string, options ...simtest.ProcessOption) *simtest.Host {
	t.Helper()
	simtest.RequireNative(t)
	installation := findPostgres()
	if installation.bin == "" {
		failMissing(t, "PostgreSQL", "postgresql", "postgresql")
	}
	args := []string{"-D", postgresData}
	for _, setting := range postgresSettings {
		args = append(args, "-c", setting)
	}
	own := []simtest.ProcessOption{
		simtest.User("postgres"), simtest.Dir(postgresHome), simtest.Args(args...),
		simtest.Prepared(postgresData, installation.build, initdb),
		// PostgreSQL refuses to start if a power loss has left this file empty.
		simtest.BeforeStart(func() { _ = os.Remove(postgresLock) }),
	}
	h := t.Process(name, postgresProgram("postgres"), slices.Concat(own, options)...)
	// PostgreSQL can take an error in reading its log for the log's end, and so lose commits. That
	// is no fault of the programs that use it.
	h.DisableBuggify("disk/read-error")
	supervise(t, h, func() bool {
		// The server asks who the client is only once it has started.
		const startup, terminate = "\x00\x00\x00\x17\x00\x03\x00\x00user\x00postgres\x00\x00", "X\x00\x00\x00\x04"
		return strings.HasPrefix(ask(name+":5432", startup+terminate), "R")
	})
	return h
}

// Schema has [Postgres] start with the database as these statements leave it. They are run
// through psql once for all seeds, and the result is cached.
func Schema(statements ...string) simtest.ProcessOption {
	var script []byte
	for _, statement := range statements {
		script = fmt.Appendf(script, "%s\n;\n", statement)
	}
	return simtest.Prepared(postgresData, findPostgres().build+"\n"+string(script), func(t *simtest.T) *simtest.Host {
		server := Postgres(t, "postgres")
		runPostgresTool(t, "psql", simtest.Files("/", fstest.MapFS{"schema.sql": {Data: script}}),
			simtest.Args("--host=postgres", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--file=/schema.sql"))
		server.Stop(startLimit)
		return server
	})
}

func initdb(t *simtest.T) *simtest.Host {
	// Small segments of the log are quick to make, and a short run goes through several.
	h := runPostgresTool(t, "initdb",
		simtest.Args("--pgdata", postgresData, "--no-sync", "--auth=trust", "--encoding=UTF8", "--locale=C", "--wal-segsize=1"))
	h.Upgrade(postgresProgram("postgres"), simtest.Files(postgresData, fstest.MapFS{"pg_hba.conf": {Data: []byte(trustEveryone)}}))
	return h
}

func runPostgresTool(t *simtest.T, tool string, options ...simtest.ProcessOption) *simtest.Host {
	h := t.Process(tool, postgresProgram(tool), append(options, simtest.User("postgres"), simtest.Dir(postgresHome))...)
	if exit := h.Wait(); exit.Status != 0 {
		t.Fatalf("%s ended with %v%s", tool, exit, world.LastOutput(h.Output()))
	}
	return h
}

func postgresProgram(name string) func() {
	return simtest.Executable(filepath.Join(findPostgres().bin, name))
}

// postgresInstallation is zero if there is none.
type postgresInstallation struct {
	bin string
	// build changes with the server's program.
	build string
}

var findPostgres = lookOnce(func() (p postgresInstallation) {
	// Debian keeps each major version's servers out of PATH.
	versions, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	slices.SortFunc(versions, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(b, a)) })
	server, err := filepath.EvalSymlinks(installed(append([]string{"postgres"}, versions...)...))
	if info, statErr := os.Stat(server); err == nil && statErr == nil && info.Mode().IsRegular() {
		p = postgresInstallation{filepath.Dir(server), fmt.Sprint(server, " ", info.Size(), " ", info.ModTime().Unix())}
	}
	return p
})
