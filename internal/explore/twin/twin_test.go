package twin_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/native"
)

func goTest(t *testing.T, args ...string) string {
	if !native.HasProcesses {
		t.Skip("there are no processes on", runtime.GOOS)
	}
	t.Setenv("TMPDIR", t.TempDir()) // Failures are saved there.
	out, _ := exec.CommandContext(t.Context(), "go", append([]string{"test", "-vet=off", "./testdata/subject"}, args...)...).CombinedOutput()
	return string(out)
}

func TestEachTestHasItsVerdictAndItsOutput(t *testing.T) {
	out := goTest(t, "-json", "-cover", "-ldflags=-X github.com/dst/dst/internal/explore/twin/testdata/subject.linked=linked",
		"-shrink=0", "-colour=red")
	verdicts, output := map[string]string{}, map[string]string{}
	for line := range strings.Lines(out) {
		var event struct{ Action, Test, Output string }
		require.NoError(t, json.Unmarshal([]byte(line), &event), out)
		output[event.Test] += event.Output
		if event.Test != "" && strings.Contains("pass fail skip", event.Action) {
			verdicts[event.Test] += event.Action
		}
	}
	assert.Equal(t, map[string]string{
		"TestPlain": "pass", "TestProcess": "pass", "TestPanics": "fail", "TestExits": "fail",
		"TestChangesItsName": "fail", "TestChangesItsName/false": "fail",
		"TestTree": "fail", "TestTree/passes": "pass", "TestTree/fails": "fail", "TestTree/skips": "pass",
		"TestTree/passes/inner": "pass", "TestTree/fails/inner": "fail", "TestTree/skips/inner": "skip",
	}, verdicts)
	for test, want := range map[string]string{
		"TestPlain": "native: false", "TestProcess": "native: true red linked", "TestPanics": "replay:   go test ",
		"TestTree": "no end of line", "TestTree/fails/inner": "it fails", "TestExits": "exit status 3",
		"TestChangesItsName/false": "did not come to", "": "coverage: 100.0%",
	} {
		assert.Contains(t, output[test], want, test)
	}
}

func TestWithoutVerboseOutput(t *testing.T) {
	out := goTest(t, "-run", "TestProcess|TestTree/fails", "-bench=.", "-benchtime=1x")
	assert.Regexp(t, `(?m)^(no end of line)?--- FAIL: TestTree .*\n    --- FAIL: TestTree/fails .*\n        --- FAIL: TestTree/fails/inner .*\n {12}\S+ it fails\nFAIL`, out)
	assert.NotContains(t, out, "TestProcess")
}

func TestABinaryThatRunsAlone(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "subject.test")
	require.Empty(t, goTest(t, "-c", "-o", binary))
	run := func(dir string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), binary, args...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	out, err := run("testdata/subject", "-test.run=TestProcess", "-test.bench=.", "-test.benchtime=1x")
	require.NoError(t, err, out)
	assert.Regexp(t, `BenchmarkNative\S*\s+1\s.*ns/op`, out)

	out, err = run(t.TempDir(), "-test.run=TestProcess")
	require.Error(t, err)
	assert.Regexp(t, `^--- FAIL: TestProcess .*\n.*TestProcess needs native mode, which cannot be built: .*go.mod.*\nFAIL\n$`, out)
}
