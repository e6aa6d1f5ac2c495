package cluster

import (
	"context"
	"slices"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

// bareMajority leaves a minority cut off when the other faults stop, and checks
// that the rest commit without it. A full recovery would hide a node that is
// stuck, since the others can do without that one or put it right. Runs that
// change the membership sit out: in them no one set is sure to be a majority.
func (c *Cluster) bareMajority() workloads.Workload {
	minority := (len(c.founders) - 1) / 2
	if minority == 0 || c.t.Bool("changes") || !simtest.Pick(c.t, "bare-majority", false, true, true) {
		return workloads.Workload{}
	}
	return workloads.Workload{
		Name: "bare majority",
		Run: func(ctx context.Context, t *simtest.T) error {
			t.Env().Wait(detsim.Forever, detsim.Done(ctx))
			hosts := slices.Clone(c.Hosts)
			t.Rand("bare-majority").Shuffle(len(c.founders), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
			t.Partition(hosts[:minority], hosts[minority:])
			c.cutOff = hosts[:minority]
			return nil
		},
		Check: func(t *simtest.T) error {
			t.Eventually("Liveness", RecoveryBound, func() error {
				_, err := c.Commit(nil) // State machines ignore an empty command.
				return err
			})
			t.Heal()
			c.cutOff = nil
			return nil
		},
	}
}
