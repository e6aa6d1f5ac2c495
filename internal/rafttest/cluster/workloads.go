package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/raft"
	"github.com/dst/dst/workloads"
)

// Faults returns every fault workload, aimed at the cluster. List them before
// workloads whose checks need every node.
func (c *Cluster) Faults() []workloads.Workload {
	return []workloads.Workload{
		workloads.Partitions(c.Hosts), workloads.Clogs(c.Hosts), workloads.Crashes(c.Hosts),
		workloads.Pauses(c.Hosts), workloads.ClockSkew(c.Hosts), workloads.DiskStalls(c.Hosts),
		c.bareMajority(),
	}
}

// AtLeaders returns a workload that calls act again and again on each node that
// believes it leads, from so many tasks of that node's own host. The pauses
// average pace, and are often far shorter, since much goes wrong just after an
// election or a request. In some runs requests await each new leader, as if they
// had piled up. Act should use the client's name for [simtest.T.Op].
func (c *Cluster) AtLeaders(name string, tasks int, pace time.Duration, act func(client *Client)) workloads.Workload {
	over := detsim.NewQueue[struct{}](c.t.Env(), 1)
	eagerness := simtest.Pick(c.t, name+".eagerness", 0, 2, 4) // in quarters
	c.attendants = append(c.attendants, func(b *Boot) {
		for i := range tasks {
			b.Env.Go(name, func() {
				var client *Client
				var term uint64 // the last that it acted in
				for b.AwaitOffice(over) {
					if client == nil {
						name := fmt.Sprintf("%s %d at %s", name, i+1, b.Env.Name)
						client = &Client{Boot: b, Name: name, Rand: c.t.Rand(name)}
					}
					if fresh := term != b.Status.Term; !fresh || client.Rand.IntN(4) >= eagerness {
						b.Env.Clock.Sleep(client.pause(pace))
					}
					term = b.Status.Term
					act(client)
				}
			})
		}
	})
	return workloads.Workload{Name: name, Run: func(ctx context.Context, t *simtest.T) error {
		t.Env().Wait(detsim.Forever, detsim.Done(ctx))
		over.Close()
		return nil
	}}
}

// Client is a task that makes requests of the node on its own host.
type Client struct {
	*Boot
	Name string
	Rand *rand.Rand
}

func (c *Client) pause(pace time.Duration) time.Duration {
	longest := 3 * pace
	if c.Rand.IntN(3) == 0 {
		longest >>= 2 + c.Rand.IntN(8)
	}
	return 1 + time.Duration(c.Rand.Int64N(int64(longest)))
}

// Commit has the present leader commit a command, and returns the result. It
// gives up after a few election timeouts.
func (c *Cluster) Commit(command []byte) (result []byte, err error) {
	b := c.Leader()
	if b == nil {
		return nil, c.explain(errors.New("no node leads"))
	}
	ctx, cancel := c.t.Env().Clock.WithTimeout(c.t.Context(), 4*c.cfg.Node.ElectionTimeout)
	defer cancel()
	// The leader's host may go down under the task.
	result, err = nil, errors.New("the leader stopped")
	task := b.Env.Go("commit", func() { result, err = b.Node.Propose(ctx, command) })
	c.t.Env().Wait(detsim.Forever, task, detsim.Done(ctx))
	if err != nil {
		return nil, c.explain(fmt.Errorf("%s did not commit: %w", b.Env.Name, err))
	}
	return result, nil
}

// Reached reports which member of the leader's cluster has yet to apply index.
func (c *Cluster) Reached(index uint64) error {
	leader := c.Leader()
	if leader == nil {
		return c.explain(errors.New("no node leads"))
	}
	for i, host := range c.Hosts {
		id := raft.ID(i + 1)
		if b := c.Boot(id); leader.Status.Membership.Contains(id) && (b == nil || b.Applied < index) {
			return c.explain(fmt.Errorf("%s has not applied entry %d", host.Name(), index))
		}
	}
	return nil
}

// stuck is an error that goes on to describe every node. It does so only when
// asked, since most are seen by a retry loop alone.
type stuck struct {
	error
	cluster *Cluster
}

func (c *Cluster) explain(err error) error { return stuck{err, c} }

func (s stuck) Error() string {
	text := s.error.Error()
	for i, host := range s.cluster.Hosts {
		if slices.Contains(s.cluster.cutOff, host) {
			text += fmt.Sprintf("\n%s is cut off for good", host.Name())
			continue
		}
		b := s.cluster.Boot(raft.ID(i + 1))
		if b == nil {
			text += fmt.Sprintf("\n%s is down", host.Name())
			continue
		}
		text += fmt.Sprintf("\n%s is %v in term %d: last=%d commit=%d applied=%d %v",
			host.Name(), b.Status.Role, b.Status.Term, b.Status.LastIndex, b.Status.Commit, b.Applied, b.Status.Membership)
	}
	return text
}
