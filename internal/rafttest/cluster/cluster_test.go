package cluster_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/rafttest/cluster"
	"github.com/dst/dst/raft"
)

func TestMain(m *testing.M) { simtest.Main(m) }

func commit(c *cluster.Cluster, serial int) error {
	_, err := c.Commit([]byte(strconv.Itoa(serial)))
	return err
}

// lastingCuts leaves a majority connected and cuts the other links at random,
// each way on its own, for good. The cluster must settle and then stay settled.
func lastingCuts(t *simtest.T) {
	settings, nodes := cluster.Draw(t), t.Int("nodes", 3, 7)
	c := cluster.New(t, cluster.Config{Settings: settings, Nodes: nodes, StateMachine: cluster.NewLedger})
	t.Eventually("Liveness", 5*time.Second, func() error { return commit(c, 0) })

	r := t.Rand("cuts")
	majority := r.Perm(nodes)[:nodes/2+1]
	for from := range nodes {
		for to := range nodes {
			spared := from == to || slices.Contains(majority, from) && slices.Contains(majority, to)
			if !spared && r.IntN(3) > 0 {
				t.Cut(c.Hosts[from], c.Hosts[to])
			}
		}
	}
	t.Eventually("Liveness", 10*time.Second, func() error {
		for serial := range 10 {
			if err := commit(c, serial); err != nil {
				return err
			}
			t.Env().Clock.Sleep(settings.Node.ElectionTimeout / 2)
		}
		return nil
	})
}

func TestMajorityProgressesUnderLastingCuts(t *testing.T) {
	simtest.Run(t, lastingCuts, simtest.Buggify(0, 0), simtest.Set("raft.pre-vote", "true"), simtest.Set("raft.check-quorum", "true"))

	control := simtest.Search(t, lastingCuts, simtest.Buggify(0, 0), simtest.Set("raft.pre-vote", "false"), simtest.Set("raft.check-quorum", "false"))
	require.NotNil(t, control.Failure, "without pre-vote and check-quorum, some cut should stop the cluster")
	assert.Equal(t, "Liveness", control.Failure.Property)
}

func TestLogStaysBounded(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		c := cluster.New(t, cluster.Config{Nodes: 3, StateMachine: cluster.NewLedger, Settings: cluster.Settings{
			Node: raft.NodeConfig{SnapshotEntries: 16}, LogSlackBytes: 512,
		}})
		c.Hosts[2].Kill() // a follower that is down must not hold compaction back
		for range 1000 {
			t.Eventually("Liveness", time.Minute, func() error { return commit(c, 1) })
			file, err := c.Leader().Env.Disk.Stat("raft/log")
			require.NoError(t, err)
			require.Less(t, file.Size(), int64(2048))
		}
		c.Hosts[2].Start()
		t.Eventually("Liveness", time.Minute, func() error { return c.Reached(1000) })
	}, simtest.Buggify(0, 0), simtest.Seeds(2))
}
