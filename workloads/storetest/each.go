package storetest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/dst/dst/buggify"
	"github.com/dst/dst/detsim/simtest"
)

// A point is one place at which a short workload can meet one fault: a disk call with a
// way of failing it, or a crash before a disk call or between two operations. Each run of
// the subtest "each-call" has a fault at one point, and no other.

const (
	// pointSetting numbers that point from 1. A run with 0 has no fault.
	pointSetting = "point"
	// counting stands for the point in a run that only counts them.
	counting = -1
	// There is a short workload for each reaction to an error.
	shortWorkloads = len(reactions)
	shortSessions  = 2
	shortOps       = 16 // in each session
)

var pointProbe = buggify.NewProbe("storetest/point")

// enumerate runs the short workloads with no fault, to count their points. It returns
// the simulation that tries each, and a sentence that says how many there are.
func (c *class) enumerate(t *testing.T, open opener, options []simtest.Option) (func(*simtest.T), []simtest.Option, string) {
	// Stalls are faults too, and each power loss should draw its own style.
	options = append([]simtest.Option{simtest.Set("disk.power-loss", "any"), simtest.Disable("disk/slow-sync")}, options...)
	var points [shortWorkloads]int
	counted, total := true, 0
	for i := range points {
		found := simtest.Search(t, func(t *simtest.T) { c.short(t, open, counting) },
			slices.Concat(options, []simtest.Option{simtest.Seeds(1), simtest.FirstSeed(uint64(i + 1)), simtest.Each(pointSetting, 1)})...)
		// A worker process counts nothing, and is told which runs to make.
		counted = counted && found.Seeds > 0
		// A workload that fails with no fault would fail at every point, and blame the fault.
		if found.Failure == nil && len(found.Known) == 0 {
			points[i] = int(found.Counts["storetest/point"])
		}
		total += points[i]
	}
	most := slices.Max(points[:])
	body := func(t *simtest.T) {
		point := t.Int(pointSetting, 0, most)
		// A saved failure may have another seed, whose points nobody has counted.
		if counted && t.Seed() <= uint64(shortWorkloads) && point > points[workloadOf(t)] {
			t.Skip("storetest: this workload has no such point")
		}
		if r := c.short(t, open, point); counted && total == 0 || point > 0 && !r.struck() {
			t.Skip("storetest: the engine makes no call that this class could strike")
		}
	}
	options = append(options, simtest.Seeds(shortWorkloads), simtest.FirstSeed(1), simtest.Each(pointSetting, most+1))
	if total == 0 {
		return body, options, ""
	}
	return body, options, fmt.Sprintf("%d short workloads have %d points, and every one gets a fault", shortWorkloads, total)
}

func workloadOf(t *simtest.T) int { return int((t.Seed() - 1) % uint64(shortWorkloads)) }

// short runs a short workload, with a fault at the given point.
func (c *class) short(t *simtest.T, open opener, point int) *run {
	r := c.start(t, open, true)
	r.reaction = reactions[workloadOf(t)]
	passed := 0
	isChosen := func() bool {
		if r.calm || r.created == (c.name == Creation) {
			return false
		}
		if point == counting {
			pointProbe.Hit(t.Context())
		}
		passed++
		return passed == point
	}
	crashes := c.enabled(t, simtest.Kill, simtest.PowerLoss)
	r.betweenOps = func() {
		for _, kind := range crashes {
			if isChosen() {
				r.crash(kind)
			}
		}
	}
	r.failDiskCalls(func(call simtest.DiskCall) bool {
		if changesDisk(call) {
			r.betweenOps()
		}
		return r.mayFail(call) && isChosen()
	})
	r.await(func() bool { return r.done })
	return r
}
