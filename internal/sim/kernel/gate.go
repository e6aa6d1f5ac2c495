package kernel

import (
	"cmp"
	"slices"
	"time"

	"github.com/dst/dst/internal/sim/race"
)

// The gate lets a run be repeated with some of its faults left out, which is how a
// failure is shrunk. It works in one of two ways.
//
// In an ordinary run, workloads and sites ask for faults. The gate lets each one
// through, and adds it to a list.
//
// In a replay, a Plan brings such a list. The gate then ignores what is asked for, and
// makes the listed faults happen instead. We say that it supplies them.
//
// With a run's own list, both ways must give the very same run. So a workload must not
// be able to tell them apart, and a fault must pass the gate before it has any effect.

// Plan overrides what the seed would choose. A plan with a run's own Settings and
// Faults repeats that run exactly.
type Plan struct {
	// Settings fixes named settings, as text.
	Settings map[string]string
	// Explicit makes the run a replay: it has these Faults, and none that it asks for.
	Explicit bool
	Faults   []Fault
	// Redraw makes an exception to Explicit.
	Redraw Redraw
	// DropOp says whether to skip the nth client operation of a name, counting from 0.
	// See Kernel.Op.
	DropOp func(name string, n int) bool
	// Loose says that a person may have typed the names in Faults, which then match
	// once they are [Folded]. A setting is also looked for under its folded name.
	Loose bool
}

// Redraw lets a replay have some of the faults that it asks for with Inject. The
// shrinker uses it to have the workloads aim again, in a run that it has changed.
type Redraw struct {
	From  time.Duration // the earliest time of such a fault
	Kinds []string
	Most  int // how many there may be
}

// triggerKey names a site on one host, or on the link from a host to a peer.
type triggerKey struct{ site, host, peer string }

// gate is the state of the faults and the client operations of one run.
type gate struct {
	explicit bool
	loose    bool
	redraw   Redraw
	closed   bool // faults have stopped for good

	// The plan's faults wait here, in order of time. Timed ones are in supplied, and due
	// is the time of the first. Fired ones are in atSites, and Held ones in failpoints.
	supplied   []Fault
	due        time.Duration
	atSites    map[triggerKey][]Fault
	failpoints failpoints

	queued []Fault // to be applied when this step ends
	passed []Fault // every fault that has happened
	apply  func(*Fault) bool
	lastID int64

	ops     []OpCount
	opIndex map[string]int
	// dropped counts the operations skipped since event number droppedAt.
	dropped   int
	droppedAt uint64
}

func (g *gate) init(plan Plan) {
	g.explicit, g.loose, g.redraw = plan.Explicit, plan.Loose, plan.Redraw
	faults := slices.Clone(plan.Faults)
	slices.SortStableFunc(faults, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Nth, b.Nth))
	})
	for _, f := range faults {
		switch f.Type {
		case Timed:
			g.supplied = append(g.supplied, f)
		case Held:
			g.failpoints.supply(f, g.spelling(first(f.Hosts)))
		case Fired:
			if g.atSites == nil {
				g.atSites = map[triggerKey][]Fault{}
			}
			key := g.supplyKey(triggerKey{f.Kind, first(f.Hosts), first(f.Peers)})
			g.atSites[key] = append(g.atSites[key], f)
		case Switched: // The switchList supplies these.
		}
	}
	g.setDue()
}

func first(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[0]
}

func (g *gate) setDue() {
	g.due = Never
	if len(g.supplied) > 0 {
		g.due = g.supplied[0].Time
	}
}

// HandleFaults sets the function that makes a Timed fault happen. That function reports
// false if the fault cannot happen, as when a host to be killed is already down. It may
// instead edit the fault so that it can, and the list then has the edited one.
func (k *Kernel) HandleFaults(apply func(*Fault) bool) { k.gate.apply = apply }

// Inject asks for a Timed fault, which happens when the current step ends. A replay
// ignores the request, and supplies its own faults between steps too. So the rest of the
// caller's step is the same in both cases.
func (k *Kernel) Inject(f Fault) {
	g := &k.gate
	redrawn := g.redraw.Most > 0 && k.now >= g.redraw.From && slices.Contains(g.redraw.Kinds, f.Kind)
	if redrawn {
		g.redraw.Most--
	}
	if (!g.explicit || redrawn) && !g.closed {
		g.queued = append(g.queued, f)
		k.attention = true
	}
}

// applyFaults runs between steps. It applies the faults that were asked for in the last
// step, and the supplied ones that are due.
//
// Idle says that no task can run until time moves. A changed run may have fewer turns
// in this instant than the one that listed the faults, so all of the instant's faults
// are then due, whichever turn they were waiting for.
func (k *Kernel) applyFaults(idle bool) {
	g := &k.gate
	for len(g.supplied) > 0 && (g.supplied[0].dueAt(k.now, k.tick) || idle && g.due <= k.now) {
		g.queued, g.supplied = append(g.queued, g.supplied[0]), g.supplied[1:]
		g.setDue()
	}
	for i := 0; i < len(g.queued); i++ {
		f := g.queued[i]
		f.Time, f.Nth = k.now, k.tick
		if g.loose {
			f.Hosts, f.Peers = k.respell(f.Hosts), k.respell(f.Peers)
		}
		applied := false
		race.Callback[Kernel](nil, func() { applied = g.apply(&f) })
		if applied {
			g.passed = append(g.passed, f)
			k.fold(HashString(f.Kind) + uint64(f.Size()))
		}
	}
	g.queued = g.queued[:0]
}

// CloseGate ends fault injection for the rest of the run.
func (k *Kernel) CloseGate() {
	g := &k.gate
	g.closed, g.queued, g.supplied = true, nil, nil
	g.setDue()
}

// NextFaultID numbers a fault's events, so that a reader can pair its end with its beginning.
func (k *Kernel) NextFaultID() int64 {
	k.gate.lastID++
	return k.gate.lastID
}

// Faulted reports whether any fault has begun in the run: injected, scripted or at a site.
func (k *Kernel) Faulted() bool { return k.gate.lastID > 0 }
