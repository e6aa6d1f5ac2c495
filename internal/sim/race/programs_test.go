package race_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"math/rand"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dst/dst/detsim"
)

// A program runs in a simulation, or on the real machine under Go's own detector.
type program = func(detsim.Env)

// moment is long enough for a real goroutine to get ahead.
const moment = 20 * time.Millisecond

// concurrently starts each function a moment after the one before, and waits for all.
func concurrently(functions ...func()) {
	var wg sync.WaitGroup
	for i, f := range functions {
		wg.Go(func() {
			time.Sleep(time.Duration(i) * moment)
			f()
		})
	}
	wg.Wait()
}

// between races unless first happens before second.
func between(first, second func()) {
	x := 0
	concurrently(func() { x++; first() }, func() { second(); x++ })
}

// around races unless f orders its callers.
func around(f func()) { between(f, f) }

// until stands for a wait that orders nothing by itself.
func until(done func() bool) {
	for !done() {
		time.Sleep(moment)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

//go:noinline
func use[T any](T) {}

var global int

type pair struct {
	a, b byte
	text string
}

// racyMemory has a race on each kind of memory.
var racyMemory = map[string]program{
	"captured variable": func(detsim.Env) { around(func() {}) },
	"global":            func(detsim.Env) { concurrently(func() { global++ }, func() { use(global) }) },
	"read then write":   func(detsim.Env) { x := 0; concurrently(func() { use(x) }, func() { x = 1 }) },
	"field and struct":  func(detsim.Env) { p := new(pair); concurrently(func() { p.b = 1 }, func() { use(*p) }) },
	"element":           func(detsim.Env) { s := make([]int, 9); concurrently(func() { s[7] = 1 }, func() { use(s[7]) }) },
	"append":            func(detsim.Env) { s := make([]int, 0, 4); f := func() { use(append(s, 1)) }; concurrently(f, f) },
	"append that grows": func(detsim.Env) { s := make([]int, 4); concurrently(func() { s[3] = 1 }, func() { use(append(s, 1)) }) },
	"copy": func(detsim.Env) {
		s := make([]byte, 1<<16)
		concurrently(func() { copy(s[1<<15:], s) }, func() { use(s[50_001]) })
	},
	"long read, after a write beside it": func(detsim.Env) {
		s := make([]int, 100)
		concurrently(func() { use(slices.Clone(s[1:])) }, func() { s[0] = 1; s[50] = 1 })
	},
	"long write, of which one word is written again": func(detsim.Env) {
		s, c := make([]int, 100), make(chan int, 1)
		concurrently(func() { c <- 1; copy(s, make([]int, 100)); s[50] = 1 }, func() { <-c; use(s[51]) })
	},
	"long read over an earlier one": func(detsim.Env) {
		s, c := make([]int, 100), make(chan int, 1)
		concurrently(func() { use(slices.Clone(s)) }, func() { use(slices.Clone(s)); c <- 1 }, func() { <-c; s[70] = 1 })
	},
	"conversion to string": func(detsim.Env) { s := make([]byte, 9); concurrently(func() { s[8] = 1 }, func() { use(string(s)) }) },
	"map lookup":           func(detsim.Env) { m := map[int]int{}; concurrently(func() { m[1] = 1 }, func() { use(m[2]) }) },
	"map range": func(detsim.Env) {
		m := map[string]int{"a": 1, "b": 2}
		concurrently(func() { use(slices.Collect(maps.Keys(m))) }, func() { delete(m, "a") })
	},
	"close and send": func(detsim.Env) {
		c := make(chan int, 1)
		concurrently(func() { defer func() { _ = recover() }(); c <- 1 }, func() { close(c) })
	},
	"bytes.Buffer": func(detsim.Env) { var b bytes.Buffer; f := func() { b.WriteString("x") }; concurrently(f, f) },
	"rand.Rand":    func(detsim.Env) { r := rand.New(rand.NewSource(1)); f := func() { r.Int() }; concurrently(f, f) },
	"reflect": func(detsim.Env) {
		x := 0
		concurrently(func() { reflect.ValueOf(&x).Elem().SetInt(1) }, func() { use(x) })
	},
	"atomic and plain": func(detsim.Env) {
		p := new(int64)
		concurrently(func() { atomic.AddInt64(p, 1) }, func() { use(*p) })
	},
	"mutex overwritten": func(detsim.Env) {
		mu := new(sync.Mutex)
		concurrently(func() { mu.TryLock() }, func() { *mu = sync.Mutex{} })
	},
	"go statement of the standard library": func(detsim.Env) {
		s := []int{1, 2}
		go slices.Reverse(s)
		time.Sleep(moment)
		use(s[0])
	},
	"after a recovered panic": func(detsim.Env) {
		around(func() { defer func() { _ = recover() }(); panic("no") })
	},
	"far apart": func(detsim.Env) {
		var mu sync.Mutex
		between(func() {
			for i := range 5000 {
				mu.Lock()
				use(make([]int, 1+i%50))
				mu.Unlock()
			}
		}, func() {})
	},
}

// bubbled runs f in a bubble of testing/synctest. That ends its calling goroutine after a race.
func bubbled(f func()) {
	var caller sync.WaitGroup
	caller.Go(func() { synctest.Test(new(testing.T), func(*testing.T) { f() }) })
	caller.Wait()
}

// racyOrders synchronize, but not so as to order the two accesses.
var racyOrders = map[string]program{
	"a bubble's clock":  func(detsim.Env) { bubbled(func() { around(func() {}) }) },
	"different mutexes": func(detsim.Env) { around(func() { mu := new(sync.Mutex); mu.Lock(); defer mu.Unlock() }) },
	"read locks":        func(detsim.Env) { var mu sync.RWMutex; around(func() { mu.RLock(); defer mu.RUnlock() }) },
	"two Dones":         func(detsim.Env) { var wg sync.WaitGroup; wg.Add(2); around(wg.Done) },
	"atomic loads":      func(detsim.Env) { var n atomic.Int32; around(func() { n.Load() }) },
	"atomic stores":     func(detsim.Env) { var n atomic.Int32; around(func() { n.Store(1) }) },
	"two sync.Maps":     func(detsim.Env) { around(func() { new(sync.Map).Store(1, 1) }) },
	"Once that is done": func(detsim.Env) { f := sync.OnceFunc(func() {}); f(); around(f) },
	"Once that has panicked": func(detsim.Env) {
		f := sync.OnceFunc(func() { panic("again and again") })
		call := func() { defer func() { _ = recover() }(); f() }
		call()
		around(call)
	},
	"buffered sends": func(detsim.Env) { c := make(chan int, 2); around(func() { c <- 1 }) },
	"closed channel": func(detsim.Env) { c := make(chan int); close(c); around(func() { <-c }) },
	"separate contexts": func(env detsim.Env) {
		around(func() { ctx, cancel := context.WithTimeout(context.Background(), 1); <-ctx.Done(); cancel() })
	},
	"clocks and randomness": func(env detsim.Env) {
		f := func() { use(time.Now()); <-time.After(1); env.Clock.Sleep(1); env.Rand.Int(); use(rand.Int()) }
		f() // The first use reads GODEBUG under a lock.
		around(f)
	},
	"fmt":    func(detsim.Env) { around(func() { use(fmt.Sprint(1)) }) },
	"Getenv": func(detsim.Env) { syscall.Getenv("A"); around(func() { syscall.Getenv("A") }) },
	"write after go": func(detsim.Env) {
		x := 0
		go func() { use(x) }()
		x = 1
		time.Sleep(moment)
	},
	"write after AfterFunc": func(detsim.Env) {
		x := 0
		time.AfterFunc(moment, func() { use(x) })
		x = 1
		time.Sleep(3 * moment)
	},
	"write after send": func(detsim.Env) {
		c, x := make(chan int, 1), 0
		concurrently(func() { c <- 1; x = 1 }, func() { <-c; use(x) })
	},
}

// racyInSomeRuns depend on the schedule, or on whether pools hand items over.
var racyInSomeRuns = map[string]program{
	"use after Put": func(detsim.Env) {
		pool := sync.Pool{New: func() any { return new(int) }}
		concurrently(func() {
			for range 20 {
				p := new(int)
				pool.Put(p)
				defer func() { *p = 1 }()
			}
		}, func() {
			for range 20 {
				use(*pool.Get().(*int))
			}
		})
	},
	"Add and Wait": func(detsim.Env) {
		var wg sync.WaitGroup
		concurrently(func() { wg.Add(1); time.Sleep(3 * moment); wg.Done() }, wg.Wait)
	},
}

// orderedByGo has each happens-before edge of the language and the standard library.
var orderedByGo = map[string]program{
	"synctest.Wait, and a bubble's timers and end": func(detsim.Env) {
		n := 0
		bubbled(func() {
			go func() { n++; time.Sleep(time.Second); synctest.Wait(); n++ }()
			synctest.Wait()
			n++
			time.AfterFunc(time.Millisecond, func() { n++ })
			time.Sleep(time.Minute)
		})
		n++
	},
	"neighbouring long ranges": func(detsim.Env) {
		s, from := make([]byte, 10_000), make([]byte, 10_000)
		copy(s, from)
		concurrently(func() { copy(s[:5003], from) }, func() { copy(s[5003:], from) })
	},
	"neighbouring bytes": func(detsim.Env) { p := new(pair); concurrently(func() { p.a = 1 }, func() { p.b = 1 }) },
	"readers of a map": func(detsim.Env) {
		m := map[*int]int{}
		for i := range 100 {
			m[&i] = i
		}
		f := func() { use(slices.Collect(maps.Keys(m))); use(maps.Clone(m)) }
		concurrently(f, f)
	},
	"unbuffered send":    func(detsim.Env) { c := make(chan int); between(func() { c <- 1 }, func() { <-c }) },
	"unbuffered receive": func(detsim.Env) { c := make(chan int); between(func() { <-c }, func() { c <- 1 }) },
	"buffered send":      func(detsim.Env) { c := make(chan int, 1); between(func() { c <- 1 }, func() { <-c }) },
	"empty elements":     func(detsim.Env) { c := make(chan struct{}, 3); between(func() { c <- struct{}{} }, func() { <-c }) },
	"room in a buffer":   func(detsim.Env) { c := make(chan int, 1); c <- 0; between(func() { <-c }, func() { c <- 1 }) },
	"close":              func(detsim.Env) { c := make(chan int); between(func() { close(c) }, func() { <-c }) },
	"close of a waiter's": func(detsim.Env) {
		c := make(chan int)
		between(func() { time.Sleep(2 * moment); close(c) }, func() { <-c })
	},
	"select": func(detsim.Env) {
		c, never := make(chan int), make(chan int)
		between(func() { time.Sleep(2 * moment); c <- 1 }, func() {
			select {
			case <-c:
			case <-never:
			}
		})
	},
	"Mutex":        func(detsim.Env) { var mu sync.Mutex; mu.Lock(); between(mu.Unlock, mu.Lock) },
	"TryLock":      func(detsim.Env) { var mu sync.Mutex; mu.Lock(); between(mu.Unlock, func() { until(mu.TryLock) }) },
	"writer first": func(detsim.Env) { var mu sync.RWMutex; mu.Lock(); between(mu.Unlock, mu.RLock) },
	"reader first": func(detsim.Env) { var mu sync.RWMutex; mu.RLock(); between(mu.RUnlock, mu.Lock) },
	"Unlock by go": func(detsim.Env) { var mu sync.Mutex; mu.Lock(); between(func() { go mu.Unlock() }, mu.Lock) },
	"Once": func(detsim.Env) {
		v := sync.OnceValue(func() *int { return new(1) })
		f := func() { use(*v()) }
		concurrently(f, f)
	},
	"several Waits": func(detsim.Env) { var wg sync.WaitGroup; wg.Add(1); concurrently(wg.Wait, wg.Wait, wg.Done) },
	"Cond": func(detsim.Env) {
		c, ready := sync.NewCond(new(sync.Mutex)), false
		concurrently(func() {
			for c.L.Lock(); !ready; {
				c.Wait()
			}
			c.L.Unlock()
		}, func() { c.L.Lock(); ready = true; c.L.Unlock(); c.Broadcast() })
	},
	"Pool": func(detsim.Env) {
		pool := sync.Pool{New: func() any { return new(int) }}
		f := func() { p := pool.Get().(*int); *p++; pool.Put(p) }
		concurrently(f, f, f)
	},
	"sync.Map": func(detsim.Env) {
		var m sync.Map
		f := func() {
			m.Range(func(k, v any) bool { use(*k.(*int) + *v.(*int)); return true })
			m.Store(new(1), new(2))
		}
		concurrently(f, f, f, f)
	},
	"atomic store": func(detsim.Env) { var b atomic.Bool; between(func() { b.Store(true) }, func() { until(b.Load) }) },
	"atomic add": func(detsim.Env) {
		var n atomic.Uint64
		between(func() { n.Add(1) }, func() { until(func() bool { return n.Or(0) == 1 }) })
	},
	"atomic pointer": func(detsim.Env) {
		var p atomic.Pointer[int]
		between(func() { p.Swap(new(1)) }, func() { until(func() bool { return p.Load() != nil }) })
	},
	"atomic.Value": func(detsim.Env) {
		var v atomic.Value
		between(func() { v.Store(1) }, func() { until(func() bool { return v.CompareAndSwap(1, 2) }) })
	},
	"AfterFunc": func(detsim.Env) {
		c := make(chan int)
		timer := time.AfterFunc(time.Hour, func() { close(c) })
		between(func() { timer.Reset(moment) }, func() { <-c })
	},
	"Timer": func(detsim.Env) {
		t := time.NewTimer(time.Hour)
		between(func() { t.Reset(2 * moment) }, func() { <-t.C })
	},
	"Timer, polled": func(detsim.Env) { t := time.NewTimer(time.Hour); between(func() { t.Reset(1) }, func() { <-t.C }) },
	"Ticker": func(detsim.Env) {
		t := time.NewTicker(time.Hour)
		between(func() { t.Reset(moment) }, func() { <-t.C; t.Stop() })
	},
	"cancel": func(env detsim.Env) {
		parent, cancel := context.WithCancel(env.Context())
		ctx, stop := context.WithTimeout(parent, time.Hour)
		defer stop()
		between(cancel, func() { until(func() bool { return ctx.Err() != nil }) })
	},
	"context.AfterFunc": func(env detsim.Env) {
		ctx, cancel := env.Clock.WithTimeout(env.Context(), 2*moment)
		defer cancel()
		c := make(chan int)
		between(func() { context.AfterFunc(ctx, func() { close(c) }) }, func() { <-c })
	},
	"iter.Pull": func(detsim.Env) {
		x := 1
		next, stop := iter.Pull(func(yield func(int) bool) {
			for x++; yield(x); x++ {
			}
		})
		next()
		x++
		concurrently(func() { next(); x++; stop() })
		x++
	},
	"after a panic inside package sync": func(detsim.Env) {
		panics := func() { defer func() { _ = recover() }(); (*sync.RWMutex)(nil).RLock() }
		go panics()
		time.Sleep(moment)
		c := make(chan int)
		between(func() { c <- 1 }, func() { <-c })
	},
	"io.Pipe": func(detsim.Env) { r, w := io.Pipe(); between(func() { w.Close() }, func() { must(io.ReadAll(r)) }) },
	"reused memory": func(detsim.Env) {
		f := func() {
			for i := range 200 {
				b := make([]byte, 32<<10)
				b[0], b[i] = 1, 1
				use(&b)
				sink.Store(&b[0])
			}
		}
		concurrently(f, f)
	},
	"more goroutines than slots": func(detsim.Env) {
		var wg sync.WaitGroup
		var mu sync.Mutex
		x, own := 0, make([]int, 1200)
		for i := range own {
			wg.Go(func() { own[i]++; time.Sleep(time.Nanosecond); mu.Lock(); x++; mu.Unlock() })
		}
		wg.Wait()
		use(x + slices.Max(own))
	},
}

// sink moves a value to the heap. Stores to it order nothing.
var sink atomic.Pointer[byte]
