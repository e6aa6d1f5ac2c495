package storetest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dst/dst/detsim/simtest"
)

// store is the workload for one kind of engine. Its methods return the engine's errors.
type store interface {
	// operate makes one write or read.
	operate(*rand.Rand) error
	// verify reads everything.
	verify() error
}

// opener opens the engine for a session.
type opener func(*session) (Engine, store, error)

// reaction is what the workload does when a call fails.
type reaction string

const (
	exit   reaction = "exit"
	reopen reaction = "reopen"
	goOn   reaction = "go-on"
)

var reactions = [...]reaction{exit, reopen, goOn}

// session is one opening of the engine.
type session struct {
	*run
	Engine
	store store
	// The calls that the writer and the maintainer are in, if any.
	writer, maintainer caller
	diskErrors         int
	syncFailed         bool
	// failed says that a call has returned an error.
	failed  bool
	closing bool
	// refused says that the error may be no more than the engine's limit on values.
	refused bool
	// unverified says that maintenance has run between writes, or beside some, since everything was last read.
	unverified bool
	// stage is that of the writer's latest operation.
	stage stage
}

type caller struct {
	call  string
	began time.Duration
	ops   int // that the run had made as the call began
	// diskErrors is the session's count when a call of this caller last failed.
	diskErrors int
}

func (s *session) underWay() string {
	return strings.Join(slices.DeleteFunc([]string{s.writer.call, s.maintainer.call}, func(call string) bool { return call == "" }), " beside ")
}

// serve opens the engine, checks what it holds, uses it and closes it.
func (r *run) serve() {
	s := &session{run: r}
	r.session = s
	rand := split(r.t.Rand("sessions"))
	calm, final, ops := r.calm, r.calmSessions > 0, shortOps
	if !r.short && !calm {
		ops = 1 + rand.IntN(simtest.Pick(r.t, "session-ops", 10, 100, 1000, 10_000, 10_000, 10_000))
	}
	s.begin()
	// Reading may mend what a write would trip over, so some sessions write first.
	if calm || r.short || rand.IntN(4) > 0 {
		s.react(s.verify())
	}
	var maintainer sync.WaitGroup
	inBackground := len(s.Maintain) > 0 && !r.short && !calm && simtest.Pick(r.t, "maintenance", "between", "beside", "beside", "beside", "beside", "beside") == "beside"
	if inBackground {
		// WaitGroup.Go would raise a panic anew, and hide the line that is to blame.
		maintainer.Add(1)
		go func() {
			s.maintainBeside()
			maintainer.Done()
		}()
	}
	for i := 0; (i < ops || s.stage != noLap) && !final && !s.closing && r.calm == calm; i++ {
		s.step(i, inBackground)
		// In time, maintenance mends most of what an error has done. So sessions are short for a while.
		if !r.short && r.diskErrors > 0 && r.ops-r.opsAtError < 30 && rand.IntN(8) == 0 {
			break
		}
	}
	s.closing = true
	maintainer.Wait()
	s.end(calm)
}

func (s *session) begin() {
	s.note("Open")
	s.model.beginSession()
	err := s.call("Open", func() (err error) {
		s.Engine, s.store, err = s.open(s)
		return err
	})
	if err != nil {
		s.leave()
	}
	s.created = true
	if s.Panics {
		s.host.RestartAfterIOErrors()
	} else {
		s.t.Violate("Panic", s.panicked)
	}
}

// end closes the engine. Calm says that the run was calm as the session began.
func (s *session) end(calm bool) {
	s.note("Close")
	if err := s.call("Close", s.Close); err != nil {
		s.leave()
	}
	if s.failed || s.failedSyncs > 0 {
		s.model.loseUnsynced()
	}
	s.endings = append(s.endings, aClose)
	if calm {
		s.calmSessions++
	}
	s.betweenOps()
	// A new process finds only what Close has left in files. The same one also meets what Close has failed to release.
	if s.calmSessions < 2 && simtest.Pick(s.t, "after-close", "reopen", "reopen", "reopen", "exit") == "exit" {
		s.closed = true
		os.Exit(0)
	}
}

func (s *session) leave() {
	s.leaving = true
	os.Exit(1)
}

// split gives an operation a stream of its own, so that dropping it shifts no other.
func split(r *rand.Rand) *rand.Rand { return rand.New(rand.NewPCG(r.Uint64(), 0)) }

// mostOps bounds the cost of a run. After so many operations outside laps, the workload is nearly idle.
const mostOps = 2000

func (s *session) pause(r *rand.Rand, longest time.Duration) {
	if s.ops-s.lapOps > mostOps {
		longest = 2 * time.Second
	}
	time.Sleep(upTo(r, longest))
}

