package saved

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// An edit that moves one message can make a case miss its bug. A variation is a run
// near the case, which may meet the bug again. Nobody can tell how far the edit has
// moved things, so near and far variations take turns.
//
// A variation must be a run that the test allows, or it would raise a false alarm. So
// listed faults keep their order, their lengths and the settings under which they were
// drawn, and any other faults are drawn by the test's own workloads.

// Variation is a run near a case.
type Variation struct {
	Case
	// Drawn says that the run draws its own faults, as a seed of a sweep does.
	Drawn bool
}

const (
	// phaseSetting is the length of the workloads' hostile phase. Shrinking leaves
	// no time to spare in it.
	phaseSetting = "hostile"
	// switchingSetting is how often the seed preempts goroutines in native mode.
	switchingSetting = "switching"
)

// Vary returns the nth variation of c, whose own run gave replayed.
func (c Case) Vary(n int, replayed *kernel.Result) Variation {
	v := varier{Variation{Case: c.Clone()}, rand.New(rand.NewPCG(c.Seed, uint64(n)))}
	switch n % 5 {
	case 0: // The same clients do the same things, and the faults come a little off.
		if len(c.Faults) == 0 {
			v.reseed()
		}
		v.shiftFaults(replayed.Time)
		v.loosenSwitches()
		v.sometimes(v.lengthen)
	case 1:
		v.reseed()
		v.sometimes(v.loosenSwitches)
		v.sometimes(v.restoreOperations)
	case 2:
		v.reseed()
		v.restoreOperations()
		v.redrawSwitches()
	case 3:
		v.redrawFaults(replayed.Settings, v.sometimes)
	default:
		v.redrawFaults(replayed.Settings, func(change func()) { change() })
	}
	return v.Variation
}

// Fits reports whether the settings that v fixes were within their ranges in its run. One
// may not be, if its range depends on another setting, which was drawn anew. That is
// allowed only for a setting that was out of range in the case's own run too.
func (v Variation) Fits(run, replayed *kernel.Result) bool {
	if run.Failure != nil && run.Failure.Property == kernel.PropertySetting {
		return false
	}
	outside := func(s kernel.Setting) bool { return s.N < s.Min || s.N > s.Max }
	return !slices.ContainsFunc(run.Settings, func(s kernel.Setting) bool {
		wasOutside := func(was kernel.Setting) bool { return was.Name == s.Name && outside(was) }
		return outside(s) && v.fixes(s.Name) && !slices.ContainsFunc(replayed.Settings, wasOutside)
	})
}

type varier struct {
	Variation
	rand *rand.Rand
}

func (v *varier) sometimes(change func()) {
	if v.rand.IntN(2) == 0 {
		change()
	}
}

func (v *varier) reseed() {
	v.Seed = v.rand.Uint64N(1e9)
	delete(v.Settings, kernel.SettingReseed)
}

func (v *varier) lengthen() { delete(v.Settings, phaseSetting) }

// restoreOperations undoes the choice of operations, which suited only one timing.
func (v *varier) restoreOperations() {
	v.Keep = nil
	v.lengthen()
}

// shiftFaults moves all the faults earlier, or those from some time on later. Faults
// that did not overlap then still do not.
func (v *varier) shiftFaults(length time.Duration) {
	if len(v.Faults) == 0 {
		return
	}
	by := kernel.SpreadOf(v.rand.Uint64(), 10*time.Microsecond, max(length/8, time.Millisecond))
	first := v.Faults[0].Time
	for _, f := range v.Faults {
		first = min(first, f.Time)
	}
	from := first
	switch v.rand.IntN(3) {
	case 0:
		by = -min(by, first)
	case 1:
		from = v.Faults[v.rand.IntN(len(v.Faults))].Time
	}
	for i := range v.Faults {
		if f := &v.Faults[i]; f.Time >= from {
			f.Time += by
		}
	}
}

// loosenSwitches allows for a new goroutine, and for a few more or fewer switch points
// in a function. A stall stays with its goroutine, since stalling them all would take
// more time from a host than a run may.
func (v *varier) loosenSwitches() {
	for i := range v.Faults {
		f := &v.Faults[i]
		if !f.IsSwitch() {
			continue
		}
		v.sometimes(func() { f.Passed = max(0, f.Passed+v.rand.IntN(5)-2) })
		if f.For == 0 {
			v.sometimes(func() { f.Switch = kernel.Switch{Passed: f.Passed} })
		}
		v.Settings[kernel.SettingOrder] = strconv.Itoa(1 + v.rand.IntN(9999))
	}
}

// redrawSwitches lets the seed choose the switches, and more often if the case needs any.
func (v *varier) redrawSwitches() {
	listed := len(v.Faults)
	v.Faults = slices.DeleteFunc(v.Faults, func(f kernel.Fault) bool { return f.IsSwitch() })
	delete(v.Settings, kernel.SettingSwitches)
	delete(v.Settings, kernel.SettingOrder)
	if len(v.Faults) < listed {
		v.sometimes(func() { v.Settings[switchingSetting] = "often" })
	}
}

// redrawFaults lets the workloads aim their faults anew. Shrinking lowers every setting
// that the listed faults can do without, which turns those workloads off. So each
// setting that may have been lowered is offered to choose, to be drawn anew.
func (v *varier) redrawFaults(settings []kernel.Setting, choose func(change func())) {
	for _, s := range settings {
		if s.Max > s.Min && (s.N == s.Min || s.IsDuration) {
			choose(func() { delete(v.Settings, s.Name) })
		}
	}
	v.reseed()
	v.restoreOperations()
	v.redrawSwitches()
	delete(v.Settings, kernel.SettingNaming)
	v.Faults, v.Drawn = nil, true
}
