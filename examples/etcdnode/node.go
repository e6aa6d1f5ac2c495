// Package etcdnode is a replicated register on the unmodified
// go.etcd.io/raft/v3, driven through its goroutine-based Node.
package etcdnode

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"golang.org/x/sync/errgroup"

	"github.com/dst/dst/buggify"
	"github.com/dst/dst/detsim"
	"github.com/dst/dst/workloads/raftcheck"
)

// Faults are aimed at the moments when a state changes or a probe is reached.
var (
	role    = detsim.NewState("role")
	term    = detsim.NewState("term")
	voters  = detsim.NewState("voters")
	restore = buggify.NewProbe("etcdnode/snapshot-installed")
)

type Config struct {
	Raft            raft.Config // Run fills in Storage and Logger
	Founders        []uint64
	MinVoters       int // a change that would leave fewer is ignored; at least 1
	Tick            time.Duration
	SnapshotEntries uint64
	SyncCommit      bool // sync a new commit index too, which Ready.MustSync does not ask for
	Check           *raftcheck.Node
	Grants          Grants // shared by all members
}

// Node is one boot of a member.
type Node struct {
	raft.Node
	env     detsim.Env
	config  Config
	storage *storage
	socket  net.PacketConn
	leader  atomic.Bool
	ticks   atomic.Uint64
	heard   [8]atomic.Uint64 // by ID, the tick at which each peer last answered

	mu       sync.Mutex // guards the rest
	state    Version
	members  *raftpb.ConfState
	applied  uint64
	snapshot uint64 // the index of the last one
	waiting  map[string]chan Version
	reads    []raft.ReadState // that wait for their index to be applied
}

// Run runs a member until it is asked to stop or its disk fails, and publishes
// its [Node].
func Run(env detsim.Env, config Config) (err error) {
	n := &Node{env: env, config: config, waiting: map[string]chan Version{}}
	n.storage, err = openStorage(env, config.Founders)
	if err != nil {
		return err
	}
	snapshot, entries, err := n.storage.contents()
	if err != nil {
		return err
	}
	config.Check.Recover(snapshot.GetMetadata().GetIndex(), snapshot.GetMetadata().GetTerm())
	config.Check.Append(checked(entries...)...)
	if err := n.restore(snapshot); err != nil {
		return err
	}
	n.socket, err = env.Net.ListenPacket("udp", port)
	if err != nil {
		return err
	}
	defer n.socket.Close()

	config.Raft.Storage = n.storage
	config.Raft.Logger = &raft.DefaultLogger{Logger: slog.NewLogLogger(env.Log.Handler(), slog.LevelInfo)}
	n.Node = raft.RestartNode(&config.Raft)
	defer n.Stop()
	go n.receive()
	// Ticks have their own timer, so that a slow disk does not stretch a lease.
	defer env.Clock.Every(config.Tick, func() {
		n.ticks.Add(1)
		n.Tick()
	}).Stop()
	detsim.Publish(env, n)

	if config.Raft.AsyncStorageWrites {
		return n.runAsync()
	}
	return serve(env.Context(), n.Ready(), n.handle)
}

// serve handles each item in turn, until one fails or ctx ends.
func serve[T any](ctx context.Context, items <-chan T, handle func(T) error) error {
	for {
		select {
		case item := <-items:
			if err := handle(item); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// handle stores, then sends, then applies.
func (n *Node) handle(ready raft.Ready) error {
	if err := n.store(&ready); err != nil {
		return err
	}
	n.deliver(ready.Messages...)
	n.grant(ready.ReadStates)
	if err := n.apply(ready.Snapshot, ready.CommittedEntries); err != nil {
		return err
	}
	n.Advance()
	return nil
}

// runAsync stores on one goroutine and applies on another, as
// Config.AsyncStorageWrites asks.
func (n *Node) runAsync() error {
	type job = func() error
	group, ctx := errgroup.WithContext(n.env.Context())
	start := func() (enqueue func(job)) {
		jobs := make(chan job, 64)
		group.Go(func() error { return serve(ctx, jobs, func(run job) error { return run() }) })
		return func(j job) {
			select {
			case jobs <- j:
			case <-ctx.Done():
			}
		}
	}
	appender, applier := start(), start()
	apply := func(snapshot *raftpb.Snapshot, entries []*raftpb.Entry, responses []*raftpb.Message) {
		applier(func() error {
			err := n.apply(snapshot, entries)
			if err == nil {
				n.deliver(responses...)
			}
			return err
		})
	}
	group.Go(func() error {
		return serve(ctx, n.Ready(), func(ready raft.Ready) error {
			var afterStore []*raftpb.Message
			for _, m := range ready.Messages {
				switch m.GetTo() {
				case raft.LocalAppendThread:
					afterStore = m.Responses
				case raft.LocalApplyThread:
					apply(nil, m.Entries, m.Responses)
				default:
					n.deliver(m)
				}
			}
			n.grant(ready.ReadStates)
			appender(func() error {
				if err := n.store(&ready); err != nil {
					return err
				}
				if !raft.IsEmptySnap(ready.Snapshot) {
					// The state machine takes it after the entries that it already has.
					taken := make(chan struct{})
					apply(ready.Snapshot, nil, nil)
					applier(func() error { close(taken); return nil })
					select {
					case <-taken:
					case <-ctx.Done():
						return nil
					}
				}
				n.deliver(afterStore...)
				return nil
			})
			return nil
		})
	})
	return group.Wait()
}

// store saves a Ready, and then tells the checker and the timeline of it.
func (n *Node) store(ready *raft.Ready) error {
	state, err := n.storage.save(ready, ready.MustSync || n.config.SyncCommit)
	if err != nil {
		return err
	}
	if ready.SoftState != nil {
		n.leader.Store(ready.RaftState == raft.StateLeader)
		role.Set(n.env.Context(), ready.RaftState.String())
	}
	check, leader := n.config.Check, n.leader.Load()
	term.SetInt(n.env.Context(), int64(state.GetTerm()))
	if !raft.IsEmptySnap(ready.Snapshot) {
		check.Snapshot(ready.Snapshot.Metadata.GetIndex(), ready.Snapshot.Metadata.GetTerm())
	}
	check.Append(checked(ready.Entries...)...)
	check.Observe(raftcheck.Status{Term: state.GetTerm(), Leader: leader, Commit: state.GetCommit()})
	return nil
}

func checked(entries ...*raftpb.Entry) []raftcheck.Entry {
	out := make([]raftcheck.Entry, len(entries))
	for i, e := range entries {
		out[i] = raftcheck.Entry{Index: e.GetIndex(), Term: e.GetTerm(), Kind: uint8(e.GetType()), Data: e.Data}
	}
	return out
}
