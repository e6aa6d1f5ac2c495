package explore_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const planted = "the planted message"

func TestAFailureOfTheEnclosingTestNamesItsSeed(t *testing.T) {
	for _, how := range []string{"error", "fatal", "task", "parent", "search"} {
		for _, mode := range []string{"-workers=1", "-workers=3", "-fresh"} {
			t.Run(how+mode, func(t *testing.T) {
				out := newSubject(t).run(t, false, "-test.run=TestEnclosing", "-how="+how, mode)
				require.Regexp(t, `(?s)seed 7 fails Enclosing test.*`+planted+`.*replay: .* -seed=7`, out)
			})
		}
	}
}

func TestASkipOfTheEnclosingTestIsNoPass(t *testing.T) {
	for _, mode := range []string{"-workers=1", "-workers=3", "-fresh"} {
		require.Contains(t, newSubject(t).run(t, false, "-test.run=TestEnclosing", "-how=skip", mode), "seed 7 fails Goexit")
	}
}

func TestAFreshProcessIsJudgedByItsEnding(t *testing.T) {
	s := newSubject(t)
	require.Regexp(t, `(?s)seed 7 fails Enclosing test.*`+planted, s.run(t, false, "-test.run=TestEnclosing", "-how=cleanup", "-fresh"))
	s.env = []string{"OWN_MAIN=1"}
	require.Regexp(t, `(?s)seed 7 fails Enclosing test.*TestMain objects`, s.run(t, false, "-test.run=TestEnclosing", "-how=main", "-detsim.fresh"))
}

func TestASweepSeesTheEnclosingTest(t *testing.T) {
	for _, how := range []string{"error", "fatal", "task", "parent", "cleanup", "tally"} {
		t.Run(how, func(t *testing.T) {
			got, err := newSubject(t).sweep(t, "-test.run=TestEnclosing", "-how="+how)
			require.NoError(t, err)
			require.Equal(t, []uint64{10, 1}, []uint64{got.Seeds, got.Failed})
			c := got.Causes[0]
			assert.Equal(t, []uint64{7}, c.Seeds)
			assert.Contains(t, c.Title(), "Enclosing test at subjects_test.go:")
			assert.Contains(t, c.Example.Text, planted)
			assert.Regexp(t, `-seed=7$`, c.Example.Replay)
		})
	}
}

func TestASweepSeesFailuresOutsideSimulations(t *testing.T) {
	for how, want := range map[string]string{"before": planted, "after": planted, "exit": "os.Exit(0)"} {
		_, err := newSubject(t).sweep(t, "-test.run=TestEnclosing|TestExitsEarly", "-how="+how)
		require.ErrorContains(t, err, want, how)
	}
}

func TestASweepExcusesChecksThatOnlyWholeTestsPass(t *testing.T) {
	for _, how := range []string{"counts", "counts in a clean-up"} {
		got, err := newSubject(t).sweep(t, "-test.run=TestEnclosing", "-how="+how, "-seeds=3")
		require.NoError(t, err, how)
		require.Zero(t, got.Failed, how)
	}
}

func TestOtherProcessesKeepATestOutOfTheCache(t *testing.T) {
	s := newSubject(t)
	s.run(t, true, "-test.run=TestFreshReads", "-test.testlogfile=inputs")
	require.NoFileExists(t, filepath.Join(s.dir, "inputs"), "go test caches a result only with this file")
}
