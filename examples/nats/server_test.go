package nats_test

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads/cluster"
)

const dataDir, systemUser = "/data", "admin"

// member is where one server listens and keeps its files.
type member struct{ name, clients, routes, dir string }

// tuning is the part of a server's configuration that differs between runs.
type tuning struct {
	syncInterval string
	routePool    int // connections to each other server, besides the system account's; -1 is one for all
}

// configuration has a user in the system account, who may manage the cluster.
func (m member) configuration(all []member, tuning tuning) []byte {
	text := fmt.Appendf(nil, `
		server_name: %s
		listen: %q
		jetstream { store_dir: %q, sync_interval: %q }
		accounts { $SYS { users: [{user: %s, password: %[5]s}] } }
	`, m.name, m.clients, m.dir, tuning.syncInterval, systemUser)
	if len(all) == 1 {
		return text
	}
	var routes []string
	for _, other := range all {
		routes = append(routes, "nats://"+other.routes)
	}
	return fmt.Appendf(text, "cluster { name: example, listen: %q, routes: [%s], pool_size: %d }",
		m.routes, strings.Join(routes, ", "), tuning.routePool)
}

func clientURLs(all []member) string {
	var urls []string
	for _, m := range all {
		urls = append(urls, "nats://"+m.clients)
	}
	return strings.Join(urls, ",")
}

func membersAt(hosts ...string) (all []member) {
	for _, name := range hosts {
		all = append(all, member{name, name + ":4222", name + ":6222", dataDir})
	}
	return all
}

func startServer(t *simtest.T, node cluster.Node, tuning tuning) *simtest.Host {
	all := membersAt(node.All...)
	files := fstest.MapFS{"nats.conf": {Data: all[node.Index].configuration(all, tuning)}}
	host := t.Process(node.Name, simtest.Program("github.com/nats-io/nats-server/v2"), simtest.Files("/etc", files), simtest.Args("-c", "/etc/nats.conf"))
	// NATS asserts that no read or write fails, and gives the error in the assertion's details.
	host.ExpectAssertions(diskError.MatchString)
	// After a failed write it shuts down the replica or all of JetStream, and stays so.
	cluster.RestartIfLogged(host, diskError)
	return host
}

var diskError = regexp.MustCompile(`input/output error|no space left|is not writable|JetStream out of`)

// hasEmptyLog reports whether a server has nothing of the stream's Raft group. It may have
// lost its disk, so NATS counts its vote only if every server votes.
func hasEmptyLog(server *simtest.Host) bool {
	return !stores(server, "$SYS/_js_/S-*/msgs/*.blk") && !stores(server, "$SYS/_js_/S-*/snapshots/*")
}

// stores reports whether a file of JetStream's matches the pattern, and is not empty.
func stores(server *simtest.Host, pattern string) bool {
	names, _ := fs.Glob(server.FS(), "data/jetstream/"+pattern)
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := fs.Stat(server.FS(), name)
		return err == nil && info.Size() > 0
	})
}
