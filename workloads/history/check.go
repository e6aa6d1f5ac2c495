package history

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/dst/dst/detsim/simtest"
)

type finding struct {
	property string
	err      error
	blamed   []simtest.Span
	page     func(io.Writer) error
}

// check returns the finding for the first partition, by name, that has one.
// Explaining it takes many more searches, so that is done only on request.
func check[S comparable, I, O any](model Model[S, I, O], calls []*Call[I, O], explain bool) *finding {
	partitions := map[string][]*Call[I, O]{}
	for _, c := range calls {
		var name string
		if model.Partition != nil {
			name = model.Partition(c.input)
		}
		if !c.discarded {
			partitions[name] = append(partitions[name], c)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(partitions)) {
		s := search[S, I, O]{model: model, name: name, calls: partitions[name]}
		s.model.MaxSteps = cmp.Or(model.MaxSteps, 5_000_000+100*len(s.calls))
		if found := s.run(explain); found != nil {
			return found
		}
	}
	return nil
}

// search checks one partition. Its bound is in steps, as one in real time would
// make the verdict depend on the machine.
type search[S comparable, I, O any] struct {
	model Model[S, I, O]
	name  string
	calls []*Call[I, O]
	// optional says which calls an order may leave out. It is nil but in an explanation.
	optional []bool

	// samples holds a few different states, with which acceptsOthers tries an operation.
	samples []S
	// A guess places a call that was never answered. It is vague if the call after it would fit
	// other states too. MaxVague bounds those in an order, and curbed says that the bound was
	// reached.
	maxVague int8
	curbed   bool

	steps    int
	panicked error
	// furthest is the order that has placed the most answered calls.
	furthest *placed[S]
}

// position is what an order has made of the model.
type position[S comparable] struct {
	state S
	// guessed is set if the last operation had an unknown outcome, and before is
	// then the state that it found.
	before  S
	guessed bool
	// vague counts the vague guesses so far.
	vague int8
}

func (s *search[S, I, O]) run(explain bool) *finding {
	s.takeSamples()
	switch ok := s.fits(); {
	case s.panicked != nil:
		return &finding{property: "History Check", err: s.panicked}
	case ok:
		return nil
	case s.gaveUp():
		return &finding{property: "History Check", err: fmt.Errorf(
			"gave up on %s after %d steps, so linearizability is unknown: use fewer clients at once, or more partitions, or raise Model.MaxSteps",
			s.subject(), s.model.MaxSteps)}
	case explain:
		return s.explain()
	}
	return &finding{property: linearizability, err: errors.New(s.headline()), page: func(w io.Writer) error { return s.explain().page(w) }}
}

// fits reports whether it found an order.
func (s *search[S, I, O]) fits() (ok bool) {
	defer s.recoverModel()
	// Any unanswered write explains a failed swap, so every combination of them would be tried
	// before an earlier mistake is undone. Most histories need few such guesses, so the first
	// attempts allow only a few. Only an attempt that was never curbed shows that no order fits.
	for _, s.maxVague = range []int8{0, 1, 2, unbounded} {
		s.steps, s.curbed = 0, false
		ok = newWalk(s).run()
		if ok || !s.curbed {
			break
		}
	}
	return ok
}

func (s *search[S, I, O]) gaveUp() bool { return s.steps > s.model.MaxSteps }

const linearizability = "Linearizability"

const unbounded = -1

func (s *search[S, I, O]) takeSamples() {
	const enough = 3
	defer s.recoverModel()
	s.samples = []S{s.model.Init}
	for _, c := range s.calls {
		if next, ok := s.model.Step(s.model.Init, c.input, c.output); ok && !slices.Contains(s.samples, next) {
			s.samples = append(s.samples, next)
			if len(s.samples) == enough {
				return
			}
		}
	}
}

// acceptsOthers reports whether c could also follow some state other than this.
func (s *search[S, I, O]) acceptsOthers(c *Call[I, O], state S) bool {
	return slices.ContainsFunc(s.samples, func(sample S) bool {
		_, ok := s.model.Step(sample, c.input, c.output)
		return ok && sample != state
	})
}

func (s *search[S, I, O]) recoverModel() {
	if r := recover(); r != nil {
		s.panicked = fmt.Errorf("Model.Step panicked: %v\n%s", r, debug.Stack())
	}
}

// step lets an operation with an unknown outcome happen only where that makes a
// difference to the next. If any order works then one of those does, and the
// search is spared a choice for every subset of such operations.
func (s *search[S, I, O]) step(from position[S], c *Call[I, O]) (to position[S], vague, ok bool) {
	s.steps++
	next, ok := s.model.Step(from.state, c.input, c.output)
	if !ok || c.output == nil && next == from.state {
		return from, false, false
	}
	if from.guessed {
		// The guess is needless if c wipes it out, and can wait if c only looks
		// and is content either way.
		without, ok := s.model.Step(from.before, c.input, c.output)
		if ok && (without == next || without == from.before && next == from.state) {
			return from, false, false
		}
		vague = c.output != nil && s.acceptsOthers(c, from.state)
	}
	to = position[S]{state: next, vague: from.vague}
	switch {
	case c.output == nil:
		to.guessed, to.before = true, from.state
	case vague && from.vague == s.maxVague:
		s.curbed = true
		return from, false, false
	case vague && s.maxVague != unbounded:
		to.vague++
	}
	return to, vague, true
}
