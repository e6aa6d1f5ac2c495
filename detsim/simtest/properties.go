package simtest

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

// Violation is an error that names the property that was broken. An invariant
// that checks several properties returns one, wrapped or not, to say which.
type Violation struct {
	Property string
	Err      error
}

func (v *Violation) Error() string { return v.Property + ": " + v.Err.Error() }

// Unwrap returns v.Err.
func (v *Violation) Unwrap() error { return v.Err }

// blame finds the property that err names, if it names one.
func blame(property string, err error) (string, string) {
	v, ok := errors.AsType[*Violation](err)
	switch {
	case !ok:
		return property, err.Error()
	case v.Error() == err.Error():
		return v.Property, v.Err.Error()
	}
	return v.Property, err.Error()
}

// Invariant has check called after every step of every task, and fails the run
// as soon as it returns an error.
//
// Check runs while every task stands still, so it must not wait, and should be
// quick. If it needs a lock that a task holds, it is tried again after the next
// step; if it never gets to run, that is a failure. In plain mode the lock must
// be a [detsim.Mutex] for that.
func (t *T) Invariant(name string, check func() error) {
	t.kernel.Invariant(nil, name, check)
}

// Violate fails the run with err as a breach of the named property, and ends
// the calling task. It does nothing if err is nil. A breach of "Liveness" also
// tells what each [T.Eventually] of another task was still waiting for.
func (t *T) Violate(property string, err error) {
	if err == nil {
		return
	}
	if !t.kernel.CallerIsDead() {
		property, message := blame(property, err)
		if property == "Liveness" {
			message += t.stillAwaited()
		}
		t.kernel.Fail(property, message)
	}
	runtime.Goexit()
}

// pendingCheck is a call of Eventually that is under way.
type pendingCheck struct {
	name   string
	caller *kernel.Task
	last   error // that its check gave
}

// abandoned is needed because, in native mode, a caller that is killed runs no deferred call.
func (a *pendingCheck) abandoned() bool { return a.caller != nil && a.caller.Done() }

// stillAwaited has a line for each Eventually in which another task is waiting. If a shorter
// bound than its own fails the run, only its error says what is wrong.
func (t *T) stillAwaited() (lines string) {
	for _, a := range t.pending {
		if a.caller != t.kernel.Current() && !a.abandoned() {
			_, message := blame(a.name, a.last)
			lines += fmt.Sprintf("\nstill waiting for %s: %s", a.name, message)
		}
	}
	return lines
}

// Eventually calls check until it returns nil, and fails the run if that takes
// more than bound of simulated time. Check runs in the calling task and may wait.
// After a long fault the bound is longer; see [T.Prolong].
func (t *T) Eventually(name string, bound time.Duration, check func() error) {
	k := t.kernel
	start, wait := k.Now(), &pendingCheck{name, k.Current(), errors.New("the check did not return")}
	t.pending = append(t.pending, wait)
	defer func() { t.pending = slices.DeleteFunc(t.pending, func(a *pendingCheck) bool { return a == wait }) }()
	bound = min(max(bound, 0), kernel.Never-1)
	allowed := func() time.Duration { return bound + min(t.leeway, kernel.Never-1-bound) }
	deadline := new(kernel.Timer)
	// The last look is at the bound itself, so the deadline is just after.
	arm := func() { k.Arm(deadline, k.After(allowed()-(k.Now()-start)+1)) }
	deadline.Fire = func() {
		switch {
		case wait.abandoned():
		case k.Now()-start <= allowed():
			arm() // The leeway has grown.
		case t.leeway > 0:
			k.Fail(blame(name, fmt.Errorf("not within %v: %w\nthe bound is %v, and the wait for a long fault has added the rest", kernel.RoundDown(allowed()), wait.last, bound)))
		default:
			k.Fail(blame(name, fmt.Errorf("not within %v: %w", bound, wait.last)))
		}
	}
	arm()
	defer k.Disarm(deadline)
	for {
		err := check()
		if err == nil {
			return
		}
		wait.last = err
		// Look often at first, and never overshoot by more than an eighth.
		waited := k.Now() - start
		k.Sleep("Eventually to hold", max(min(max(waited/8, time.Millisecond), allowed()-waited), 2))
	}
}
