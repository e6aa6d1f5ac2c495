package kernel

import (
	"slices"
	"strings"
)

// The shrinker needs switches that it can drop one by one. So a run can list them
// among its faults, and a plan can supply such a list in place of the seed's choices.
//
// Dropping one switch changes the order of everything after it. A switch is therefore
// named by a goroutine, a line, and how often that goroutine has passed that line,
// which other goroutines seldom affect. Its time is only for the reader.

const (
	// SettingSwitches is never drawn. With SwitchesNoted the seed chooses the
	// switches and the run lists them. With SwitchesListed the plan supplies them.
	SettingSwitches, SwitchesNoted, SwitchesListed = "scheduler.switches", "noted", "listed"
	// SettingOrder, if set to any text, has the scheduler pick among runnable tasks
	// in another way, and leaves the rest of the seed as it is.
	SettingOrder = "scheduler.order"
	// switchPrefix begins the Kind of a switch. A file and a line follow.
	switchPrefix = "switch/"
	// fewSwitches is the longest list for which a run reports each one's Rivals.
	fewSwitches = 16
)

// Switch is the part of a [Fault] that only a switch has. The fault's Nth counts
// the goroutine's earlier passages of the line. With a For, it is stalled that long.
type Switch struct {
	// Goroutine is the one that stops. Zero means any.
	Goroutine Lineage
	// Brief lets it compete with the others at once. Otherwise it stands back
	// until they have all waited or, if Then is not zero, until that one has.
	Brief bool
	Then  Lineage
	// Rivals is what Then could have been. A run reports it, and a plan need not.
	Rivals []Lineage
}

// Lineage names a task by who started it, where, and how many that one had started
// there before. Unlike an ID, it does not depend on how tasks interleave.
type Lineage uint32

// IsSwitch reports whether f stops a goroutine at a line, and is no fault of a machine.
func (f *Fault) IsSwitch() bool { return f.Site && strings.HasPrefix(f.Kind, switchPrefix) }

// switchList is nil unless SettingSwitches is set.
type switchList struct {
	k        *Kernel
	lineages []Lineage // by task ID
	births   map[uint64]uint64
	passages map[passage]int
	// supplied is nil if the seed chooses.
	supplied map[suppliedAt][]Fault
	few      bool

	// standing are the tasks that stand back for a supplied switch, and held those
	// that are kept off the run queue until holder goes on, or overdue fires.
	standing, held []*Task
	holder         *Task
	overdue        Timer
	untold         []*switchStory
}

type passage struct {
	task  int64
	point *SwitchPoint
}

type suppliedAt struct {
	goroutine Lineage
	position  string
	nth       int
}

func (k *Kernel) initSwitches() {
	if order := k.Fixed(SettingOrder); order != "" {
		k.order = HashString(order)
		k.pickSalt = mix(k.pickSalt ^ k.order)
	}
	mode := strings.ToLower(k.Fixed(SettingSwitches))
	if mode != SwitchesNoted && mode != SwitchesListed {
		if mode != "" {
			k.Fail(PropertySetting, "setting "+SettingSwitches+" is "+mode+": want "+SwitchesListed)
		}
		return
	}
	l := &switchList{k: k, lineages: []Lineage{0}, births: map[uint64]uint64{}, passages: map[passage]int{}}
	if k.switchList = l; mode == SwitchesListed {
		l.supplied = map[suppliedAt][]Fault{}
		for _, f := range k.config.Plan.Faults {
			if f.IsSwitch() {
				at := suppliedAt{f.Goroutine, f.Kind[len(switchPrefix):], f.Nth}
				l.supplied[at] = append(l.supplied[at], f)
			}
		}
		l.few = len(l.supplied) <= fewSwitches
	}
}

// addTask is called for each task, in order.
func (l *switchList) addTask(t *Task) {
	origin := mix(HashString(t.proc.Host.Name)+uint64(l.lineages[t.parent])) ^ HashString(t.name)
	l.births[origin]++
	l.lineages = append(l.lineages, max(1, Lineage(mix(origin+l.births[origin]*golden))))
}

// pass counts a passage of p. If the plan supplies the switches, it makes those
// that are due, and returns true.
func (l *switchList) pass(p *SwitchPoint) (decided bool) {
	k, t := l.k, l.k.current
	nth := l.passages[passage{t.id, p}]
	l.passages[passage{t.id, p}]++
	for _, goroutine := range [...]Lineage{l.lineages[t.id], 0} {
		for _, f := range l.supplied[suppliedAt{goroutine, p.Position, nth}] {
			switch {
			case f.For == 0 && (k.canPreempt() || len(l.held) > 0 && !k.Announcing() && !k.stopped):
				l.preempt(t, p, f.Switch)
			case f.For > 0 && !k.Announcing() && !k.stopped && !k.gate.closed:
				l.note(p, Fault{For: f.For})
				k.stall(f.For)
			}
		}
	}
	return l.supplied != nil
}

func (l *switchList) preempt(t *Task, p *SwitchPoint, asked Switch) {
	k := l.k
	l.release()
	made := Switch{Brief: asked.Brief}
	var then *Task
	if l.few || asked.Then != 0 {
		for _, rival := range slices.Concat(l.standing, k.runnable) {
			if name := l.lineages[rival.id]; !rival.proc.dead && !slices.Contains(made.Rivals, name) {
				if made.Rivals = append(made.Rivals, name); name == asked.Then {
					then, made.Then, made.Brief = rival, name, false
				}
			}
		}
	}
	if l.note(p, Fault{Switch: made}); made.Brief {
		k.preempt(true)
		return
	}
	if then != nil {
		l.holder = t
		l.holdAllBut(then)
	}
	l.standing = append(l.standing, t)
	k.preempt(false)
	l.standing = slices.DeleteFunc(l.standing, func(other *Task) bool { return other == t })
	if l.holder == t {
		l.release()
	}
}

// holdAllBut leaves one task on the run queue. The rest wait at most until the next
// instant, since the holder may die, or that task may spin waiting for one of them.
func (l *switchList) holdAllBut(then *Task) {
	k := l.k
	for _, t := range l.standing {
		t.Wake() // or it could run before its time
	}
	l.held = slices.DeleteFunc(k.runnable, func(t *Task) bool { return t == then })
	if k.runnable = []*Task{then}; k.priority != nil {
		k.priority.heaped = 0
	}
	l.overdue.Fire = l.release
	k.Arm(&l.overdue, k.After(1))
}

func (l *switchList) release() {
	l.k.Disarm(&l.overdue)
	l.k.runnable, l.held, l.holder = append(l.k.runnable, l.held...), nil, nil
}

// note completes a switch of the running task at p, and adds it to the run's faults.
func (l *switchList) note(p *SwitchPoint, f Fault) {
	k, t := l.k, l.k.current
	f.Time, f.Site, f.Kind, f.Hosts = k.now, true, switchPrefix+p.Position, t.proc.Host.alone
	f.Goroutine, f.Nth = l.lineages[t.id], l.passages[passage{t.id, p}]-1
	if k.config.Record != nil {
		f.Story = k.stopStory(p, f.For, l.few)
	}
	if k.record != nil {
		l.untold = append(l.untold, &switchStory{index: len(k.gate.passed), stopped: t, opening: f.Story})
	}
	k.gate.passed = append(k.gate.passed, f)
}
