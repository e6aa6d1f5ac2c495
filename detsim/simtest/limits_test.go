package simtest_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/buggify"
	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
)

func failureOf(t *testing.T, f func(*simtest.T), options ...simtest.Option) *simtest.Failure {
	t.Helper()
	return simtest.Search(t, f, append(options, simtest.Seeds(2), simtest.Buggify(0, 0))...).Failure
}

func TestARunawayRunFailsAtItsLimit(t *testing.T) {
	send := func(t *simtest.T) {
		conn, err := t.Env().Net.DialContext(t.Context(), "udp", "localhost:7")
		for err == nil {
			_, err = conn.Write(make([]byte, 1000))
		}
	}
	for _, c := range []struct {
		property, option string
		limit            simtest.Option
		run              func(*simtest.T)
	}{
		{"Event limit", "EventLimit", simtest.EventLimit(1000), send},
		{"Event limit", "EventLimit", simtest.EventLimit(1000), func(t *simtest.T) {
			for {
				t.Env().Clock.Sleep(time.Nanosecond)
			}
		}},
		{"Task limit", "TaskLimit", simtest.TaskLimit(1000), func(t *simtest.T) {
			for {
				t.Env().Go("one more", func() {})
			}
		}},
		{"Memory limit", "MemoryLimit", simtest.MemoryLimit(1 << 20), send},
		{"Memory limit", "MemoryLimit", simtest.MemoryLimit(1 << 20), func(t *simtest.T) {
			f, err := t.Env().Disk.Create("big")
			for err == nil {
				_, err = f.Write([]byte("not zeros, which may cost nothing"))
			}
		}},
	} {
		failure := failureOf(t, c.run, c.limit)
		require.NotNil(t, failure, c.property)
		require.Equal(t, c.property, failure.Property, failure.Report)
		require.Contains(t, failure.Message, "simtest."+c.option)
		require.Contains(t, failure.Report, "limits_test.go")
	}
}

func TestALongRunShowsItsLastLogLines(t *testing.T) {
	failure := failureOf(t, func(t *simtest.T) {
		for i, env := 0, t.Env(); ; i++ {
			env.Log.Info("tick", "n", i)
			env.Clock.Sleep(time.Millisecond)
		}
	}, simtest.TimeLimit(10*time.Minute))
	require.Contains(t, failure.Report, "n=600000")
}

func TestPollingSeesTimePass(t *testing.T) {
	for name, poll := range map[string]func(detsim.Env, *detsim.Queue[int]){
		"Sleep":   func(env detsim.Env, _ *detsim.Queue[int]) { env.Clock.Sleep(0) },
		"Now":     func(env detsim.Env, _ *detsim.Queue[int]) { env.Clock.Now() },
		"Wait":    func(env detsim.Env, q *detsim.Queue[int]) { env.Wait(0, q) },
		"TryRecv": func(_ detsim.Env, q *detsim.Queue[int]) { q.TryRecv() },
		"hand-offs": func(env detsim.Env, _ *detsim.Queue[int]) {
			env.Go("short", func() {}).Wait()
		},
	} {
		require.Nil(t, failureOf(t, func(t *simtest.T) {
			env, fired := t.Env(), false
			env.Clock.AfterFunc(time.Millisecond, func() { fired = true })
			for empty := detsim.NewQueue[int](env, 1); !fired; {
				poll(env, empty)
			}
			require.Less(t, t.Now(), 100*time.Millisecond)
		}), name)
	}
}

func TestMillionsOfStepsAreNoLivelock(t *testing.T) {
	require.Nil(t, simtest.Search(t, func(t *simtest.T) {
		q := detsim.NewQueue[int](t.Env(), 1)
		t.Env().Go("producer", func() {
			for q.Send(0) {
				continue
			}
		})
		for range 1_500_000 {
			q.Recv()
		}
	}, simtest.Seeds(1)).Failure)
}

