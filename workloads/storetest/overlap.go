package storetest

import (
	"math/rand/v2"
	"time"

	"github.com/dst/dst/detsim/simtest"
)

// Computing takes no simulated time, so maintenance would be over before the writer had
// done much. On a real machine a compaction takes seconds, in which keys are overwritten,
// deleted, flushed and merged. So random runs hold maintenance up while the writer goes on.

// slowness is how a run holds its maintenance up.
type slowness string

const (
	never slowness = "never"
	// briefly holds a call at many places, each for a few of the writer's operations.
	briefly slowness = "briefly"
	// lapped holds a call at one place, while the writer makes a lap. In a lap it changes
	// many keys, and then writes enough to push those changes through the engine's files.
	lapped slowness = "lapped"
)

// maintenance is one call of a function of Engine.Maintain.
type maintenance struct {
	name  string
	first bool // of that function
	// verified says that everything has been read since the call returned.
	verified bool
	// lap counts the operations of the writer's lap.
	lap int
	// held says that the call has been held for a lap. repeats counts its visits to places
	// that it had been to already, since it last reached a new one.
	held    bool
	repeats int
}

// place is what a run has learnt about a [simtest.Place].
type place struct {
	common bool         // it is also reached when there is no maintenance beside the writer
	latest *maintenance // the last call to reach it
	// routine says that the first call of a function reached it. That one often finds
	// nothing to do, so what only later ones reach is the real work.
	routine      bool
	calls, holds int
}

// slowMaintenance holds goroutines at the places that only maintenance has been seen to reach.
func (r *run) slowMaintenance() {
	choices := []slowness{never, briefly, briefly, lapped}
	if r.class.name == Restarts {
		// Laps are dear, and are best made where no fault cuts them short.
		choices = append(choices, lapped, lapped, lapped, lapped)
	}
	r.slowness = simtest.Pick(r.t, "slow-maintenance", choices...)
	if r.slowness == never {
		return
	}
	rand := r.t.Rand("slow maintenance")
	var places []place // by Place.Number
	r.t.OnPlace(func(p simtest.Place) (simtest.Hold, bool) {
		if missing := p.Number + 1 - len(places); missing > 0 {
			places = append(places, make([]place, missing)...)
		}
		at, call := &places[p.Number], r.model.maintenance
		at.common = at.common || call == nil || r.session.maintainer.call == ""
		if at.common {
			return simtest.Hold{}, false
		}
		// A place gets one chance in each call.
		if at.latest == call {
			call.repeats++
			return simtest.Hold{}, false
		}
		at.routine = at.routine || call.first
		at.latest = call
		at.calls++
		if r.slowness == briefly {
			return at.holdBriefly(rand)
		}
		return at.holdForLap(rand, call)
	})
}

// holdBriefly does so ever more seldom, or holds would use up the run.
func (at *place) holdBriefly(r *rand.Rand) (simtest.Hold, bool) {
	odds := 5
	if at.routine {
		odds = 300
	}
	if r.IntN(odds+at.calls) > 0 {
		return simtest.Hold{}, false
	}
	return simtest.Hold{For: simtest.Spread(r, 100*time.Millisecond, 600*time.Millisecond)}, true
}

// holdForLap prefers the end of a long loop. Maintenance mostly reads in a loop and then
// acts on what it has read, so that is where it knows the most that can go out of date.
func (at *place) holdForLap(r *rand.Rand, call *maintenance) (simtest.Hold, bool) {
	const longLoop = 300
	weight := min(1+call.repeats, longLoop)
	call.repeats = 0
	if call.held || r.IntN(longLoop*(1+4*at.holds)+10*at.calls) >= weight {
		return simtest.Hold{}, false
	}
	call.held = true
	at.holds++
	return simtest.Hold{For: simtest.Spread(r, time.Second, 3*time.Second)}, true
}

// stage is a part of a lap.
type stage int

const (
	noLap stage = iota
	// changing overwrites and deletes many keys.
	changing
	// pushing writes one key over and over, which leaves those changes as they are.
	pushing
	// waiting does the same slowly, until maintenance returns.
	waiting
)

const (
	// slowCall is how long maintenance has been under way when the writer begins a lap.
	// The writer cannot go by the holds, since a replay does not choose them.
	slowCall = 200 * time.Millisecond
	// changingOps is the length of the first stage, and mostLapOps bounds the cost of a run's laps.
	changingOps = 60
	mostLapOps  = 2500
)

// advanceLap returns the stage to which the writer's next operation belongs.
func (s *session) advanceLap() stage {
	call := s.model.maintenance
	if s.slowness != lapped || s.maintainer.call == "" || s.t.Now()-s.maintainer.began < slowCall ||
		call.lap == 0 && s.lapOps > mostLapOps {
		return noLap
	}
	call.lap++
	s.lapOps++
	switch {
	case call.lap <= changingOps:
		return changing
	case call.lap <= simtest.Pick(s.t, "lap", 300, 600, 1200):
		return pushing
	}
	return waiting
}
