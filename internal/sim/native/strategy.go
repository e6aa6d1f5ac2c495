package native

import "unsafe"

// switchOdds gives, for each way of switching, the switch points for each switch.
var switchOdds = map[string]int{"never": 0, "rarely": 32, "sometimes": 8, "often": 3}

// chooseStrategy draws the run's way of interleaving. The first choice of each
// setting is the one that a failure shrinks toward.
func (s *simulation) chooseStrategy() {
	k := s.k
	if k.Choice("scheduler", []string{"uniform", "pct"}) == 1 {
		k.UsePriorities([]int{1000, 100, 10}[k.Choice("scheduler.drop-period", []string{"1000", "100", "10"})])
	}
	choices := []string{"never", "never", "rarely", "often"}
	if s.options.Eager {
		choices = []string{"never", "rarely", "rarely", "sometimes", "sometimes", "often", "often", "often"}
	}
	s.switchOdds = switchOdds[choices[k.Choice("switching", choices)]]
	s.switches = k.Stream("switches")
	*rt.ChannelOps = 0
}

const (
	// freeOps is how many operations a task does in one instant before they
	// begin to take time. It is larger under a shared lock, where a task should
	// be switched out only if it is spinning.
	freeOps, freeSharedOps = 1 << 14, 1 << 20
	// channelBatch is how many channel operations are counted at once in a run
	// that does not switch at them, to spare them a call each.
	channelBatch = 1 << 10
)

// switchableAt returns the running task if it may be switched out at a site.
func switchableAt(at *callSite) *task {
	t := sim.k.Current()
	if at.reach == nowhere || t == nil || sim.k.Describing() || at.reach == withOwnGlobals && !currentProcess().ownGlobals {
		return nil
	}
	return taskOf(t)
}

// compute counts operations toward the time that t's work takes. It reports
// whether t is outside code that only some runs of a seed execute.
func (t *task) compute(ops int64) bool {
	if t.sharedLocks == 0 && t.firstUse == nil {
		sim.k.Compute(ops, freeOps)
		return true
	}
	if t.sharedOps += ops; t.sharedOps > freeSharedOps {
		sim.k.Compute(ops, 0)
	}
	return false
}

// switchPoint precedes an operation on which other goroutines may depend, and may
// let them run first. Addr, if not nil, is what it operates on.
func switchPoint(addr unsafe.Pointer, pc uintptr) {
	at := callerAt(pc)
	if t := switchableAt(at); t != nil && t.compute(1) && sim.switchOdds != 0 && (addr == nil || !sharedBetweenRuns(addr, at)) {
		maySwitch(at)
	}
}

// sharedBetweenRuns reports whether addr is in a package-level variable that may
// guard a cache which the first run fills.
func sharedBetweenRuns(addr unsafe.Pointer, at *callSite) bool {
	return rt.Static(addr) && (at.reach != everywhere || !currentProcess().ownGlobals)
}

// channelOp is the switchPoint of the runtime's channel operations.
func channelOp(pc uintptr) {
	if sim.switchOdds != 0 {
		switchPoint(nil, pc)
	} else if t := switchableAt(callerAt(pc)); t != nil {
		*rt.ChannelOps = channelBatch
		t.compute(channelBatch)
	} else if *rt.ChannelOps < -channelBatch {
		*rt.ChannelOps = channelBatch // Few of this run's operations count.
	}
}

// poll counts a look at something that only time or another goroutine changes.
func poll(pc uintptr) {
	at := callerAt(pc)
	// A switch here would change nothing that the task sees, but being slow may.
	if t := switchableAt(at); t != nil && t.compute(1) && sim.switchOdds != 0 && currentProcess().ownGlobals {
		pass(at, false)
	}
}

func maySwitch(at *callSite) { pass(at, sim.switches.IntN(sim.switchOdds) == 0) }

func pass(at *callSite, preempt bool) {
	s := sim
	s.k.Preempt(&at.point, preempt)
	if slow := currentProcess().slowness; slow != nil && !s.k.Announcing() {
		slow.mayStall(at)
	}
}
