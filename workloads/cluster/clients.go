package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

// An Action is one thing that a client does, as a request of [Cluster.Ask]. Its context
// ends after [Spec].Timeout, and further requests can go through Ask too. An error
// fails nothing, since any request may fail while there are faults.
type Action[C any] func(context.Context, Turn[C]) error

// Turn is what one call of an [Action] is given.
type Turn[C any] struct {
	// Client numbers the client among those of the run, from 1. It takes one turn at a time.
	Client int
	Node   Node
	Conn   C
	// Value is given to no other turn, so it shows which write a read has seen.
	Value string
	// Rand is this turn's own, so that dropping a turn changes no other.
	Rand *rand.Rand
}

// AnyNode draws one of the cluster's nodes, which may be the turn's own.
func (t Turn[C]) AnyNode() Node {
	i := t.Rand.IntN(len(t.Node.All))
	return Node{Name: t.Node.All[i], Index: i, All: t.Node.All}
}

// Clients makes a workload of n clients, each of which takes random actions until faults
// stop. Repeat an action to make it likelier. Some runs also have a favourite.
//
// The clients begin at different nodes. One stays with its node until that fails it,
// and may then turn to another. The shrinker can drop any of their turns.
func (c *Cluster[C]) Clients(name string, n int, actions ...Action[C]) workloads.Workload {
	c.requireActions(name, actions)
	return c.paced(name, n, c.spec.Pause/20, c.spec.Pause, client[C]{actions: actions})
}

// Operator makes a workload that takes one of the actions now and then: a compaction, say,
// or a move of the leader. It asks a random node, and after [ErrNotLeader] the next. It takes
// part in a third of the runs, by the setting of its name. For other odds, draw that first.
func (c *Cluster[C]) Operator(name string, actions ...Action[C]) workloads.Workload {
	c.requireActions(name, actions)
	if !simtest.Pick(c.t, name, false, false, true) {
		return workloads.Workload{Name: name}
	}
	anyAction := func(ctx context.Context, turn Turn[C]) error { return actions[turn.Rand.IntN(len(actions))](ctx, turn) }
	// A chore's weak point is brief, so a fault seldom meets it unless some runs repeat it quickly.
	return c.paced(name, 1, c.spec.Hostile/200, c.spec.Hostile/3, client[C]{actions: []Action[C]{anyAction}, operator: true})
}

func (c *Cluster[C]) requireActions(name string, actions []Action[C]) {
	if len(actions) == 0 {
		c.t.Fatalf("cluster: the workload %s has no actions", name)
	}
}

// paced runs n clients like model, and lets the seed draw their longest rest from lo to hi.
func (c *Cluster[C]) paced(name string, n int, lo, hi time.Duration, model client[C]) workloads.Workload {
	first := c.clients + 1
	c.clients += n
	return workloads.Workload{Name: name, Run: func(ctx context.Context, t *simtest.T) error {
		var tasks []*detsim.Task
		for i := range n {
			cl := model
			cl.Cluster, cl.id, cl.name, cl.node = c, first+i, fmt.Sprint(name, "-", i), c.Nodes[i%len(c.Nodes)]
			cl.longestRest, cl.favourite = t.Duration(name+".pause", max(lo, 1), max(hi, 1)), -1
			if len(cl.actions) > 1 {
				cl.favourite = t.Int(name+".favourite", -len(cl.actions)/2, len(cl.actions)-1)
			}
			tasks = append(tasks, t.Env().Go(cl.name, func() { cl.run(ctx) }))
		}
		for _, task := range tasks {
			task.Wait()
		}
		return nil
	}}
}

type client[C any] struct {
	*Cluster[C]
	id          int
	name        string
	node        Node
	actions     []Action[C]
	operator    bool
	favourite   int // the action that takes half of its turns, unless it is negative
	longestRest time.Duration
}

func (c *client[C]) run(hostile context.Context) {
	random := c.t.Rand(c.name)
	for n := 0; c.rest(hostile, random); n++ {
		// All is drawn first, so that a turn which is dropped or fails shifts no later one.
		which, next, restless := random.IntN(len(c.actions)), c.Nodes[random.IntN(len(c.Nodes))], random.IntN(2) == 0
		if random.IntN(2) == 0 && c.favourite >= 0 {
			which = c.favourite
		}
		value, seed := fmt.Sprint(c.id, ".", n), random.Uint64()
		if !c.t.Op(c.name) {
			continue
		}
		err := c.take(c.actions[which], value, seed)
		// A client that always left would stop asking a node that is cut off, whose answers matter most.
		if err != nil && restless || errors.Is(err, ErrNotLeader) || c.operator {
			c.node = next
		}
	}
}

// take takes one turn. An operator goes on from node to node until it has found the leader.
func (c *client[C]) take(action Action[C], value string, seed uint64) (err error) {
	for i := range c.Nodes {
		node := c.Nodes[(c.node.Index+i)%len(c.Nodes)]
		err = c.Ask(node, func(ctx context.Context, conn C) error {
			return action(ctx, Turn[C]{Client: c.id, Node: node, Conn: conn, Value: value, Rand: rand.New(rand.NewPCG(seed, 0))})
		})
		if !c.operator || !errors.Is(err, ErrNotLeader) {
			break
		}
	}
	return err
}

// rest reports whether the hostile phase goes on. Half the rests are over at once, so that
// requests come in bursts.
func (c *client[C]) rest(hostile context.Context, random *rand.Rand) bool {
	pause := time.Duration(random.Int64N(2)*random.Int64N(int64(c.longestRest))) + 1
	return c.t.Env().Wait(pause, detsim.Done(hostile)) == detsim.TimedOut
}
