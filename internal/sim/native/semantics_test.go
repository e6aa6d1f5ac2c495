package native_test

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simclock"
)

func TestTimersBehaveAsRealOnes(t *testing.T) {
	passes(t, func(sim) {
		start := time.Now()
		assert.True(t, start.Equal(simclock.Epoch))
		timer := time.NewTimer(time.Second)
		time.Sleep(2 * time.Second)
		assert.Empty(t, timer.C)
		assert.True(t, timer.Reset(time.Second), "its value was never received")
		assert.Equal(t, 3*time.Second, (<-timer.C).Sub(start))
		assert.False(t, timer.Stop())
		assert.False(t, timer.Reset(1<<63-1))
		assert.True(t, timer.Stop())

		ticker := time.NewTicker(time.Second)
		time.Sleep(10500 * time.Millisecond)
		assert.Equal(t, 4*time.Second, (<-ticker.C).Sub(start))
		assert.Equal(t, 14*time.Second, (<-ticker.C).Sub(start))

		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		<-ctx.Done()
		assert.Equal(t, time.Hour+14*time.Second, time.Since(start))
	})
}

func TestATimerMadeOutsideIsAdopted(t *testing.T) {
	timer := time.NewTimer(time.Hour)
	passes(t, func(sim) {
		timer.Reset(time.Minute)
		assert.Equal(t, time.Minute, (<-timer.C).Sub(simclock.Epoch))
	})
	timer.Reset(time.Microsecond)
	assert.WithinDuration(t, time.Now(), <-timer.C, time.Minute)
}

func TestAGoroutineSeesItsHostsClock(t *testing.T) {
	passes(t, func(s sim) {
		type reading struct{ wall, monotonic time.Duration }
		readings := make(chan reading)
		h := s.host("a", func() {
			start := time.Now()
			time.AfterFunc(time.Minute, func() {
				name, _ := os.Hostname()
				assert.Equal(t, "a", name)
				readings <- reading{time.Now().Round(0).Sub(start), time.Since(start)}
			})
		})
		settle()
		h.Clock.Jump(-time.Hour)
		assert.Equal(t, reading{time.Minute - time.Hour, time.Minute}, <-readings)
		assert.Equal(t, time.Minute, time.Since(simclock.Epoch))
	})
}

func TestLocksExclude(t *testing.T) {
	passes(t, func(sim) {
		var rw sync.RWMutex
		var wg sync.WaitGroup
		var once sync.Once
		readers, writers, inits := 0, 0, 0
		for i := range 12 {
			wg.Go(func() {
				once.Do(func() { settle(); inits++ })
				assert.Equal(t, 1, inits)
				lock, count := rw.RLocker(), &readers
				if i%3 == 0 {
					lock, count = &rw, &writers
				}
				lock.Lock()
				defer lock.Unlock()
				*count++
				settle()
				assert.True(t, writers == 0 || writers == 1 && readers == 0)
				assert.False(t, rw.TryLock())
				*count--
			})
		}
		wg.Wait()
		assert.True(t, rw.TryRLock())
	})
}

func TestPullInsideATask(t *testing.T) {
	passes(t, func(sim) {
		c := make(chan int)
		go func() { settle(); c <- 7 }()
		next, stop := iter.Pull(func(yield func(int) bool) { yield(<-c) })
		defer stop()
		n, _ := next()
		assert.Equal(t, 7, n)
	})
}

func TestSpinningLetsTimePass(t *testing.T) {
	passes(t, func(sim) {
		var done atomic.Bool
		time.AfterFunc(time.Second, func() { done.Store(true) })
		for !done.Load() {
			runtime.Gosched()
		}
	})
}

func TestProcessWideCallsAreHarmless(t *testing.T) {
	passes(t, func(sim) {
		_, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		defer stop()
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		runtime.SetFinalizer(new([64]byte), func(*[64]byte) { t.Error("a finalizer ran") })
		runtime.AddCleanup(new([64]byte), func(int) { t.Error("a cleanup ran") }, 0)
		runtime.GC()
		settle()
	})
}

func TestDefaultLoggersBelongToTheHost(t *testing.T) {
	var lines []string
	var own bytes.Buffer
	outer := slog.Default()
	r := trial{record: func(r kernel.Record) {
		if r.Kind == kernel.KindLog {
			lines = append(lines, r.HostName+": "+r.Text)
		}
	}}.run(t, func(s sim) {
		s.host("a", func() {
			slog.SetDefault(slog.New(slog.NewJSONHandler(&own, nil)))
			log.Print("kept")
		})
		settle()
		s.host("b", func() {
			slog.Warn("structured", "n", 1)
			log.Print("plain")
		})
		settle()
	})
	require.Nil(t, r.Failure)
	assert.Equal(t, []string{"b: level=WARN msg=structured n=1", "b: level=INFO msg=plain"}, lines)
	assert.JSONEq(t, `{"time": "2030-01-01T00:00:00Z", "level": "INFO", "msg": "kept"}`, own.String())
	assert.Same(t, outer, slog.Default())
}

func TestAnInvariantWaitsForItsLock(t *testing.T) {
	passes(t, func(s sim) {
		var outer, mu sync.Mutex
		torn, checks := false, 0
		s.Kernel.Invariant(nil, "whole", func() error {
			outer.Lock()
			mu.Lock()
			checks++
			wasTorn := torn
			mu.Unlock()
			outer.Unlock()
			if wasTorn {
				return errors.New("torn")
			}
			return nil
		})
		mu.Lock()
		torn = true
		settle()
		torn = false
		mu.Unlock()
		settle()
		assert.Positive(t, checks)
	})
	c := make(chan int)
	fails(t, "receives", func(s sim) {
		s.Kernel.Invariant(nil, "receives", func() error { <-c; return nil })
		settle()
		select {
		case c <- 1:
			t.Error("the invariant stayed in the channel's queue")
		default:
		}
	})
}

func TestManyLocksAtOnce(t *testing.T) {
	passes(t, func(sim) {
		locks := make([]sync.Mutex, 300)
		var wg sync.WaitGroup
		for i := range locks {
			locks[i].Lock()
			wg.Go(locks[i].Lock)
		}
		settle()
		for i := range locks {
			assert.False(t, locks[i].TryLock())
			locks[i].Unlock()
		}
		wg.Wait()
	})
}

func TestAClockThatSlowsDownFiresNothingEarly(t *testing.T) {
	passes(t, func(s sim) {
		waited := make(chan time.Duration)
		h := s.host("a", func() {
			start := time.Now()
			time.AfterFunc(time.Minute, func() { waited <- time.Since(start) })
			time.Sleep(time.Minute)
			waited <- time.Since(start)
		})
		settle()
		h.Clock.SetDrift(-100 * time.Millisecond)
		assert.GreaterOrEqual(t, min(<-waited, <-waited), time.Minute)
	})
}
