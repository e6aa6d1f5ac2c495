package kernel

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"
)

// In native mode a task may be preempted where it need not wait. As a rule the
// seed decides, and the run only lists those switches. With the setting
// SettingSwitches fixed as "listed", the plan supplies them among its faults instead,
// which lets the shrinker drop all but the few that matter.

const (
	// SettingSwitches and SwitchesListed are that setting and its value.
	SettingSwitches, SwitchesListed = "scheduler.switches", "listed"
	// switchPrefix begins the Kind of a switch. A file and a line follow.
	switchPrefix = "switch/"
	// maxSwitches is the longest list that is worth shrinking.
	maxSwitches = 5000
)

// IsSwitch reports whether f is a preemption, and not a fault of a machine.
func (f *Fault) IsSwitch() bool { return f.Site && strings.HasPrefix(f.Kind, switchPrefix) }

// SwitchPoint is a line at which tasks may be preempted. It outlives runs.
type SwitchPoint struct {
	Position string // such as "bank.go:17"

	run    uint64 // that the rest is about
	kind   string
	listed []Fault
	// The latest passage was the nth at this time.
	at  time.Duration
	nth int
}

type switchState struct {
	run    uint64
	listed bool
	made   []Fault
	// unfinished is the story of the latest, until it is known who runs next.
	unfinished int
}

// runs tells one run from another, and decides nothing.
var runs atomic.Uint64

// Preempt is called at every passage of p. It lets other tasks run if the seed
// wants that or, when switches are listed, if this one is.
func (k *Kernel) Preempt(p *SwitchPoint, wanted bool) {
	s := &k.switches
	if p.run != s.run {
		kind := switchPrefix + p.Position
		*p = SwitchPoint{Position: p.Position, run: s.run, kind: kind, listed: k.gate.atSites[triggerKey{site: kind}], at: -1}
	}
	if p.nth++; p.at != k.now {
		p.at, p.nth = k.now, 0
	}
	if s.listed {
		if wanted = len(p.listed) > 0 && p.listed[0].dueAt(p.at, p.nth); wanted {
			p.listed = p.listed[1:]
		}
	}
	// A task that is announcing a moment may have a device half way through a change.
	if wanted && k.announcer != k.current && !k.stopped && (len(k.runnable) > 0 || k.timers.next() <= k.now) {
		k.preempt(k.blockable(), p)
	}
}

func (k *Kernel) preempt(t *Task, p *SwitchPoint) {
	s, h := &k.switches, t.proc.Host
	f := Fault{Time: p.at, Nth: p.nth, Site: true, Kind: p.kind, Hosts: h.alone}
	if s.listed {
		if k.record != nil {
			f.Story = fmt.Sprintf("%s stops at %s", t.title(), p.Position)
			s.unfinished = len(k.gate.passed) + 1
		}
		k.gate.passed = append(k.gate.passed, f)
	} else if len(s.made) <= maxSwitches {
		s.made = append(s.made, f)
	}
	// The task either competes with the others at once, or stands back until all
	// have waited or been preempted themselves. That also lets due timers fire.
	if len(k.runnable) > 0 && mix(k.pickSalt^HashString(p.Position)+uint64(p.nth))&1 == 0 {
		k.requeue(t)
	} else {
		k.ParkUntil("its turn", k.now)
	}
}

// finishStory adds to the story of a switch the task that it let run.
func (k *Kernel) finishStory(next *Task) {
	s := &k.switches
	k.gate.passed[s.unfinished-1].Story += ", then " + next.title() + " runs"
	s.unfinished = 0
}

// title names a task in a story.
func (t *Task) title() string {
	return fmt.Sprintf("goroutine %d of %s (%s)", t.id, t.proc.Host.Name, t.name)
}

// Stall makes the running task lose its processor for d, through the fault that
// has just fired.
func (k *Kernel) Stall(p *SwitchPoint, d time.Duration) {
	if k.record != nil {
		k.gate.passed[len(k.gate.passed)-1].Story = fmt.Sprintf("%s is held up for %v at %s", k.current.title(), d, p.Position)
	}
	k.Sleep("a processor", d)
}

// Announcing reports whether the running task is announcing a moment.
func (k *Kernel) Announcing() bool { return k.announcer == k.current }
