// Package goroutine answers two questions about the calling goroutine for which
// Go has no API: whether it is panicking, and whether it is locked to its thread.
//
// It reads the runtime's own record of the goroutine, on the architectures and
// releases whose source was checked. Elsewhere the answer is always no.
package goroutine

import (
	"runtime"
	"sync"
	"unsafe"
)

// record is the start of runtime.g.
type record struct {
	_      [4]uintptr // the stack's bounds and guards
	panics *panicRecord
	_      uintptr
	thread uintptr
}

// panicRecord is the start of runtime._panic, which also serves Goexit and the
// running of deferred calls at a return.
type panicRecord struct {
	value                             any
	outer                             *panicRecord
	_                                 [8]uintptr
	recovered, _, goexit, isReturning bool
}

// State is a view of one goroutine. Only that goroutine may call its methods.
type State struct {
	g      *record
	locked *uintptr
}

// Current returns the state of the calling goroutine. It follows Prepare.
func Current() State {
	if lockOffset == 0 {
		return State{new(record), new(uintptr)}
	}
	self := current()
	return State{self, (*uintptr)(unsafe.Add(unsafe.Pointer(self), lockOffset))}
}

// Ordinary is a quick test that Panic and UnlockThread have nothing to do.
func (s State) Ordinary() bool { return s.g.panics == nil && *s.locked == 0 }

// Panic returns the value of the panic whose deferred calls the goroutine is
// running, or nil if there is none or it has been recovered.
func (s State) Panic() any {
	for p := s.g.panics; p != nil; p = p.outer {
		switch {
		case p.isReturning:
		case p.goexit:
			return nil // which cancels any panic before it
		case !p.recovered:
			return p.value
		}
	}
	return nil
}

// UnlockThread undoes every call of runtime.LockOSThread.
func (s State) UnlockThread() {
	// The runtime takes locks of its own, which this must not wait for.
	for i := 0; *s.locked != 0 && i < 1<<16; i++ {
		runtime.UnlockOSThread()
	}
}

// lockOffset is that of the field g.lockedm, or zero if it is not known.
var lockOffset uintptr

// Prepare must be called once, by an ordinary goroutine, before Current is.
var Prepare = sync.OnceFunc(func() {
	if current() != nil {
		found := make(chan uintptr)
		go func() { found <- findLockOffset(current()) }()
		lockOffset = <-found
	}
})

// findLockOffset looks for the field, which moves between releases: it is the
// word that LockOSThread changes from zero to the goroutine's thread.
//
//go:norace
//go:nocheckptr
func findLockOffset(self *record) uintptr {
	words := (*[40]uintptr)(unsafe.Pointer(self))
	before := *words
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for i := range words {
		if before[i] == 0 && words[i] == self.thread {
			return uintptr(i) * unsafe.Sizeof(words[0])
		}
	}
	return 0
}
