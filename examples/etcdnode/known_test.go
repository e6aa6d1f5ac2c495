package etcdnode_test

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dst/dst/detsim/simtest"
)

// knownBugs are those of v3.7.0. The README has an account of each.
var knownBugs = []simtest.Option{
	simtest.Known("removed-leader", func(f *simtest.Failure) bool {
		return f.Is("Linearizability") && f.Says("it was not one of them")
	}),
	simtest.Known("lone-leader", func(f *simtest.Failure) bool {
		return f.Is("Linearizability") && f.Says(`with voters \(\d\); it had committed`)
	}),
	// Only a leader whose own clock shows that its lease is over. Members do not tick together.
	simtest.Known("lease-too-long", func(f *simtest.Failure) bool {
		silence, _ := strconv.Atoi(f.Find(`last heard from a majority (\d+) ticks`))
		return f.Is("Linearizability") && f.Setting("reads") == "lease" && silence >= election-1
	}),
	simtest.Known("lease-and-pause", func(f *simtest.Failure) bool {
		return f.Is("Linearizability") && f.Setting("reads") == "lease" && slices.ContainsFunc(f.Faults(), func(p simtest.PastFault) bool {
			return p.Kind == simtest.ClockDrift || p.Kind == simtest.Pause && !p.Scripted
		})
	}),
	simtest.Known("change-after-snapshot", func(f *simtest.Failure) bool {
		return f.Is("Panic") && strings.Contains(f.Stack, "applyConfChange")
	}),
}
