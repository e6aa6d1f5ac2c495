package etcd_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/cluster"
)

// recovery is how long a member may take to answer once faults have stopped. If it lost
// power while it was sent a snapshot, the leader learns that only from TCP's keep-alive,
// after 30 seconds. etcd gives up on a request after 5 to 7 more, perhaps twice.
const recovery = 45 * time.Second

// The greeting is the value of each probe, and is never replaced.
const greeting = "hello,cluster"

// memberCounts favours the clusters whose runs cost least.
var memberCounts = slices.Concat(slices.Repeat([]int{1}, 16), slices.Repeat([]int{3}, 11), []int{2, 2, 2, 2, 5})

// scenario is a test of etcd. Its zero value runs etcd as it is, under every fault but
// workloads.Damage, which etcd does not claim to bear.
type scenario struct {
	// These replace what is usual, to plant bugs.
	main   func()
	dial   []grpc.DialOption
	noSync bool
	faults func(*run) []workloads.Workload
}

// run is one seed's members, and what they have told their clients.
type run struct {
	*cluster.Cluster[client]
	*ledger
	probes int
	// readTime is how long the watchers take over each message with events.
	readTime time.Duration
}

type turn = cluster.Turn[client]

// run lets the seed draw a cluster, its load and its faults, and applies every check.
func (s scenario) run(t *simtest.T) {
	if s.main == nil {
		s.main = etcd
	}
	if s.faults == nil {
		s.faults = func(r *run) []workloads.Workload { return r.Faults() }
	}
	r, shared := &run{ledger: newLedger(t)}, drawSettings(t)
	if s.noSync {
		shared["unsafe-no-fsync"] = true
	}
	r.Cluster = cluster.Start(t, cluster.Spec[client]{
		Sizes: memberCounts, Timeout: 1500 * time.Millisecond, Recovery: recovery,
		Start: func(t *simtest.T, n cluster.Node) *simtest.Host { return startMember(t, n, s.main, shared) },
		Dial:  func(_ context.Context, n cluster.Node) (client, error) { return connect(memberAt(n.Name), s.dial...) },
		Probe: r.probe,
		// Without pre-vote, a member that cannot hear is known to depose every leader.
		Core: []workloads.Option{workloads.Enough(func(core []*simtest.Host) bool { return t.Bool("pre-vote") && len(core) > len(r.Hosts)/2 })},
	})
	// The checks run in this order. Members that differ would fail the later ones too.
	load := append([]workloads.Workload{cluster.Converge(r.Cluster, r.contents), r.requests(), r.leases(), r.watches()}, r.maintenance()...)
	r.Run(append(load, s.faults(r)...)...)
}

// probe writes a key that nobody watches.
func (r *run) probe(ctx context.Context, c client) error {
	r.probes++
	_, err := r.transact(ctx, c, nil, clientv3.OpPut(fmt.Sprint("probe-", r.probes), greeting))
	return err
}

// contents stands for all the revisions of all the keys that a member holds.
type contents struct {
	compacted, latest int64
	hash              uint32
}

func (c contents) String() string {
	return fmt.Sprintf("revisions %d to %d with the hash %08x", c.compacted, c.latest, c.hash)
}

// contents asks a member what it holds.
func (r *run) contents(ctx context.Context, node cluster.Node, c client) (_ contents, err error) {
	// A member cannot hash the revision that it has compacted at, and a request that
	// timed out may compact yet. So each round adds another.
	if node.Index == 0 {
		err = r.probe(ctx, c)
	} else {
		_, err = r.list(ctx, c, "probe-1") // which makes it catch up
	}
	if err != nil {
		return contents{}, err
	}
	reply, err := c.HashKV(ctx, c.member.clientURL(), 0)
	if err != nil {
		return contents{}, err
	}
	return contents{reply.CompactRevision, reply.Header.Revision, reply.Hash}, nil
}
