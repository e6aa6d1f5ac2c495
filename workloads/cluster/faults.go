package cluster

import (
	"context"
	"slices"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/workloads"
)

// A Theme is the main faults of some runs.
type Theme struct {
	Name   string
	Faults []workloads.Workload
}

// Faults returns workloads that inject every kind of fault but [workloads.Damage], which
// few systems promise to bear. To leave a kind out, give it to [simtest.Disable].
//
// Under all kinds at once a cluster is seldom up for long enough to do anything wrong.
// So each run has one theme, by the setting "theme": "partitions", "crashes", "failpoints",
// "crashes-and-failpoints", "all" of those, or one of the test's own. Repeat a theme to make
// it likelier. The setting "more-faults" then adds "delays", faults of "connections" or of
// "machines", an "outage" under [workloads.Core], or "none".
func (c *Cluster[C]) Faults(own ...Theme) []workloads.Workload {
	themes := append(c.themes(), own...)
	names := make([]string, len(themes))
	for i, theme := range themes {
		names[i] = theme.Name
	}
	theme := themes[slices.Index(names, simtest.Pick(c.t, "theme", names...))]
	return slices.Concat(theme.Faults, c.moreFaults())
}

func (c *Cluster[C]) themes() []Theme {
	always, sides := workloads.EverySeed(), c.Hosts
	if len(sides) == 1 {
		sides = c.everyone()
	}
	partitions := Theme{"partitions", []workloads.Workload{workloads.Partitions(sides, always)}}
	crashes := Theme{"crashes", []workloads.Workload{workloads.Crashes(c.Hosts, always)}}
	failpoints := Theme{"failpoints", []workloads.Workload{workloads.Failpoints(c.Hosts, always)}}
	// A crash often does harm only while some goroutine is held up half way through a change.
	both := Theme{"crashes-and-failpoints", slices.Concat(crashes.Faults, failpoints.Faults)}
	all := Theme{"all", []workloads.Workload{workloads.Partitions(c.everyone()), workloads.Crashes(c.Hosts), workloads.Failpoints(c.Hosts)}}
	return []Theme{partitions, partitions, crashes, failpoints, both, both, all}
}

func (c *Cluster[C]) everyone() []*simtest.Host {
	if c.Client == nil {
		return slices.Concat(c.Hosts, c.Others)
	}
	return slices.Concat(c.Hosts, []*simtest.Host{c.Client}, c.Others)
}

func (c *Cluster[C]) moreFaults() []workloads.Workload {
	switch everyone := c.everyone(); simtest.Pick(c.t, "more-faults", "none", "none", "delays", "connections", "machines", "outage") {
	case "delays":
		return []workloads.Workload{workloads.Pauses(everyone), workloads.Clogs(everyone)}
	case "connections":
		return []workloads.Workload{workloads.Resets(everyone), workloads.Blackholes(everyone), workloads.Moves(c.Hosts)}
	case "machines":
		return []workloads.Workload{workloads.ClockSkew(c.Hosts), workloads.DiskStalls(c.Hosts)}
	case "outage":
		if !c.spec.MayStall {
			return []workloads.Workload{c.outage()}
		}
	}
	return nil
}

// outage accepts an answer from any node, since the leader may be outside the core.
func (c *Cluster[C]) outage() workloads.Workload {
	progress := c.attempts(func() error { return c.askAny(c.probe) })
	options := append(slices.Clip(c.spec.Core), workloads.EverySeed())
	core := workloads.Core(c.Hosts, c.spec.Recovery, func([]*simtest.Host) error { return progress() }, options...)
	run := core.Run
	core.Run = func(ctx context.Context, t *simtest.T) error {
		c.troubles++
		defer func() { c.troubles-- }()
		return run(ctx, t)
	}
	return core
}
