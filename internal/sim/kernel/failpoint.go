package kernel

import (
	"strconv"
	"time"
)

// A failpoint holds one goroutine at a place in its code while the rest of its process
// runs on, and may then crash the host. Failpoint libraries need such places marked in
// the source. Here they are the system calls, log lines and synchronising operations
// that a process is seen to reach, and a workload chooses among them.
//
// A hold is identified by its place, its host and its time. In a replay it happens the
// first time that the place is reached at or after that time. So it still happens when the
// shrinker has changed the timing of the run.

// Hold is the name of the fault. A hold's Kind is this, a slash and a name for its Place.
const Hold = "hold"

// PlaceKind says what a goroutine is about to do at a Place.
type PlaceKind uint8

// The kinds of place.
const (
	ChangesDisk  PlaceKind = iota // a system call that writes, syncs, renames or the like
	Calls                         // any other system call
	Logs                          // a write to standard output or standard error
	Synchronises                  // a lock, an atomic, a channel operation or a go statement
)

// Place is an operation in a process's code, together with the calls that led to it.
// Runs share it, so it holds no state of a run.
type Place struct {
	// Name is one word, and is the same in every run of one build.
	Name string
	// Lasting is like Name, but is made of functions instead of lines. It therefore
	// survives edits of the code, and several places may share it. Line is the innermost
	// line of the place.
	Lasting, Line string
	Kind          PlaceKind
	// Operation completes "is about to …".
	Operation string
	// Index numbers the places of the test binary from 0, for tables. It depends on
	// which runs came before, so no decision may depend on it.
	Index int
}

// Chooser decides whether to hold the goroutine of h that has reached p. The argument
// number counts the run's places in the order in which they were first reached. A Chooser
// returns nil to let the goroutine pass, or else a fault in which it has set For and Crash.
// It must not wait.
type Chooser func(h *Host, p *Place, number int) *Fault

// failpoints is the gate's state for holds.
type failpoints struct {
	choosers []Chooser
	supplied map[triggerKey][]Fault
	visits   []placeVisits // by Place.Index
	// namesakes counts, for each Place.Lasting, the places so far that share it. The
	// counts start again at the first ChooseHolds. Only a replay sees places before then,
	// and it must number them as the original run did.
	namesakes map[string]int
	numbered  int // places so far
	choosing  bool
	apply     func(Fault)
}

// placeVisits counts the visits to a place within one instant: that of its last visit.
type placeVisits struct {
	at     time.Duration
	count  int
	number int // of the place, in this run
	// name is what this run calls a hold at the place. supplied says that the plan has
	// such a hold.
	name     string
	supplied bool
}

// HandleHolds sets the function that carries out a hold, on the goroutine itself.
func (k *Kernel) HandleHolds(apply func(Fault)) { k.gate.failpoints.apply = apply }

// ChooseHolds makes the kernel call choose whenever a task reaches a place. In a replay
// the plan decides, and choose is not called.
func (k *Kernel) ChooseHolds(choose Chooser) {
	p := &k.gate.failpoints
	if !p.choosing {
		p.choosing, p.visits, p.namesakes, p.numbered = true, nil, nil, 0
	}
	if !k.gate.explicit {
		p.choosers = append(p.choosers, choose)
	}
}

// MayHold reports whether Reach can have any effect. Finding a place is slow, so callers
// ask this first.
func (k *Kernel) MayHold() bool {
	p := &k.gate.failpoints
	return (p.choosers != nil || p.supplied != nil) && !k.gate.closed
}

// Reach is called by the running task at p, and may hold it there.
func (k *Kernel) Reach(p *Place) {
	if !k.MayHold() || k.stopped || k.Announcing() {
		return
	}
	host, visits := k.current.proc.Host, k.gate.failpoints.visit(p, k.now, k.namesLines)
	// The chooser may take locks. Marking the task as the announcer keeps those from being
	// places or switch points themselves.
	outer := k.announcer
	k.announcer = k.current
	chosen := k.gate.decideHold(host, p, visits)
	k.announcer = outer
	if chosen != nil {
		k.holdAt(p, visits, *chosen)
	}
}

// holdAt lists f as the hold at this visit to p, and carries it out.
func (k *Kernel) holdAt(p *Place, visits *placeVisits, f Fault) {
	host := k.current.proc.Host
	f.Type, f.Kind, f.Hosts = Held, Hold+"/"+visits.name, host.nameList
	f.Time, f.Nth, f.Line = k.now, visits.count-1, p.Line
	// The story is written even in a run that is not recorded, because a test may use it
	// to tell known causes apart. Holds are few, so that costs little.
	k.Real(func() { f.Story = holdStory(&f, p, k.current.proc.Executable) })
	k.gate.passed = append(k.gate.passed, f)
	k.fold(HashString(f.Kind))
	k.gate.failpoints.apply(f)
}

func (fp *failpoints) visit(p *Place, now time.Duration, byLine bool) *placeVisits {
	if missing := p.Index + 1 - len(fp.visits); missing > 0 {
		fp.visits = append(fp.visits, make([]placeVisits, missing)...)
	}
	v := &fp.visits[p.Index]
	if v.name == "" {
		v.name, v.number = fp.nameOf(p, byLine), fp.numbered
		fp.numbered++
		for key := range fp.supplied {
			v.supplied = v.supplied || key.site == v.name
		}
	}
	if v.at != now {
		v.at, v.count = now, 0
	}
	v.count++
	return v
}

// nameOf returns the name of p in this run. Places that share a Place.Lasting are told
// apart by a number, in the order in which they were first reached.
func (fp *failpoints) nameOf(p *Place, byLine bool) string {
	if byLine {
		return p.Name
	}
	if fp.namesakes == nil {
		fp.namesakes = map[string]int{}
	}
	fp.namesakes[p.Lasting]++
	return p.Lasting + "/" + strconv.Itoa(fp.namesakes[p.Lasting])
}

func (g *gate) decideHold(h *Host, p *Place, v *placeVisits) *Fault {
	fp := &g.failpoints
	for _, choose := range fp.choosers {
		if f := choose(h, p, v.number); f != nil {
			return f
		}
	}
	if v.supplied {
		key := triggerKey{site: v.name, host: g.spelling(h.Name)}
		if due := fp.supplied[key]; len(due) > 0 && due[0].dueAt(v.at, v.count-1) {
			fp.supplied[key] = due[1:]
			return &due[0]
		}
	}
	return nil
}

// supply must be given the holds in order of time.
func (fp *failpoints) supply(f Fault, host string) {
	if fp.supplied == nil {
		fp.supplied = map[triggerKey][]Fault{}
	}
	key := triggerKey{site: f.Kind[len(Hold)+1:], host: host}
	fp.supplied[key] = append(fp.supplied[key], f)
}
