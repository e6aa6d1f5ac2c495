package cluster

import (
	"context"
	"slices"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
	"github.com/dst/dst/workloads/converge"
)

// Converge makes a workload that checks the property Convergence: once faults have stopped,
// state must come to be the same for every node. It may return a hash of the node's own copy.
func Converge[C any, S comparable](c *Cluster[C], state func(context.Context, Node, C) (S, error)) workloads.Workload {
	return workloads.Workload{Name: "convergence", Check: func(t *simtest.T) error {
		names := c.Nodes[0].All
		converge.Check(t, c.spec.Recovery, names, func(name string) (S, error) {
			var held S
			node := c.Nodes[slices.Index(names, name)]
			err := c.Ask(node, func(ctx context.Context, conn C) (err error) {
				held, err = state(ctx, node, conn)
				return err
			})
			return held, err
		})
		return nil
	}}
}
