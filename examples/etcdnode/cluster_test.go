package etcdnode_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.etcd.io/raft/v3"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/examples/etcdnode"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/cluster"
	"github.com/dst/dst/workloads/raftcheck"
)

func TestMain(m *testing.M) { simtest.Main(m) }

func TestCluster(t *testing.T) { simtest.Run(t, simulate, knownBugs...) }

func TestRunsReachSnapshotsAndCrashes(t *testing.T) {
	counts := simtest.Search(t, simulate, knownBugs...).Counts
	for _, name := range []string{"etcdnode/snapshot-installed", "power-loss", "kill", "partition"} {
		assert.NotZero(t, counts[name], name)
	}
}

const (
	tick     = 20 * time.Millisecond
	election = 5 // ticks
)

// run is one seed's members, and what their clients have seen.
type run struct {
	*cluster.Cluster[*etcdnode.Node]
	t       *simtest.T
	tickets uint64
	newest  etcdnode.Version
}

func simulate(t *simtest.T) {
	r, config, checker := &run{t: t}, drawConfig(t), raftcheck.NewIn(t)
	t.Invariant("Raft", checker.Check)
	t.Describe(etcdnode.Describe)
	r.Cluster = cluster.Start(t, cluster.Spec[*etcdnode.Node]{
		Sizes: []int{len(config.Founders)}, Embedded: true, Dial: r.dial, Probe: r.probe,
		Start: func(t *simtest.T, n cluster.Node) *simtest.Host {
			own := config
			own.Raft.ID, own.Check = uint64(n.Index+1), checker.Node(n.Name)
			return t.Host(n.Name, func(env detsim.Env) error { return etcdnode.Run(env, own) })
		},
		Timeout: election * tick, Pause: 3 * election * tick, Hostile: 30 * election * tick, Recovery: 100 * election * tick,
		// Raft promises no progress if links fail one way, or between only some members.
		Core: []workloads.Option{
			workloads.Outside(simtest.Partition, simtest.Kill, simtest.PowerLoss, simtest.Pause),
			workloads.Enough(func(core []*simtest.Host) bool { return len(core) > len(r.Hosts)/2 && !t.Bool("membership") }),
		},
		// The library's README warns that a removal from two voters can stop a group for
		// good, and so does a removed leader that does not step down.
		MayStall: t.Bool("membership") && (config.MinVoters < 3 || !config.Raft.StepDownOnRemoval),
	})
	clients := r.KeyValue(cluster.KeyValue[*etcdnode.Node]{Keys: []string{"x"}, Get: r.get, Put: r.put})
	// Hosts that are not processes have no failpoints, so most runs get a theme without them.
	mixed := cluster.Theme{Name: "mixed", Faults: []workloads.Workload{workloads.Partitions(r.Hosts), workloads.Crashes(r.Hosts), workloads.Pauses(r.Hosts)}}
	load := append(r.Faults(slices.Repeat([]cluster.Theme{mixed}, 8)...), clients, r.Operator("membership", changeMembers))
	// A lease rests on members that do not campaign before their time.
	if config.Raft.ReadOnlyOption == raft.ReadOnlySafe {
		load = append(load, r.Operator("elections", elect))
	}
	r.Run(load...)
}

func (r *run) dial(_ context.Context, n cluster.Node) (*etcdnode.Node, error) {
	if node, ok := simtest.Published[*etcdnode.Node](r.Hosts[n.Index]); ok {
		return node, nil
	}
	return nil, errors.New("it is still starting")
}

// probe's empty value leaves the register as it is.
func (r *run) probe(ctx context.Context, node *etcdnode.Node) error {
	return r.excuseRemoved(r.put(ctx, node, "", ""))
}

// excuseRemoved lets any one member fail for good if it may have been removed.
func (r *run) excuseRemoved(err error) error {
	if err != nil && r.t.Bool("membership") {
		return errors.Join(cluster.ErrNotLeader, err)
	}
	return err
}

func (r *run) put(ctx context.Context, node *etcdnode.Node, _, value string) error {
	r.tickets++
	written, err := node.Write(ctx, r.tickets, value)
	r.saw(written)
	return err
}

func (r *run) get(ctx context.Context, node *etcdnode.Node, _ string) (string, error) {
	floor := r.newest
	found, grant, err := node.Read(ctx)
	// The history would show this too, but later, and without the member's reasons.
	if err == nil && found.Index < floor.Index {
		r.t.Violate("Linearizability", fmt.Errorf("a read was stale\nit returned %q of entry %d, after a client had seen %q of entry %d\n%v",
			found.Value, found.Index, floor.Value, floor.Index, grant))
	}
	r.saw(found)
	return found.Value, r.excuseRemoved(err)
}

func (r *run) saw(v etcdnode.Version) {
	if v.Index > r.newest.Index {
		r.newest = v
	}
}

// drawConfig draws a configuration from the seed, except for what a test has set.
func drawConfig(t *simtest.T) etcdnode.Config {
	nodes := simtest.Pick(t, "nodes", 1, 2, 3, 3, 3, 4, 5)
	config := etcdnode.Config{
		Raft: raft.Config{
			HeartbeatTick: 1, ElectionTick: election,
			CheckQuorum:               t.Bool("check-quorum"),
			PreVote:                   t.Bool("pre-vote"),
			StepDownOnRemoval:         t.Bool("step-down"),
			AsyncStorageWrites:        t.Bool("async-storage"),
			DisableProposalForwarding: !t.Bool("forwarding"),
			MaxSizePerMsg:             simtest.Pick[uint64](t, "message-bytes", 4096, 1),
			MaxInflightMsgs:           simtest.Pick(t, "inflight", 16, 1),
			MaxInflightBytes:          simtest.Pick[uint64](t, "inflight-bytes", 0, 4096),
			MaxCommittedSizePerReady:  simtest.Pick[uint64](t, "apply-bytes", 4096, 1),
			MaxUncommittedEntriesSize: simtest.Pick[uint64](t, "uncommitted-bytes", 0, 0, 16),
		},
		Tick:            tick,
		MinVoters:       min(nodes, simtest.Pick(t, "min-voters", 3, 1)),
		SnapshotEntries: simtest.Pick[uint64](t, "snapshot-entries", 1000, 30, 5),
		SyncCommit:      t.Bool("sync-commit"),
		Grants:          etcdnode.Grants{},
	}
	if simtest.Pick(t, "reads", "safe", "safe", "lease") == "lease" {
		config.Raft.ReadOnlyOption, config.Raft.CheckQuorum = raft.ReadOnlyLeaseBased, true
	}
	for id := range uint64(nodes) {
		config.Founders = append(config.Founders, id+1)
	}
	return config
}
