package detsim

import (
	"context"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/race"
)

// State is something about a host that is worth seeing on a timeline, such as
// its role. Fault workloads aim at the moments when one changes. Outside a
// simulation it does nothing.
type State struct{ name string }

// NewState declares a state, usually at package level.
func NewState(name string) *State { return &State{name} }

// Set records the state of the host that ctx comes from, if it has changed.
// Use it for a few distinct values, and SetInt for counters.
func (s *State) Set(ctx context.Context, value string) {
	if p := kernel.ProcOf(ctx); p != nil {
		p.SetState(s.name, value, 0)
	}
}

// SetInt is Set for a number.
func (s *State) SetInt(ctx context.Context, value int64) {
	if p := kernel.ProcOf(ctx); p != nil {
		p.SetState(s.name, "", value)
	}
}

// Publish offers value to the test, which finds it by its type with
// simtest.Published, until the host goes down or publishes another of that
// type. Outside a simulation it does nothing.
func Publish[T any](env Env, value T) {
	b := env.boot
	if b == nil {
		return
	}
	race.Release(&b.Published)
	for i, old := range b.Published {
		if _, same := old.(T); same {
			b.Published[i] = value
			return
		}
	}
	b.Published = append(b.Published, value)
}
