package main

import (
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
)

// TestSubject is what the tool checks. Each flaw is one that a seed's second run in
// the same process does not show.
func TestSubject(t *testing.T) {
	var firstSeed uint64
	for name, input := range map[string]func(t *simtest.T) uint64{
		"sound": func(t *simtest.T) uint64 { return t.Seed() },
		"procs": func(*simtest.T) uint64 { return uint64(runtime.GOMAXPROCS(0)) },
		"gc":    func(*simtest.T) uint64 { return uint64(os.Getenv("GOGC")[0]) },
		"history": func(t *simtest.T) uint64 {
			if firstSeed == 0 {
				firstSeed = t.Seed()
			}
			return firstSeed
		},
	} {
		t.Run(name, func(t *testing.T) {
			if os.Getenv("DETERMINISM_SUBJECT") == "" {
				t.Skip("the other tests run this one")
			}
			simtest.Run(t, func(t *simtest.T) { t.Step(input(t), time.Now().String) })
		})
	}
}

func subject(name string) check {
	return check{binary: os.Args[0], tests: "^TestSubject$/" + name, first: 10, seeds: 5}
}

func TestASoundTestPasses(t *testing.T) {
	t.Setenv("DETERMINISM_SUBJECT", "1")
	compared, err := subject("sound").run(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 5, compared)
}

func TestEachFlawIsCaught(t *testing.T) {
	t.Setenv("DETERMINISM_SUBJECT", "1")
	for _, flaw := range []string{"procs", "gc", "history"} {
		_, err := subject(flaw).run(t.Context())
		assert.ErrorContains(t, err, "seed 10 differs", flaw)
	}
}

func TestASkippedTestDoesNotPass(t *testing.T) {
	_, err := subject("sound").run(t.Context())
	require.ErrorContains(t, err, "was it skipped?")
}

func TestThePackageIsBuiltWithItsFlags(t *testing.T) {
	err := run(t.Context(), check{tests: "TestSubject", first: 1, seeds: 1}, true, []string{"-tags=none", "-C", "../api", "."})
	require.ErrorContains(t, err, "no test in . imports simtest", "-C must come first, and it leads to a package with no simulation")
}
