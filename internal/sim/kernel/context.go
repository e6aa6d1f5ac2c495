package kernel

import (
	"context"
	"time"

	"github.com/dst/dst/internal/sim/stdctx"
)

// Cancelable is a context that wakes the tasks waiting for it as soon as it ends.
//
// Package context starts a real goroutine to watch a parent whose type it does
// not know. To avoid that, users are handed a standard context.WithCancel, the
// outer context, whose parent is this one, the inner. Whatever they derive from
// the outer is then cancelled by a plain call.
type Cancelable struct {
	parent   context.Context
	proc     *Proc
	deadline time.Time
	done     chan struct{}
	err      error
	toOuter  func() // cancels outer with err
	outer    context.Context
	release  context.CancelFunc
	link     stdctx.Link // of outer in a standard parent, which then cancels it at once
	signal   Signal
	follows  *Signal // the parent's
	slot     int     // position in follows.children
}

// Signal is the kernel's side of a context's Done channel.
type Signal struct {
	Waiters  WaitList
	children []*Cancelable
	polled   bool // it is raised late, once no task can run; see poll.go
}

// laggingContext is an outer context with an ancestor that the kernel polls. Its
// Err asks the parent, so as not to report a cancelled context as live.
type laggingContext struct {
	context.Context
	owner *Cancelable
}

func (c *laggingContext) Err() error {
	if o := c.owner; c.Context.Err() == nil && !o.proc.Kernel.Describing() {
		if err := o.parent.Err(); err != nil {
			o.Cancel(err)
		}
	}
	return c.Context.Err()
}

type cancelableKey struct{}

// NewContext derives a context from parent. The deadline is only reported: the
// caller arranges for Cancel to be called then.
func (p *Proc) NewContext(parent context.Context, deadline time.Time) *Cancelable {
	c := &Cancelable{parent: parent, proc: p, deadline: deadline, done: make(chan struct{})}
	c.outer, c.release = context.WithCancel((*innerContext)(c))
	if err := parent.Err(); err != nil {
		c.Cancel(err)
	} else if s := p.SignalOf(parent); s != nil {
		c.follows, c.slot = s, len(s.children)
		s.children = append(s.children, c)
		if c.signal.polled = s.polled; s.polled {
			c.link, _ = stdctx.Adopt(parent, c.outer)
			c.outer = &laggingContext{c.outer, c}
		}
	}
	return c
}

// Context is the context to hand out.
func (c *Cancelable) Context() context.Context { return c.outer }

// Cancel ends the context with err, unless it has ended.
func (c *Cancelable) Cancel(err error) {
	if c.err != nil {
		return
	}
	c.err = err
	if s := c.follows; s != nil {
		last := len(s.children) - 1
		s.children[c.slot], s.children[last].slot = s.children[last], c.slot
		s.children[last] = nil
		s.children = s.children[:last]
	}
	c.link.Remove()
	close(c.done)
	c.toOuter()
	c.release()
	c.signal.raise(err)
	c.proc.Touch()
}

func (s *Signal) raise(err error) {
	s.Waiters.WakeAll()
	for len(s.children) > 0 {
		s.children[len(s.children)-1].Cancel(err)
	}
}

// SignalOf returns the signal that is raised when ctx, which has not ended,
// ends. It is nil if ctx never will. Join it before the step is over.
func (p *Proc) SignalOf(ctx context.Context) *Signal {
	done := ctx.Done()
	if done == nil {
		return nil
	}
	if c, ok := ctx.Value(cancelableKey{}).(*Cancelable); ok && c.outer.Done() == done {
		return &c.signal
	}
	return p.watchContext(ctx, done)
}

// JoinContext has the running task woken when ctx ends. The caller parks next.
func (k *Kernel) JoinContext(ctx context.Context) {
	if s := k.blockable().proc.SignalOf(ctx); s != nil {
		k.Join(&s.Waiters)
	}
}

// innerContext is a Cancelable as the parent of its outer context.
type innerContext Cancelable

func (c *innerContext) Done() <-chan struct{} { return c.done }

func (c *innerContext) Err() error { return c.err }

func (c *innerContext) Deadline() (time.Time, bool) {
	inherited, ok := c.parent.Deadline()
	if c.deadline.IsZero() || ok && inherited.Before(c.deadline) {
		return inherited, ok
	}
	return c.deadline, true
}

func (c *innerContext) Value(key any) any {
	if key == (cancelableKey{}) {
		return (*Cancelable)(c)
	}
	return c.parent.Value(key)
}

// AfterFunc is called once, by the context.WithCancel in NewContext.
func (c *innerContext) AfterFunc(f func()) func() bool {
	c.toOuter = f
	return func() bool { return false }
}
