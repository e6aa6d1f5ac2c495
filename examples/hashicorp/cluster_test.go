package hashicorp_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/examples/hashicorp"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/cluster"
)

func TestMain(m *testing.M) { simtest.Main(m) }

func TestCluster(t *testing.T) {
	// After either of these, bbolt may show a write that it has reported as failed.
	simtest.Run(t, simulate, append(knownBugs, simtest.Disable("disk/sync-error", "disk/short-write"), simtest.Seeds(30))...)
}

const timeout = 200 * time.Millisecond

// run is one seed's members.
type run struct {
	*cluster.Cluster[*hashicorp.Node]
	t       *simtest.T
	witness *hashicorp.Witness
	leader  *hashicorp.Node // the last that answered a probe
}

func simulate(t *simtest.T) {
	r := &run{t: t, witness: hashicorp.NewWitness(t)}
	outside := []simtest.FaultKind{simtest.Partition, simtest.Kill, simtest.PowerLoss, simtest.Pause, simtest.DiskStall}
	if preVote(t) == "on" { // without which a member that cannot hear deposes every leader
		outside = append(outside, simtest.Cut)
	}
	// A leader backs off from a silent follower for about as long as that has been silent.
	recovery := 120 * timeout
	if appendEntries(t) == 1 {
		recovery *= 10 // It also sends only one request of its backlog in each CommitTimeout.
	}
	r.Cluster = cluster.Start(t, cluster.Spec[*hashicorp.Node]{
		Sizes: []int{1, 2, 3, 3, 3, 3, 3, 3, 4, 5}, Start: r.start, Embedded: true, Dial: r.dial, Probe: r.probe,
		Status:  func(n cluster.Node) string { return r.witness.Records[n.Index].String() },
		Timeout: 2 * timeout, Pause: 6 * timeout, Hostile: 60 * timeout, Recovery: recovery,
		// If members come and go, the test does not know which hosts are a majority.
		Core: []workloads.Option{workloads.Outside(outside...), workloads.Enough(func(core []*simtest.Host) bool {
			return len(core) > len(r.Hosts)/2 && !t.Bool("membership")
		})},
	})
	// Most of this library's bugs are stalls, which an outage shows best.
	simtest.Pick(t, "more-faults", "none", "delays", "connections", "machines", "outage", "outage")
	r.Run(slices.Concat(r.Faults(), r.operators(), []workloads.Workload{r.clients(), {Name: "followers", Check: r.awaitFollowers}})...)
}

func (r *run) start(t *simtest.T, n cluster.Node) *simtest.Host {
	config, record := drawConfig(t, n), r.witness.Add(n.Name)
	host := t.Process(n.Name, func() {
		if err := hashicorp.Run(config, record); err != nil {
			panic(err)
		}
	})
	host.Invariant("Raft", record.Check)
	host.RestartAfterIOErrors()
	host.OnExit(func(exit simtest.Exit) {
		if exit.Status == 0 {
			host.Start() // It has shut down on its removal, and may be added back.
		}
	})
	return host
}

func (r *run) dial(_ context.Context, n cluster.Node) (*hashicorp.Node, error) {
	if node := r.witness.Records[n.Index].Node; node != nil {
		return node, nil
	}
	return nil, errors.New("it is still starting")
}

func (r *run) probe(_ context.Context, node *hashicorp.Node) error {
	_, err := node.Submit("probe=1")
	if err == nil {
		r.leader = node
	}
	return err
}

func (r *run) clients() workloads.Workload {
	burst := simtest.Pick(r.t, "burst", 1, 8, 24, 24)
	fillLog := func(_ context.Context, t turn) error {
		for range t.Rand.IntN(burst) {
			go t.Conn.Apply([]byte("filler"), timeout)
		}
		_, err := t.Conn.Submit("filler")
		return err
	}
	return r.KeyValue(cluster.KeyValue[*hashicorp.Node]{
		Get: func(_ context.Context, node *hashicorp.Node, key string) (string, error) { return node.Get(key) },
		Put: func(_ context.Context, node *hashicorp.Node, key, value string) error {
			_, err := node.Submit(key + "=" + value)
			return err
		},
		More: []cluster.Action[*hashicorp.Node]{fillLog, fillLog, fillLog},
	})
}

// awaitFollowers waits until each member has all that the leader has applied. The wait is
// bounded in requests too, since a member that is stuck may be very busy. At worst a leader
// goes back through its log and forward again one entry at a time, and sends some to spare.
func (r *run) awaitFollowers(t *simtest.T) error {
	_, applied := r.leader.Peek("")
	for i, record := range r.witness.Records {
		id, _ := hashicorp.Server(r.Nodes[i].Name)
		limit := record.Appends + 200 + 3*int(r.leader.LastIndex())
		r.Retry("bring each member up to date", func() error {
			if !slices.ContainsFunc(r.leader.GetConfiguration().Configuration().Servers, func(s raft.Server) bool { return s.ID == id }) {
				return nil
			}
			if record.Appends > limit {
				t.Violate("Liveness", r.witness.Explain(fmt.Errorf("%s has not caught up after hundreds of requests", r.Nodes[i].Name)))
			}
			return r.Ask(r.Nodes[i], func(_ context.Context, node *hashicorp.Node) error {
				if _, index := node.Peek(""); index < applied {
					return errors.New("it has not caught up")
				}
				return nil
			})
		})
	}
	return nil
}

// preVote is mixed during a rolling upgrade.
func preVote(t *simtest.T) string { return simtest.Pick(t, "pre-vote", "off", "on", "mixed") }

func appendEntries(t *simtest.T) int { return simtest.Pick(t, "append-entries", 64, 64, 64, 1) }

func drawConfig(t *simtest.T, n cluster.Node) hashicorp.Config {
	config := hashicorp.Config{
		Raft: raft.Config{
			ProtocolVersion:  simtest.Pick[raft.ProtocolVersion](t, "protocol", 3, 3, 3, 3, 3, 3, 2, 1),
			HeartbeatTimeout: timeout, ElectionTimeout: timeout, CommitTimeout: timeout / 2,
			SnapshotInterval: timeout, NoLegacyTelemetry: true,
			PreVoteDisabled:    preVote(t) == "off" || preVote(t) == "mixed" && n.Index%2 == 0,
			LeaderLeaseTimeout: simtest.Pick(t, "lease", timeout, timeout/2),
			BatchApplyCh:       t.Bool("batch-proposals"),
			ShutdownOnRemove:   t.Bool("shutdown-on-remove"),
			MaxAppendEntries:   appendEntries(t),
			SnapshotThreshold:  simtest.Pick[uint64](t, "snapshot-entries", 1000, 20, 8, 4),
			TrailingLogs:       simtest.Pick[uint64](t, "trailing-logs", 10000, 16, 8, 4, 2, 1, 0),
		},
		Founders:    n.All,
		MaxInFlight: simtest.Pick(t, "in-flight", 1, 2, 16),
		FastPath:    t.Bool("fast-path"),
		Batching:    t.Bool("batch-applies"),
		VerifyReads: simtest.Pick(t, "reads", "log", "verify") == "verify",
		Handover:    simtest.Pick(t, "handover", 0, 0, timeout/10, 2*timeout),
		Store: hashicorp.StoreConfig{
			Monotonic:      simtest.Pick(t, "monotonic-log", false, false, true),
			CandidateFirst: t.Setting("candidate-first") == "on",
		},
	}
	if t.Setting("store-deadline") == "on" {
		config.Store.Deadline = 5 * timeout
	}
	return config
}
