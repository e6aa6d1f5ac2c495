package cluster

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/raft"
	"github.com/dst/dst/workloads"
)

// writers is the clients of a ledger, and what they have been promised.
type writers struct {
	*Cluster
	issued    int
	acked     []int  // serial numbers
	committed uint64 // the index of the last write that commit made
	// blackouts is the chance, as one in so many, that all power fails just
	// after an acknowledgement; 0 is never.
	blackouts int
}

// Writers returns a workload of clients that write to and read from a cluster
// of [NewLedger] machines. It checks three properties.
//
//   - Linearizability: a read sees every write acknowledged before it began.
//   - Liveness: once faults stop, a write commits and every member applies it.
//   - Durability: after a power loss on all nodes, every member holds every
//     acknowledged write.
func (c *Cluster) Writers() workloads.Workload {
	t, election := c.t, c.cfg.Node.ElectionTimeout
	w := &writers{Cluster: c, blackouts: simtest.Pick(t, "blackouts", 0, 0, 0, 50, 10)}
	clients := c.AtLeaders("client", t.Int("clients", 1, 3), t.Duration("client.pace", election/8, 2*election), w.request)
	clients.Check = func(*simtest.T) error {
		w.converge()
		t.Eventually("Liveness", RecoveryBound, w.commit)
		for _, host := range c.Hosts {
			host.PowerOff()
		}
		for _, host := range c.Hosts {
			host.Start()
		}
		w.converge()
		return nil
	}
	return clients
}

func (w *writers) request(c *Client) {
	read, blackout := c.Rand.IntN(5) == 0, w.blackouts > 0 && c.Rand.IntN(w.blackouts) == 0
	// An impatient client leaves a deposed leader a long uncommitted tail.
	ctx, cancel := c.Env.Clock.WithTimeout(c.Env.Context(), c.pause(w.cfg.Node.ElectionTimeout/3))
	defer cancel()
	switch {
	case !w.t.Op(c.Name):
	case read:
		promised := len(w.acked)
		if _, err := c.Node.ReadIndex(ctx); err == nil {
			w.t.Violate("Linearizability", w.lacks(c.Boot, w.acked[:promised]))
		}
	default:
		serial, command := w.next()
		if _, err := c.Node.Propose(ctx, command); err == nil {
			w.acked = append(w.acked, serial)
			if blackout {
				w.t.Inject(simtest.Fault{Kind: simtest.PowerLoss, Hosts: w.Hosts, For: time.Millisecond})
			}
		}
	}
}

func (w *writers) next() (serial int, command []byte) {
	w.issued++
	return w.issued, strconv.AppendInt(nil, int64(w.issued), 10)
}

func (w *writers) commit() error {
	serial, command := w.next()
	result, err := w.Commit(command)
	if err == nil {
		w.acked = append(w.acked, serial)
		w.committed, _ = binary.Uvarint(result)
	}
	return err
}

// converge waits until every member has applied a new write, and so must hold
// all the earlier ones.
func (w *writers) converge() {
	promised := w.acked
	w.t.Eventually("Liveness", RecoveryBound, w.commit)
	index := w.committed
	w.t.Eventually("Liveness", RecoveryBound, func() error { return w.Reached(index) })
	for i := range w.Hosts {
		if b := w.Boot(raft.ID(i + 1)); b != nil && b.Applied >= index {
			w.t.Violate("Durability", w.lacks(b, promised))
		}
	}
}

func (w *writers) lacks(b *Boot, serials []int) error {
	state := b.Machine.(*ledger)
	for _, serial := range serials {
		if !state.has(serial) {
			return fmt.Errorf("write %d was acknowledged, but %s lacks it after applying entry %d", serial, b.Env.Name, b.Applied)
		}
	}
	return nil
}
