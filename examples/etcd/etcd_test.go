package etcd_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

var hunt = flag.Bool("hunt", false, "run TestHunt, which fails when it finds a bug in etcd")

// TestCluster keeps away from two bugs of etcd, which the README describes. One needs
// both power loss and snapshots, and the other a failed sync.
func TestCluster(t *testing.T) {
	soundSyncs := simtest.Disable("disk/sync-error")
	t.Run("power-loss", func(t *testing.T) {
		simtest.Run(t, cluster(etcd, chaos), simtest.Seeds(5), soundSyncs, simtest.Set("snapshot-entries", "10000"))
	})
	t.Run("snapshots", func(t *testing.T) {
		simtest.Run(t, cluster(etcd, chaos), simtest.Seeds(5), soundSyncs, simtest.Disable("power-loss"))
	})
}

// TestHunt leaves every setting and fault to the seed.
func TestHunt(t *testing.T) {
	if !*hunt {
		t.Skip("needs -hunt")
	}
	simtest.Run(t, cluster(etcd, chaos))
}

func chaos(hosts []*simtest.Host) []workloads.Workload {
	return []workloads.Workload{workloads.Partitions(hosts), workloads.Crashes(hosts), workloads.Pauses(hosts)}
}

// cluster runs three members under faults, with every check.
func cluster(main func(), faults func([]*simtest.Host) []workloads.Workload) func(*simtest.T) {
	return func(t *simtest.T) {
		// With few entries kept, a member that was away is sent a snapshot. These are
		// variables, since a version of etcd that lacks one would refuse it as a flag.
		entries := simtest.Pick(t, "snapshot-entries", 10_000, 50, 10)
		hosts := startMembers(t, main, simtest.Environ(
			fmt.Sprint("ETCD_SNAPSHOT_COUNT=", entries), fmt.Sprint("ETCD_SNAPSHOT_CATCHUP_ENTRIES=", entries/2)))
		clients := startClients(t)
		load := []workloads.Workload{progress(clients), requests(t, clients), maintenance(clients), equalHashes(clients)}
		workloads.Phases{Hostile: 20 * time.Second, Recovery: 4 * recovery}.Run(t, append(load, faults(hosts)...)...)
	}
}
