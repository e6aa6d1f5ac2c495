// Package hashicorp is a replicated map on the unmodified github.com/hashicorp/raft, with
// that library's own TCP transport, bbolt store and snapshot files.
package hashicorp

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/dst/dst/workloads/cluster"
	"github.com/dst/dst/workloads/history"
)

// Config is how one member runs.
type Config struct {
	Raft        raft.Config // Run fills in LocalID, Logger and NotifyCh
	Founders    []string    // the host names of the first voters
	MaxInFlight int
	FastPath    bool // handle heartbeats outside the library's main loop
	Batching    bool // be a raft.BatchingFSM
	VerifyReads bool // read with VerifyLeader, and not through the log
	// Handover, if not zero, is how long the application may be busy after it has heard on
	// Raft.NotifyCh that it has gained or lost the lead.
	Handover time.Duration
	Store    StoreConfig
}

// Node is one boot of a member.
type Node struct {
	*raft.Raft
	config    Config
	machine   *machine
	readsTerm atomic.Uint64 // the last in which a barrier has passed
}

// Server returns the ID and the address of the member on a host. They are equal,
// as protocol versions before 3 require.
func Server(host string) (raft.ServerID, raft.ServerAddress) {
	return raft.ServerID(host + port), raft.ServerAddress(host + port)
}

// Run runs a member until it is told to stop, or shuts down because it was removed.
func Run(config Config, record *Record) error {
	record.Node, record.writes = nil, 0
	config.Raft.LocalID, _ = Server(record.name)
	config.Raft.Logger = hclog.New(&hclog.LoggerOptions{DisableTime: true})
	if config.Handover > 0 {
		config.Raft.NotifyCh = listenForLeadership(config.Handover)
	}
	transport, err := listen(config, record)
	if err != nil {
		return err
	}
	s, err := openStore(config, record, transport)
	if err != nil {
		return err
	}
	go transport.forward(s)
	n := &Node{config: config, machine: &machine{record: record, state: state{Values: map[string]string{}}}}
	var fsm raft.FSM = n.machine
	if config.Batching {
		fsm = batchingMachine{n.machine}
	}
	n.Raft, err = raft.NewRaft(&config.Raft, fsm, s, s, s, transport)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	n.RegisterObserver(raft.NewObserver(nil, false, func(o *raft.Observation) bool {
		if o.Data == raft.Shutdown {
			stop()
		}
		return false
	}))
	record.Node = n
	<-ctx.Done()
	return n.Shutdown().Error()
}

func listenForLeadership(longest time.Duration) chan<- bool {
	changes := make(chan bool)
	go func() {
		for range changes {
			time.Sleep(rand.N(longest))
		}
	}()
	return changes
}

// Submit appends a command to the log, and returns its result. A command is a key to
// read, or "key=value".
func (n *Node) Submit(command string) (string, error) {
	future := n.Apply([]byte(command), n.config.Raft.ElectionTimeout)
	switch err := future.Error(); {
	case err == nil:
		return future.Response().(string), nil
	case errors.Is(err, raft.ErrNotLeader):
		return "", cluster.ErrNotLeader
	case errors.Is(err, raft.ErrLeadershipTransferInProgress), errors.Is(err, raft.ErrEnqueueTimeout):
		return "", fmt.Errorf("%w: %w", history.ErrRefused, err)
	default:
		return "", err
	}
}

// Get reads through the log or, with VerifyReads, from the state machine of a leader that
// has applied all entries of earlier terms, and has since been confirmed by VerifyLeader.
func (n *Node) Get(key string) (string, error) {
	term := n.CurrentTerm()
	if !n.config.VerifyReads || n.State() != raft.Leader {
		return n.Submit(key)
	}
	if n.readsTerm.Load() != term {
		if err := n.Barrier(n.config.Raft.ElectionTimeout).Error(); err != nil {
			return "", err
		}
		n.readsTerm.Store(term)
	}
	if err := n.VerifyLeader().Error(); err != nil {
		return "", err
	}
	value, _ := n.Peek(key)
	if n.CurrentTerm() != term {
		return "", raft.ErrLeadershipLost
	}
	return value, nil
}

// Peek reads this member's state machine, which has applied the entries up to index.
func (n *Node) Peek(key string) (value string, index uint64) {
	n.machine.mu.Lock()
	defer n.machine.mu.Unlock()
	return n.machine.state.Values[key], n.machine.state.Index
}
