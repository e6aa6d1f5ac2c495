// Package etcd_test runs etcd's own main function and client, unmodified, as
// simulated processes. It uses only what etcd had in v3.5.2.
package etcd_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing/fstest"
	"time"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads/cluster"
)

var etcd = simtest.Program("go.etcd.io/etcd/server/v3")

// A member is where one server listens.
type member struct {
	name, host           string
	clientPort, peerPort int
}

func memberAt(host string) member { return member{host, host, 2379, 2380} }

func url(host string, port int) string { return fmt.Sprintf("http://%s:%d", host, port) }

func (m member) clientURL() string { return url(m.host, m.clientPort) }

// settings are those of etcd's configuration file, by name.
type settings map[string]any

// drawSettings lets the seed choose what all members share. A run writes hundreds of entries
// where production writes millions, so each limit may also be drawn small enough to be reached.
func drawSettings(t *simtest.T) settings {
	election, snapshot := simtest.Pick(t, "election-ms", 1000, 500, 250), simtest.Pick(t, "snapshot-entries", 10_000, 50, 10, 4)
	s := settings{
		"log-level":                      "info",
		"pre-vote":                       simtest.Pick(t, "pre-vote", true, true, false),
		"election-timeout":               election,
		"heartbeat-interval":             min(100, election/5),
		"snapshot-count":                 snapshot,
		"snapshot-catchup-entries":       snapshot / 2,
		"backend-batch-interval":         simtest.Pick(t, "batch-interval", 100*time.Millisecond, 100*time.Millisecond, 10*time.Millisecond, time.Second),
		"backend-batch-limit":            simtest.Pick(t, "batch-limit", 10_000, 10_000, 10_000, 5),
		"backend-bbolt-freelist-type":    simtest.Pick(t, "freelist", "map", "array"),
		"compaction-batch-limit":         simtest.Pick(t, "compaction-batch", 1000, 10, 3, 1),
		"watch-progress-notify-interval": 500 * time.Millisecond,
	}
	// Older versions have other names for these. etcd passes over those that it does not know.
	s["SnapshotCatchUpEntries"] = s["snapshot-catchup-entries"]
	s["experimental-compaction-batch-limit"] = s["compaction-batch-limit"]
	s["experimental-watch-progress-notify-interval"] = s["watch-progress-notify-interval"]
	return s
}

const configName = "etcd.json"

// config is the member's configuration file. It listens on the given IP address.
func (m member) config(ip string, all []member, shared settings) []byte {
	var peers []string
	for _, peer := range all {
		peers = append(peers, peer.name+"="+url(peer.host, peer.peerPort))
	}
	own := settings{
		"name": m.name, "data-dir": "data", "initial-cluster": strings.Join(peers, ","),
		"listen-client-urls": url(ip, m.clientPort), "advertise-client-urls": m.clientURL(),
		"listen-peer-urls": url(ip, m.peerPort), "initial-advertise-peer-urls": url(m.host, m.peerPort),
	}
	maps.Copy(own, shared)
	text, _ := json.Marshal(own) // Numbers and strings cannot fail.
	return text
}

// startMember boots a member with main, which is etcd or a wrapper of it.
func startMember(t *simtest.T, node cluster.Node, main func(), shared settings) *simtest.Host {
	var all []member
	for _, name := range node.All {
		all = append(all, memberAt(name))
	}
	files := fstest.MapFS{configName: {Data: all[node.Index].config("0.0.0.0", all, shared)}}
	host := t.Process(node.Name, main, simtest.Args("--config-file=/etc/"+configName), simtest.Files("/etc", files))
	host.RestartAfterIOErrors() // etcd panics or exits when its disk fails.
	return host
}
