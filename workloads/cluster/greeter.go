package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
)

// maxGreetings bounds those under way, or a storm of elections would make the history too hard to check.
const maxGreetings = 3

// greet acts at turning points, such as a new leader, which random timing seldom meets. The
// other clients are of little use then, since they are waiting for the old one. It reads
// from the node that has changed, writes through it, and then reads from all the others.
func (r *registers[C]) greet(hostile context.Context, c *Cluster[C]) {
	if !simtest.Pick(c.t, "greeter", false, true, true, true) {
		return
	}
	env, random := c.t.Env(), c.t.Rand("greeter")
	changed := detsim.NewQueue[Node](env, len(c.Nodes))
	c.t.OnMoment(func(m simtest.Moment) {
		if i := slices.Index(c.Hosts, m.Host); i >= 0 && m.Value != "" {
			changed.TrySend(c.Nodes[i])
		}
	})
	c.clients++
	client, busy := c.clients, 0
	for n := 0; env.Wait(detsim.Forever, detsim.Done(hostile), changed) == 1; n++ {
		node, _ := changed.TryRecv()
		key, value := random.IntN(len(r.Keys)), fmt.Sprint(client, ".", n)
		if !c.t.Op("greeter") || busy == maxGreetings {
			continue
		}
		// The history has the outcome of each request.
		read := func(from Node) {
			_ = c.Ask(from, func(ctx context.Context, conn C) error { return r.read(ctx, conn, client, key) })
		}
		go read(node)
		busy++
		go func() {
			defer func() { busy-- }()
			if c.Ask(node, func(ctx context.Context, conn C) error { return r.write(ctx, conn, client, key, value) }) != nil {
				return
			}
			for _, other := range c.Nodes {
				if other.Index != node.Index {
					go read(other)
				}
			}
		}()
	}
}
