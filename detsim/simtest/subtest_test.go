package simtest_test

import (
	"errors"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim"
	"github.com/dst/dst/detsim/simtest"
)

func TestSubtestsAreNamedAsInPackageTesting(t *testing.T) {
	names := []string{"two words", "a", "a", "a#01", "a#03", "a", "a", "", "", "bell\a", "да"}
	var want []string
	for _, name := range names {
		t.Run(name, func(t *testing.T) { want = append(want, t.Name()) })
	}
	simtest.Run(t, func(t *simtest.T) {
		var got []string
		for _, name := range names {
			t.Run(name, func(t *simtest.T) { got = append(got, t.Name()) })
		}
		require.Equal(t, want, got)
		t.Run("outer", func(outer *simtest.T) {
			outer.Run("inner", func(inner *simtest.T) { require.Equal(inner, t.Name()+"/outer/inner", inner.Name()) })
		})
	}, simtest.Seeds(1))
}

func TestASubtestCleansUpAfterItself(t *testing.T) {
	t.Setenv("DETSIM_WORKERS", "1")
	simtest.Run(t, func(t *simtest.T) {
		var order []string
		var dir string
		env := t.Env()
		require.True(t, t.Run("sub", func(t *simtest.T) {
			waiter := env.Go("waiter", func() { env.Wait(detsim.Forever, detsim.Done(t.Context())) })
			t.Cleanup(func() { waiter.Wait(); order = append(order, "first") })
			t.Cleanup(func() { order = append(order, "second") })
			dir = t.TempDir()
			t.Setenv("SIMTEST_TEST", "set")
			env.Clock.Sleep(time.Second)
		}))
		require.Equal(t, []string{"second", "first"}, order)
		require.NoError(t, t.Context().Err())
		t.Outside(func() {
			require.NoDirExists(t, dir)
			require.Empty(t, os.Getenv("SIMTEST_TEST"))
		})
	}, simtest.Seeds(3))
}

func TestASkipEndsOnlyItsSubtest(t *testing.T) {
	failure := mustFail(t, "Assertion", func(t *simtest.T) {
		skipped := false
		ok := t.Run("sub", func(t *simtest.T) {
			t.Cleanup(func() { skipped = t.Skipped() })
			t.Skip("not today")
			panic("past the skip")
		})
		t.Env().Clock.Sleep(time.Second)
		t.Fatal("went on:", ok, skipped, t.Skipped())
	})
	require.Equal(t, "went on: true true false\n", failure.Message)
	require.Contains(t, failure.Report, "not today")
}

func TestAFatalEndsOnlyItsSubtest(t *testing.T) {
	var results []bool
	failure := mustFail(t, "Assertion", func(t *simtest.T) {
		results = nil
		t.Run("outer", func(t *simtest.T) {
			results = append(results, t.Run("fatal", func(t *simtest.T) {
				t.Env().Clock.Sleep(time.Second)
				t.Fatal("the first")
			}), t.Failed())
		})
		results = append(results, t.Run("fine", func(*simtest.T) {}), t.Run("bad", func(t *simtest.T) { t.Error("the second") }))
	})
	require.Equal(t, []bool{false, true, true, false}, results)
	require.Regexp(t, `(?s)^in `+t.Name()+`/outer/fatal: the first.*the second`, failure.Message)
}

func TestEveryFailureNamesItsSubtestAndRunsItsCleanUps(t *testing.T) {
	for property, fail := range map[string]func(*simtest.T){
		"Panic":    func(*simtest.T) { panic("oops") },
		"Goexit":   func(*simtest.T) { runtime.Goexit() },
		"Deadlock": func(t *simtest.T) { t.Env().Wait(detsim.Forever) },
		"Custom":   func(t *simtest.T) { t.Violate("Custom", errors.New("broken")) },
		"Assertion": func(t *simtest.T) {
			t.Host("a", func(detsim.Env) error { t.Fatal("on a host"); return nil })
			t.Env().Clock.Sleep(time.Second)
		},
	} {
		var order []string
		failure := mustFail(t, property, func(t *simtest.T) {
			order = nil
			t.Cleanup(func() { order = append(order, "run") })
			t.Run("fine", func(*simtest.T) {})
			t.Run("outer", func(t *simtest.T) {
				t.Cleanup(func() { order = append(order, "outer") })
				t.Run("inner", func(t *simtest.T) {
					t.Cleanup(func() { order = append(order, "inner") })
					t.Cleanup(func() { t.Env().Clock.Sleep(time.Second) })
					fail(t)
				})
			})
		})
		assert.Contains(t, failure.Message, "in "+t.Name()+"/outer/inner: ", property)
		assert.Equal(t, []string{"inner", "outer", "run"}, order, property)
	}
}

func TestEndingAParentEndsItsSubtests(t *testing.T) {
	simtest.Run(t, func(t *simtest.T) {
		t.Run("outer", func(outer *simtest.T) {
			outer.Run("inner", func(*simtest.T) { outer.SkipNow() })
			outer.Error("went on")
		})
		require.False(t, t.Skipped())
	}, simtest.Seeds(1))
}

func TestAFailureAfterASubtestIsNotItsOwn(t *testing.T) {
	failure := mustFail(t, "Assertion", func(t *simtest.T) {
		t.Run("before", func(*simtest.T) {})
		t.Error("the run's own")
		t.Run("after", func(t *simtest.T) { t.Env().Clock.Sleep(time.Second) })
	})
	require.Equal(t, "the run's own\n", failure.Message)
}
