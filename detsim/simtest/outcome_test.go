package simtest_test

import (
	"errors"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
)

func TestACleanUpCannotHideAPanic(t *testing.T) {
	for _, cleanUp := range []func(*simtest.T){
		func(t *simtest.T) { t.SkipNow() },
		func(t *simtest.T) { t.Fatal("a consequence") },
		func(t *simtest.T) { t.Env().Wait(detsim.Forever) },
	} {
		failure := mustFail(t, "Panic", func(t *simtest.T) {
			t.Cleanup(func() { cleanUp(t) })
			_ = explode(t.Env())
		})
		require.Contains(t, failure.Report, "simtest_test.explode")
	}
}

func TestATestThatEndsHalfWayDoesNotPass(t *testing.T) {
	runs := 0
	failure := mustFail(t, "Goexit", func(*simtest.T) {
		runs++
		runtime.Goexit()
	})
	require.Contains(t, failure.Message, "*testing.T")
	require.Equal(t, 1, runs, "each run would repeat the outer test's message")
}

func TestADeadHostCannotSteerTheTest(t *testing.T) {
	for name, lastWords := range map[string]func(t *simtest.T, up, down, paused *simtest.Host){
		"Skip":       func(t *simtest.T, _, _, _ *simtest.Host) { t.Skip("dead") },
		"StopFaults": func(t *simtest.T, _, _, _ *simtest.Host) { t.StopFaults() },
		"Kill":       func(_ *simtest.T, up, _, _ *simtest.Host) { up.Kill() },
		"Start":      func(_ *simtest.T, _, down, _ *simtest.Host) { down.Start() },
		"Resume":     func(_ *simtest.T, _, _, paused *simtest.Host) { paused.Resume() },
		"Host":       func(t *simtest.T, _, _, _ *simtest.Host) { t.Host("late", idle) },
		"Invariant": func(t *simtest.T, _, _, _ *simtest.Host) {
			t.Invariant("dead", func() error { return errors.New("no") })
		},
	} {
		t.Run(name, func(t *testing.T) {
			failure := mustFail(t, "the end", func(t *simtest.T) {
				hosts := t.Hosts([]string{"up", "down", "paused"}, idle)
				up, down, paused := hosts[0], hosts[1], hosts[2]
				dying := t.Host("dying", func(env detsim.Env) error {
					defer lastWords(t, up, down, paused)
					return idle(env)
				})
				t.Env().Clock.Sleep(time.Second)
				down.Kill()
				paused.Pause()
				dying.Kill()
				t.Env().Clock.Sleep(time.Second)
				t.Inject(simtest.Fault{Kind: simtest.Kill, Hosts: hosts[:1], For: 2 * time.Second})
				t.Env().Clock.Sleep(time.Second)
				require.False(t, up.Up())
				t.Env().Clock.Sleep(2 * time.Second)
				require.True(t, up.Up() && !down.Up() && paused.Paused())
				t.Host("late", idle)
				t.Violate("the end", errors.New("reached"))
			}, calm...)
			require.EqualValues(t, 1, failure.Seed)
		})
	}
}

func TestAnInvariantThatWaitsForALock(t *testing.T) {
	blocked := func(t *simtest.T) *detsim.Mutex {
		mu := detsim.NewMutex(t.Env())
		t.Invariant("locked", func() error {
			mu.Lock()
			defer mu.Unlock()
			return nil
		})
		return mu
	}
	t.Run("leaves the others their look at the last step", func(t *testing.T) {
		mustFail(t, "last", func(t *simtest.T) {
			mu, bad := blocked(t), false
			t.Invariant("last", func() error { return errorIf(bad, "bad") })
			t.Env().Clock.Sleep(time.Second)
			mu.Lock()
			bad = true
		})
	})
	t.Run("is put off by Step too", func(t *testing.T) {
		mustFail(t, "next", func(t *simtest.T) {
			mu, bad := blocked(t), true
			t.Invariant("next", func() error { return errorIf(bad, "bad") })
			mu.Lock()
			t.Step(1, func() string { return "step" })
			bad = false
			mu.Unlock()
		})
	})
	t.Run("does not fail a skipped run", func(t *testing.T) {
		require.Nil(t, simtest.Search(t, func(t *simtest.T) {
			blocked(t).Lock()
			t.Env().Clock.Sleep(time.Second)
			t.SkipNow()
		}, calm...).Failure)
	})
}

func TestEventuallyEndsWithItsHost(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		host := t.Host("a", func(detsim.Env) error {
			t.Eventually("never", time.Minute, func() error { return errors.New("no") })
			return nil
		})
		t.Env().Clock.Sleep(time.Second)
		host.Kill()
		t.Env().Clock.Sleep(2 * time.Minute)
	}, calm...)
}

func TestALivelockShowsItsTaskWhereverTheLimitFalls(t *testing.T) {
	failure := mustFail(t, "Livelock", func(t *simtest.T) {
		t.Env().Go("one more step", func() {})
		t.Host("a", spinInPlace)
		t.Env().Wait(detsim.Forever)
	}, simtest.EventLimit(100_000))
	require.Contains(t, failure.Report, "simtest_test.spinInPlace")
}

func TestARangeTooWideToDrawFromIsRefused(t *testing.T) {
	failure := mustFail(t, "Assertion", func(t *simtest.T) { t.Int("n", math.MinInt, math.MaxInt) })
	require.Contains(t, failure.Message, "too wide")
}

func TestPeersOfAHostsFaultAreRefused(t *testing.T) {
	failure := mustFail(t, "Assertion", func(t *simtest.T) {
		hosts := t.Hosts([]string{"a", "b"}, idle)
		t.Inject(simtest.Fault{Kind: simtest.Kill, Hosts: hosts[:1], Peers: hosts[1:]})
	})
	require.Contains(t, failure.Message, "Peers", "a saved failure could not hold it")
}

func TestASimulationInsideARunSaysSo(t *testing.T) {
	for name, nest := range map[string]func(*simtest.T){
		"Run": func(inner *simtest.T) { simtest.Run(inner, func(*simtest.T) {}) },
		"Search": func(inner *simtest.T) {
			inner.Env().Go("task", func() { simtest.Search(t, func(*simtest.T) {}) }).Wait()
		},
	} {
		require.Contains(t, mustFail(t, "Panic", nest).Message, "simtest."+name+" was called inside a run")
	}
}
