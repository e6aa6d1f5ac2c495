package storetest

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"testing/fstest"
	"time"

	"github.com/dst/dst/detsim/simtest"
)

const (
	dataDir = "/data"
	// patience is how long an engine may take to finish, once no fault is left.
	patience = 5 * time.Minute
	// restartDelay keeps an engine that cannot open on a failing disk from spinning.
	restartDelay = 20 * time.Millisecond
)

// run is one simulation: the engine's host, and all that the test remembers across its boots.
type run struct {
	t      *simtest.T
	class  *class
	host   *simtest.Host
	open   opener
	model  model
	extent extent // of a log

	// What the workload is like.
	faults     kinds // that may strike
	short      bool
	reaction   reaction
	slowness   slowness
	betweenOps func()

	// How far it has come.
	created         bool // an opening has succeeded
	calm            bool // no more faults will strike
	done            bool
	sessions        int
	ops, opsAtError int
	lapOps          int // of those, the ones in laps
	values          int // that have been made
	// refusesLarge says that the engine has shown a limit on the size of values.
	refusesLarge bool
	// panicked is the last panic that was taken to be on purpose, if any.
	panicked error
	// calmSessions counts those that have begun and ended since it became calm.
	calmSessions int

	// The present boot.
	booted     bool // and its exit has yet to be judged
	leaving    bool // the workload has chosen to exit, after an error
	closed     bool // it has chosen to exit after a clean close
	bootErrors int  // of the disk
	session    *session

	past
}

// start adds the engine's host, which boots once the caller waits.
func (c *class) start(t *simtest.T, open opener, short bool) *run {
	c.skipIfLeftOut(t, short)
	r := &run{t: t, class: c, open: open, short: short, betweenOps: func() {}}
	r.faults = slices.DeleteFunc(slices.Clone(allKinds), t.Disabled)
	r.model = model{past: &r.past, byName: map[string]*cell{}, syncs: syncs{usual: map[promise][]string{}}}
	r.host = t.Process("store", r.main, simtest.Files(dataDir, fstest.MapFS{".": {Mode: fs.ModeDir | 0o755}}))
	r.host.OnExit(r.exited)
	if c.name == Creation {
		// Only an opening that succeeds tells whether the engine panics on purpose.
		r.host.RestartAfterIOErrors()
	}
	t.Sometimes("a write is read back after the store was reopened", false)
	return r
}

// await fails the run if the engine does not get so far.
func (r *run) await(reached func() bool) {
	r.t.Eventually("Progress", patience, func() error {
		switch {
		case reached():
			return nil
		case r.session == nil:
			return errors.New("the process does not start")
		}
		return fmt.Errorf("%s%s does not return%s", r.context(r.verified), r.session.underWay(), r.details())
	})
}

// failDiskCalls has choose say which calls to the disk fail.
func (r *run) failDiskCalls(choose func(simtest.DiskCall) bool) {
	r.host.ChooseDiskErrors(func(call simtest.DiskCall) bool {
		r.model.syncs.see(call)
		return choose(call)
	}, r.diskFailed)
}

// violate fails the run, with a message that tells what has led up to the problem.
func (r *run) violate(property, format string, args ...any) {
	r.t.Violate(property, fmt.Errorf("%s%s%s", r.context(r.verified), fmt.Sprintf(format, args...), r.details()))
}

// crash does not return if the engine's own goroutine calls it.
func (r *run) crash(kind simtest.FaultKind) {
	if !r.host.Up() {
		return
	}
	if kind == simtest.Kill {
		r.host.Kill()
	} else {
		r.host.PowerOff()
	}
}

func (r *run) diskFailed(call simtest.DiskCall) {
	r.bootErrors++
	r.opsAtError = r.ops
	r.noteDiskError(diskError{call, r.t.Now()})
	if s := r.session; s != nil {
		s.diskErrors++
		s.syncFailed = s.syncFailed || call.Fault == syncError
	}
	if call.Fault == syncError {
		r.model.loseUnsynced()
	}
}

// exited judges the end of a boot, and starts the next.
func (r *run) exited(e simtest.Exit) {
	ending, signalled := anExit, e.Status < 0
	switch {
	case r.done:
		return
	case r.closed && !signalled:
		r.booted = false
		r.host.Start()
		return
	case e.PowerLoss && r.class.name == FailedSyncs:
		ending = aReboot
	case e.PowerLoss:
		ending = aPowerLoss
	case e.Signal == sigkill:
		ending = aKill
	case r.bootErrors == 0 && !r.leaving:
		r.violate("Works", "the process ends with %v%s", e, r.lastWords())
	}
	if e.Panic != nil {
		r.panicked = fmt.Errorf("%sthe process ends with %v%s", r.context(r.verified), e, r.details())
	}
	r.endings = append(r.endings, ending)
	r.booted = false
	if !signalled {
		r.t.Env().Clock.Sleep(restartDelay)
	}
	r.host.Start()
}

// lastWords puts the last line of output on the first line of a message, to tell exits apart.
func (r *run) lastWords() string {
	output := r.host.Output()
	if len(output) == 0 {
		return ""
	}
	return "; it last logged: " + output[len(output)-1]
}

// sigkill is Linux's number.
const sigkill = 9

// main is the engine's process. Once the run is calm, one session checks that the
// engine still takes writes, and another that it has kept them.
func (r *run) main() {
	for r.booted {
		time.Sleep(time.Microsecond)
	}
	// The power may also fail while the host is down, and no exit tells of that.
	if !r.closed || slices.Contains(r.faults, simtest.PowerLoss) {
		r.model.loseUnsynced()
	}
	r.booted, r.leaving, r.closed, r.bootErrors = true, false, false, 0
	for r.calmSessions < 2 {
		r.calm = r.calm || r.short && r.sessions >= shortSessions
		r.rebootIfDue()
		r.sessions++
		r.serve()
	}
	r.done = true
}

// rebootIfDue forgets the pages that a failed sync has dropped. Some engines save them
// by recovering from the cache, and some are misled by it, so both orders are tried.
func (r *run) rebootIfDue() {
	if r.class.name != FailedSyncs || r.failedSyncs == r.forgottenSyncs {
		return
	}
	// The time of the failure tosses the coin, so that it differs from point to point.
	if r.calmSessions > 0 || (int(r.last.at.Microseconds())+r.sessions)%2 == 0 {
		r.forgottenSyncs = r.failedSyncs
		r.crash(simtest.PowerLoss)
	}
}
