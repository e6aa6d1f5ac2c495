package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/build/golist"
)

func TestExploreSortsItsArguments(t *testing.T) {
	o, err := parseExplore([]string{
		"./a", "-race", "-seeds", "7", "-run", "Test(A|B/c)/sub", "-own=1", "-leaks", "-C", "dir", "./b", "-faults=disk/*,net/*", "-args", "-v",
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"./a", "./b"}, o.packages)
	assert.Equal(t, []string{"-C=dir", "-race", "-run=Test(A|B/c)/sub"}, o.goFlags.Words())
	assert.Equal(t, []string{"-detsim.seeds=7", "-detsim.leaks"}, o.simulationFlags)
	assert.Equal(t, []string{"-own=1", "-v"}, o.Args)
	assert.Equal(t, []string{"disk/*", "net/*"}, o.Faults)

	for bad, want := range map[string]string{"-seeds=many": "-seeds", "-run": "needs a value", "-bench=.": "does not apply"} {
		_, err := parseExplore([]string{bad})
		assert.ErrorContains(t, err, want)
	}
}

// zoneOneHourEast is a TZif file with no transitions and one zone, ONE.
var zoneOneHourEast = "TZif" + strings.Repeat("\x00", 32) + "\x00\x00\x00\x01\x00\x00\x00\x04" + "\x00\x00\x0e\x10\x00\x00ONE\x00"

// userModule does not require detsim, is older than it, and has its own version of one of
// detsim's dependencies.
const userModule = `module user

go 1.21

require (
	github.com/stretchr/testify v1.12.1
	go.uber.org/goleak v1.3.0
	go.yaml.in/yaml/v3 v3.0.5
	golang.org/x/sys v0.1.0
)

replace golang.org/x/sys v0.1.0 => ./sys
`

