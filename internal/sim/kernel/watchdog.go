package kernel

import (
	"bytes"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// The watchdog runs on the goroutine that called Run, in real time. It sets
// Kernel.poked now and then, and the scheduler clears that in its next turn. A
// flag that stays set means that a step has blocked for real, or never ends.

const (
	// watchdogTicks is how often the watchdog checks within one Config.Watchdog.
	// Counting checks, not time, forgives a real process that was suspended.
	watchdogTicks = 20
	// busyFactor is how much longer a step may compute than it may block.
	busyFactor = 6
)

// progress answers the watchdog. It costs a plain load unless one has asked.
func (k *Kernel) progress() {
	if k.poked.Load() {
		k.poked.Store(false)
		k.stopped = k.stopped || k.abandoned.Load()
	}
}

// watch waits for the scheduler to finish, or returns why it will not.
func (k *Kernel) watch(done <-chan struct{}) *Failure {
	if k.config.Watchdog <= 0 {
		<-done
		return nil
	}
	ticker := time.NewTicker(max(k.config.Watchdog/watchdogTicks, time.Millisecond))
	defer ticker.Stop()
	for unanswered := 0; ; {
		select {
		case <-done:
			return nil
		case <-ticker.C:
		}
		if unanswered++; !k.poked.Swap(true) || k.outside.Load() {
			unanswered = 0
		}
		if unanswered > 0 && unanswered%watchdogTicks == 0 {
			if f := k.diagnose(unanswered / watchdogTicks); f != nil {
				return f
			}
		}
	}
}

// diagnose returns nil to give a step that is still computing more time.
func (k *Kernel) diagnose(periods int) *Failure {
	state, frames := activeGoroutine(k.schedulerID.Load())
	busy := state == "running" || state == "runnable" || strings.HasPrefix(state, "GC ")
	if busy && periods < busyFactor {
		return nil
	}
	waited := time.Duration(periods) * k.config.Watchdog
	message := fmt.Sprintf("a task has been blocked outside the simulator for %v, which stops every other task; "+
		"in plain mode wait only through Env, or use native mode (detsim test)", waited)
	if k.native != nil {
		message = fmt.Sprintf("a goroutine has been blocked for %v in a system call, or on a lock that is held "+
			"outside the simulation, which stops every other goroutine", waited)
	}
	if busy {
		message = fmt.Sprintf("a task has run for %v without waiting, so simulated time cannot advance", waited)
	}
	return &Failure{Property: PropertyStuck, Message: message, Stacks: []Stack{{State: state, Frames: frames}}}
}

// abandon gives up on a run whose step has not ended. It reads the kernel with no
// lock, which is safe because that step has not touched it for seconds, though
// the race detector cannot know it.
//
//go:norace
func (k *Kernel) abandon(f *Failure) Result {
	k.abandoned.Store(true)
	f.Time, f.Event = k.now, k.events
	f.Stacks[0].Task = "scheduler"
	if t := k.current; t != nil {
		f.Host = t.proc.Host.Name
		f.Stacks[0].Host, f.Stacks[0].Task = f.Host, t.name
	}
	if first := k.failure; first != nil {
		f.Message += fmt.Sprintf("\nBefore that, the run had failed %s: %s", first.Property, first.Message)
	}
	r := k.result()
	r.Failure = f
	return r
}

func goroutineID() uint64 {
	var buf [40]byte
	id, _, _ := bytes.Cut(bytes.TrimPrefix(buf[:runtime.Stack(buf[:], false)], []byte("goroutine ")), []byte(" "))
	n, _ := strconv.ParseUint(string(id), 10, 64)
	return n
}

// activeGoroutine finds, among the scheduler and the coroutines that it made,
// the one that is not waiting for a coroutine switch.
func activeGoroutine(scheduler uint64) (state, frames string) {
	buf := make([]byte, 64<<20)
	self, child := fmt.Sprintf("goroutine %d ", scheduler), fmt.Sprintf(" in goroutine %d\n", scheduler)
	for g := range strings.SplitSeq(string(buf[:runtime.Stack(buf, true)]), "\n\n") {
		header, body, _ := strings.Cut(g, "\n")
		_, state, _ = strings.Cut(header, "[")
		state, _, _ = strings.Cut(strings.TrimSuffix(state, "]:"), ",")
		ours := strings.HasPrefix(header, self) || strings.Contains(body, child) && strings.Contains(body, "created by iter.Pull") ||
			strings.Contains(body, "(*nativeState).newCoroutine")
		if ours && state != "coroutine" {
			return state, trimTraceback(body)
		}
	}
	return "running", ""
}

func trimTraceback(body string) string {
	var b strings.Builder
	body, _, _ = strings.Cut(body, turnFrame+"(")
	for lines := strings.Split(body, "\n"); len(lines) >= 2; lines = lines[2:] {
		function, file := lines[0], lines[1]
		if strings.HasPrefix(function, "created by ") || plumbing(function, file) {
			continue
		}
		if i := strings.LastIndex(function, "("); i > 0 {
			function = function[:i]
		}
		file, _, _ = strings.Cut(file, " +0x")
		fmt.Fprintf(&b, "%s\n%s\n", function, file)
	}
	return b.String()
}

// Outside runs f, which must not use the simulation, with the watchdog off.
func (k *Kernel) Outside(f func()) {
	defer k.outside.Store(k.outside.Swap(true))
	defer k.progress()
	if k.native != nil {
		defer k.native.runtime.Attach(k.native.runtime.Attach(false))
	}
	f()
}