func TestAPanicOutlastsADeferredWait(t *testing.T) {
	run := func(wait time.Duration, recoverFirst, recoverLater bool) *simtest.Failure {
		return failureOf(t, func(t *simtest.T) {
			t.Host("a", func(env detsim.Env) error {
				defer func() {
					if recoverLater {
						_ = recover()
					}
				}()
				defer func() {
					if recoverFirst {
						_ = recover()
					}
					env.Wait(wait)
				}()
				panic("corrupt log")
			})
			t.Env().Clock.Sleep(time.Second)
		})
	}
	for _, wait := range []time.Duration{5 * time.Second, detsim.Forever} {
		failure := run(wait, false, false)
		require.Equal(t, "Panic", failure.Property)
		require.Contains(t, failure.Message, "corrupt log")
		require.Nil(t, run(wait, true, false), "it was recovered before the wait")
	}
	require.Nil(t, run(5*time.Second, false, true), "it was recovered after the wait")
}

func TestAnInvariantThatIsStarvedToTheEndFails(t *testing.T) {
	run := func(holds int) *simtest.Failure {
		return failureOf(t, func(t *simtest.T) {
			env, mu := t.Env(), detsim.NewMutex(t.Env())
			t.Invariant("balance", func() error { mu.Lock(); mu.Unlock(); return nil }) //nolint:staticcheck // It only needs the lock.
			env.Clock.Sleep(time.Minute)
			mu.Lock()
			for range holds {
				env.Clock.Sleep(time.Second)
			}
		})
	}
	require.Nil(t, run(5))
	require.Contains(t, run(200).Message, "did not get to run in the last")
}

var namedStates = []*detsim.State{detsim.NewState("first"), detsim.NewState("second")}
var namedProbes = []*buggify.Probe{buggify.NewProbe("simtest/first"), buggify.NewProbe("simtest/second")}

func TestTheDigestCoversNames(t *testing.T) {
	for _, differ := range []func(context.Context, int){
		func(ctx context.Context, i int) { namedStates[i].Set(ctx, "same") },
		func(ctx context.Context, i int) { namedProbes[i].Hit(ctx) },
	} {
		runs := 0
		failure := failureOf(t, func(t *simtest.T) { runs++; differ(t.Context(), runs%2) })
		require.Equal(t, "Nondeterminism", failure.Property)
	}
}

func TestASettingWithTwoRangesIsRefused(t *testing.T) {
	failure := failureOf(t, func(t *simtest.T) {
		t.Duration("wait", time.Second, 2*time.Second)
		t.Duration("wait", time.Second, time.Hour)
		t.Duration("wait", time.Minute, time.Hour)
	})
	require.Contains(t, failure.Message, "asked for from 1m0s to 1h0m0s")
}

func TestLockingTheThreadIsHarmless(t *testing.T) {
	require.Nil(t, failureOf(t, func(t *simtest.T) {
		t.Env().Go("ends locked", runtime.LockOSThread)
		runtime.LockOSThread()
		runtime.LockOSThread()
		t.Env().Clock.Sleep(time.Second)
	}))
}

func TestCancellingReachesEveryDescendantAtOnce(t *testing.T) {
	require.Nil(t, failureOf(t, func(t *simtest.T) {
		clock, why := t.Env().Clock, errors.New("why")
		parent, cancel := context.WithCancelCause(t.Context())
		outer, stopOuter := clock.WithTimeout(parent, time.Hour)
		defer stopOuter()
		inner, stopInner := clock.WithTimeout(outer, time.Hour)
		defer stopInner()
		leaf, stopLeaf := context.WithCancel(inner)
		defer stopLeaf()
		waiter := t.Env().Go("waiter", func() { t.Env().Wait(detsim.Forever, detsim.Done(inner)) })
		clock.Sleep(time.Second)
		cancel(why)
		require.Equal(t, why, context.Cause(leaf))
		waiter.Wait()
		require.Equal(t, time.Second, t.Now())
	}))
}
