// Package ticker repeats a one-shot timer, for the real and simulated clocks.
package ticker

import (
	"sync"
	"time"
)

type timer interface {
	Stop() bool
	Reset(time.Duration) bool
}

// Ticker calls a function at a steady rate, one call at a time.
type Ticker struct {
	now  func() time.Duration
	call func()

	mu               sync.Mutex
	timer            timer
	period, next     time.Duration
	stopped, calling bool
}

// Start calls f every period, given a monotonic clock and its AfterFunc.
func Start[T timer](now func() time.Duration, after func(time.Duration, func()) T, period time.Duration, f func()) *Ticker {
	mustBePositive(period)
	t := &Ticker{now: now, call: f, period: period, next: now() + period}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.timer = after(period, t.tick)
	return t
}

func mustBePositive(period time.Duration) {
	if period <= 0 {
		panic("clock: the period of Every must be positive")
	}
}

func (t *Ticker) tick() {
	if !t.begin() {
		return
	}
	t.call()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calling = false
	if t.stopped {
		return
	}
	now := t.now()
	if t.next <= now {
		t.next += ((now-t.next)/t.period + 1) * t.period
	}
	t.timer.Reset(t.next - now)
}

func (t *Ticker) begin() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped || t.calling {
		return false
	}
	t.calling = true
	return true
}

// Stop prevents further calls, and reports whether the ticker was running.
func (t *Ticker) Stop() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	running := !t.stopped
	t.stopped = true
	t.timer.Stop()
	return running
}

// Reset restarts the ticker with a new period, and reports whether it was running.
func (t *Ticker) Reset(period time.Duration) bool {
	mustBePositive(period)
	t.mu.Lock()
	defer t.mu.Unlock()
	running := !t.stopped
	t.stopped, t.period, t.next = false, period, t.now()+period
	t.timer.Reset(period)
	return running
}
