package sweep_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/explain/report"
)

// goTest runs subjects as go test would.
func goTest(tb testing.TB, run string, flags ...string) (output string, state *os.ProcessState) {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), subjects, append([]string{"-test.run=" + run, "-shrink=0"}, flags...)...)
	cmd.Env = append(cmd.Environ(), "TMPDIR="+tb.TempDir(), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	require.NotNil(tb, cmd.ProcessState, err)
	return string(out), cmd.ProcessState
}

func read(t *testing.T, dir string) *report.Report {
	t.Helper()
	r, err := report.Read(filepath.Join(dir, report.DataFile))
	require.NoError(t, err)
	return r
}

func point(t *testing.T, s *report.Sweep, name string) report.Point {
	t.Helper()
	i := slices.IndexFunc(s.Coverage, func(p report.Point) bool { return p.Name == name })
	require.GreaterOrEqual(t, i, 0, name)
	return s.Coverage[i]
}

// results leaves out what holds paths and real time.
func results(s *report.Sweep) report.Tally {
	for _, c := range s.Causes {
		c.Example.Text = ""
	}
	return s.Tally
}

func TestFourShardsEqualOneSweep(t *testing.T) {
	whole, merged := t.TempDir(), t.TempDir()
	out, state := goTest(t, "SubjectMixed", "-seeds=301", "-report="+whole)
	assert.False(t, state.Success())
	assert.Contains(t, out, "301 seeds")
	want := read(t, whole).Sweeps[0]
	assert.Equal(t, uint64(150), point(t, want, "subject/even-seed").Seeds)
	assert.Equal(t, uint64(100), point(t, want, "kill").Fired)
	assert.NotZero(t, point(t, want, "subject/long-sleep").Fired)
	assert.True(t, point(t, want, "subject/unreachable").Never())
	assert.Equal(t, uint64(43+27-3), want.Failed)

	var shards []string
	for i := range 4 {
		shards = append(shards, t.TempDir())
		goTest(t, "SubjectMixed", "-seeds=301", "-report="+shards[i], fmt.Sprintf("-shard=%d/4", i), fmt.Sprint("-workers=", i+1))
	}
	assert.Empty(t, read(t, shards[0]).Unmet(), "another shard may reach it")
	_, err := report.Merge(merged, shards)
	require.NoError(t, err)
	got := read(t, merged)
	assert.Empty(t, got.Gaps())
	assert.Empty(t, got.Unmet())
	assert.Equal(t, want.Plan, got.Sweeps[0].Plan)
	assert.Equal(t, results(want), results(got.Sweeps[0]))
	for _, name := range got.Sweeps[0].Causes[0].Example.Files {
		assert.FileExists(t, filepath.Join(merged, name))
	}

	assert.Equal(t, results(want), results(finish(t, poolOf(t, program(t, "SubjectMixed"), 301))), "worker processes")
}

func TestTestsShareAReport(t *testing.T) {
	dir := t.TempDir()
	goTest(t, "SubjectTwice|SubjectTiny", "-seeds=5", "-report="+dir)
	goTest(t, "SubjectTiny", "-seeds=9", "-report="+dir)
	r := read(t, dir)
	var got []string
	for _, s := range r.Sweeps {
		got = append(got, fmt.Sprint(s.Name(), ": ", s.Seeds, " ", s.Failed))
	}
	assert.Equal(t, []string{"TestSubjectTiny: 9 0", "TestSubjectTwice: 5 0", "TestSubjectTwice (simulation 2): 5 1"}, got)
	assert.Equal(t, []string{"subject/seed-250"}, r.Unmet())
}

func TestBudget(t *testing.T) {
	inputs := filepath.Join(t.TempDir(), "testlog.txt")
	out, state := goTest(t, "SubjectTiny", "-budget=100ms", "-seed=5", "-test.testlogfile="+inputs)
	assert.True(t, state.Success(), out)
	assert.NoFileExists(t, inputs, "go test caches a result only with this file")

	out, state = goTest(t, "SubjectTiny", "-budget=1h", "-seeds=3", "-test.v")
	assert.True(t, state.Success(), out)
	assert.Contains(t, out, "detsim: 3 seeds")
}

func TestBudgetEndsBeforeTheTimeout(t *testing.T) {
	out, state := goTest(t, "SubjectNearItsTimeout", "-budget=1h", "-test.v")
	assert.True(t, state.Success(), out)
	assert.Contains(t, out, "stopped before go test's timeout")
}

func TestBadShards(t *testing.T) {
	out, state := goTest(t, "SubjectTiny", "-shard=1/2", "-seed=random")
	assert.False(t, state.Success())
	assert.Contains(t, out, "-seed cannot be random")
	out, _ = goTest(t, "SubjectTiny", "-shard=3/2")
	assert.Contains(t, out, "want I/N")
}

func TestFreshProcess(t *testing.T) {
	out, state := goTest(t, "SubjectGlobal")
	assert.False(t, state.Success())
	assert.Contains(t, out, "Nondeterminism")

	dir := t.TempDir()
	out, state = goTest(t, "SubjectGlobal", "-fresh", "-workers=2", "-report="+dir)
	assert.True(t, state.Success(), out)
	assert.Equal(t, uint64(4), point(t, read(t, dir).Sweeps[0], "subject/even-seed").Reached)

	assert.Zero(t, finish(t, poolOf(t, program(t, "SubjectGlobal", "-fresh"), 3)).Failed, "inside a worker")

	out, _ = goTest(t, "SubjectDeadly", "-fresh", "-seed=39", "-seeds=3")
	assert.Contains(t, out, "seed 40 fails Crash")
	assert.Contains(t, out, "-seed=40 -fresh")
}

func TestFreshProcessesShrink(t *testing.T) {
	dir := t.TempDir()
	out, _ := goTest(t, "SubjectFresh", "-seed=1", "-shrink=40x", "-report="+dir)
	example := read(t, dir).Sweeps[0].Causes[0].Example
	require.Len(t, example.Story, 3, out)
	assert.Equal(t, []string{"store 1", "store 3"}, example.Story[:2])
	stored, err := os.ReadFile(filepath.Join(dir, example.Files[1]))
	require.NoError(t, err)
	assert.Equal(t, "map[1:true 3:true]", string(stored))
}

func TestUnusedReplayFails(t *testing.T) {
	out, state := goTest(t, "NoSuchTest", "-replay=some.detsim")
	assert.False(t, state.Success())
	assert.Contains(t, out, "no test ran")
}
