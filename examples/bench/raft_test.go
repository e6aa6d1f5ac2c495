package bench

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/rafttest/cluster"
	"github.com/dst/dst/raft"
)

// BenchmarkRaftMessage costs one message of a whole simulated cluster: nodes,
// codec, write-ahead log, clock, network, disk and every check. The seed draws
// the devices' settings, and no fault is injected. An operation is one message.
func BenchmarkRaftMessage(b *testing.B) {
	b.Run("etcd", etcdLoop)
	b.Run("simulated", func(b *testing.B) { simulatedLoop(b, 100_000) })
	b.Run("simulated-10x-longer", func(b *testing.B) { simulatedLoop(b, 1_000_000) })
}

// simulatedLoop passes b.N messages in runs of runLength, their start and end
// included.
func simulatedLoop(b *testing.B, runLength int) {
	b.ReportAllocs()
	var messages, commands int
	for seed := uint64(1); messages < b.N; seed++ {
		load(b, seed, func(_ *simtest.T, c *cluster.Cluster, committed int) bool {
			if c.Messages < min(runLength, b.N-messages) {
				return false
			}
			messages, commands = messages+c.Messages, commands+committed
			return true
		})
	}
	reportLoad(b, messages, commands)
}

// load has one client commit commands back to back until done says so.
func load(tb testing.TB, seed uint64, done func(t *simtest.T, c *cluster.Cluster, committed int) bool) {
	summary := simtest.Search(tb, func(t *simtest.T) {
		c := cluster.New(t, cluster.Config{
			Nodes: nodes, Settings: cluster.Settings{Node: raft.NodeConfig{SnapshotEntries: snapshotEntries}},
			StateMachine: func(detsim.Env) raft.StateMachine { return stateless{} },
		})
		for c.Leader() == nil {
			t.Env().Clock.Sleep(100 * time.Millisecond)
		}
		leader := c.Leader()
		leader.Env.Go("client", func() {
			for committed := 1; ; committed++ {
				if _, err := leader.Node.Propose(leader.Env.Context(), command); err != nil {
					t.Fatal(err)
				}
				if done(t, c, committed) {
					return
				}
			}
		}).Wait()
	}, simtest.FirstSeed(seed), simtest.Seeds(1), simtest.Buggify(0, 0), simtest.TimeLimit(0))
	require.Nil(tb, summary.Failure)
}

type stateless struct{}

func (stateless) Apply(raft.Entry) []byte     { return nil }
func (stateless) Snapshot() ([]byte, error)   { return nil, nil }
func (stateless) Restore(raft.Snapshot) error { return nil }

// TestMinuteFitsInMemory weighs a run as it ends, when its history is longest.
func TestMinuteFitsInMemory(t *testing.T) {
	const seedWithFastDevices = 3
	load(t, seedWithFastDevices, func(sim *simtest.T, _ *cluster.Cluster, _ int) bool {
		if sim.Now() < time.Minute {
			return false
		}
		sim.Outside(func() {
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			live := memory.HeapAlloc + memory.StackInuse
			t.Logf("%.1f MB live", float64(live)/1e6)
			assert.Less(t, live, uint64(50e6))
		})
		return true
	})
}
