package kernel

import "time"

// In native mode a task may be preempted where it need not wait. That is called a
// switch. As a rule the seed decides, and the run only counts them; switchlist.go
// lets a plan name them one by one.

// SwitchPoint is a line at which tasks may be preempted. It outlives runs.
type SwitchPoint struct {
	Position string // such as "bank.go:17"
}

// Preempt is called at every passage of p. It lets other tasks run if the seed
// wants that or, when switches are listed, if this one is.
func (k *Kernel) Preempt(p *SwitchPoint, wanted bool) {
	l := k.switchList
	if l != nil && l.pass(p) {
		return
	}
	if wanted && k.canPreempt() {
		brief := mix(k.pickSalt+k.events*golden)&1 == 0
		if l != nil {
			l.note(p, Fault{Switch: Switch{Brief: brief}})
		}
		k.preempt(brief)
	}
}

// canPreempt reports whether anything else could run. A task that is announcing a
// moment may have a device half way through a change.
func (k *Kernel) canPreempt() bool {
	return !k.Announcing() && !k.stopped && (len(k.runnable) > 0 || k.timers.next() <= k.now)
}

// preempt has the running task compete with the others at once, if brief. Otherwise
// it stands back until all have waited or been preempted themselves, which also
// lets due timers fire.
func (k *Kernel) preempt(brief bool) {
	t := k.blockable()
	if k.switches++; brief && len(k.runnable) > 0 {
		k.requeue(t)
	} else {
		k.ParkUntil("its turn", k.now)
	}
}

// Stall makes the running task lose its processor for d, through the fault that
// has just fired.
func (k *Kernel) Stall(p *SwitchPoint, d time.Duration) {
	last := len(k.gate.passed) - 1
	if l := k.switchList; l != nil {
		k.gate.passed = k.gate.passed[:last] // a switch names the same stall more exactly
		l.note(p, Fault{For: d})
	} else if k.record != nil {
		k.gate.passed[last].Story = k.stopStory(p, d, false)
	}
	k.stall(d)
}

func (k *Kernel) stall(d time.Duration) {
	k.stalls++
	k.Sleep("a processor", d)
}

// Announcing reports whether the running task is announcing a moment.
func (k *Kernel) Announcing() bool { return k.announcer == k.current }
