// Package cluster tests any system that has servers and clients.
//
// A [Spec] says how to start a node, how to connect to one, and how to tell that it
// works. The kit draws the cluster's size, waits until it is ready, paces the clients,
// injects faults, and checks that every node recovers:
//
//	c := cluster.Start(t, spec)
//	c.Run(append(c.Faults(), c.KeyValue(store))...)
//
// All requests are made in one process, on the host "client". So they meet the network's
// faults, and the client library has fresh package-level variables in each run. Like any
// process, that needs native mode. A library that has no protocol for clients can be called
// directly instead; see [Spec].Embedded.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/history"
)

// Node is one server of a cluster.
type Node struct {
	// Name is that of its host, and so its address: "n1", "n2" and so on.
	Name string
	// Index counts the nodes from 0.
	Index int
	// All names every node of the cluster, this one too.
	All []string
}

// Spec describes a system whose clients have connections of type C. Its three functions
// are required.
type Spec[C any] struct {
	// Sizes are the numbers of nodes from which the seed draws the setting "nodes".
	// Repeat one to make it likelier. The default is 1, 3 and 5, and mostly 3.
	Sizes []int
	// Start adds the node's host, under the node's name.
	Start func(*simtest.T, Node) *simtest.Host
	// Dial connects to one node, and is called until it has succeeded once. All clients
	// share the connection, so it must allow concurrent calls, and reconnect by itself.
	Dial func(context.Context, Node) (C, error)
	// Probe makes a request that only a working cluster can answer, such as a write to a
	// key that no workload uses.
	Probe func(context.Context, C) error
	// Embedded says that the system is a library, which its clients call directly. Each
	// request then runs inside its node's host, where no partition keeps it from a leader
	// that has been replaced. Dial is called there before each request, and returns the
	// present boot's object. A request that outlasts Timeout is left to run on.
	Embedded bool
	// Status, if not nil, describes a node in one line, without waiting. A failure of
	// Liveness ends with such a line for each node.
	Status func(Node) string

	// Timeout bounds one request, through its context. The default is 2s.
	Timeout time.Duration
	// Hostile is the longest hostile phase, which should span a dozen elections or
	// more. The default is 20s.
	Hostile time.Duration
	// Pause is the most that a seed may draw as a client's longest rest between two
	// requests. The default is a twentieth of Hostile.
	Pause time.Duration
	// Recovery is how long the cluster may take to answer once faults have stopped. The
	// default is a minute.
	Recovery time.Duration
	// Core has options for [workloads.Core], if a majority is not always enough for
	// progress, or the system does not promise it under every lasting fault.
	Core []workloads.Option
	// MayStall leaves out the checks of liveness, for a run whose configuration is known
	// to let the system stop for good.
	MayStall bool
}

// ErrNotLeader is wrapped by the error of a request that a healthy node has refused, with
// no effect, because only its leader serves clients. It is a [history.ErrRefused].
var ErrNotLeader = fmt.Errorf("%w: not the leader", history.ErrRefused)

// Cluster is the nodes of one run. Any goroutine of the run may use it.
type Cluster[C any] struct {
	Nodes []Node
	// Hosts has the host of each node. Client is that of all requests, or nil for an
	// embedded system.
	Hosts  []*simtest.Host
	Client *simtest.Host
	// Others are hosts that the test has added, and that are to meet the same faults as
	// Client. Set it before calling [Cluster.Faults].
	Others []*simtest.Host

	t        *simtest.T
	spec     Spec[C]
	conns    []*C // by node, and nil until Dial has succeeded
	clients  int  // how many have been numbered
	safety   []func()
	troubles int // phases with faults that have yet to end
}

// Start adds the nodes' hosts and the clients'.
func Start[C any](t *simtest.T, spec Spec[C]) *Cluster[C] {
	t.Helper()
	simtest.RequireNative(t)
	if err := spec.complete(); err != nil {
		t.Fatalf("cluster.Start: %v", err)
	}
	names := make([]string, simtest.Pick(t, "nodes", spec.Sizes...))
	for i := range names {
		names[i] = fmt.Sprint("n", i+1)
	}
	c := &Cluster[C]{t: t, spec: spec, conns: make([]*C, len(names)), troubles: 1}
	for i, name := range names {
		node := Node{Name: name, Index: i, All: names}
		host := spec.Start(t, node)
		if host == nil || host.Name() != name {
			t.Fatalf("cluster.Start: Spec.Start must return a host that has the node's name, %s", name)
		}
		c.Nodes, c.Hosts = append(c.Nodes, node), append(c.Hosts, host)
	}
	if !spec.Embedded {
		c.Client = t.Process("client", func() { select {} })
	}
	return c
}

// complete fills in the defaults.
func (s *Spec[C]) complete() error {
	if s.Start == nil || s.Dial == nil || s.Probe == nil {
		return errors.New("the Spec needs Start, Dial and Probe")
	}
	if min(s.Timeout, s.Hostile, s.Pause, s.Recovery) < 0 {
		return errors.New("a duration of the Spec is negative")
	}
	if len(s.Sizes) == 0 {
		s.Sizes = []int{1, 3, 3, 3, 3, 5}
	}
	for _, size := range s.Sizes {
		if size < 1 {
			return fmt.Errorf("Spec.Sizes has %d, but a cluster needs a node", size)
		}
	}
	s.Timeout, s.Hostile, s.Recovery = cmp.Or(s.Timeout, 2*time.Second), cmp.Or(s.Hostile, 20*time.Second), cmp.Or(s.Recovery, time.Minute)
	s.Pause = cmp.Or(s.Pause, s.Hostile/20)
	return nil
}