func TestExploreRunsTestsThatKnowNothingOfIt(t *testing.T) {
	simtest.RequireNative(t) // so that the standard library is already built
	source, err := os.ReadFile("testdata/explored_test.go.txt")
	require.NoError(t, err)
	sums, err := os.ReadFile("../../go.sum")
	require.NoError(t, err)
	dir, detsim := t.TempDir(), filepath.Join(t.TempDir(), "detsim")
	for name, text := range map[string]string{
		"go.mod": userModule, "go.sum": string(sums), "p/user_test.go": string(source), "testdata/greeting": "hi", "zone": zoneOneHourEast,
		"sys/go.mod": "module golang.org/x/sys\n", "sys/unix/unix.go": "package unix\n\nconst Whose = \"the user's\"\n",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	hidden := t.TempDir()
	t.Setenv("TMPDIR_FOR_REAL", hidden)
	t.Setenv("GOFLAGS", "-buildvcs=false")
	t.Setenv("USER_VARIABLE", "inherited")
	t.Setenv("TZ", filepath.Join(dir, "zone"))
	t.Setenv("TMPDIR", t.TempDir())
	shell := func(line string) (output string, status int) {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
		out, _ := cmd.CombinedOutput()
		return string(out), cmd.ProcessState.ExitCode()
	}
	out, status := shell("go build -o " + detsim + " .")
	require.Zero(t, status, out)

	// Each build takes seconds to link, so the go command can reuse this one.
	explore := detsim + " explore -C " + dir + " ./... -o " + filepath.Join(t.TempDir(), "p.test") + " -leaks -shrink=20x -greeting=hi "
	out, status = shell(explore + "-skip 'Bug|Sometimes|SleepsForReal' -seeds=20")
	assert.Zero(t, status, out)
	assert.Contains(t, out, "18 passed, 0 failed, 1 skipped, 5 not explored")
	for test, why := range map[string]string{
		"TestCollectsInALoop":       "it runs the garbage collector in a loop",
		"TestHiddenFile":            "it fails with every seed, but not for real: Assertion.*\n.*may still be a bug.* -seed=1",
		"TestSkipsOnlyInSimulation": "it passes for real, but skips itself.*no such directory",
		"TestFinalizer":             "it fails with every seed.*Deadlock.*it runs the garbage collector",
		"TestGODEBUG":               "it fails with every seed.*it changes GODEBUG",
	} {
		assert.Regexp(t, "not explored: user/p "+test+": "+why, out)
	}
	assert.FileExists(t, filepath.Join(dir, "testdata/greeting"))
	assert.NoFileExists(t, filepath.Join(dir, "p/litter"))

	out, status = shell(explore + "-run Bug -seeds=100")
	assert.Equal(t, 1, status, out)
	assert.Less(t, len(out), 1<<20)
	for test, want := range map[string]string{
		"TestBugLostUpdate":     `Assertion at user_test.go:\d+: .*--- FAIL: TestBugLostUpdate/TestTwoWriters`,
		"TestBugSeenByGoleak":   `Assertion.*found unexpected goroutines`,
		"TestBugOpenFile":       `Leak.*testdata/greeting, opened by tester at user_test.go`,
		"TestBugPanic":          `Panic at user_test.go.*boom`,
		"TestBugLongLine":       `Assertion.*é… \(\d+ more bytes\)`,
		"TestBugEarlyExit":      `Exit.*os.Exit\(0\)`,
		"TestBugNeverEnds":      `Time limit.*chan receive`,
		"TestBugThenChild":      `Assertion.*lost before the child`,
		"TestBugThenFalseAlarm": `Assertion.*lost before the alarm`,
		"TestBugAmongSkips":     `Assertion.*past the skip`,
		"TestBugOnOneProcessor": `Assertion.*nobody ran meanwhile`,
		"TestBugNeedsEveryTick": `Assertion.*a tick was lost`,
		"ExampleBug":            `Assertion.*goodbye`,
	} {
		assert.Regexp(t, `(?s)--- FAIL: `+test+` \S+\s+(detsim: a real run[^\n]*\s+)?detsim: failed with \d+ of \d+ seeds?\s+`+want, out)
	}
	assert.Contains(t, out, "failed: user/p TestBugOnlyForReal, in a real run")

	for _, replay := range regexp.MustCompile(`replay(?: it)?: +(.*LostUpdate.*)`).FindAllStringSubmatch(out, 2) {
		again, status := shell("cd " + dir + " && " + replay[1])
		assert.Equal(t, 1, status, again)
		assert.Contains(t, again, "--- FAIL: TestBugLostUpdate/TestTwoWriters")
	}

	out, status = shell(explore + "-json -count=2 -watchdog=100ms -seeds=50 -run 'FuzzFine|FineTable|BugTable/bad|OnlyForReal|SecondTime|SometimesSpins'")
	assert.Equal(t, 1, status, out)
	for test, action := range map[string]string{
		"TestFineTable/a/b": "pass", "TestFineTable/skipped": "skip", "TestBugTable/bad": "fail", "TestSecondTime": "fail",
		"FuzzFine/seed#0": "pass", "TestBugOnlyForReal/good": "pass", "TestBugOnlyForReal/bad": "fail",
	} {
		assert.Contains(t, out, `"Action":"`+action+`","Package":"user/p","Test":"`+test+`"`)
	}
	assert.Contains(t, out, "verbose: true")
	assert.NotContains(t, out, "TestBugTable/good")
	assert.Regexp(t, `failed: user/p TestSometimesSpins.*\n +Stuck`, out)

	// The signal comes during a real run, and reaches only the command.
	out, status = shell(explore + "-seeds=20 -run 'OnlyForReal|BugTable|SleepsForReal' & until [ -s " + hidden + "/pid ] || ! kill -0 $!; do sleep 0.1; done; kill $!; wait $!")
	assert.Equal(t, 1, status, out)
	assert.Regexp(t, `(?s)before the interruption.*replay.*exit status 1.*in the table.*replay.*interrupted: user/p TestSleepsForReal`, out)
	state, _ := shell("grep State /proc/$(cat " + hidden + "/pid)/status")
	assert.NotContains(t, state, "sleeping")
}

// The copy must build with the user's tags, although it is listed without them.
func TestLentFilesSuitTheRaceDetector(t *testing.T) {
	library, err := new(exploreOptions).findLibrary(t.Context())
	require.NoError(t, err)
	files, err := lentFiles(library, "root")
	require.NoError(t, err)
	racing, err := golist.Run(exec.CommandContext(t.Context(), "go", "list", "-tags=race", "-deps", "-json=ImportPath,Standard,GoFiles", explorerPackage))
	require.NoError(t, err)
	for _, p := range racing {
		for _, name := range p.GoFiles {
			_, lent := files[filepath.Join("root/src", lentPath(p.ImportPath), name)]
			assert.True(t, lent || p.Standard || p.ImportPath == hpackPackage, "%s/%s", p.ImportPath, name)
		}
	}
}

// A test that is a simulation has a copy of the simulator besides the lent one.
func TestExploreRunsSimulationsForReal(t *testing.T) {
	simtest.RequireNative(t)
	out, _ := exec.CommandContext(t.Context(), "go", "run", ".", "explore", "-seeds=2", "./testdata/sims/sims_test.go").CombinedOutput()
	assert.Contains(t, string(out), "it is a simulation already")
}
