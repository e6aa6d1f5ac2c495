package native_test

import (
	"context"
	"errors"
	"iter"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

// shared outlives the hosts that wait on it, and the runs too.
var shared = struct {
	in, out chan int
	mu      sync.Mutex
	rw      sync.RWMutex
	cond    *sync.Cond
	wg      sync.WaitGroup
}{in: make(chan int), out: make(chan int), cond: sync.NewCond(new(sync.Mutex))}

// parkEverywhere leaves a goroutine in each kind of wait. It calls ran for any
// that goes on, or that runs a deferred call.
func parkEverywhere(ran func()) {
	for _, wait := range []func(){
		func() { <-shared.in },
		func() { shared.out <- 1 },
		func() {
			select {
			case <-shared.in:
			case shared.out <- 1:
			case <-time.After(time.Hour):
			}
		},
		func() { <-(chan int)(nil) },
		func() { time.Sleep(time.Hour) },
		func() { shared.mu.Lock(); select {} },
		func() { shared.rw.RLock(); select {} },
		func() { shared.rw.Lock(); select {} },
		func() {
			shared.cond.L.Lock()
			defer shared.cond.L.Unlock()
			shared.cond.Wait()
		},
		shared.wg.Wait,
		func() {
			next, _ := iter.Pull(func(func(int) bool) { defer ran(); <-shared.in })
			next()
		},
		func() {
			iter.Pull(func(func(int) bool) { ran() })
			next, _ := iter.Pull(func(yield func(int) bool) { defer ran(); yield(1) })
			next()
			select {}
		},
		func() {
			defer func() { select {} }()
			panic("still unwinding")
		},
	} {
		for range 3 {
			go func() {
				defer ran()
				wait()
			}()
		}
	}
	time.AfterFunc(time.Minute, ran)
}

func crashAndCarryOn(t *testing.T) func(sim) {
	return func(s sim) {
		shared.wg.Add(1)
		s.host("victim", func() { parkEverywhere(func() { t.Error("a dead host ran on") }) })
		settle()
		signalled := false
		go func() {
			shared.cond.L.Lock()
			defer shared.cond.L.Unlock()
			shared.cond.Wait()
			signalled = true
		}()
		s.kill("victim")
		settle()

		select {
		case shared.in <- 1:
			t.Error("a dead goroutine received")
		case <-shared.out:
			t.Error("a dead goroutine sent")
		default:
		}
		shared.mu.Lock()
		defer shared.mu.Unlock()
		shared.rw.Lock()
		defer shared.rw.Unlock()
		shared.cond.Signal()
		shared.wg.Done()
		time.Sleep(2 * time.Hour)
		assert.True(t, signalled, "a dead goroutine took the signal")
	}
}

func TestACrashLeavesNothingBehind(t *testing.T) {
	passes(t, crashAndCarryOn(t))
	require.True(t, shared.mu.TryLock() && shared.rw.TryLock())
	shared.mu.Unlock()
	shared.rw.Unlock()
}

func TestMemoryStaysFlat(t *testing.T) {
	seeds := uint64(500)
	if *long {
		seeds = 10_000
	}
	inUse := func(seeds uint64) (bytes int64, goroutines int) {
		for seed := range seeds {
			require.Nil(t, trial{seed: seed}.run(t, crashAndCarryOn(t)).Failure)
		}
		var m runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc + m.StackInuse), runtime.NumGoroutine()
	}
	before, goroutines := inUse(100)
	after, left := inUse(seeds)
	t.Logf("%d KiB in use before %d seeds, and %d KiB after", before>>10, seeds, after>>10)
	assert.Less(t, after-before, int64(1<<20))
	assert.LessOrEqual(t, left, goroutines+1, "the last scheduler may still be exiting")
}

func TestAWaiterDiesAfterBeingGrantedALock(t *testing.T) {
	passes(t, func(s sim) {
		var mu sync.Mutex
		mu.Lock()
		s.host("victim", mu.Lock)
		settle()
		mu.Unlock()
		s.kill("victim")
		mu.Lock()
	})
}

func TestAPausedHostStandsStill(t *testing.T) {
	passes(t, func(s sim) {
		ticks := 0
		s.host("a", func() {
			for range time.Tick(time.Second) {
				ticks++
			}
		})
		time.Sleep(2500 * time.Millisecond)
		s.Script(kernel.Fault{Kind: world.Pause, Hosts: []string{"a"}, For: time.Minute})
		time.Sleep(59 * time.Second)
		assert.Equal(t, 2, ticks)
		time.Sleep(1200 * time.Millisecond)
		assert.Equal(t, 4, ticks, "one tick was being received and one was buffered")
		time.Sleep(2 * time.Second)
		assert.Equal(t, 6, ticks)
	})
}

func TestExitEndsOneHost(t *testing.T) {
	passes(t, func(s sim) {
		boots := 0
		_, err := s.AddHost("a", func(*world.Boot) error {
			defer t.Error("os.Exit ran a deferred call")
			boots++
			go os.Exit(3 - boots)
			time.Sleep(time.Hour)
			return errors.New("unreachable")
		})
		assert.NoError(t, err)
		time.Sleep(time.Minute)
		assert.Equal(t, 3, boots, "a failure restarts the host, and status 0 does not")
	})
	fails(t, "Exit", func(sim) { os.Exit(1) })
}

func TestGoexitRunsDeferredCalls(t *testing.T) {
	passes(t, func(sim) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			defer settle()
			runtime.Goexit()
		}()
		<-done
	})
}

func TestAPanicFailsTheRun(t *testing.T) {
	f := fails(t, "Panic", func(s sim) {
		s.host("a", func() { go panic("boom") })
		settle()
	})
	assert.Equal(t, "a", f.Host)
	assert.Equal(t, "boom", f.Message)
}

// The kernel allocates while a goroutine is in a channel's queue, and the
// collector may then want that goroutine to wait.
func TestCollectionsDuringChannelWaits(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1))
	passes(t, func(sim) {
		c := make(chan [64]int)
		for i := range 1000 {
			go func() { c <- [64]int{63: i} }()
		}
		sum := 0
		for range 1000 {
			sum += (<-c)[63]
		}
		assert.Equal(t, 999*1000/2, sum)
	})
}

func TestAfterFuncRunsOnTheHostThatAskedForIt(t *testing.T) {
	passes(t, func(s sim) {
		ctx, cancel := context.WithCancel(context.Background())
		var ran []string
		for _, name := range []string{"alive", "dead"} {
			s.host(name, func() {
				context.AfterFunc(ctx, func() {
					host, _ := os.Hostname()
					ran = append(ran, name+" on "+host)
				})
			})
		}
		settle()
		s.kill("dead")
		cancel()
		settle()
		assert.Equal(t, []string{"alive on alive"}, ran)
	})
}
