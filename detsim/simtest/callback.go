package simtest

import (
	"fmt"
	"strings"

	"github.com/dst/dst/internal/sim/kernel"
)

// The simulator calls some of a test's functions outside any run, or only in runs that
// are recorded, or in the middle of a host's code, which might recover. A panic in one
// is caught here, so that it is shown as what it is.

// callbackPanic is a panic in such a function.
type callbackPanic struct {
	message, frames string
}

// catch calls f, which was given to the named function, and returns its panic or nil.
func catch(givenTo string, f func()) (p *callbackPanic) {
	defer func() {
		if r := recover(); r != nil {
			p = &callbackPanic{fmt.Sprintf("%v\nThe panic was in the function given to %s.", r, givenTo), kernel.Callers()}
		}
	}()
	f()
	return nil
}

func (p *callbackPanic) Error() string { return "panic: " + p.message + "\n" + p.frames }

func (p *callbackPanic) stack() kernel.Stack {
	return kernel.Stack{Task: "callback", State: "running", Frames: p.frames}
}

// failAfterRun makes p the failure of the run, which has ended.
func (t *T) failAfterRun(p *callbackPanic) {
	o := t.outcome
	o.Skipped = false
	o.Failure = &kernel.Failure{Property: kernel.PropertyPanic, Message: p.message, Time: o.Time, Event: o.Events, Stacks: []kernel.Stack{p.stack()}}
}

// describe calls a function that only a recorded run needs. Recording must not change
// a run, so a panic waits for its end.
func (t *T) describe(givenTo string, f func() string) (text string) {
	p := catch(givenTo, func() { text = f() })
	if p == nil {
		return text
	}
	if t.undescribed == nil {
		t.undescribed = p
	}
	return "(its description panicked)"
}

// showUndescribed reports the first panic that describe has caught. If the run has a failure of its
// own to report, the panic is only added to its text, since an unrecorded run of the seed has that
// failure too.
func (t *T) showUndescribed() {
	switch f := t.outcome.Failure; {
	case t.undescribed == nil:
	case f == nil || f.Known != "":
		t.failAfterRun(t.undescribed)
	default:
		t.afterword = append(t.afterword, t.undescribed.Error())
	}
}

// textOf is like fmt.Sprint, but lets a panic in a String method through, where fmt.Sprint would
// print it.
func textOf[V any](value V) string {
	text := fmt.Sprint(value)
	if !strings.Contains(text, "%!v(PANIC=") {
		return text
	}
	switch v := any(value).(type) {
	case error:
		return v.Error()
	case fmt.Stringer:
		return v.String()
	}
	panic(text) // The method is that of a field.
}
