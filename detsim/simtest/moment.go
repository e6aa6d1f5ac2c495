package simtest

import (
	"fmt"
	"slices"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

// Moment is a point at which a fault is likelier than usual to expose a bug.
type Moment struct {
	Host *Host
	// Name is that of a [detsim.State] that has changed, a probe that was
	// reached, or I/O that is under way, such as "disk/sync".
	Name string
	// Value is the state's new value, unless that is a number.
	Value string
}

// OnMoment has f called at each moment until faults stop. F runs in the middle
// of the host's step, so it must not wait; it may call Inject.
func (t *T) OnMoment(f func(Moment)) {
	t.kernel.OnMoment(func(m kernel.Moment) {
		t.callAt(m.Host, "OnMoment", func(h *Host) { f(Moment{h, m.Name, m.Value}) })
	})
}

// PlaceKind says what a goroutine is about to do at a [Place].
type PlaceKind uint8

// The kinds of place.
const (
	ChangesDisk  = PlaceKind(kernel.ChangesDisk)  // a system call that writes, syncs, renames or the like
	Calls        = PlaceKind(kernel.Calls)        // any other system call
	Logs         = PlaceKind(kernel.Logs)         // a write to standard output or standard error
	Synchronises = PlaceKind(kernel.Synchronises) // a lock, an atomic, a channel operation or a go statement
)

// Place is an operation that a goroutine of a [T.Process] is about to perform.
type Place struct {
	Host *Host
	Kind PlaceKind
	// Line is where the operation is, such as "log.go:17".
	Line string
	// Number tells places apart, by their lines and their callers. It counts from 0 in
	// the order in which the run first reaches them, on any host.
	Number int
}

// Hold keeps one goroutine at a [Place], while the rest of its process runs on.
type Hold struct {
	For time.Duration
	// Crash, if it is Kill or PowerLoss, then strikes the host, which stays down for
	// Down. Zero means until [T.StopFaults].
	Crash FaultKind
	Down  time.Duration
}

// OnPlace has choose called at each place until faults stop. If it reports true, the
// goroutine is held there. Choose must not wait.
//
// Holds are recorded like the faults of [T.Inject], under the kind "hold". A run that
// replays them never calls choose, so give it a [T.Rand] of its own, and let nothing
// else depend on what it does.
func (t *T) OnPlace(choose func(Place) (Hold, bool)) {
	if t.Disabled(kernel.Hold) {
		return
	}
	t.kernel.ChooseHolds(func(host *kernel.Host, p *kernel.Place, number int) *kernel.Fault {
		var hold Hold
		var chosen bool
		t.callAt(host, "OnPlace", func(h *Host) { hold, chosen = choose(Place{h, PlaceKind(p.Kind), p.Line, number}) })
		if !chosen {
			return nil
		}
		if hold.For < 0 || hold.Down < 0 || hold.Crash != "" && !slices.Contains(world.HoldCrashes, string(hold.Crash)) {
			t.fail(fmt.Sprintf("OnPlace: a hold has no negative time, and ends in a kill, a power loss or nothing: got %+v", hold))
			return nil
		}
		f := &kernel.Fault{For: hold.For}
		if hold.Crash != "" && !t.Disabled(hold.Crash) {
			f.Crash = kernel.Crash{Kind: string(hold.Crash), For: hold.Down}
		}
		return f
	})
}

// callAt calls f in the middle of a step of host, unless that is the test's own.
func (t *T) callAt(host *kernel.Host, givenTo string, f func(*Host)) {
	if host.ID == 0 {
		return
	}
	if p := catch(givenTo, func() { f(t.hostOf(host)) }); p != nil {
		t.kernel.FailAt(kernel.PropertyPanic, p.message, "", p.stack())
	}
}

func (t *T) hostOf(host *kernel.Host) *Host { return t.hosts[host.ID-1] }
