package detsim

import (
	"sync"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/race"
)

// Queue passes values between tasks, first in, first out, like a buffered
// channel. As a [Waitable] it is ready while it holds a value or is closed.
type Queue[T any] struct {
	kernel *kernel.Kernel // nil on a real machine
	ring   []T            // its length is zero or a power of two
	head   int
	size   int
	limit  int
	closed bool

	receivers, senders, waiters kernel.WaitList

	real *realQueue
}

type realQueue struct {
	mu                sync.Mutex
	notEmpty, notFull sync.Cond
	watchers          watchers
}

// NewQueue returns a queue that holds up to capacity values, which must be at
// least 1. It takes memory only as it fills, so math.MaxInt means no bound.
func NewQueue[T any](env Env, capacity int) *Queue[T] {
	if capacity < 1 {
		panic("detsim: the capacity of a Queue must be at least 1")
	}
	q := &Queue[T]{kernel: env.kernel(), limit: capacity}
	if q.kernel == nil {
		q.real = new(realQueue)
		q.real.notEmpty.L, q.real.notFull.L = &q.real.mu, &q.real.mu
	}
	return q
}

// Send adds v, waiting for room. It reports false if the queue is closed.
func (q *Queue[T]) Send(v T) bool { return q.send(v, true) }

// TrySend adds v unless the queue is full or closed, and reports whether it did.
func (q *Queue[T]) TrySend(v T) bool { return q.send(v, false) }

// Recv removes the oldest value, waiting for one. It reports false if the
// queue is closed and empty.
func (q *Queue[T]) Recv() (T, bool) { return q.recv(true) }

// TryRecv removes the oldest value, and reports whether there was one.
func (q *Queue[T]) TryRecv() (T, bool) { return q.recv(false) }

func (q *Queue[T]) send(v T, wait bool) bool {
	k := q.kernel
	if k == nil {
		return q.sendForReal(v, wait)
	}
	for wait && q.size == q.limit && !q.closed {
		k.Wait(&q.senders, "room in a Queue")
	}
	race.Synchronize(q)
	if q.size == q.limit || q.closed || k.CallerIsDead() {
		k.Poll()
		return false
	}
	q.push(v)
	q.receivers.WakeOne()
	q.waiters.WakeAll()
	return true
}

func (q *Queue[T]) recv(wait bool) (v T, ok bool) {
	k := q.kernel
	if k == nil {
		return q.recvForReal(wait)
	}
	for wait && q.size == 0 && !q.closed {
		k.Wait(&q.receivers, "a value in a Queue")
	}
	race.Synchronize(q)
	if q.size == 0 || k.CallerIsDead() {
		k.Poll()
		return v, false
	}
	q.senders.WakeOne()
	return q.pop(), true
}

func (q *Queue[T]) sendForReal(v T, wait bool) bool {
	q.real.mu.Lock()
	defer q.real.mu.Unlock()
	for wait && q.size == q.limit && !q.closed {
		q.real.notFull.Wait()
	}
	if q.size == q.limit || q.closed {
		return false
	}
	q.push(v)
	q.real.notEmpty.Signal()
	q.real.watchers.notify()
	return true
}

func (q *Queue[T]) recvForReal(wait bool) (v T, ok bool) {
	q.real.mu.Lock()
	defer q.real.mu.Unlock()
	for wait && q.size == 0 && !q.closed {
		q.real.notEmpty.Wait()
	}
	if q.size == 0 {
		return v, false
	}
	q.real.notFull.Signal()
	return q.pop(), true
}

// Close makes sends fail, including those that are waiting. Values already in
// the queue can still be received. Closing twice is harmless.
func (q *Queue[T]) Close() {
	if r := q.real; r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		q.closed = true
		r.notEmpty.Broadcast()
		r.notFull.Broadcast()
		r.watchers.notify()
	} else if !q.kernel.CallerIsDead() {
		race.Synchronize(q)
		q.closed = true
		q.receivers.WakeAll()
		q.senders.WakeAll()
		q.waiters.WakeAll()
	}
}

// Len is the number of values in the queue.
func (q *Queue[T]) Len() int {
	if q.kernel != nil {
		q.kernel.Poll()
	}
	size, _ := q.state()
	return size
}

func (q *Queue[T]) state() (size int, closed bool) {
	if q.real != nil {
		q.real.mu.Lock()
		defer q.real.mu.Unlock()
	}
	race.Synchronize(q)
	return q.size, q.closed
}

func (q *Queue[T]) push(v T) {
	if q.size == len(q.ring) {
		q.grow()
	}
	q.ring[(q.head+q.size)&(len(q.ring)-1)] = v
	q.size++
}

func (q *Queue[T]) grow() {
	ring := make([]T, max(1, 2*len(q.ring)))
	copy(ring[copy(ring, q.ring[q.head:]):], q.ring[:q.head])
	q.ring, q.head = ring, 0
}

func (q *Queue[T]) pop() T {
	var v T
	v, q.ring[q.head] = q.ring[q.head], v
	q.head = (q.head + 1) & (len(q.ring) - 1)
	q.size--
	return v
}

func (q *Queue[T]) ready() bool {
	size, closed := q.state()
	return size > 0 || closed
}

func (q *Queue[T]) join(k *kernel.Kernel) { k.Join(&q.waiters) }

func (q *Queue[T]) watch(wake chan<- struct{}) func() { return q.real.watchers.add(wake) }
