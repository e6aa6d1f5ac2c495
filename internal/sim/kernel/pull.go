package kernel

// This file is how plain mode makes a coroutine switch: it passes control from one
// goroutine straight to another, without Go's scheduler.
//
// A stock runtime has one way to do that: iter.Pull. Each Pull has room for one
// suspended goroutine, and calling its next or its yield suspends the caller there
// and resumes the goroutine that was there before. Plain mode makes one Pull for each
// coroutine, and resumes any coroutine by calling the Pull in which that one is
// suspended at present.

// pull is one iter.Pull.
type pull struct {
	next  func() (struct{}, bool)
	yield func(struct{}) bool
	// entered says that next was called last. The two must alternate.
	entered   bool
	suspended *coroutine
}

// replace notes that c is about to be suspended in the place of to, and returns
// the pull that the caller must call to make that so.
func (c *coroutine) replace(to *coroutine) *pull {
	p := to.suspendedIn
	c.suspendedIn, p.suspended, p.entered = p, c, !p.entered
	return p
}

// switchTo suspends from, the caller, resumes to, and returns when the caller is to
// run again. It does nothing if to is nil.
func (k *Kernel) switchTo(from, to *coroutine) {
	for ; to != nil; to, k.forwardTo = k.forwardTo, nil {
		if p := from.replace(to); p.entered {
			p.next()
		} else {
			p.yield(struct{}{})
		}
	}
}

// release ends the goroutines of coroutines that have no task.
//
// A goroutine that ends resumes whichever is suspended in the Pull that created
// it, and passes on any Goexit that it was in the middle of. So the work is done
// by a throwaway goroutine, in deferred calls, which a Goexit does not skip.
func (k *Kernel) release(coroutines []*coroutine) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		var self coroutine
		for _, c := range coroutines {
			defer func() {
				// To be the one that c resumes, switch into c's own Pull. If
				// that wakes another coroutine, it must switch on to c at once.
				occupant := c.own.suspended
				if occupant != c {
					k.forwardTo = c
				}
				k.switchTo(&self, occupant)
			}()
		}
	}()
	<-done
}
