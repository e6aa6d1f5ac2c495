package clock

import (
	"context"
	"time"

	"github.com/dst/dst/internal/sim/ticker"
)

// Real returns the machine's clock.
func Real() Clock { return realClock{time.Now()} }

type realClock struct{ start time.Time }

func (realClock) Now() time.Time { return time.Now() }

func (c realClock) Monotonic() time.Duration { return time.Since(c.start) }

func (realClock) Sleep(d time.Duration) { time.Sleep(d) }

func (realClock) AfterFunc(d time.Duration, f func()) Timer { return time.AfterFunc(d, f) }

func (c realClock) Every(period time.Duration, f func()) Timer {
	return ticker.Start(c.Monotonic, c.AfterFunc, period, f)
}

func (realClock) WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(parent, d)
}

func (realClock) WithDeadline(parent context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	return context.WithDeadline(parent, deadline)
}
