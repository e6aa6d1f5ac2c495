package kernel

import "context"

// A context made by context.WithCancel can announce its end only by starting a
// real goroutine. So the kernel polls the ones that tasks wait for, each time
// that no task can run. To keep that cheap it polls only the processes that have
// been "touched": those that may have cancelled something since the last poll.

type watchSet struct {
	list    []*watched
	byDone  map[<-chan struct{}]*watched
	touched bool
}

type watched struct {
	ctx    context.Context
	signal Signal
}

func (p *Proc) watchContext(ctx context.Context, done <-chan struct{}) *Signal {
	if p.watched == nil {
		p.watched = &watchSet{byDone: map[<-chan struct{}]*watched{}}
		p.Kernel.watchers++
	}
	w := p.watched.byDone[done]
	if w == nil {
		w = &watched{ctx: ctx, signal: Signal{polled: true}}
		p.watched.byDone[done] = w
		p.watched.list = append(p.watched.list, w)
	}
	return &w.signal
}

// Touch notes that p may have cancelled a context. The test's own process may
// hold the cancel function of anyone's.
func (p *Proc) Touch() {
	k := p.Kernel
	if k.watchers == 0 {
		return
	}
	if p == k.main.proc {
		k.touchAll()
	} else {
		k.touch(p)
	}
}

func (k *Kernel) touch(p *Proc) {
	if p != nil && p.watched != nil && !p.watched.touched {
		p.watched.touched = true
		k.polled = append(k.polled, p)
	}
}

func (k *Kernel) touchAll() {
	for _, h := range k.hosts {
		k.touch(h.proc)
	}
}

// poll reports whether it made a task runnable.
func (k *Kernel) poll() bool {
	for i := 0; i < len(k.polled); i++ {
		p := k.polled[i]
		set := p.watched
		set.touched = false
		kept := set.list[:0]
		for _, w := range set.list {
			if err := w.ctx.Err(); err != nil {
				w.signal.raise(err)
			}
			if w.signal.Waiters.Empty() && len(w.signal.children) == 0 {
				delete(set.byDone, w.ctx.Done())
			} else {
				kept = append(kept, w)
			}
		}
		clear(set.list[len(kept):])
		set.list = kept
	}
	k.polled = k.polled[:0]
	return len(k.runnable) > 0
}

func (k *Kernel) pollAll() bool {
	k.touchAll()
	return k.poll()
}
