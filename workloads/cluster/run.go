package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

// Run waits until the cluster is ready, and then runs the workloads, as [workloads.Run]
// does. Once faults have stopped, every node must answer a probe, or the run fails the
// property Liveness. Only a node whose files were damaged may stay down. The workloads'
// checks follow, and last those that were given to [Cluster.Safety].
func (c *Cluster[C]) Run(load ...workloads.Workload) {
	own := workloads.Workload{
		Name:  "cluster",
		Setup: func(*simtest.T) error { c.awaitReady(); return nil },
		Run: func(ctx context.Context, t *simtest.T) error {
			t.Env().Wait(detsim.Forever, detsim.Done(ctx))
			c.troubles--
			return nil
		},
		Check: func(*simtest.T) error { c.askEveryNode("answer a probe", c.probe); return nil },
	}
	// Each wait has a bound of its own, and can say what did not recover. This one is for a
	// request that never returns.
	recovery := time.Duration(len(c.Nodes)+8) * c.spec.Recovery
	workloads.Phases{Hostile: c.spec.Hostile, Recovery: recovery}.Run(c.t, slices.Insert(slices.Clone(load), 0, own)...)
	c.checkSafety()
}

// awaitReady may give up, since devices can fail before any workload injects a fault.
func (c *Cluster[C]) awaitReady() {
	deadline := c.t.Now() + c.spec.Recovery/2
	ready := false
	for !ready && c.t.Now() < deadline {
		ready = c.askAny(c.probe) == nil
		if !ready {
			time.Sleep(c.spec.Timeout / 8)
		}
	}
	c.t.Sometimes("the cluster answers a probe before faults begin", ready)
}

// Safety adds a check that may be made at any time, such as that of a history. It is made
// at the end of the run, and also before the run fails Liveness: a loss says more than the
// stall that follows from it, and a known stall must not hide it.
func (c *Cluster[C]) Safety(check func()) { c.safety = append(c.safety, check) }

func (c *Cluster[C]) checkSafety() {
	for _, check := range c.safety {
		check()
	}
}

// Calm reports whether all faults have stopped, the lasting ones of [workloads.Core] too.
func (c *Cluster[C]) Calm() bool { return c.troubles == 0 }

// Retry calls try until it succeeds. Once all is calm, the run fails Liveness if that takes
// longer than [Spec].Recovery. Purpose completes "the cluster does not …".
func (c *Cluster[C]) Retry(purpose string, try func() error) {
	for pause := c.spec.Timeout / 8; !c.Calm(); pause = min(2*pause, c.spec.Timeout) {
		if try() == nil {
			return
		}
		time.Sleep(pause)
	}
	if c.spec.MayStall {
		_ = try() // What it shows may still matter to the checks of safety.
		return
	}
	c.t.Eventually("Liveness", c.spec.Recovery, c.attempts(func() error {
		if err := try(); err != nil {
			return fmt.Errorf("the cluster does not %s\n  %w", purpose, err)
		}
		return nil
	}))
}

// attempts paces the calls of a check of liveness. It makes the checks of safety once half
// the time for recovery has passed, since a run that is out of time ends at once.
func (c *Cluster[C]) attempts(try func() error) func() error {
	var late time.Duration
	return func() error {
		late = cmp.Or(late, c.t.Now()+c.spec.Recovery/2)
		err := try()
		if err == nil {
			return nil
		}
		if c.t.Now() > late {
			c.checkSafety()
		}
		time.Sleep(c.spec.Timeout / 8)
		return c.withStatus(err)
	}
}

func (c *Cluster[C]) withStatus(err error) error {
	if c.spec.Status != nil {
		for _, node := range c.Nodes {
			err = fmt.Errorf("%w\n%s", err, c.spec.Status(node))
		}
	}
	return err
}