// step makes the writer's ith operation of the session, unless the shrinker has dropped it.
func (s *session) step(i int, maintainedBeside bool) {
	rand := split(s.t.Rand("writer"))
	s.ops++
	s.stage = s.advanceLap()
	switch s.stage {
	case noLap:
		s.pause(rand, simtest.Pick(s.t, "pause", 10*time.Millisecond, 2*time.Millisecond, 20*time.Millisecond, 40*time.Millisecond))
	case waiting:
		time.Sleep(upTo(rand, 100*time.Millisecond))
	default:
		time.Sleep(upTo(rand, time.Millisecond))
	}
	if !s.t.Op("writer") {
		return
	}
	// A short session is too short to leave maintenance and a sync to chance. Either
	// can mend the harm of a fault or show it, so the two sessions have them in other orders.
	maintainAt, syncAt := shortOps*3/4, shortOps/2
	if s.sessions%2 == 0 {
		maintainAt, syncAt = shortOps/4, shortOps-1
	}
	switch n := rand.IntN(100); {
	case s.short && i == maintainAt:
		for which := range s.Maintain {
			s.react(s.maintain(&s.writer, which))
		}
	case s.stage != noLap:
		s.react(s.store.operate(rand))
	case s.Sync != nil && (n < 10 || s.short && i == syncAt):
		s.react(s.sync())
	case n >= 98 || s.unverified && (maintainedBeside || n%2 == 0):
		s.react(s.verify())
	case n >= 94 && len(s.Maintain) > 0 && !maintainedBeside:
		s.react(s.maintain(&s.writer, s.pickMaintenance(rand)))
	default:
		s.react(s.store.operate(rand))
	}
	s.betweenOps()
}

func (s *session) maintainBeside() {
	for !s.closing {
		rand := split(s.t.Rand("maintainer"))
		s.pause(rand, 200*time.Millisecond>>rand.IntN(4))
		// Waiting for the writer's check leaves no doubt about which call has done harm.
		if s.t.Op("maintainer") && !s.closing && !s.unverified {
			s.react(s.maintain(&s.maintainer, s.pickMaintenance(rand)))
		}
	}
}

// pickMaintenance keeps to one function for seconds in most runs, since another may leave it nothing to do.
func (s *session) pickMaintenance(r *rand.Rand) int {
	if simtest.Pick(s.t, "maintain", "in-spells", "in-spells", "in-spells", "mixed") == "mixed" {
		return r.IntN(len(s.Maintain))
	}
	return (s.t.Int("maintain.first", 0, 59) + int(s.t.Now()/(4*time.Second))) % len(s.Maintain)
}

func (s *session) maintain(c *caller, which int) error {
	name := nameOfMaintenance(which)
	s.note("%s", name)
	s.model.beginMaintenance(name)
	err := s.callAs(c, name, s.Maintain[which])
	s.model.endMaintenance()
	s.unverified = c == &s.writer || s.ops > c.ops+1
	return err
}

// nameOfMaintenance spells the number out, so that it tells causes apart.
func nameOfMaintenance(i int) string {
	ordinals := []string{"the first", "the second", "the third", "the fourth", "a later"}
	return ordinals[min(i, len(ordinals)-1)] + " Maintain"
}

func (s *session) sync() error {
	s.note("Sync")
	err := s.call("Sync", s.Sync)
	if err == nil {
		s.model.synced()
	}
	return err
}

func (s *session) verify() error {
	s.unverified = false
	returned := slices.DeleteFunc(slices.Clone(s.model.latest), func(call *maintenance) bool { return call == s.model.maintenance })
	if err := s.store.verify(); err != nil {
		return err
	}
	s.verified = len(s.endings)
	for _, call := range returned {
		call.verified = true
	}
	return nil
}

func (s *session) react(err error) {
	switch {
	case err == nil:
	case s.reaction == exit:
		s.leave()
	case s.reaction != goOn || s.refused:
		s.closing = true
	}
}

// note adds a line to the story of the run.
func (s *session) note(format string, args ...any) {
	s.t.Step(0, func() string { return fmt.Sprintf(format, args...) })
}

// call calls the engine for the writer, and fails the run at an error that no fault excuses.
func (s *session) call(name string, f func() error) error {
	s.model.syncs.beginCall()
	return s.callAs(&s.writer, name, f)
}

func (s *session) callAs(c *caller, name string, f func() error) error {
	c.call, c.began, c.ops = name, s.t.Now(), s.ops
	err := f()
	c.call = ""
	if err == nil {
		return nil
	}
	s.failed = true
	s.note("%s fails: %v", name, err)
	var violation *simtest.Violation
	property, problem := "Works", "%s fails: %v"
	switch {
	case errors.As(err, &violation):
		property, err = violation.Property, violation.Err
	case s.refused:
		return err
	case name == "Open" && s.diskErrors == 0:
		property = "Reopens"
	case s.diskErrors == 0:
	case s.Resumes && !s.syncFailed && s.diskErrors == c.diskErrors:
		problem = "%s fails although the disk works again: %v"
	default:
		c.diskErrors = s.diskErrors
		return err
	}
	s.violate(property, problem, name, err)
	return err
}
