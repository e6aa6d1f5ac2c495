package simtest_test

import (
	"context"
	"errors"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
)

var checkLeaks = []simtest.Option{simtest.CheckLeaks(), simtest.Buggify(0, 0), simtest.Seeds(10)}

// leavings are ways to leave something behind, by what the failure must say.
var leavings = map[string]func(detsim.Env){
	"started at leak_test.go": func(env detsim.Env) { env.Go("waiter", func() { _ = waitForNobody(env) }) },
	"goroutine": func(env detsim.Env) {
		env.Go("ticker", func() {
			for {
				env.Clock.Sleep(time.Second)
			}
		})
	},
	"the file data, opened by": func(env detsim.Env) { _, _ = env.Disk.Create("data") },
	"the lock LOCK":            func(env detsim.Env) { _, _ = env.Disk.Lock("LOCK") },
	"the tcp socket on":        func(env detsim.Env) { _, _ = env.Net.Listen("tcp", ":80") },
	"the tcp connection to": func(env detsim.Env) {
		l, _ := env.Net.Listen("tcp", ":80")
		_, _ = env.Net.DialContext(env.Context(), "tcp", "localhost:80")
		_ = l.Close()
	},
}

func TestWhatAFunctionLeavesBehindIsALeak(t *testing.T) {
	for want, leave := range leavings {
		byTest := func(t *simtest.T) { leave(t.Env()) }
		assert.Contains(t, mustFail(t, "Leak", byTest, checkLeaks...).Message, want)
		assert.Nil(t, simtest.Search(t, byTest, checkLeaks[1:]...).Failure, "the check is opt-in")

		for _, result := range []error{nil, errors.New("gave up")} {
			f := mustFail(t, "Leak", func(t *simtest.T) {
				t.Host("a", func(env detsim.Env) error { leave(env); return result })
				t.Env().Clock.Sleep(time.Second)
			}, checkLeaks...)
			assert.Contains(t, f.Message, want)
			assert.Contains(t, f.Message, "after a's function returned")
			assert.Contains(t, f.Report, "leak_test.go")
		}

		// A graceful stop would kill the host long before the grace is over.
		mustFail(t, "Leak", func(t *simtest.T) {
			h := t.Host("a", func(env detsim.Env) error { leave(env); return idle(env) })
			t.Env().Clock.Sleep(time.Second)
			h.Stop(time.Second)
		}, checkLeaks...)
	}
}

func TestACrashOrALiveHostLeaksNothing(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		program := func(env detsim.Env) error {
			_, _ = env.Disk.Create("data")
			env.Go("idle", func() { _ = idle(env) })
			return idle(env)
		}
		t.Host("alive", program)
		killed := t.Host("killed", program)
		t.Env().Clock.Sleep(time.Second)
		killed.Kill()
	}, checkLeaks...)
}

func TestWhatEndsWithinTheGraceIsNoLeak(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		env := t.Env()
		late, err := env.Disk.Create("late")
		require.NoError(t, err)
		env.Go("slow", func() { env.Clock.Sleep(100 * time.Second); _ = late.Close() })
		env.Go("until cancelled", func() { _ = idle(env) })
		cleaned, err := env.Disk.Create("cleaned")
		require.NoError(t, err)
		t.Cleanup(func() { _ = cleaned.Close() })
	}, append(checkLeaks, simtest.TimeLimit(time.Minute))...)
}

func TestAConnectionToAProcessCanLeak(t *testing.T) {
	simtest.RequireNative(t)
	f := mustFail(t, "Leak", func(t *simtest.T) {
		t.Process("a", func() { _, _ = net.Listen("tcp", ":80"); select {} })
		time.Sleep(time.Second)
		_, _ = net.Dial("tcp", "a:80")
	}, checkLeaks...)
	assert.Regexp(t, `^TCP socket.*opened by test at leak_test.go:\d+`, f.Message)
}

func onLiveHost(start func(detsim.Env)) func(*simtest.T) {
	return func(t *simtest.T) {
		t.Host("a", func(env detsim.Env) error { start(env); return idle(env) })
	}
}

func TestAGoroutineThatCanNeverBeWoken(t *testing.T) {
	simtest.RequireNative(t)
	for want, start := range map[string]func(detsim.Env){
		"chan send": func(detsim.Env) {
			reply := make(chan int)
			go func() { time.Sleep(time.Millisecond); reply <- 1 }()
		},
		"select": func(detsim.Env) {
			a, b := make(chan int), make(chan int)
			go func() {
				select {
				case <-a:
				case <-b:
				}
			}()
		},
		"nil chan":       func(detsim.Env) { go func() { <-context.Background().Done() }() },
		"sync.WaitGroup": func(detsim.Env) { wg := new(sync.WaitGroup); wg.Add(1); go wg.Wait() },
		"sync.Cond":      func(detsim.Env) { c := sync.NewCond(new(sync.Mutex)); c.L.Lock(); go c.Wait() },
		"sync.RWMutex":   func(detsim.Env) { mu := new(sync.RWMutex); mu.Lock(); go mu.RLock() },
		"sync.Mutex": func(env detsim.Env) {
			locks := new([2]sync.Mutex)
			context.AfterFunc(env.Context(), func() { locks[0].TryLock() }) // so they stay reachable
			for i := range 2 {
				go func() { locks[i].Lock(); time.Sleep(time.Millisecond); locks[1-i].Lock() }()
			}
		},
	} {
		f := mustFail(t, "Leak", onLiveHost(start), checkLeaks...)
		assert.Regexp(t, `of a, started at leak_test.go:\d+, .*`+want+`.*: can never be woken`, f.Message)
	}
}

func TestAnIdleGoroutineCanBeWoken(t *testing.T) {
	simtest.RequireNative(t)
	simtest.Run(t, onLiveHost(func(env detsim.Env) {
		work, results, wg, cond := make(chan int), make(chan int), new(sync.WaitGroup), sync.NewCond(new(sync.Mutex))
		wg.Go(func() { results <- <-work })
		go func() { <-results; cond.Signal() }()
		go wg.Wait()
		go func() { cond.L.Lock(); cond.Wait() }()
		go func() { <-time.After(time.Hour) }()
		go func() { select {} }()
		turn := new(sync.Mutex)
		go func() { turn.Lock(); time.AfterFunc(time.Hour, turn.Unlock); turn.Lock() }()
		l, _ := env.Net.Listen("tcp", ":80")
		go func() { _, _ = l.Accept(); work <- 1 }()
		<-make(chan int)
	}), checkLeaks...)
}
